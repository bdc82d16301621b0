//! One quota through `&self`, on each limiter's default clock.

use std::hint::black_box;
use std::num::NonZeroU32;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use ratecore::{
    Algorithm, Clock, DefaultClock, FixedWindow, Gcra, Limit, Quota, SharedLimiter, SlidingCounter,
    SlidingWindow,
};

use crate::harness::{Bench, Contestant};
use crate::outcome::Outcome;

/// A unit a nanosecond, which no contestant can outrun.
pub const PLENTY: u32 = 1_000_000_000;

/// Splits the calls between `threads`, each with the decider that `start` gives it.
/// The time for a call is thus the wall time over all threads' calls.
pub fn on_threads<'a, D: FnMut(u64) -> bool>(
    name: &'static str,
    threads: u64,
    outcome: Outcome,
    start: impl Fn(u64) -> D + Sync + 'a,
) -> Contestant<'a> {
    Contestant::new(name, move |calls| {
        let run = |thread| {
            let mut decide = start(thread);
            (0..calls / threads).filter(|&call| decide(call)).count() as u64
        };
        let allowed = std::thread::scope(|scope| {
            let others: Vec<_> =
                (1..threads).map(|thread| scope.spawn(move || run(thread))).collect();
            run(0) + others.into_iter().map(|other| other.join().unwrap()).sum::<u64>()
        });
        outcome.assert(name, allowed, calls);
    })
}

fn simply<'a>(
    name: &'static str,
    threads: u64,
    outcome: Outcome,
    decide: impl Fn() -> bool + Copy + Sync + 'a,
) -> Contestant<'a> {
    if outcome == Outcome::Denied {
        while decide() {}
    }
    on_threads(name, threads, outcome, move |_| move |_| decide())
}

/// One quota for each library: plenty a second, or one an hour.
pub fn quotas(outcome: Outcome) -> (Quota, governor::Quota, rate_net::Quota) {
    let quota = black_box(if outcome == Outcome::Denied {
        Quota::per_hour(1)
    } else {
        Quota::per_second(PLENTY)
    });
    let governor = governor::Quota::with_period(quota.period() / quota.limit())
        .unwrap()
        .allow_burst(NonZeroU32::new(quota.limit()).unwrap());
    (quota, governor, rate_net::Quota::rate(quota.limit(), quota.period()).unwrap())
}

fn gcra(bench: &Bench, case: &str, threads: u64, outcome: Outcome) {
    let (quota, governor, rate_net) = quotas(outcome);
    let (ours, governor) =
        (SharedLimiter::new(Gcra::new(quota)), governor::RateLimiter::direct(governor));
    let (rate_net, word) = (rate_net::DirectLimiter::with_quota(rate_net), AtomicU64::new(0));
    let peers = vec![
        simply("governor", threads, outcome, || governor.check().is_ok()),
        simply("rate-net", threads, outcome, || rate_net.check().is_allow()),
    ];
    let clock = simply("floor: clock", 1, Outcome::Allowed, || DefaultClock.now().as_nanos() > 0);
    let add = simply("floor: clock and fetch_add", threads, Outcome::Allowed, || {
        word.fetch_add(DefaultClock.now().as_nanos() & 1, Relaxed) < u64::MAX
    });
    bench.compare_beside(
        case,
        simply("ratecore", threads, outcome, || ours.check().is_allowed()),
        peers,
        vec![clock, add],
    );
}

fn leases(bench: &Bench) {
    let (quota, governor, _) = quotas(Outcome::Allowed);
    // Leases outrun even a unit a nanosecond.
    let ours = SharedLimiter::new(Gcra::new(Quota::per_second(4 * quota.limit())));
    let governor = governor::RateLimiter::direct(governor);
    let leasing = on_threads("ratecore", 2, Outcome::Allowed, |_| {
        let mut lease = ours.lease(256);
        move |_| black_box(&mut lease).spend(1).is_ok()
    });
    bench.compare(
        "lease-contended",
        leasing,
        vec![simply("governor", 2, Outcome::Allowed, || governor.check().is_ok())],
    );
}

fn window<A: Algorithm<State: Send> + Send + Sync>(
    bench: &Bench,
    name: &str,
    rule: fn(Quota) -> A,
    theirs: rate_net::Algorithm,
) {
    let (quota, rate_net) = window_quotas();
    let (ours, rate_net) = (
        SharedLimiter::new(rule(quota)),
        rate_net::DirectLimiter::with_quota(rate_net).with_algorithm(theirs),
    );
    for (case, threads) in [("shared", 1), ("contended", 2)] {
        let peer = simply("rate-net", threads, Outcome::Allowed, || rate_net.check().is_allow());
        bench.compare(
            &format!("{name}-{case}"),
            simply("ratecore", threads, Outcome::Allowed, || ours.check().is_allowed()),
            vec![peer],
        );
    }
}

/// A quota that nobody outruns, and small enough for rate-net's log.
pub fn window_quotas() -> (Quota, rate_net::Quota) {
    let quota = black_box(Quota::new(60_000, std::time::Duration::from_micros(100)));
    (quota, rate_net::Quota::rate(quota.limit(), quota.period()).unwrap())
}

pub fn run(bench: &Bench) {
    gcra(bench, "gcra-shared", 1, Outcome::Allowed);
    gcra(bench, "gcra-shared-denied", 1, Outcome::Denied);
    gcra(bench, "gcra-contended", 2, Outcome::Allowed);
    gcra(bench, "gcra-contended-denied", 2, Outcome::Denied);
    leases(bench);
    window(bench, "fixed", FixedWindow::new, rate_net::Algorithm::FixedWindow);
    window(bench, "sliding", SlidingWindow::<32>::new, rate_net::Algorithm::SlidingWindowLog);
    window(bench, "counter", SlidingCounter::new, rate_net::Algorithm::SlidingWindowCounter);
}
