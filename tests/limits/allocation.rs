use core::hint::black_box;

use ratecore::persist::Persist;
use ratecore::{Gcra, KeyedLimiter, Limit, Limiter, Quota, SharedKeyedLimiter, SharedLimiter};

use crate::{at, each_algorithm};

#[test]
fn nothing_allocates_after_construction() {
    fn test<A: Persist + 'static>(rule: fn(Quota) -> A) {
        let quota = Quota::per_minute(7);
        let (mut owned, shared) = (Limiter::new(rule(quota)), SharedLimiter::new(rule(quota)));
        let (mut keyed, shared_keyed) =
            (KeyedLimiter::new(rule(quota), 20), SharedKeyedLimiter::new(rule(quota), 20));
        let mut buffer = vec![0; keyed.max_saved_len()];

        let counted = allocation_counter::measure(|| {
            for round in 0..1_000u64 {
                let _ = black_box((
                    owned.check(),
                    shared.check(),
                    keyed.check(round),
                    shared_keyed.check(("text", round)),
                ));
                let _ = black_box(
                    shared.claim(1).and(shared_keyed.key(round).claim(2)).check_itemized(),
                );
                let _ = black_box(shared.lease(3).spend(1));
                owned.charge(2);
                owned.refund(at(0), 1);
                owned.set_rule(rule(quota));
                shared_keyed
                    .check_batch((0..40).map(|key| (key, 1)), |decision| _ = black_box(decision));
            }
            let saved = keyed.save(&mut buffer).unwrap();
            keyed.restore(saved, None).unwrap();
        });
        assert_eq!(counted.count_total, 0);
    }
    each_algorithm!(test);
}

#[test]
fn a_million_gcra_keys_take_one_allocation_of_24_bytes_each() {
    let counted = allocation_counter::measure(|| {
        drop(black_box(KeyedLimiter::new(Gcra::new(Quota::per_minute(7)), 1_000_000)))
    });
    assert_eq!(counted.count_total, 1);
    assert!(counted.bytes_total <= 24_000_000, "{}", counted.bytes_total);
}
