//! Explains a response's rate-limit headers: `curl -si URL | cargo run --example inspect`.

mod head;

use std::fs::File;
use std::io::{self, BufReader, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Parser;
use head::Head;
use ratecore::headers::{Reader, Report, ServerQuota, parse};
use serde_json::json;

/// Explains the rate-limit headers of a response, as `curl -si URL` prints it
#[derive(Parser)]
struct Options {
    /// Print one JSON object instead of plain words
    #[arg(long)]
    json: bool,
    /// The time to measure from if the response has no Date [default: the system clock]
    #[arg(long, value_name = "UNIX|none", value_parser = reader_at)]
    now: Option<Reader>,
    /// The response [default: standard input]
    file: Option<PathBuf>,
}

fn reader_at(now: &str) -> Result<Reader> {
    let now = match parse::count(now) {
        None if now.eq_ignore_ascii_case("none") => None,
        seconds => Some(seconds.context("expected Unix seconds or `none`")?),
    };
    Ok(Reader::new().wall_clock(now.map(Duration::from_secs)))
}

fn main() -> ExitCode {
    let Err(error) = run(Options::parse()) else { return ExitCode::SUCCESS };
    eprintln!("inspect: {error:#}");
    ExitCode::FAILURE
}

fn run(options: Options) -> Result<()> {
    let head = match options.file.filter(|path| path.as_os_str() != "-") {
        Some(path) => (File::open(&path).map_err(Into::into))
            .and_then(|file| head::read_last(BufReader::new(file)))
            .with_context(|| path.display().to_string())?,
        None => head::read_last(io::stdin().lock())?,
    };
    let fields = head.fields.iter().map(|(name, value)| (name, value));
    let report = options.now.unwrap_or_default().read(head.status, fields);
    let text = if options.json { to_json(&report).to_string() } else { explain(&report, &head) };
    Ok(writeln!(io::stdout(), "{text}")?)
}

fn to_json(report: &Report) -> serde_json::Value {
    let millis = |wait: Duration| wait.as_millis() as u64;
    let seconds = |window: Duration| match window.subsec_nanos() {
        0 => json!(window.as_secs()),
        _ => json!(window.as_secs_f64()),
    };
    let limit = |quota: &ServerQuota| {
        json!({
            "unit": quota.unit().as_str(),
            "limit": quota.limit(),
            "remaining": quota.remaining(),
            "reset_ms": quota.reset().map(millis),
            "window_s": quota.window().map(seconds),
        })
    };
    json!({
        "retry_after_ms": report.retry_after().map(millis),
        "limits": report.quotas().iter().map(limit).collect::<Vec<_>>(),
    })
}

fn explain(report: &Report, head: &Head) -> String {
    let verdict =
        if report.is_refusal() { "refused by a rate limit" } else { "not a rate-limit refusal" };
    let mut lines = vec![format!("Status {}: {verdict}.", report.status())];
    lines.extend(advice(report));
    if report.quotas().is_empty() {
        lines.push("The headers describe no current quota.".into());
    }
    for quota in report.quotas() {
        let binds = report.quotas().len() > 1 && report.binding() == Some(quota);
        lines.push(format!("{}.{}", describe(quota), if binds { " This one binds." } else { "" }));
    }
    for (name, value) in report.ignored().map(|position| &head.fields[position]) {
        // Escaped, so that a server cannot send control codes to the terminal.
        let value: String = value.chars().take(80).collect();
        lines.push(format!("Ignored as malformed: {} {value:?}", name.escape_debug()));
    }
    lines.join("\n")
}

fn advice(report: &Report) -> Option<String> {
    let empty = report.binding().filter(|quota| quota.remaining() == Some(0));
    let must_wait = report.is_refusal() || empty.is_some() || report.status() >= 500;
    Some(match (report.retry_after(), empty.and_then(ServerQuota::reset)) {
        _ if report.should_retry() == Some(false) => "The server says not to retry.".into(),
        (Some(wait), _) if must_wait => format!("Wait {} before the next request.", span(wait)),
        (Some(wait), _) => format!("The server suggests a delay of {}.", span(wait)),
        (None, Some(reset)) => format!("Wait {} for the quota to reset.", span(reset)),
        (None, None) if must_wait => "The server gives no delay, so back off.".into(),
        (None, None) => return None,
    })
}

fn describe(quota: &ServerQuota) -> String {
    let unit = quota.unit();
    let counts = match (quota.remaining(), quota.limit()) {
        (Some(left), Some(limit)) => format!("{left} of {limit} {unit} left"),
        (Some(left), None) => format!("{left} {unit} left"),
        (None, Some(limit)) => format!("A limit of {limit} {unit}"),
        (None, None) => format!("A quota of {unit} of unknown size"),
    };
    let window = quota.window().map(|window| format!(" in a window of {}", span(window)));
    let reset = quota.reset().map(|reset| format!("; resets in {}", span(reset)));
    counts + &window.unwrap_or_default() + &reset.unwrap_or_default()
}

/// Such as `1 h 30 min` or `0.25 s`.
fn span(span: Duration) -> String {
    let (minutes, millis) = (span.as_millis() / 60_000, span.as_millis() % 60_000);
    let parts = [(minutes / 1440, "d"), (minutes / 60 % 24, "h"), (minutes % 60, "min")];
    let parts = parts.iter().filter(|(count, _)| *count > 0);
    let mut parts: Vec<_> = parts.map(|(count, unit)| format!("{count} {unit}")).collect();
    if millis > 0 || parts.is_empty() {
        parts.push(format!("{} s", millis as f64 / 1000.0));
    }
    parts.join(" ")
}
