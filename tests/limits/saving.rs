//! Saved state.

use core::hash::Hasher;
use core::time::Duration;

use proptest::prelude::*;
use ratecore::limiter::{Bucket, Secret};
use ratecore::persist::{Persist, RestoreError};
use ratecore::{
    AddressKey, FixedWindow, Gcra, Instant, KeyedLimiter, Limit, Limiter, Quota, SharedLimiter,
    SlidingCounter, SlidingWindow, Suspension,
};

use crate::keyed::{SECRET, full, table};
use crate::model::{Step, Timeline};
use crate::strategies::{magnitudes, quotas, scenarios, seeded};
use crate::{at, each_algorithm, secs};

fn saved<L: Limit<Algorithm: Persist>>(limit: L) -> Vec<u8> {
    limit.save(&mut vec![0; L::Algorithm::MAX_SAVED_LEN]).unwrap().to_vec()
}

fn saved_table<A: Persist>(table: &KeyedLimiter<A>, now: Instant) -> Vec<u8> {
    table.save_at(now, &mut vec![0; table.max_saved_len()]).unwrap().to_vec()
}

/// A limiter that is saved and restored around every call decides as one that is not.
fn round_trips<A: Persist>(rule: fn(Quota) -> A, quota: Quota, start: u64, steps: &[Step]) {
    let (mut kept, mut time) = (Limiter::new(rule(quota)), Timeline::starting_at(start));
    let (mut bytes, mut saved_at) = (saved(kept.at(time.now)), time.now);
    for &step in steps.iter().filter(|step| !matches!(step, Step::Rewind(_))) {
        time.follow(step);
        let (now, mut restored) = (time.now, Limiter::new(rule(quota)));
        restored.at(now).restore(&bytes, Some(now.saturating_duration_since(saved_at))).unwrap();
        match step {
            Step::Check(cost) => {
                assert_eq!(restored.check_at(now, cost), time.hear(kept.check_at(now, cost)))
            }
            Step::Charge(cost) => [&mut kept, &mut restored]
                .into_iter()
                .for_each(|limiter| limiter.at(now).charge(cost.min(quota.burst()))),
            _ => continue,
        }
        (bytes, saved_at) = (saved(restored.at(now)), now);
    }
}

/// Gives any words a true checksum, as only a forger could, and uses what they restore to.
fn survives_forgery<A: Persist>(
    rule: fn(Quota) -> A,
    quota: Quota,
    words: &[u64],
    now: Instant,
    elapsed: Duration,
) {
    let mut limiter = Limiter::new(rule(quota));
    (0..2).for_each(|second| limiter.at(at(second)).charge(1));
    let mut bytes = saved(limiter.at(at(1)));
    let end = bytes.len() - 8;
    for (to, word) in bytes[24..end].chunks_mut(8).zip(words).filter(|(_, word)| **word % 3 != 0) {
        to.copy_from_slice(&word.to_le_bytes());
    }
    let mut checksum = siphasher::sip::SipHasher13::new();
    checksum.write(&bytes[..end]);
    bytes[end..].copy_from_slice(&checksum.finish().to_le_bytes());

    assert!(matches!(
        limiter.at(now).restore(&bytes, Some(elapsed)),
        Ok(()) | Err(RestoreError::Corrupt)
    ));
    for now in [now, Instant::ZERO, Instant::MAX] {
        assert_ne!(limiter.check_at(now, 1).retry_after(), Some(Duration::ZERO));
        limiter.at(now).refund(now, 1);
        limiter.at(now).charge(u32::MAX);
        saved(limiter.at(now));
        limiter.set_rule_at(now, rule(Quota::new(3, Quota::MAX_PERIOD)));
    }
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn saving_loses_nothing((quota, start, steps) in scenarios(quotas(u32::MAX))) {
        each_algorithm!(round_trips, quota, start, &steps);
        round_trips(|quota| (SlidingWindow::<3>::new(quota), Suspension::<2>::new(Quota::per_hour(2), quota.period())), quota, start, &steps);
    }

    #[test]
    fn no_stored_words_cause_a_panic(
        quota in quotas(u32::MAX),
        words in proptest::collection::vec(magnitudes(u64::MAX), 8),
        now in magnitudes(u64::MAX),
        elapsed in magnitudes(u64::MAX),
    ) {
        each_algorithm!(survives_forgery, quota, &words, Instant::from_nanos(now), Duration::from_nanos(elapsed));
    }
}

#[test]
fn a_clock_that_starts_again_credits_exactly_the_time_that_passed() {
    fn test<A: Persist>(rule: fn(Quota) -> A) {
        let mut before = Limiter::new(rule(Quota::per_minute(60)));
        [(1_000, 20), (1_025, 30), (1_030, 10)]
            .into_iter()
            .for_each(|(second, cost)| before.at(at(second)).charge(cost));
        let bytes = saved(before.at(at(1_035)));

        for (elapsed, uptime) in
            [(None, 0), (None, 5_000), (Some(10), 2), (Some(30), 0), (Some(50), 2), (Some(500), 2)]
        {
            let after = SharedLimiter::new(rule(Quota::per_minute(60)));
            after.at(at(uptime)).restore(&bytes, elapsed.map(secs)).unwrap();
            for later in [0, 7, 26, 200] {
                let [expected, found] = [
                    before.at(at(1_035 + elapsed.unwrap_or(0) + later)).peek(0),
                    after.at(at(uptime + later)).peek(0),
                ];
                assert_eq!(found, expected, "{elapsed:?} and {later}");
            }
        }
    }
    each_algorithm!(test);
}

#[test]
fn damaged_or_mismatched_bytes_are_errors_and_change_nothing() {
    let rule = Gcra::new(Quota::per_minute(60));
    let bytes = saved(Limiter::new(rule).at(at(0)));
    let mut spent = Limiter::with_clock(rule, at(0));
    spent.charge(60);

    for len in 0..bytes.len() {
        assert_eq!(spent.restore(&bytes[..len], None), Err(RestoreError::Truncated));
    }
    for bit in 0..bytes.len() * 8 {
        let mut damaged = bytes.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        let error = spent.restore(&damaged, None).unwrap_err();
        assert_eq!(error == RestoreError::UnknownVersion, bit / 8 == 6);
    }
    let others = [
        saved(Limiter::new(Gcra::new(Quota::per_minute(61).with_burst(60))).at(at(0))),
        saved(Limiter::new(Gcra::new(Quota::per_minute(60).with_burst(6))).at(at(0))),
        saved(Limiter::new(Gcra::new(Quota::per_hour(60))).at(at(0))),
        saved(Limiter::new(FixedWindow::new(Quota::per_minute(60))).at(at(0))),
        saved_table(&table(rule, 7), at(0)),
    ];
    others
        .iter()
        .for_each(|other| assert_eq!(spent.restore(other, None), Err(RestoreError::OtherRule)));
    assert!(!spent.check().is_allowed());

    assert_eq!(spent.save(&mut [0; 39]).unwrap_err().needed, 40);
    assert_eq!(
        spent.restore(&[bytes, vec![0xff; 100]].concat(), None),
        Ok(()),
        "the rest of a flash page is ignored"
    );
}

#[test]
fn a_table_restores_into_any_size_with_room() {
    let tier = |limit| SlidingWindow::<4>::new(Quota::per_minute(limit));
    let build =
        |keys| KeyedLimiter::builder(tier(3), SECRET).tiers(vec![tier(4)]).build(keys).unwrap();
    let mut before = build(5_000);
    (0..5_000usize).for_each(|key| {
        before.key(key).tier(key % 2).at(at(100 + key as u64 / 50)).charge(key as u32 % 5)
    });
    let bytes = saved_table(&before, at(200));

    for keys in [3_000, 5_000, 50_000] {
        let mut after = build(keys);
        after.restore_at(at(1), &bytes, Some(secs(5))).unwrap();
        for key in 0..5_000usize {
            let found = after.key(key).tier(key % 2).at(at(1)).peek(2);
            assert_eq!(
                (found, found.is_crowded()),
                (before.key(key).tier(key % 2).at(at(205)).peek(2), false)
            );
        }
    }
    let mut stranger = KeyedLimiter::builder(tier(3), Secret::from_bytes([1; 16]))
        .tiers(vec![tier(4)])
        .build(10)
        .unwrap();
    assert_eq!(stranger.restore_at(at(0), &bytes, None), Err(RestoreError::OtherSecret));
    assert_eq!(table(tier(3), 10).restore_at(at(0), &bytes, None), Err(RestoreError::OtherRule));
}

#[test]
fn restoring_forgives_no_key_that_has_no_slot() {
    let rule = FixedWindow::new(Quota::per_minute(3));
    let mut crowded = full(rule);
    assert!(crowded.check_at("late", at(0), 2).is_crowded());
    assert_eq!(
        crowded.key("late").at(at(0)).restore(&saved(Limiter::new(rule).at(at(0))), None),
        Err(RestoreError::TableFull)
    );
    for (keys, remaining) in [(7, 1), (100, 1), (10_000, 0)] {
        let mut after = table(rule, keys);
        after.restore_at(at(0), &saved_table(&crowded, at(0)), None).unwrap();
        assert_eq!(after.key("late").at(at(0)).peek(0).remaining(), Some(remaining));
        assert_eq!(after.key(3u8).at(at(0)).peek(0).remaining(), Some(2));
    }

    let (mut large, mut small) = (table(rule, 100), table(rule, 7));
    (0..100u8).for_each(|key| large.key(key).at(at(0)).charge(3));
    small.restore_at(at(0), &saved_table(&large, at(0)), None).unwrap();
    assert!((0..100u8).all(|key| !small.check_at(key, at(0), 1).is_allowed()));
}

/// A table with two tiers of 9 a minute, at second 0.
fn two_tiers(buckets: usize) -> KeyedLimiter<FixedWindow, Instant, Vec<Bucket<FixedWindow>>> {
    let rule = FixedWindow::new(Quota::per_minute(9));
    let buckets = (0..buckets).flat_map(|_| Bucket::table::<1>()).collect();
    KeyedLimiter::builder(rule, SECRET).tiers(vec![rule]).clock(at(0)).build_in(buckets).unwrap()
}

#[test]
fn overflow_states_return_to_their_own_shard_and_tier() {
    let mut before = two_tiers(3 * 256);
    (0..6_000u32).for_each(|key| before.key(key).tier(1).charge(1));
    let mut buffer = vec![0; before.max_saved_len()];
    let bytes = before.save(&mut buffer).unwrap();
    let standing = |table: &mut KeyedLimiter<_, _, _>, tier| {
        let strangers =
            (0..30u64).map(|key| table.key(key).tier(tier).peek(0).remaining().unwrap());
        strangers.collect::<Vec<_>>()
    };

    let mut same = two_tiers(3 * 256);
    same.restore(bytes, None).unwrap();
    assert_eq!([standing(&mut same, 0), standing(&mut same, 1)], [[9; 30], [0; 30]]);

    // With other shards, every overflow of that tier starts spent, unless its units have expired.
    for (elapsed, remaining) in [(59, 0), (60, 9)] {
        let mut larger = two_tiers(9 * 256);
        larger.restore(bytes, Some(secs(elapsed))).unwrap();
        assert_eq!(
            [standing(&mut larger, 0), standing(&mut larger, 1)],
            [[9; 30], [remaining; 30]]
        );
    }
}

#[test]
fn every_tiers_overflow_state_is_saved() {
    let rule = FixedWindow::new(Quota::per_minute(100));
    let build = || KeyedLimiter::builder(rule, SECRET).tiers(vec![rule; 19]).build(7).unwrap();
    let (mut before, mut after) = (build(), build());
    (0..7u8).for_each(|key| before.key(key).at(at(0)).charge(1));
    (0..20).for_each(|tier| before.key("late").tier(tier).at(at(0)).charge(1 + tier as u32));
    after.restore_at(at(0), &saved_table(&before, at(0)), None).unwrap();
    for tier in 0..20 {
        assert_eq!(
            after.key("late").tier(tier).at(at(0)).peek(0).remaining(),
            Some(99 - tier as u32)
        );
    }
}

#[test]
fn a_completely_full_table_takes_exactly_its_longest_length() {
    let mut table = two_tiers(2);
    (0..20usize).for_each(|key| table.key(key).tier(key % 2).charge(1));
    let mut buffer = vec![0; table.max_saved_len()];
    assert_eq!(table.save(&mut buffer).map(<[u8]>::len), Ok(table.max_saved_len()));
}

#[test]
fn keys_hash_as_their_documented_bytes() {
    fn assert_hashes_as(key: impl core::hash::Hash, bytes: &[u8]) {
        let mut table = table(Gcra::new(Quota::per_minute(1)), 7);
        table.key(key).at(at(0)).charge(1);
        let hash = siphasher::sip::SipHasher13::new_with_key(b"sixteen bytes...").hash(bytes);
        assert_eq!(saved_table(&table, at(0))[40..48], (hash & !0xff).to_le_bytes(), "{bytes:?}");
    }
    let counting: Vec<u8> = (1..=16).collect();
    assert_hashes_as((1u8, 0x0302u16, 0x0706_0504u32), &counting[..7]);
    assert_hashes_as(0x0807_0605_0403_0201u64, &counting[..8]);
    assert_hashes_as(0x100f_0e0d_0c0b_0a09_0807_0605_0403_0201u128, &counting);
    assert_hashes_as((2usize, -1isize), &[[2, 0, 0, 0, 0, 0, 0, 0], [0xff; 8]].concat());
    assert_hashes_as("key", b"key\xff");
    assert_hashes_as(b"key", b"\x03\0\0\0\0\0\0\0key");
    assert_hashes_as(AddressKey::new([1, 2, 3, 4].into()), &[0xfd, 1, 2, 3, 4]);
    let address = <[u8; 16]>::try_from(counting.as_slice()).unwrap().into();
    assert_hashes_as(
        AddressKey::with_ipv6_prefix(address, 128),
        &[&[0xfe], &counting[..]].concat(),
    );
}

/// Files that a release wrote. They must open in every later one, so never change them.
#[test]
fn format_1_opens_whole() {
    let quota = Quota::per_minute(7);
    let limits = (
        FixedWindow::new(quota),
        SlidingWindow::<8>::new(quota),
        SlidingCounter::new(quota),
        Gcra::new(quota),
    );
    let rule = (limits, Suspension::<2>::new(Quota::per_minute(2), secs(300)));
    let traffic = [(100, 2), (110, 1), (125, 3), (126, 4), (127, 4)];
    let address = AddressKey::new([192, 0, 2, 1].into());

    let (mut one, mut many) = (Limiter::new(rule), table(rule, 7));
    for (second, cost) in traffic {
        let _ = (
            one.check_at(at(second), cost),
            many.check_at(("alice", 7usize), at(second), cost),
            many.check_at(address, at(second), 1),
        );
    }
    let (golden_one, golden_many) =
        (include_bytes!("format-1-one.bin"), include_bytes!("format-1-table.bin"));
    assert_eq!(saved(one.at(at(130))), golden_one);

    let (mut restored_one, mut restored_many) = (Limiter::new(rule), table(rule, 7));
    restored_one.at(at(130)).restore(golden_one, None).unwrap();
    restored_many.restore_at(at(130), golden_many, None).unwrap();
    assert_eq!(
        restored_one.at(at(130)).claim(1).check_itemized(),
        one.at(at(130)).claim(1).check_itemized()
    );
    assert_eq!(
        restored_one.check_at(at(130), 1).retry_after(),
        Some(secs(300)),
        "the third denial"
    );
    assert_eq!(restored_many.check_at(address, at(130), 1).remaining(), Some(1));
    assert_eq!(
        restored_many.check_at(("alice", 7usize), at(130), 2).retry_after(),
        Some(secs(300))
    );
}
