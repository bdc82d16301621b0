//! Sends GETs from many workers, as fast as the server's rate limit allows.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, ensure};
use clap::Parser;
use futures_util::{StreamExt, stream};
use indicatif::{ProgressBar, ProgressStyle};
use ratecore::Quota;
use ratecore::client::{Abandoned, Call, Driver, Failure, Pacer, RetryPolicy};
use ratecore::headers::{Report, Unit};
use reqwest::header::{HeaderName, HeaderValue};
use reqwest::{Response, Url};

/// The driver never interrupts an attempt, so the transport must.
const TIMEOUT: Duration = Duration::from_secs(30);

/// Sends GETs from many workers, as fast as the server's rate limit allows.
///
/// Exits with 1 unless every request ends in a 2xx. Redirects are not followed.
#[derive(Parser)]
#[command(name = "client")]
struct Args {
    /// An http or https address
    #[arg(value_parser = parse_url)]
    url: Url,
    /// How many requests to make
    #[arg(long, default_value_t = 10)]
    requests: u64,
    /// How many may be in flight at once
    #[arg(long, default_value = "4")]
    workers: NonZeroUsize,
    /// The server's documented quota, such as 60/60s or 600/min
    #[arg(long, default_value = "unlimited")]
    quota: Quota,
    /// A header for every request, such as "Authorization: Bearer KEY"
    #[arg(long = "header", short = 'H', value_name = "NAME: VALUE", value_parser = parse_header)]
    headers: Vec<(HeaderName, HeaderValue)>,
    /// Give up on a request rather than wait longer than this
    #[arg(long, value_name = "SECONDS", default_value_t = 600)]
    longest_wait: u64,
}

fn parse_url(text: &str) -> anyhow::Result<Url> {
    const HINT: &str = "expected an address that starts with http:// or https://";
    let url: Url = text.parse().context(HINT)?;
    ensure!(matches!(url.scheme(), "http" | "https"), HINT);
    Ok(url)
}

fn parse_header(text: &str) -> anyhow::Result<(HeaderName, HeaderValue)> {
    let (name, value) = text.split_once(':').context("expected NAME: VALUE")?;
    Ok((name.trim().parse()?, value.trim().parse()?))
}

#[derive(Default)]
struct Summary {
    attempts: u64,
    refusals: u64,
    succeeded: u64,
    failures: BTreeMap<String, u64>,
}

impl Summary {
    fn record(&mut self, result: Result<Response, Abandoned<Response, reqwest::Error>>) {
        let failure = match result {
            Ok(response) if response.status().is_success() => return self.succeeded += 1,
            Ok(response) => response.status().to_string(),
            Err(Abandoned { reason, last: None }) => reason.to_string(),
            Err(Abandoned { reason, last: Some(Ok(response)) }) => {
                format!("{} ({reason})", response.status())
            }
            Err(Abandoned { reason, last: Some(Err(error)) }) => {
                format!("{} ({reason})", anyhow::Error::from(error).root_cause())
            }
        };
        self.fail(failure);
    }

    fn fail(&mut self, failure: String) {
        *self.failures.entry(failure).or_default() += 1;
    }

    fn print(&self, elapsed: Duration) {
        println!("succeeded  {}", self.succeeded);
        println!("failed     {}", self.failures.values().sum::<u64>());
        for (failure, count) in &self.failures {
            println!("  {count} x {failure}");
        }
        println!("attempts   {}", self.attempts);
        println!("refused    {}", self.refusals);
        println!("elapsed    {elapsed:.1?}");
    }
}

async fn get(
    http: &reqwest::Client,
    url: &Url,
    summary: &RefCell<Summary>,
) -> Result<(Response, Report), Failure<reqwest::Error>> {
    summary.borrow_mut().attempts += 1;
    let response = http.get(url.clone()).send().await.map_err(|error| {
        if error.is_connect() { Failure::NotSent(error) } else { Failure::Unanswered(error) }
    })?;
    let report = Report::read(response.status().as_u16(), response.headers());
    summary.borrow_mut().refusals += u64::from(report.is_refusal());
    Ok((response, report))
}

/// Reads the body to its end, which frees the connection for the next request.
async fn drain(response: &mut Response) -> reqwest::Result<()> {
    while response.chunk().await?.is_some() {}
    Ok(())
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<ExitCode> {
    let args = Args::parse();
    let http = reqwest::Client::builder()
        .user_agent(concat!("ratecore-client/", env!("CARGO_PKG_VERSION")))
        .default_headers(args.headers.into_iter().collect())
        // A redirect would be a second request that the pacer never sees.
        .redirect(reqwest::redirect::Policy::none())
        .timeout(TIMEOUT)
        .build()?;

    let pacer = Pacer::new([(Unit::Requests, args.quota)]);
    let driver =
        Driver::new(RetryPolicy::new().longest_wait(Duration::from_secs(args.longest_wait)));

    let summary = RefCell::new(Summary::default());
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} in {elapsed}")?;
    let progress = ProgressBar::new(args.requests).with_style(style);
    progress.enable_steady_tick(Duration::from_secs(1));

    let request = |_| async {
        let attempt = || get(&http, &args.url, &summary);
        let mut result = driver.run(&pacer, Call::IDEMPOTENT, tokio::time::sleep, attempt).await;
        if let Ok(response) = &mut result
            && let Err(error) = drain(response).await
        {
            summary.borrow_mut().fail(format!("body cut short: {error}"));
        } else {
            summary.borrow_mut().record(result);
        }
        progress.inc(1);
    };
    stream::iter(0..args.requests).for_each_concurrent(args.workers.get(), request).await;

    progress.finish_and_clear();
    let summary = summary.into_inner();
    summary.print(progress.elapsed());
    Ok(if summary.failures.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
