//! The slowest calls, and a table's behaviour under a flood: `cargo peers --tails`.

use std::hint::black_box;
use std::time::Duration;

use ratecore::{
    Clock, DefaultClock, Gcra, Instant, Limiter, Quota, SharedKeyedLimiter, SharedLimiter,
    SlidingWindow,
};

use crate::keyed::live_quotas;
use crate::outcome::Outcome;
use crate::shared::quotas;

const CALLS: u64 = 1_000_000;

/// Times every call on each of `threads`, and prints percentiles. Each time includes one clock read.
fn percentiles<D: FnMut(u64) -> bool>(name: &str, threads: u64, start: impl Fn() -> D + Sync) {
    let run = || {
        let (mut decide, mut before) = (start(), DefaultClock.now());
        let mut times = vec![1; CALLS as usize];
        for (call, time) in (0..).zip(&mut times) {
            black_box(decide(call));
            let now = DefaultClock.now();
            *time = if call == 0 { 0 } else { now.as_nanos() - before.as_nanos() };
            before = now;
        }
        times
    };
    let mut times: Vec<u64> = std::thread::scope(|scope| {
        let running: Vec<_> = (0..threads).map(|_| scope.spawn(run)).collect();
        running.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    times.sort_unstable();
    let [median, p99, p999, p9999, slowest] = [0.5, 0.99, 0.999, 0.9999, 1.0]
        .map(|rank| times[((times.len() - 1) as f64 * rank) as usize]);
    println!("{name:<44}{median:>8}{p99:>8}{p999:>8}{p9999:>8}{slowest:>10}");
}

fn flood() {
    let limiter = SharedKeyedLimiter::new(Gcra::new(Quota::per_hour(1)), 100_000);
    assert!(limiter.check("throttled").is_allowed());
    println!(
        "ten million keys through a table for 100,000\n{:>10}{:>12}{:>14}",
        "keys", "ns a call", "resident KiB"
    );
    for round in 0..10 {
        let start = std::time::Instant::now();
        (round * CALLS..(round + 1) * CALLS).for_each(|key| _ = black_box(limiter.check(key)));
        let nanos = start.elapsed().as_nanos() as f64 / CALLS as f64;
        let resident = memory_stats::memory_stats().map_or(0, |memory| memory.physical_mem / 1_024);
        println!("{:>10}{nanos:>12.1}{resident:>14}", (round + 1) * CALLS);
        assert!(!limiter.check("throttled").is_allowed());
    }
}

pub fn run() {
    // First, while the process holds nothing else.
    flood();
    println!();
    println!(
        "{:<44}{:>8}{:>8}{:>8}{:>8}{:>10}",
        "ns", "median", "99%", "99.9%", "99.99%", "slowest"
    );
    percentiles("no limiter", 1, || |_| true);

    let (quota, governor, _) = quotas(Outcome::Allowed);
    let (ours, governor) =
        (SharedLimiter::new(Gcra::new(quota)), governor::RateLimiter::direct(governor));
    percentiles("two threads on one quota: ratecore", 2, || |_| ours.check().is_allowed());
    percentiles("two threads on one quota: governor", 2, || |_| governor.check().is_ok());

    let (quota, governor) = live_quotas(Outcome::Allowed);
    let (ours, governor) = (
        SharedKeyedLimiter::new(Gcra::new(quota), CALLS as usize),
        governor::RateLimiter::keyed(governor),
    );
    percentiles("a million new keys: ratecore", 1, || |key| ours.check(key).is_allowed());
    percentiles("a million new keys: governor", 1, || |key| governor.check_key(&key).is_ok());

    percentiles("a log of 512, an hour idle every 512 calls", 1, || {
        let mut limiter = Limiter::new(SlidingWindow::<512>::new(Quota::per_second(512)));
        move |call| {
            limiter
                .check_at(
                    Instant::from_secs(call / 512 * 3_600) + Duration::from_millis(call % 512),
                    1,
                )
                .is_allowed()
        }
    });
}
