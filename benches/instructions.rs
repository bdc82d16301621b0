//! Fails if a hot path takes more instructions than its budget.
//!
//! `cargo bench --bench instructions` runs each case under valgrind. Counts, unlike
//! times, do not depend on what else the machine is doing.

use core::hint::black_box;
use core::time::Duration;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use ratecore::client::{Backoff, Cost, Outcome, Pacer, Turn};
use ratecore::headers::Report;
use ratecore::limiter::Secret;
use ratecore::{
    Algorithm, FixedWindow, Gcra, Instant, KeyedLimiter, Limit, Limiter, Quota, SharedKeyedLimiter,
    SharedLimiter, SlidingCounter, SlidingWindow,
};

const CALLS: u64 = 32_000;

/// A name, a budget in x86-64 instructions a call, and a function that makes that many calls.
type Case = (&'static str, u64, fn(u64));

/// Each budget is about 15% over the count, to leave room for other compilers.
const CASES: &[Case] = &[
    ("gcra-owned", 30, |calls| owned(Gcra::new, calls)),
    ("fixed-owned", 27, |calls| owned(FixedWindow::new, calls)),
    ("sliding-owned", 215, |calls| owned(SlidingWindow::<128>::new, calls)),
    ("counter-owned", 51, |calls| owned(SlidingCounter::new, calls)),
    ("gcra-shared", 44, |calls| {
        let limiter = SharedLimiter::new(Gcra::new(quota()));
        repeat(calls, |_, now| black_box(&limiter).check_at(now, 1).is_allowed());
    }),
    ("lease", 20, |calls| {
        let limiter =
            SharedLimiter::with_clock(Gcra::new(Quota::per_second(1_000_000)), Instant::ZERO);
        let mut lease = limiter.lease(256);
        repeat(calls, |_, _| black_box(&mut lease).spend(1).is_ok());
    }),
    ("keyed", 210, |calls| {
        let limiter = table();
        repeat(calls, |call, now| limiter.check_at(call % 1_000, now, 1).is_allowed());
    }),
    ("keyed-new-key", 1_100, |calls| {
        let limiter = table();
        repeat(calls, |call, now| limiter.check_at(call, now, 1).is_allowed());
    }),
    ("keyed-batch-of-32", 8_950, |calls| {
        let limiter = table();
        repeat(calls, |call, now| {
            let mut allowed = true;
            limiter.check_batch_at(
                (0..32).map(|key| ((call * 32 + key) % 1_000, 1)),
                now,
                |decision| allowed &= decision.is_allowed(),
            );
            allowed
        });
    }),
    ("claim", 460, |calls| {
        let (per_key, global) = (table(), SharedLimiter::new(Gcra::new(quota())));
        repeat(calls, |call, now| {
            per_key
                .key(call % 1_000)
                .at(now)
                .claim(1)
                .and(global.at(now).claim(1))
                .check()
                .is_allowed()
        });
    }),
    ("headers-write", 150, |calls| {
        let (decision, mut head) =
            (Limiter::new(Gcra::new(quota())).check_at(Instant::ZERO, 1), [0; 128]);
        repeat(calls, |_, _| black_box(&decision).headers().write_to(black_box(&mut head)).is_ok());
    }),
    ("headers-read", 1_350, |calls| {
        repeat(calls, |_, _| Report::read(200, black_box(RESPONSE)).binding().is_some());
    }),
    ("backoff", 56, |calls| {
        let mut delays = Backoff::exponential(Duration::from_millis(100), Duration::from_secs(60))
            .delays_with_seed(1);
        repeat(calls, |_, _| black_box(black_box(&mut delays).next()).is_some());
    }),
    ("pacer", 950, |calls| {
        let clock = ratecore::ManualClock::new();
        let (pacer, report) = (Pacer::with_clock([], &clock), Report::read(200, RESPONSE));
        repeat(calls, |_, now| {
            clock.set(now);
            let Turn::Go(ticket) = pacer.ask(Cost::ONE) else { return false };
            ticket.tell(Outcome::Answered(&report));
            true
        });
    }),
];

const RESPONSE: [(&str, &str); 6] = [
    ("date", "Thu, 05 Mar 2026 14:20:00 GMT"),
    ("content-type", "application/json"),
    ("content-length", "512"),
    ("x-ratelimit-limit", "5000"),
    ("x-ratelimit-remaining", "4987"),
    ("x-ratelimit-reset", "1772720430"),
];

fn quota() -> Quota {
    black_box(Quota::per_second(100))
}

fn table() -> SharedKeyedLimiter<Gcra> {
    KeyedLimiter::builder(Gcra::new(quota()), Secret::from_bytes([1; 16]))
        .build(1_000)
        .expect("a small table fits")
        .into_shared()
}

/// Calls at half the quota's rate. Every call must succeed.
fn repeat(calls: u64, mut call: impl FnMut(u64, Instant) -> bool) {
    assert!(
        (0..calls).all(|number| call(number, black_box(Instant::from_nanos(number * 20_000_000))))
    );
}

fn owned<A: Algorithm>(rule: fn(Quota) -> A, calls: u64) {
    let mut limiter = Limiter::new(rule(quota()));
    repeat(calls, |_, now| black_box(&mut limiter).check_at(now, 1).is_allowed());
}

/// The instructions that this program takes to make `calls` calls of a case.
fn count(case: &str, calls: u64) -> Result<u64> {
    let run = Command::new("valgrind")
        .args(["--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=/dev/stdout"])
        .arg(std::env::current_exe()?)
        .args([case, &calls.to_string()])
        .output()
        .context("cannot run valgrind")?;
    ensure!(run.status.success(), "{case} failed: {}", String::from_utf8_lossy(&run.stderr));
    let profile = String::from_utf8_lossy(&run.stdout);
    let summary = profile
        .lines()
        .find_map(|line| line.strip_prefix("summary:"))
        .context("valgrind gave no summary")?;
    Ok(summary.trim().parse()?)
}

fn main() -> Result<()> {
    if let [name, calls] = &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        let (_, _, run) = CASES.iter().find(|case| case.0 == name).context("no such case")?;
        run(calls.parse()?);
        return Ok(());
    }
    let mut over = Vec::new();
    for &(name, budget, _) in CASES {
        // The difference leaves out start-up and set-up.
        let instructions = (count(name, 2 * CALLS)? - count(name, CALLS)?) / CALLS;
        println!("{name:<20}{instructions:>6} of {budget}");
        if instructions > budget && cfg!(target_arch = "x86_64") {
            over.push(name);
        }
    }
    ensure!(over.is_empty(), "over budget: {}", over.join(", "));
    Ok(())
}
