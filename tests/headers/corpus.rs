//! The cases in `cases.jsonl`: invented values in the shapes that each `source` documents, with
//! model-labelled readings.

use std::time::Duration;

use ratecore::headers::{Reader, Report};
use serde::Deserialize;

#[derive(Deserialize)]
pub struct Case {
    pub name: String,
    pub status: u16,
    now_unix: Option<u64>,
    pub headers: Vec<(String, String)>,
    expect: Reading,
}

#[derive(Debug, Deserialize, PartialEq)]
struct Reading {
    retry_after_ms: Option<u128>,
    limits: Vec<Limit>,
}

#[derive(Debug, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
struct Limit {
    unit: String,
    limit: Option<u64>,
    remaining: Option<u64>,
    reset_ms: Option<u128>,
    window_s: Option<u64>,
}

impl From<Report> for Reading {
    fn from(report: Report) -> Self {
        let limits = report.quotas().iter().map(|quota| Limit {
            unit: quota.unit().to_string(),
            limit: quota.limit(),
            remaining: quota.remaining(),
            reset_ms: quota.reset().map(|reset| reset.as_millis()),
            window_s: quota.window().map(|window| window.as_secs()),
        });
        let mut limits: Vec<_> = limits.collect();
        limits.sort();
        Self { retry_after_ms: report.retry_after().map(|wait| wait.as_millis()), limits }
    }
}

pub fn cases() -> Vec<Case> {
    let parse = |line| serde_json::from_str(line).unwrap();
    let cases: Vec<Case> = include_str!("cases.jsonl").lines().map(parse).collect();
    assert_eq!(cases.len(), 133);
    cases
}

/// Every case must still give its reading after `change`.
fn check(mut change: impl FnMut(&mut Vec<(String, String)>)) {
    for mut case in cases() {
        change(&mut case.headers);
        let reader = Reader::new().wall_clock(case.now_unix.map(Duration::from_secs));
        let report = reader.read(case.status, case.headers.iter().cloned());
        case.expect.limits.sort();
        assert_eq!(Reading::from(report), case.expect, "{}: {:?}", case.name, case.headers);
    }
}

#[test]
fn as_sent() {
    check(|_| {});
}

#[test]
fn in_any_order() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..30 {
        check(|headers| random.shuffle(headers));
    }
}

#[test]
fn with_names_in_any_case() {
    check(|headers| headers.iter_mut().for_each(|(name, _)| name.make_ascii_uppercase()));
    check(|headers| headers.iter_mut().for_each(|(name, _)| name.make_ascii_lowercase()));
}

#[test]
fn with_padded_values() {
    check(|headers| headers.iter_mut().for_each(|(_, value)| *value = format!(" \t{value} \r")));
}

#[test]
fn with_every_line_sent_twice() {
    check(|headers| headers.extend_from_within(..));
}

#[test]
fn with_every_value_folded_onto_itself() {
    check(|headers| {
        // Two unclosed strings would close each other.
        let foldable = headers.iter_mut().filter(|(_, value)| value.matches('"').count() % 2 == 0);
        foldable.for_each(|(_, value)| *value = format!("{value}, {value}"));
    });
}
