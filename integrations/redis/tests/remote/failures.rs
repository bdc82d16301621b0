//! A store that fails admits nothing.

use std::time::Duration;

use ratecore::{Instant, SharedKeyedLimiter};
use ratecore_redis::{Error, Options};

use crate::memory::{Fault, Memory};
use crate::{hourly, patient, remaining};

#[tokio::test]
async fn one_failure_is_retried_and_two_are_an_error() {
    let store = Memory::new();
    let limiter = store.gateway().await.limiter("l", hourly(5));

    store.contents().faults = vec![Fault::Down; 3];
    assert!(matches!(limiter.check("key").await, Err(Error::Store(_))));
    assert_eq!(limiter.check("key").await.unwrap().remaining(), Some(4));
}

#[tokio::test]
async fn a_local_limiter_can_stand_in() {
    let store = Memory::new();
    let limiter = store.gateway().await.limiter("l", hourly(5));
    let local = SharedKeyedLimiter::new(hourly(1), 16);
    let check = async || limiter.check("key").await.unwrap_or_else(|_| local.check("key"));

    store.contents().faults = vec![Fault::Down; 4];
    assert!(check().await.is_allowed());
    assert!(!check().await.is_allowed());
    assert_eq!(check().await.remaining(), Some(4));
}

#[tokio::test]
async fn a_hung_store_times_out_and_is_tried_afresh() {
    let store = Memory::new();
    let options = Options { timeout: Duration::from_millis(500), ..patient() };
    let limiter = store.gateway_with(options).await.limiter("l", hourly(5));

    store.contents().faults = vec![Fault::Hung];
    assert!(matches!(limiter.check("key").await, Err(Error::Timeout)));
    tokio::time::sleep(Duration::from_secs(2)).await;
    assert_eq!(limiter.check("key").await.unwrap().remaining(), Some(4));
}

#[tokio::test]
async fn a_store_that_is_always_late_is_named_as_the_cause() {
    let store = Memory::new();
    let limiter = store.gateway().await.limiter("l", hourly(5));

    store.contents().faults = vec![Fault::Late; 5];
    assert!(matches!(limiter.check("key").await, Err(Error::OutOfTolerance)));
    assert_eq!(remaining(limiter.key("key")).await, 5);
}

#[tokio::test]
async fn lost_replies_never_admit_too_much() {
    for seed in 0..20 {
        let store = Memory::new();
        let limiter = store.gateway().await.limiter("l", hourly(20));
        let mut random = fastrand::Rng::with_seed(seed);
        let (mut allowed, mut lost) = (0, 0);
        for _ in 0..30 {
            let faults = random.usize(..3);
            store.contents().faults = vec![Fault::LosesReply; faults];
            allowed += usize::from(limiter.check("key").await.is_ok_and(|it| it.is_allowed()));
            lost += faults - store.contents().faults.len();
        }
        assert!(allowed <= 20 && allowed + lost >= 20, "{allowed} allowed, {lost} lost");
    }
}

#[tokio::test]
async fn a_refund_whose_reply_is_lost_is_not_repeated() {
    let store = Memory::new();
    let key = store.gateway().await.limiter("l", hourly(10)).key("key");
    let taken_at = key.check_n(10).await.unwrap().taken_at().unwrap();

    store.contents().faults = vec![Fault::LosesReply];
    assert!(matches!(key.refund(taken_at, 3).await, Err(Error::Store(_))));
    assert_eq!(remaining(key).await, 3);
}

#[tokio::test]
async fn any_damage_to_an_entry_is_an_error_until_it_is_reset() {
    let store = Memory::new();
    let key = store.gateway().await.limiter("l", hourly(10)).key("key");
    assert!(
        store.gateway().await.limiter("l", hourly(10)).check("key").await.unwrap().is_allowed()
    );
    let (entry, _) = store.contents().values[&key.stored_name()].clone();

    let cut = (0..entry.len()).map(|len| entry[..len].to_vec());
    let flipped = (0..entry.len() * 8).map(|bit| {
        let mut entry = entry.clone();
        entry[bit / 8] ^= 1 << (bit % 8);
        entry
    });
    for damaged in cut.chain(flipped) {
        store.contents().values.insert(key.stored_name(), (damaged.clone(), Instant::MAX));
        assert!(matches!(key.check().await, Err(Error::Unreadable(_))), "{damaged:?}");
    }
    let (check, reset) = tokio::join!(key.check(), key.reset());
    assert!(check.is_err() && reset.is_ok());
    assert_eq!(remaining(key).await, 10);
}

#[test]
fn a_limiter_that_outlives_its_runtime_says_so() {
    let runtime = || tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let limiter = runtime().block_on(Memory::new().gateway()).limiter("l", hourly(1));
    assert!(matches!(runtime().block_on(limiter.check("key")), Err(Error::Stopped)));
}
