//! Real threads. `tests/loom.rs` explores every interleaving of smaller cases.

use core::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::Barrier;

use ratecore::{Algorithm, Gcra, Instant, KeyedLimiter, Limit, Quota, SharedLimiter};

use crate::keyed::{SECRET, table};
use crate::{at, each_algorithm};

const CALLS: u64 = 20_000;

/// How many of eight threads' calls return true.
fn race(call: impl Fn(u64) -> bool + Sync) -> usize {
    let start = Barrier::new(8);
    let run = || {
        start.wait();
        (0..CALLS).filter(|&round| call(round)).count()
    };
    std::thread::scope(|threads| {
        [(); 8].map(|()| threads.spawn(run)).into_iter().map(|thread| thread.join().unwrap()).sum()
    })
}

#[test]
fn a_frozen_clock_admits_exactly_the_quota() {
    fn test<A: Algorithm<State: Send> + Send + Sync + 'static>(rule: fn(Quota) -> A) {
        let shared = SharedLimiter::with_clock(rule(Quota::per_minute(70_001)), at(99));
        assert_eq!(race(|_| shared.check().is_allowed()), 70_001);

        let keyed = table(rule(Quota::per_minute(13)), 5_000).into_shared();
        assert_eq!(race(|round| keyed.check_at(round % 5_000, at(99), 1).is_allowed()), 5_000 * 13);

        let leased = SharedLimiter::with_clock(rule(Quota::per_minute(70_001)), at(99));
        let spent = race(|_| leased.lease(16).spend(1).is_ok());
        assert_eq!(spent + leased.peek(0).remaining().unwrap() as usize, 70_001);

        let [first, second] = [50_000, 60_000]
            .map(|limit| SharedLimiter::with_clock(rule(Quota::per_minute(limit)), at(99)));
        let both = race(|round| match round % 2 {
            0 => first.claim(1).and(second.claim(2)).check().is_allowed(),
            _ => second.claim(2).and(first.claim(1)).check().is_allowed(),
        });
        let remaining =
            [&first, &second].map(|limiter| limiter.peek(0).remaining().unwrap() as usize);
        assert_eq!(remaining, [50_000 - both, 60_000 - 2 * both]);
    }
    each_algorithm!(test);
}

#[test]
fn readings_out_of_order_never_admit_more() {
    fn test<A: Algorithm<State: Send> + Send + Sync + 'static>(rule: fn(Quota) -> A) {
        // Ten seconds pass, and a reading is up to a second late.
        let ticks = AtomicU64::new(0);
        let late = || {
            let tick = ticks.fetch_add(1, Relaxed);
            Instant::from_micros(
                (tick * 10_000_000 / (8 * CALLS)).saturating_sub(tick * 7_919 % 1_000_000),
            )
        };
        let shared = SharedLimiter::new(rule(Quota::per_second(100)));
        assert!((500..=1_100).contains(&race(|_| shared.check_at(late(), 1).is_allowed())));

        ticks.store(0, Relaxed);
        let (tiny, admitted) =
            (table(rule(Quota::per_second(3)), 7).into_shared(), [const { AtomicU64::new(0) }; 20]);
        race(|round| {
            let allowed = tiny.check_at(round % 20, late(), 1).is_allowed();
            admitted[round as usize % 20].fetch_add(allowed.into(), Relaxed);
            allowed
        });
        assert!(admitted.iter().all(|count| count.load(Relaxed) <= 33), "{admitted:?}");
    }
    each_algorithm!(test);
}

#[test]
fn another_threads_later_reading_causes_no_false_denial() {
    // Each reading refills two units and each call takes one, so every call fits.
    let ticks = AtomicU64::new(0);
    let clock = || Instant::from_secs(2 * ticks.fetch_add(1, Relaxed));
    let rule = Gcra::new(Quota::per_second(1));

    let shared = SharedLimiter::with_clock(rule, clock);
    assert_eq!(race(|_| shared.check().is_allowed()), 8 * CALLS as usize);
    let keyed = KeyedLimiter::builder(rule, SECRET).clock(clock).build(10).unwrap().into_shared();
    assert_eq!(race(|_| keyed.check("key").is_allowed()), 8 * CALLS as usize);
}
