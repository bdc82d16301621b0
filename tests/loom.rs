//! Every interleaving of the paths that threads share.
//!
//! `RUSTFLAGS="--cfg loom" cargo test --release --test loom`
#![cfg(loom)]

use std::sync::Arc;

use ratecore::limiter::{Bucket, Secret};
use ratecore::{FixedWindow, Gcra, Instant, KeyedLimiter, Limit, Quota, SharedLimiter};

const NOW: Instant = Instant::from_secs(100);

/// Runs two calls at once.
fn race<T: Send + Sync + 'static>(
    shared: &Arc<T>,
    first: fn(&T) -> bool,
    second: fn(&T) -> bool,
) -> [bool; 2] {
    let other = Arc::clone(shared);
    let thread = loom::thread::spawn(move || first(&other));
    let second = second(shared);
    [thread.join().unwrap(), second]
}

fn gcra(limit: u32) -> SharedLimiter<Gcra, Instant> {
    let limiter = SharedLimiter::with_clock(Gcra::new(Quota::per_minute(limit)), NOW);
    // The model's atomic appears on first use, which must come before the threads.
    assert_eq!(limiter.peek(0).remaining(), Some(limit));
    limiter
}

type Table = ratecore::SharedKeyedLimiter<FixedWindow, Instant, [Bucket<FixedWindow>; 3]>;

/// A table of 14 slots in two buckets, with `keys` taken at second 0.
fn table(keys: u8) -> Arc<Table> {
    let builder =
        KeyedLimiter::builder(FixedWindow::new(Quota::per_minute(1)), Secret::from_bytes([1; 16]));
    let mut table = builder.clock(NOW).build_in(Bucket::table()).unwrap();
    (0..keys).for_each(|key| assert!(!table.check_at(key, Instant::ZERO, 1).is_crowded()));
    Arc::new(table.into_shared())
}

#[test]
fn the_last_unit_goes_to_exactly_one_thread() {
    loom::model(|| {
        let [a, b] =
            race(&Arc::new(gcra(1)), |l| l.check().is_allowed(), |l| l.check().is_allowed());
        assert_ne!(a, b);
    });
    loom::model(|| {
        let locked =
            Arc::new(SharedLimiter::with_clock(FixedWindow::new(Quota::per_minute(1)), NOW));
        let [a, b] = race(&locked, |l| l.check().is_allowed(), |l| l.check().is_allowed());
        assert_ne!(a, b);
    });
}

#[test]
fn a_refund_and_a_check_both_land() {
    loom::model(|| {
        let limiter = Arc::new(gcra(5));
        assert_eq!(
            race(&limiter, |l| l.lease(3).spend(1).is_ok(), |l| l.check_n(2).is_allowed()),
            [true; 2]
        );
        assert_eq!(limiter.peek(0).remaining(), Some(2));
    });
}

#[test]
fn a_check_during_a_change_of_rule_is_not_lost() {
    loom::model(|| {
        let limiter = Arc::new(gcra(5));
        let change = |l: &SharedLimiter<Gcra, Instant>| {
            l.set_rule(Gcra::new(Quota::per_minute(10)));
            l.check().is_allowed()
        };
        assert_eq!(race(&limiter, change, |l| l.check_n(2).is_allowed()), [true; 2]);
        assert_eq!(limiter.peek(0).remaining(), Some(7));
    });
}

#[test]
fn claims_in_opposite_order_never_over_admit_or_leak() {
    loom::model(|| {
        let limiters = Arc::new((gcra(1), gcra(1)));
        let [a, b] = race(
            &limiters,
            |(x, y)| x.claim(1).and(y.claim(1)).check().is_allowed(),
            |(x, y)| y.claim(1).and(x.claim(1)).check().is_allowed(),
        );
        assert!(!(a && b));
        assert_eq!(
            [limiters.0.peek(0).remaining(), limiters.1.peek(0).remaining()],
            [Some(u32::from(!a && !b)); 2]
        );
    });
}

#[test]
fn a_new_key_gets_one_slot_at_home_or_away_or_none() {
    // With 13 taken, some of these keys find their home full. With 14, all share the overflow.
    for keys in [0, 13, 14] {
        for new_key in 100..104u8 {
            loom::model(move || {
                let check = |(table, key): &(Arc<Table>, u8)| {
                    table.check_at(key, Instant::from_secs(1), 1).is_allowed()
                };
                let [a, b] = race(&Arc::new((table(keys), new_key)), check, check);
                assert_ne!(a, b);
            });
        }
    }
}

#[test]
fn a_slot_reused_while_its_key_is_in_use_forgives_nothing() {
    for holder in 0..14u8 {
        loom::model(move || {
            let shared = Arc::new((table(14), holder));
            // One thread, its reading late, asks within the key's first window. The other takes idle slots.
            let late = |(table, key): &(Arc<Table>, u8)| {
                table
                    .check_at(key, Instant::from_secs(59), 1)
                    .taken_at()
                    .is_none_or(|at| at >= Instant::from_secs(60))
            };
            let reuse = |(table, _): &(Arc<Table>, u8)| {
                (200..202u8).all(|key| table.check_at(key, Instant::from_secs(60), 1).is_allowed())
            };
            assert_eq!(race(&shared, late, reuse), [true; 2]);
            assert!(
                (200..202u8)
                    .all(|key| !shared.0.check_at(key, Instant::from_secs(60), 1).is_allowed())
            );
        });
    }
}
