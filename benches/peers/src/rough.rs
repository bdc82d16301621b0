//! Traffic that is not kind: skewed, churning, flooding, half denied, or back after a long idle.

use std::cell::Cell;
use std::hint::black_box;
use std::num::NonZeroU32;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use burster::Limiter as _;
use governor::clock::Clock as _;
use governor::middleware::StateInformationMiddleware;
use ratecore::{
    Gcra, Instant, KeyedLimiter, Limit, Limiter, Quota, SharedKeyedLimiter, SharedLimiter,
    SlidingWindow,
};

use crate::harness::{Bench, Contestant};
use crate::keyed::{self, Traffic, live_quotas};
use crate::outcome::Outcome;
use crate::shared::{on_threads, quotas};

/// Zipf's law: a few hot keys and a long tail.
fn skewed(count: usize) -> Traffic<u64> {
    Traffic::new(count, |key| key, |random| (count as f64).powf(random.f64()) as usize - 1)
}

/// Every request has a new key. `period` is how long each stays live.
fn new_keys(bench: &Bench, case: &str, period: Duration, outcome: Outcome) {
    if !bench.wants(case) {
        return;
    }
    const KEYS: u64 = 100_000;
    let ours = SharedKeyedLimiter::new(Gcra::new(Quota::new(1, period)), KEYS as usize);
    let governor = governor::RateLimiter::keyed(governor::Quota::with_period(period).unwrap());
    let next = AtomicU64::new(0);
    let start = |decide: &'_ (dyn Fn(u64) -> bool + Sync)| {
        (0..2 * KEYS).for_each(|_| _ = decide(next.fetch_add(1, Relaxed)))
    };
    start(&|key| ours.check(key).is_allowed());

    let (ours, governor) = (&ours, &governor);
    let first_key = || next.fetch_add(1 << 32, Relaxed);
    let ours = on_threads("ratecore", 1, outcome, |_| {
        let first = first_key();
        move |call| ours.check(first + call).is_allowed()
    });
    // governor has no bound. Its docs say to sweep it from time to time, which frees only idle keys.
    let sweeps = outcome == Outcome::Allowed;
    let governor = on_threads("governor", 1, Outcome::Allowed, |_| {
        let first = first_key();
        move |call| {
            if sweeps && call % KEYS == 0 {
                governor.retain_recent();
            }
            governor.check_key(&(first + call)).is_ok()
        }
    });
    bench.compare(case, ours, vec![governor]);
}

/// Costs from 1 to 16 at twice the rate that the quota refills, so that no branch is predictable.
fn half_denied(bench: &Bench) {
    let mut random = fastrand::Rng::with_seed(1);
    let requests: Vec<(u64, u32)> =
        (0..1 << 16).map(|call| (call * 4_250 + random.u64(..4_250), random.u32(1..=16))).collect();
    let (limit, period, requests) = (black_box(32), Duration::from_micros(32), &requests);
    fn drive<'a, T: Copy + 'a, D: FnMut(T, u32) -> bool>(
        name: &'static str,
        requests: Vec<(T, u32)>,
        start: impl Fn() -> D + 'a,
    ) -> Contestant<'a> {
        Contestant::new(name, move |calls| {
            let mut allowed = 0;
            for done in (0..calls as usize).step_by(requests.len()) {
                let mut decide = start();
                allowed += requests
                    .iter()
                    .take(calls as usize - done)
                    .filter(|&&(now, cost)| black_box(&mut decide)(now, cost))
                    .count();
            }
            Outcome::Mixed.assert(name, allowed as u64, calls);
        })
    }
    let ours = drive(
        "ratecore",
        requests.iter().map(|&(now, cost)| (Instant::from_nanos(now), cost)).collect(),
        || {
            let mut limiter = Limiter::new(Gcra::new(Quota::new(limit, period)));
            move |now, cost| limiter.check_at(now, cost).is_allowed()
        },
    );
    let origin = std::time::Instant::now();
    let gcra = drive(
        "gcra",
        requests.iter().map(|&(now, cost)| (origin + Duration::from_nanos(now), cost)).collect(),
        || {
            let (mut state, rate) =
                (gcra::GcraState::default(), gcra::RateLimit::new(limit, period));
            move |now, cost| state.check_and_modify_at(&rate, now, cost).is_ok()
        },
    );
    bench.compare("gcra-owned-half-denied", ours, vec![gcra]);
}

/// Fills a log of 512, then returns an hour later, over and over.
fn after_idle(bench: &Bench) {
    let time =
        |call: u64| Duration::from_secs(call / 512 * 3_600) + Duration::from_millis(call % 512);
    let limit = black_box(512);
    let ours = on_threads("ratecore", 1, Outcome::Allowed, |_| {
        let mut limiter = Limiter::new(SlidingWindow::<512>::new(Quota::per_second(limit)));
        move |call| black_box(&mut limiter).check_at(Instant::ZERO + time(call), 1).is_allowed()
    });
    let burster = on_threads("burster", 1, Outcome::Allowed, |_| {
        let clock = std::rc::Rc::new(Cell::new(Duration::ZERO));
        let read = std::rc::Rc::clone(&clock);
        let mut limiter = burster::SlidingWindowLog::<_, 1_000>::new_with_time_provider(
            limit.into(),
            move || read.get(),
        );
        move |call| {
            clock.set(time(call));
            black_box(&mut limiter).try_consume_one().is_ok()
        }
    });
    bench.compare("sliding-after-idle", ours, vec![burster]);
}

/// The interfaces that the main cases leave out, on a thousand keys.
fn interfaces(bench: &Bench) {
    let (traffic, (quota, governor_quota)) =
        (Traffic::uniform(1_000, |key| key), live_quotas(Outcome::Allowed));
    let (ours, governor) = (
        SharedKeyedLimiter::new(Gcra::new(quota), 1_000),
        governor::RateLimiter::keyed(governor_quota),
    );

    let mut owned = KeyedLimiter::new(Gcra::new(quota), 1_000);
    let hashmap = governor::RateLimiter::hashmap(governor_quota);
    let owned = Contestant::new("ratecore", |calls| {
        let allowed = traffic
            .requests
            .iter()
            .cycle()
            .take(calls as usize)
            .filter(|key| owned.check(key).is_allowed());
        Outcome::Allowed.assert("ratecore", allowed.count() as u64, calls);
    });
    let peers = vec![
        traffic.drive("governor", 1, Outcome::Allowed, |key| governor.check_key(key).is_ok()),
        traffic
            .drive("governor hashmap", 1, Outcome::Allowed, |key| hashmap.check_key(key).is_ok()),
    ];
    bench.compare("keyed-owned-1k", owned, peers);

    // governor has no all-or-nothing check, so it does less here: two checks in a row.
    let (plenty, governor_plenty, _) = quotas(Outcome::Allowed);
    let (global, governor_global) =
        (SharedLimiter::new(Gcra::new(plenty)), governor::RateLimiter::direct(governor_plenty));
    bench.compare(
        "claim-key-and-global",
        traffic.drive("ratecore", 1, Outcome::Allowed, |key| {
            ours.key(key).claim(1).and(global.claim(1)).check().is_allowed()
        }),
        vec![traffic.drive("governor", 1, Outcome::Allowed, |key| {
            governor.check_key(key).is_ok() && governor_global.check().is_ok()
        })],
    );

    // Everything that a response's headers need.
    let informative = governor::RateLimiter::keyed(governor_quota)
        .with_middleware::<StateInformationMiddleware>();
    let cost = black_box(NonZeroU32::MIN);
    let figures = traffic.drive("ratecore", 1, Outcome::Allowed, |key| {
        let decision = ours.check_n(key, cost.get());
        black_box((
            decision.limit(),
            decision.remaining(),
            decision.reset(),
            decision.retry_after(),
        ));
        decision.is_allowed()
    });
    let theirs = traffic.drive("governor", 1, Outcome::Allowed, |key| {
        match informative.check_key_n(key, cost).unwrap() {
            Ok(state) => {
                black_box((state.quota().burst_size(), state.remaining_burst_capacity(), true)).2
            }
            Err(denial) => black_box((denial.wait_time_from(informative.clock().now()), false)).1,
        }
    });
    bench.compare("keyed-1k-all-figures", figures, vec![theirs]);
}

pub fn run(bench: &Bench) {
    keyed::gcra(bench, "keyed-skewed-1m", || skewed(1_000_000), 1, Outcome::Allowed);
    keyed::gcra(
        bench,
        "keyed-one-hot-key-contended",
        || Traffic::uniform(8, |_| 7u64),
        2,
        Outcome::Allowed,
    );
    new_keys(bench, "keyed-churn", Duration::from_millis(2), Outcome::Allowed);
    new_keys(bench, "keyed-full-table", Duration::from_secs(3_600), Outcome::Denied);
    half_denied(bench);
    after_idle(bench);
    interfaces(bench);
}
