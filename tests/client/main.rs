//! Backoff, the retry policy, the pacer and the driver.

mod backoff;
mod driver;
mod pacer;
mod retry;
mod sim;
mod simulation;

use std::time::Duration;

use proptest::test_runner::{Config, RngSeed};
use ratecore::headers::Report;

const fn secs(secs: u64) -> Duration {
    Duration::from_secs(secs)
}

const fn millis(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

fn bare(status: u16) -> Report {
    Report::read(status, [("content-type", "text/plain")])
}

fn refusal(retry_after: u64) -> Report {
    Report::read(429, [("retry-after", retry_after.to_string())])
}

/// A response from a server that allows 600.
fn counted(status: u16, remaining: u64, reset: u64) -> Report {
    let fields = [("limit", 600), ("remaining", remaining), ("reset", reset)];
    Report::read(status, fields.map(|(role, n)| (format!("ratelimit-{role}"), n.to_string())))
}

fn repeatable(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
