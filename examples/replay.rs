//! Shows what a quota would do to recorded traffic.
//!
//! ```sh
//! cargo run --example replay -- --algorithm sliding --quota 60/60s examples/data/traffic.txt
//! ```

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use clap::{Parser, ValueEnum};
use ratecore::limiter::Secret;
use ratecore::{
    Algorithm, Decision, FixedWindow, Gcra, Instant, KeyedLimiter, Limiter, Quota, SlidingCounter,
    SlidingWindow,
};

/// Far above any real key. It keeps a file without line ends from filling memory.
const LONGEST_LINE: usize = 64 * 1024;

/// Shows what a quota would do to recorded traffic.
///
/// Each line is `SECONDS [COST [KEY]]`, in order of time. The cost defaults to 1, and
/// each key has its own quota. A field that starts with `#` begins a comment.
#[derive(Parser)]
struct Options {
    /// The rule to apply
    #[arg(long, ignore_case = true)]
    algorithm: Rule,
    /// Such as 60/60s, 600/min or 10/1.5s
    #[arg(long)]
    quota: Quota,
    /// The units that gcra admits at once [default: the limit]
    #[arg(long, value_name = "N")]
    burst: Option<u32>,
    /// How many keys the table has room for
    #[arg(long, value_name = "N", default_value_t = 65_536, value_parser = clap::value_parser!(u32).range(1..))]
    keys: u32,
    /// The recorded traffic [default: standard input]
    file: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Rule {
    /// Fixed window, from the first request
    Fixed,
    /// Sliding window, with 128 slots
    Sliding,
    /// Sliding counter
    Counter,
    /// Generic cell rate algorithm
    Gcra,
}

fn main() -> ExitCode {
    match run(&Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        // The reader has seen enough, as with `| head`.
        Err(error)
            if error.downcast_ref().map(io::Error::kind) == Some(io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(options: &Options) -> Result<()> {
    let quota = options.quota.try_with_burst(options.burst.unwrap_or(options.quota.burst()))?;
    ensure!(
        options.algorithm == Rule::Gcra || quota.burst() == quota.limit(),
        "only --algorithm gcra has a burst"
    );
    let input: Box<dyn Read> = match options.file.as_ref().filter(|path| path.as_os_str() != "-") {
        Some(path) => {
            Box::new(File::open(path).with_context(|| format!("cannot open {}", path.display()))?)
        }
        None => Box::new(io::stdin()),
    };
    let (input, keys) = (BufReader::new(input), options.keys as usize);
    match options.algorithm {
        Rule::Fixed => replay(FixedWindow::new(quota), keys, input),
        Rule::Sliding => replay(SlidingWindow::<128>::new(quota), keys, input),
        Rule::Counter => replay(SlidingCounter::new(quota), keys, input),
        Rule::Gcra => replay(Gcra::new(quota), keys, input),
    }
}

fn replay<A: Algorithm + Copy + 'static>(
    rule: A,
    keys: usize,
    mut input: BufReader<impl Read>,
) -> Result<()> {
    let mut output = BufWriter::new(io::stdout().lock());
    let mut keyless = Limiter::new(rule);
    let mut table = None;
    let mut summary = Summary::default();
    let mut line = Vec::new();

    for number in 1u64.. {
        // Answer before waiting for more, so that a live stream is followed line by line.
        if !input.buffer().contains(&b'\n') {
            output.flush()?;
        }
        line.clear();
        if input
            .by_ref()
            .take(LONGEST_LINE as u64 + 1)
            .read_until(b'\n', &mut line)
            .context("cannot read the input")?
            == 0
        {
            break;
        }
        let Some(request) = Request::parse(&line).with_context(|| format!("line {number}"))? else {
            continue;
        };

        let decision = match (request.key, &mut table) {
            (None, _) => keyless.check_at(request.at, request.cost),
            (Some(key), table) => {
                let table = match table {
                    Some(table) => table,
                    // A fixed secret makes runs repeatable. A server needs a random one.
                    None => table.insert(
                        KeyedLimiter::builder(rule, Secret::from_bytes([0; 16])).build(keys)?,
                    ),
                };
                table.check_at(key, request.at, request.cost)
            }
        };
        let decision = if request.exceeds_any_limit && decision.limit().is_some() {
            decision.never()
        } else {
            decision
        };
        summary.count(request.at, &decision);
        print(&mut output, &decision)?;
    }
    summary.print();
    Ok(())
}

fn print(output: &mut impl Write, decision: &Decision) -> io::Result<()> {
    let seconds =
        |duration: Duration| format!("{}.{:09}", duration.as_secs(), duration.subsec_nanos());
    match (decision.is_allowed(), decision.remaining(), decision.retry_after()) {
        (true, Some(remaining), _) => {
            writeln!(output, "allow remaining={remaining} reset={}", seconds(decision.reset()))
        }
        (true, None, _) => {
            writeln!(output, "allow remaining=unlimited reset={}", seconds(decision.reset()))
        }
        (false, _, Some(wait)) => writeln!(output, "deny retry_after={}", seconds(wait)),
        (false, _, None) => writeln!(output, "never"),
    }
}

struct Request<'a> {
    at: Instant,
    cost: u32,
    /// The cost is over `u32::MAX`, so `cost` is zero and only an unlimited quota allows it.
    exceeds_any_limit: bool,
    key: Option<&'a [u8]>,
}

impl<'a> Request<'a> {
    /// `None` for a blank line or a comment.
    fn parse(line: &'a [u8]) -> Result<Option<Self>> {
        ensure!(line.len() <= LONGEST_LINE, "longer than {LONGEST_LINE} bytes");
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
        ensure!(
            !line.contains(&b'\r'),
            "a carriage return inside the line: end lines with LF or CRLF"
        );
        ensure!(!line.contains(&0), "a NUL byte: save the file as UTF-8 text");
        let mut fields = line
            .split(u8::is_ascii_whitespace)
            .filter(|field| !field.is_empty())
            .take_while(|field| field[0] != b'#');

        let Some(time) = fields.next() else { return Ok(None) };
        let at = instant(&String::from_utf8_lossy(time))?;
        let cost = fields.next().map_or("1".into(), String::from_utf8_lossy);
        ensure!(is_digits(&cost), "the cost {cost:?} is not a whole number");
        let (cost, key) = (cost.parse().ok(), fields.next());
        ensure!(fields.next().is_none(), "more than the three fields SECONDS COST KEY");
        Ok(Some(Self { at, cost: cost.unwrap_or(0), exceeds_any_limit: cost.is_none(), key }))
    }
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Reads decimal seconds exactly, which a float cannot do for a Unix time.
fn instant(text: &str) -> Result<Instant> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    ensure!(
        is_digits(&format!("{whole}{fraction}")),
        "the time {text:?} is not a number of seconds, such as 12 or 0.25"
    );
    let fraction = fraction.trim_end_matches('0');
    ensure!(fraction.len() <= 9, "the time {text:?} has more than nine decimal places");
    match format!("{whole}{fraction:0<9}").parse() {
        Ok(nanos) if nanos < Instant::MAX.as_nanos() => Ok(Instant::from_nanos(nanos)),
        _ => bail!("the time {text:?} is past 292 years: is it in seconds?"),
    }
}

#[derive(Default)]
struct Summary {
    allowed: u64,
    denied: u64,
    never: u64,
    crowded: u64,
    out_of_order: u64,
    latest: Instant,
}

impl Summary {
    fn count(&mut self, at: Instant, decision: &Decision) {
        match (decision.is_allowed(), decision.retry_after()) {
            (true, _) => self.allowed += 1,
            (false, Some(_)) => self.denied += 1,
            (false, None) => self.never += 1,
        }
        self.crowded += u64::from(decision.is_crowded());
        self.out_of_order += u64::from(at < self.latest);
        self.latest = self.latest.max(at);
    }

    fn print(&self) {
        let Self { allowed, denied, never, crowded, out_of_order, .. } = *self;
        eprintln!(
            "{} requests: {allowed} allowed, {denied} denied, {never} never",
            allowed + denied + never
        );
        if crowded > 0 {
            eprintln!("{crowded} found the table full and shared an overflow quota: raise --keys");
        }
        if out_of_order > 0 {
            eprintln!(
                "{out_of_order} were earlier than a line before them, and were granted nothing extra for it"
            );
        }
    }
}
