//! Gateways on one store act as one limiter.

use std::time::Duration;

use ratecore::{Gcra, Instant, Limiter, Quota, SlidingCounter, SlidingWindow, Verdict};
use ratecore_redis::{Error, Options, Rule};
use tokio::task::JoinSet;

use crate::memory::Memory;
use crate::{MINUTE, SUSPENSION, forgetful, hourly, patient, remaining};

/// Two gateways take turns over many periods, and each admission is replayed on a local limiter.
async fn decides_as_a_local_limiter<A: Rule>(rule: A) {
    let store = Memory::new();
    let options = Options { tolerance: Duration::from_secs(1), ..forgetful() };
    let gateways = [store.gateway_with(options.clone()).await, store.gateway_with(options).await];
    let mut local = Limiter::new(rule.clone());
    let mut random = fastrand::Rng::with_seed(1);
    let (mut allowed, mut latest) = (0, Instant::ZERO);

    for _ in 0..600 {
        if random.u8(..8) == 0 {
            store.advance(Duration::from_secs(random.u64(3..70)));
        }
        let (earliest, cost) = (store.contents().origin, random.u32(1..4));
        let limiter = gateways[random.usize(..2)].limiter("l", rule.clone());
        let decision = limiter.check_n("key", cost).await.unwrap();
        if let Some(at) = decision.taken_at() {
            assert!(at >= latest);
            assert_eq!(decision, local.check_at(at, cost));
            (allowed, latest) = (allowed + 1, at);
        } else {
            assert!(!local.clone().check_at(latest.max(earliest), cost).is_allowed());
        }
    }
    assert!((100..500).contains(&allowed), "{allowed} is no mix of verdicts");
}

#[tokio::test]
async fn every_algorithm_decides_as_it_does_locally() {
    let quota = Quota::per_minute(14);
    decides_as_a_local_limiter(ratecore::FixedWindow::new(quota)).await;
    decides_as_a_local_limiter(SlidingWindow::<14>::new(quota)).await;
    decides_as_a_local_limiter(SlidingWindow::<4>::new(quota)).await;
    decides_as_a_local_limiter(SlidingCounter::new(quota)).await;
    decides_as_a_local_limiter(Gcra::new(quota)).await;
    decides_as_a_local_limiter((Gcra::new(quota), hourly(400))).await;
}

#[tokio::test]
async fn a_new_key_or_our_own_costs_one_round_trip_and_anothers_two() {
    let store = Memory::new();
    let ours = store.gateway().await.limiter("l", hourly(9));
    let theirs = store.gateway().await.limiter("l", hourly(9));

    for (limiter, left, round_trips) in
        [(&ours, 8, 1), (&ours, 7, 1), (&theirs, 6, 2), (&ours, 5, 2)]
    {
        assert_eq!(limiter.check("key").await.unwrap().remaining(), Some(left));
        assert_eq!(store.round_trips(), round_trips);
    }
    assert_eq!(remaining(theirs.key("key")).await, 5);
    assert_eq!(store.round_trips(), 1);
}

#[tokio::test]
async fn concurrent_calls_share_a_round_trip() {
    let store = Memory::new();
    let limiter = store.gateway().await.limiter("l", hourly(15));
    let mut calls = JoinSet::new();
    for call in 0..40_u32 {
        let key = limiter.key(call % 2);
        calls.spawn(async move { key.check().await.unwrap().is_allowed() });
    }
    assert_eq!(calls.join_all().await.into_iter().filter(|&allowed| allowed).count(), 30);
    assert_eq!(store.round_trips(), 1);
}

#[tokio::test]
async fn a_denial_is_repeated_without_asking_until_its_retry_time() {
    let store = Memory::new();
    let rule = Gcra::new(Quota::new(1, Duration::from_millis(500)));
    let limiter = store.gateway().await.limiter("l", rule);
    let taken_at = limiter.check("key").await.unwrap().taken_at().unwrap();
    store.round_trips();

    let next = loop {
        if let Some(at) = limiter.check("key").await.unwrap().taken_at() {
            break at;
        }
    };
    assert!(next >= taken_at + Duration::from_millis(500));
    assert_eq!(store.round_trips(), 1);
}

#[tokio::test]
async fn anothers_reset_is_seen_once_the_denial_is_forgotten() {
    let store = Memory::new();
    let denial_memory = Duration::from_millis(20);
    let ours =
        store.gateway_with(Options { denial_memory, ..patient() }).await.limiter("l", hourly(1));
    assert!(ours.check("key").await.unwrap().is_allowed());

    store.gateway().await.limiter("l", hourly(1)).key("key").reset().await.unwrap();
    tokio::time::sleep(denial_memory).await;
    assert!(ours.check("key").await.unwrap().is_allowed());
}

#[tokio::test]
async fn charges_and_refunds_reach_other_gateways() {
    let store = Memory::new();
    let ours = store.gateway().await.limiter("l", hourly(10)).key("key");
    let theirs = store.gateway().await.limiter("l", hourly(10)).key("key");

    let taken_at = ours.check_n(6).await.unwrap().taken_at().unwrap();
    theirs.refund(taken_at, 4).await.unwrap();
    ours.charge(3).await.unwrap();
    assert_eq!(remaining(theirs).await, 5);
}

#[tokio::test]
async fn a_suspension_spans_endpoints_and_gateways() {
    let store = Memory::new();
    let gateways = [store.gateway().await, store.gateway().await];
    let verdict = async |gateway: usize, endpoint, key| {
        let bucket = gateways[gateway].limiter(endpoint, hourly(1)).key(key).claim(1);
        let suspension = gateways[gateway].limiter("suspension", SUSPENSION).key(key).claim(0);
        bucket.and(suspension).check().await.unwrap().verdict()
    };

    assert_eq!(verdict(0, "send", "alice").await, Verdict::Allowed);
    assert_eq!(verdict(1, "send", "alice").await, Verdict::Later);
    assert_eq!(verdict(0, "send", "alice").await, Verdict::Later);
    assert_eq!(verdict(1, "send", "alice").await, Verdict::Suspended);
    assert_eq!(verdict(0, "balance", "alice").await, Verdict::Suspended);
    assert_eq!(verdict(0, "balance", "bob").await, Verdict::Allowed);

    store.round_trips();
    assert_eq!(verdict(1, "send", "alice").await, Verdict::Suspended);
    assert_eq!(store.round_trips(), 0);

    store.advance(5 * MINUTE);
    assert_eq!(verdict(1, "balance", "alice").await, Verdict::Allowed);
}

#[tokio::test]
async fn racing_claims_take_all_or_nothing() {
    let store = Memory::new();
    let gateways = [store.gateway().await, store.gateway().await, store.gateway().await];
    let mut calls = JoinSet::new();
    for call in 0..300_u32 {
        let remote = &gateways[call as usize % 3];
        let user = remote.limiter("user", hourly(1_000)).key(call % 7).claim(2);
        let team = remote.limiter("team", hourly(20)).key(call % 5).claim(1);
        calls.spawn(async move { user.and(team).check().await.unwrap().is_allowed() });
    }
    assert_eq!(calls.join_all().await.into_iter().filter(|&allowed| allowed).count(), 100);

    let mut used = 0;
    for user in 0..7_u32 {
        used += 1_000 - remaining(gateways[0].limiter("user", hourly(1_000)).key(user)).await;
    }
    assert_eq!(used, 200);
}

#[tokio::test]
async fn a_claim_itemizes_and_peeks() {
    let limiter = Memory::new().gateway().await.limiter("l", hourly(10));
    let part = |cost: u32| limiter.key(cost).claim(cost);
    let claim = || part(1).and(part(2)).and(part(3)).and(part(4));

    assert_eq!(claim().peek().await.unwrap().remaining(), Some(6));
    let itemized = claim().check_itemized().await.unwrap();
    let left = itemized.members().iter().map(|member| member.decision.remaining().unwrap());
    assert_eq!(left.collect::<Vec<_>>(), [9, 8, 7, 6]);
}

#[tokio::test]
async fn a_claim_may_not_repeat_a_key_or_span_stores() {
    let ours = Memory::new().gateway().await.limiter("l", hourly(1));
    let theirs = Memory::new().gateway().await.limiter("l", hourly(1));
    for other in [ours.key("a"), theirs.key("b")] {
        let outcome = ours.key("a").claim(1).and(other.claim(1)).check().await;
        assert!(matches!(outcome, Err(Error::InvalidClaim)));
    }
}

#[tokio::test]
async fn a_key_that_left_the_cache_keeps_its_count() {
    let store = Memory::new();
    let limiter =
        store.gateway_with(Options { cache_bytes: 0, ..patient() }).await.limiter("l", hourly(5));
    for key in 0..5_u32 {
        assert!(limiter.check(key).await.unwrap().is_allowed());
    }
    store.round_trips();
    assert_eq!(limiter.check(0_u32).await.unwrap().remaining(), Some(3));
    assert_eq!(store.round_trips(), 2);
}

#[tokio::test]
async fn a_store_clock_set_back_neither_forgives_nor_freezes() {
    let store = Memory::new();
    let options = forgetful();
    let limiter = store.gateway_with(options).await.limiter("l", hourly(1));
    let origin = store.contents().origin;
    store.advance(1_000 * MINUTE);
    assert!(limiter.check("key").await.unwrap().is_allowed());

    store.contents().origin = origin;
    assert!(!limiter.check("key").await.unwrap().is_allowed());
    store.advance(61 * MINUTE);
    assert!(limiter.check("key").await.unwrap().is_allowed());
}
