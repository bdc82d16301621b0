//! Keyed limiters against a plain map of owned ones.

use core::time::Duration;
use std::collections::HashMap;

use proptest::prelude::*;
use ratecore::limiter::{Bucket, Secret, TableError, buckets_for};
use ratecore::{
    AddressKey, Algorithm, FixedWindow, Gcra, Instant, KeyedLimiter, Limit, Limiter, Quota,
    SlidingWindow,
};

use crate::contract::{keeps_gcra_bound, spans};
use crate::strategies::seeded;
use crate::{at, each_algorithm, secs};

pub const SECRET: Secret = Secret::from_bytes(*b"sixteen bytes...");

pub fn table<A: Algorithm>(rule: A, keys: usize) -> KeyedLimiter<A> {
    KeyedLimiter::builder(rule, SECRET).build(keys).unwrap()
}

/// Milliseconds since the last call, a key, a cost and a verb.
type Call = (u64, u16, u32, u8);

fn calls(keys: u16) -> impl Strategy<Value = Vec<Call>> {
    let pauses = prop_oneof![60 => 0..20u64, 1 => 0..3_000u64];
    proptest::collection::vec((pauses, prop_oneof![0..keys, 0..8u16], 0..4u32, 0..16u8), 1..1_500)
}

fn matches_a_map<A: Algorithm + 'static>(rule: fn(Quota) -> A, calls: &[Call]) {
    let tier = |tier: usize| rule(Quota::new(5 + tier as u32, secs(1 + tier as u64 % 3)));
    let build = || {
        KeyedLimiter::builder(tier(0), SECRET)
            .tiers((1..10).map(tier).collect::<Vec<_>>())
            .build(300)
            .unwrap()
    };
    let (mut owned, shared, mut map) = (build(), build().into_shared(), HashMap::new());

    let mut now = at(1_000);
    for &(pause, key, cost, verb) in calls {
        let before = now;
        now += Duration::from_millis(pause);
        let (in_tier, plain) = map.entry(key).or_insert_with(|| (0, Limiter::new(tier(0))));
        if verb == 0 || (plain.idle_at() == Instant::ZERO && *in_tier == 0) {
            *in_tier = (*in_tier + usize::from(key)) % 10;
            plain.set_rule_at(now, tier(*in_tier));
        }
        macro_rules! on_each {
            ($verb:ident($($argument:expr),*)) => {{
                let expected = plain.at(now).$verb($($argument),*);
                assert_eq!(owned.key(key).tier(*in_tier).at(now).$verb($($argument),*), expected);
                assert_eq!(shared.key(key).tier(*in_tier).at(now).$verb($($argument),*), expected);
            }};
        }
        match verb {
            1 => on_each!(peek(cost)),
            2 => on_each!(charge(cost)),
            3 => on_each!(refund(before, cost)),
            4 => on_each!(reset()),
            _ => on_each!(check_n(cost)),
        }
    }
    let live = map.values().filter(|(_, plain)| now < plain.idle_at()).count();
    assert_eq!([owned.occupancy_at(now).live_keys, shared.occupancy_at(now).live_keys], [live; 2]);
}

/// Each key's admissions from a table of seven slots.
fn through_a_tiny_table<A: Algorithm + 'static>(rule: A, calls: &[Call]) -> Vec<Vec<(u128, u128)>> {
    let mut limiter = KeyedLimiter::builder(rule, SECRET)
        .build_in(Bucket::table::<{ buckets_for(7) }>())
        .unwrap();
    let (mut clock, mut admitted) = (1_000, HashMap::<u16, Vec<_>>::new());
    for &(pause, key, cost, verb) in calls {
        clock += pause;
        let now = Instant::from_millis(clock);
        if verb == 0 {
            let _ = limiter.key(key).at(now).peek(cost);
        } else if let Some(taken_at) = limiter.check_at(key, now, cost).taken_at() {
            admitted.entry(key).or_default().push((taken_at.as_nanos().into(), cost.into()));
        }
    }
    admitted.into_values().collect()
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn a_table_with_room_is_a_map_of_limiters(calls in calls(300)) {
        each_algorithm!(matches_a_map, &calls);
    }

    #[test]
    fn a_table_far_too_small_gives_no_key_more_than_its_quota(calls in calls(40)) {
        let quota = Quota::per_second(5);
        for admitted in through_a_tiny_table(Gcra::new(quota), &calls) {
            prop_assert!(keeps_gcra_bound(quota, &admitted));
        }
        for admitted in through_a_tiny_table(SlidingWindow::<5>::new(quota), &calls) {
            prop_assert!(spans(&admitted).all(|(span, units)| span > 1_000_000_000 || units <= 5));
        }
        for admitted in through_a_tiny_table(FixedWindow::new(quota).aligned_to(at(0)), &calls) {
            let windows = admitted.chunk_by(|a, b| a.0 / 1_000_000_000 == b.0 / 1_000_000_000);
            prop_assert!(windows.into_iter().all(|window| window.iter().map(|(_, units)| units).sum::<u128>() <= 5));
        }
    }

    #[test]
    fn a_batch_is_its_checks_in_order(requests in proptest::collection::vec((0..50u8, 0..3u32), 0..130)) {
        let rule = Gcra::new(Quota::per_minute(3));
        let build = || KeyedLimiter::builder(rule, SECRET).clock(at(9)).build(14).unwrap();
        let (mut single, mut owned, shared) = (build(), build(), build().into_shared());
        let expected: Vec<_> = requests.iter().map(|&(key, cost)| single.check_at(key, at(9), cost)).collect();
        let mut decisions = Vec::new();
        owned.check_batch(requests.iter().copied(), |decision| decisions.push(decision));
        shared.check_batch(requests, |decision| decisions.push(decision));
        prop_assert_eq!(decisions, expected.repeat(2));
    }
}

/// Keeps exactly `keys` keys live while replacing them `turnovers` times.
fn holds_its_keys<S: AsRef<[Bucket<Gcra>]> + AsMut<[Bucket<Gcra>]>>(
    build: impl FnOnce(Gcra) -> KeyedLimiter<Gcra, ratecore::DefaultClock, S>,
    keys: u64,
    turnovers: u64,
) {
    let mut limiter = build(Gcra::new(Quota::new(1, secs(keys))));
    for key in 0..keys * turnovers {
        let decision = limiter.check_at(key, at(key), 1);
        assert!(decision.is_allowed() && !decision.is_crowded(), "key {key} of {keys}");
        let oldest_live = (key + 1).saturating_sub(keys);
        assert!(!limiter.check_at(oldest_live, at(key), 1).is_allowed());
    }
    assert_eq!(limiter.occupancy_at(at(keys * turnovers - 1)).live_keys as u64, keys);
}

#[test]
fn a_table_built_for_n_keys_holds_n_live_keys() {
    for keys in [1, 7, 8, 100, 224, 225, 242, 323, 700, 1_349, 1_376, 2_807, 10_000] {
        holds_its_keys(|rule| table(rule, keys), keys as u64, 20);
        let least: Vec<_> = (0..buckets_for(keys)).flat_map(|_| Bucket::table::<1>()).collect();
        holds_its_keys(
            |rule| KeyedLimiter::builder(rule, SECRET).build_in(least).unwrap(),
            keys as u64,
            20,
        );
    }
    holds_its_keys(|rule| table(rule, 1_000_000), 1_000_000, 2);
}

#[test]
fn a_flood_of_keys_forgives_nobody_and_disturbs_no_holder() {
    let mut limiter = table(Gcra::new(Quota::per_hour(10)), 1_000);
    assert!(
        limiter
            .check_at("throttled", at(0), 10)
            .and(limiter.check_at("modest", at(0), 1))
            .is_allowed()
    );

    let crowded =
        (0..200_000u64).filter(|key| limiter.check_at(key, at(1), 1).is_crowded()).count();
    let occupancy = limiter.occupancy_at(at(1));
    assert!(
        occupancy.is_crowded && (1_000..=occupancy.slots).contains(&occupancy.live_keys),
        "{occupancy:?}"
    );
    assert_eq!(crowded + occupancy.live_keys, 200_002);

    assert!(!limiter.check_at("throttled", at(2), 1).is_allowed());
    let modest = limiter.check_at("modest", at(2), 9);
    assert!(modest.is_allowed() && !modest.is_crowded());

    let later = limiter.occupancy_at(at(7_200));
    assert_eq!((later.live_keys, later.is_crowded), (0, false));
    assert_eq!(limiter.check_at("newcomer", at(7_200), 1).remaining(), Some(9));
}

/// A table whose seven slots are taken until 60 s.
pub fn full<A: Algorithm>(rule: A) -> KeyedLimiter<A> {
    let mut limiter = table(rule, 7);
    (0..7u8).for_each(|key| assert!(!limiter.check_at(key, at(0), 1).is_crowded()));
    limiter
}

#[test]
fn a_key_that_gets_a_slot_keeps_what_it_drew_from_the_overflow() {
    let mut limiter = full(FixedWindow::new(Quota::per_minute(3)));
    let drawn = limiter.check_at("late", at(30), 2);
    assert!(drawn.is_allowed() && drawn.is_crowded());

    // Neither verb may touch units that could be another key's.
    limiter.key("other").at(at(30)).refund(at(30), 2);
    limiter.key("other").at(at(30)).reset();

    for (cost, allowed) in [(2, false), (1, true), (1, false)] {
        let decision = limiter.check_at("late", at(60), cost);
        assert_eq!((decision.is_allowed(), decision.is_crowded()), (allowed, true));
    }
    assert!(limiter.check_at("other", at(60), 1).is_allowed(), "the copy is the key's own");
    assert!(!limiter.check_at("late", at(90), 3).is_crowded());
}

#[test]
fn a_busy_key_stops_being_crowded_once_the_copied_units_are_gone() {
    let mut limiter = full(SlidingWindow::<60>::new(Quota::per_minute(60)));
    let mut crowded = |second| limiter.check_at("late", at(second), 1).is_crowded();
    assert_eq!([30, 60, 89, 93].map(&mut crowded), [true, true, true, false]);
}

#[test]
fn each_tier_overflows_into_a_quota_of_its_own() {
    let tier = |tier: u32| FixedWindow::new(Quota::per_minute(1 + tier));
    let mut limiter = KeyedLimiter::builder(tier(0), SECRET)
        .tiers((1..128).map(tier).collect::<Vec<_>>())
        .build(7)
        .unwrap();
    (0..7u8).for_each(|key| assert!(!limiter.check_at(key, at(0), 1).is_crowded()));
    for tier in 0..128 {
        let decision = limiter.key(tier).tier(tier).at(at(0)).check();
        assert_eq!((decision.remaining(), decision.is_crowded()), (Some(tier as u32), true));
    }
    assert_eq!(limiter.key("unknown tier").tier(129).at(at(0)).peek(0).limit(), Some(1));
}

#[test]
fn each_shard_has_overflow_quotas_of_its_own() {
    let rule = FixedWindow::new(Quota::per_minute(1));
    let builder = KeyedLimiter::builder(rule, SECRET).tiers(vec![rule; 9]);
    let buckets: Vec<_> = (0..3 * 256).flat_map(|_| Bucket::table::<1>()).collect();
    let mut limiter = builder.build_in(buckets).unwrap();
    let decisions = (0..20_000usize).map(|key| limiter.key(key).tier(key % 10).at(at(0)).check());
    assert_eq!(
        decisions.filter(|decision| decision.is_allowed() && decision.is_crowded()).count(),
        3 * 10
    );
}

#[test]
fn a_late_reading_does_not_restart_a_key_whose_slot_was_reused() {
    let mut limiter = full(FixedWindow::new(Quota::per_minute(1)));
    (7..14u8).for_each(|key| assert!(limiter.key(key).at(at(60)).check().is_allowed()));
    assert_eq!(limiter.check_at(0u8, at(59), 1).taken_at(), Some(at(60)));
}

#[test]
fn a_full_table_looks_for_room_again_within_ten_milliseconds() {
    let mut limiter = full(FixedWindow::new(Quota::per_minute(1)));
    assert!(limiter.key("late").at(at(1)).peek(1).is_crowded());
    limiter.key(0u8).at(at(1)).reset();
    assert!(limiter.key("late").at(Instant::from_millis(1_009)).peek(1).is_crowded());
    assert!(!limiter.check_at("late", Instant::from_millis(1_010), 1).is_crowded());
}

#[test]
fn keys_stay_limited_at_the_end_of_time() {
    fn test<A: Algorithm + 'static>(rule: fn(Quota) -> A) {
        let mut limiter = table(rule(Quota::per_minute(7)), 7);
        let allowed =
            (0..200).filter(|round| limiter.check_at(round % 10, Instant::MAX, 1).is_allowed());
        assert_eq!(allowed.count(), 7 * 7 + 7, "seven slots and the overflow");
    }
    each_algorithm!(test);
}

#[test]
fn changing_the_rule_keeps_what_each_key_used() {
    static PAID: [Gcra; 1] = [Gcra::new(Quota::per_minute(100))];
    let mut limiter = KeyedLimiter::builder(Gcra::new(Quota::per_minute(10)), SECRET)
        .tiers(&PAID)
        .clock(at(5))
        .build(50)
        .unwrap();
    assert!(limiter.check_n("free", 8).and(limiter.key("paid").tier(1).check_n(8)).is_allowed());
    limiter.set_rule(Gcra::new(Quota::per_hour(21)));
    assert_eq!(
        [limiter.check("free").remaining(), limiter.key("paid").tier(1).check().remaining()],
        [Some(12), Some(91)]
    );
}

#[test]
fn a_tier_that_the_table_lacks_is_tier_zero() {
    let mut limiter = full(FixedWindow::new(Quota::per_minute(1)));
    let allowed = [0, 1, 2, usize::MAX]
        .map(|tier| limiter.key("late").tier(tier).at(at(0)).check().is_allowed());
    assert_eq!(allowed, [true, false, false, false]);
}

#[test]
fn tables_are_as_large_as_documented() {
    assert_eq!(
        [0, 1, 7, 8, 100, 224, 225, 27_000].map(buckets_for),
        [2, 2, 2, 3, 16, 33, 48, 5_008]
    );
    let slots = |keys, tiers| {
        let rule = Gcra::new(Quota::per_second(1));
        let limiter = KeyedLimiter::builder(rule, SECRET).tiers(vec![rule; tiers]).build(keys);
        limiter.unwrap().occupancy_at(at(0)).slots
    };
    for keys in [1_000, 100_000] {
        assert!(
            [0, 6, 7, 127]
                .iter()
                .all(|&tiers| slots(keys, tiers).abs_diff(slots(keys, 0)) <= keys / 50)
        );
    }
    assert_eq!([slots(100, 0), slots(1_000, 0), slots(100_000, 0)], [189, 2_212, 136_367]);
}

#[test]
fn impossible_tables_are_errors() {
    let rule = Gcra::new(Quota::per_second(1));
    let builder = || KeyedLimiter::builder(rule, SECRET);
    assert_eq!(builder().build_in(Bucket::table::<0>()).err(), Some(TableError::TooSmall));
    assert_eq!(builder().build_in(Bucket::table::<1>()).err(), Some(TableError::TooSmall));
    assert_eq!(builder().build(usize::MAX).err(), Some(TableError::TooLarge));
    assert_eq!(builder().tiers(vec![rule; 128]).build(1).err(), Some(TableError::TooManyTiers));
    assert!(builder().build(0).unwrap().check_at("key", at(0), 1).is_allowed());
}

#[test]
fn addresses_group_by_prefix() {
    let key = |text: &str, bits| AddressKey::with_ipv6_prefix(text.parse().unwrap(), bits);
    assert_eq!(key("2001:db8:0:ff::1", 56).address(), key("2001:db8::", 128).address());
    assert_ne!(key("2001:db8:0:100::", 56), key("2001:db8::", 56));
    assert_ne!(key("::1", 128), key("::", 200));
    assert_eq!(key("::ffff:192.0.2.1", 0), key("192.0.2.1", 64));

    let mut limiter = table(Gcra::new(Quota::per_hour(1)), 10);
    let addresses = [
        "2001:db8::1",
        "2001:db8::2",
        "2001:db8:0:1::",
        "192.0.2.1",
        "::ffff:192.0.2.1",
        "192.0.2.2",
    ];
    let allowed = addresses.map(|text| {
        limiter.check_at(AddressKey::new(text.parse().unwrap()), at(0), 1).is_allowed()
    });
    assert_eq!(allowed, [true, false, true, true, false, true]);
}
