use std::time::Duration;

use ratecore::Instant;
use ratecore::client::Idempotency::{Idempotent, NotIdempotent};
use ratecore::client::{Backoff, GiveUp, Outcome, RetryBudget, RetryGate, RetryPolicy};
use ratecore::headers::Report;

use crate::{bare, counted, millis, refusal, secs};

const POLICY: RetryPolicy = RetryPolicy::new();

fn first_retry(policy: RetryPolicy, report: &Report, seed: u64) -> Result<Duration, GiveUp> {
    policy.start_with_seed(Idempotent, seed).after(Outcome::Answered(report), Duration::ZERO)
}

/// Asserts that first retries fill the range from `least` to `most` milliseconds, and stay in it.
#[track_caller]
fn assert_waits(policy: RetryPolicy, report: &Report, least: u64, most: u64) {
    let waits = || (0..500).map(|seed| first_retry(policy, report, seed).unwrap());
    let (shortest, longest) = (waits().min().unwrap(), waits().max().unwrap());
    assert!((millis(least)..=millis(least + 10)).contains(&shortest), "{shortest:?}");
    assert!((millis(most - 10)..=millis(most)).contains(&longest), "{longest:?}");
}

#[test]
fn only_what_is_safe_to_repeat_is_retried() {
    let advised = |status, advice| Report::read(status, [("x-should-retry", advice)]);
    let (always, never) = ([Ok(()); 2], [Err(GiveUp::Final); 2]);
    let if_idempotent = [Ok(()), Err(GiveUp::NotIdempotent)];
    let verdicts = |outcome: Outcome<'_>| {
        [Idempotent, NotIdempotent].map(|idempotency| {
            POLICY.start_with_seed(idempotency, 0).after(outcome, Duration::ZERO).map(drop)
        })
    };
    for (report, expected) in [
        (bare(429), always),
        (counted(403, 0, 5), always),
        (Report::read(503, [("retry-after", "5")]), if_idempotent),
        (bare(500), if_idempotent),
        (bare(503), if_idempotent),
        (bare(408), if_idempotent),
        (advised(409, "true"), if_idempotent),
        (advised(200, "true"), never),
        (advised(429, "false"), [Err(GiveUp::Forbidden); 2]),
        (Report::read(200, [("retry-after", "5")]), never),
        (counted(200, 0, 5), never),
        (bare(403), never),
        (bare(404), never),
    ] {
        assert_eq!(verdicts(Outcome::Answered(&report)), expected, "{report:?}");
    }
    assert_eq!(verdicts(Outcome::NotSent), always);
    assert_eq!(verdicts(Outcome::Unanswered), if_idempotent);
}

#[test]
fn the_third_failure_is_the_last() {
    let mut retries = POLICY.start_with_seed(Idempotent, 0);
    let [first, second, third] = [(); 3].map(|()| retries.after(Outcome::NotSent, Duration::ZERO));
    assert!(first.unwrap() <= secs(1) && second.unwrap() >= secs(1));
    assert_eq!(third, Err(GiveUp::OutOfAttempts));
}

#[test]
fn the_floor_is_retry_after_then_an_empty_quotas_reset_then_the_fallback() {
    let policy = POLICY.fallback(secs(60));
    let both = [("retry-after", "27"), ("ratelimit-remaining", "0"), ("ratelimit-reset", "50")];
    assert_waits(policy, &Report::read(429, both), 27_000, 27_500);
    assert_waits(policy, &counted(429, 0, 23), 23_000, 23_500);
    assert_waits(policy, &counted(429, 5, 23), 60_000, 60_500);
    assert_waits(policy, &bare(500), 500, 1_000);
    assert_waits(POLICY, &bare(429), 500, 1_000);
}

#[test]
fn retry_after_zero_still_backs_off() {
    assert_waits(POLICY, &refusal(0), 500, 1_000);
}

#[test]
fn a_backoff_without_jitter_adds_nothing_to_the_servers_wait() {
    let policy = POLICY.backoff(Backoff::constant(secs(5)));
    assert_eq!(first_retry(policy, &refusal(27), 0), Ok(secs(27)));
    assert_eq!(first_retry(policy, &refusal(2), 0), Ok(secs(5)));
}

#[test]
fn a_long_wait_is_reported_and_never_shortened() {
    let (patient, hurried) = (POLICY.longest_wait(secs(27)), POLICY.deadline(secs(30)));
    assert_eq!(first_retry(patient, &refusal(27), 0), Ok(secs(27)));
    assert_eq!(first_retry(patient, &refusal(28), 0), Err(GiveUp::WaitTooLong(secs(28))));

    let after = |elapsed| {
        hurried.start_with_seed(Idempotent, 0).after(Outcome::Answered(&refusal(27)), secs(elapsed))
    };
    assert_eq!(after(3), Ok(secs(27)));
    assert_eq!(after(4), Err(GiveUp::PastDeadline(secs(27))));
    assert_eq!(after(99), Err(GiveUp::PastDeadline(secs(27))));
}

#[test]
fn a_budget_holds_an_outage_to_its_share_of_retries_and_leaves_429s_alone() {
    let attempts = |report: Report| {
        let budget = RetryBudget::new(10, 20);
        let request = |seed| {
            let mut retries = POLICY.start_with_seed(Idempotent, seed).budget(&budget);
            let retry = || retries.after(Outcome::Answered(&report), Duration::ZERO).ok();
            1 + std::iter::from_fn(retry).count()
        };
        (0..1_000).map(request).sum::<usize>()
    };
    // The first deposit finds the reserve full, which leaves the last retry a fifth short.
    assert_eq!(attempts(bare(503)), 1_000 + 10 + 199);
    assert_eq!(attempts(Report::read(503, [("retry-after", "1")])), 1_209);
    assert_eq!(attempts(refusal(1)), 3_000);
}

#[test]
fn a_retry_that_hangs_loses_the_gate_and_cannot_open_it_for_others() {
    let gate = RetryGate::new();
    let hung = gate.enter(Instant::ZERO).unwrap();
    assert!(gate.enter(Instant::from_secs(29)).is_none());
    let _next = gate.enter(Instant::from_secs(30)).unwrap();
    drop(hung);
    assert!(gate.enter(Instant::from_secs(31)).is_none());
}
