//! Reading and writing rate-limit headers.

mod corpus;
mod dialects;
mod faults;
#[path = "../../examples/inspect/head.rs"]
mod head;
mod heads;
mod oracles;
mod writing;

use std::time::Duration;

use ratecore::headers::{Reader, Report};

const DATE: &str = "Date: Thu, 05 Mar 2026 14:20:00 GMT";
const NOW: u64 = 1_772_720_400;

fn millis(millis: u64) -> Option<Duration> {
    Some(Duration::from_millis(millis))
}

fn secs(secs: u64) -> Option<Duration> {
    Some(Duration::from_secs(secs))
}

/// Reads `Name: value` lines, with no wall clock.
fn read(status: u16, lines: &[&str]) -> Report {
    read_with(Reader::new().wall_clock(None), status, lines)
}

fn read_with(reader: Reader, status: u16, lines: &[&str]) -> Report {
    reader.read(status, lines.iter().map(|line| line.split_once(':').unwrap()))
}

/// Each quota as `remaining/limit unit reset window`, sorted.
fn quotas(lines: &[&str]) -> Vec<String> {
    fn show(value: Option<impl std::fmt::Debug>) -> String {
        value.map_or("-".into(), |value| format!("{value:?}"))
    }
    let describe = |quota: &ratecore::headers::ServerQuota| {
        let (left, limit) = (show(quota.remaining()), show(quota.limit()));
        format!("{left}/{limit} {} {} {}", quota.unit(), show(quota.reset()), show(quota.window()))
    };
    let mut quotas: Vec<_> = read(200, lines).quotas().iter().map(describe).collect();
    quotas.sort();
    quotas
}
