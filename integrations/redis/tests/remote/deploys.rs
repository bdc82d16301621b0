//! Gateways that disagree about the rule.

use ratecore::{FixedWindow, Gcra, Quota, SlidingCounter, SlidingWindow, Suspension, Verdict};
use ratecore_redis::{Error, Options, Remote, Rule};

use crate::memory::Memory;
use crate::{MINUTE, SUSPENSION, forgetful, hourly, patient, remaining};

/// What remains under `new` after 8 units were taken under `old`.
async fn after_change(old: impl Rule, new: impl Rule) -> u32 {
    let store = Memory::new();
    assert!(store.gateway().await.limiter("l", old).check_n("key", 8).await.unwrap().is_allowed());
    remaining(store.gateway().await.limiter("l", new).key("key")).await
}

#[tokio::test]
async fn a_new_quota_keeps_what_was_used() {
    let old = Quota::per_day(10);
    for (new, left) in [(Quota::per_day(15), 7), (Quota::per_hour(9), 1), (Quota::per_day(5), 0)] {
        assert_eq!(after_change(FixedWindow::new(old), FixedWindow::new(new)).await, left);
        assert_eq!(after_change(Gcra::new(old), Gcra::new(new).with_queue()).await, left);
        assert_eq!(after_change(SlidingCounter::new(old), SlidingCounter::new(new)).await, left);
        assert_eq!(
            after_change(SlidingWindow::<10>::new(old), SlidingWindow::<4>::new(new)).await,
            left
        );
        assert_eq!(
            after_change((hourly(99), Gcra::new(old)), (hourly(99), Gcra::new(new))).await,
            left
        );
    }
}

#[tokio::test]
async fn a_new_algorithm_is_charged_what_was_used() {
    let gcra = Gcra::new(Quota::per_day(20).with_burst(10));
    assert_eq!(after_change(hourly(10), gcra).await, 2);
    assert_eq!(after_change(gcra, hourly(10)).await, 2);
    assert_eq!(after_change(hourly(10), (hourly(10), SUSPENSION)).await, 2);
    assert_eq!(after_change((hourly(50), gcra), hourly(10)).await, 2);
}

#[tokio::test]
async fn a_rolling_deploy_shares_one_window() {
    let store = Memory::new();
    let options = forgetful();
    let old = store.gateway_with(options.clone()).await.limiter("l", hourly(4));
    let new = store.gateway_with(options).await.limiter("l", hourly(6));

    let mut verdicts = Vec::new();
    for limiter in [&old, &new].repeat(5) {
        verdicts.push(u8::from(limiter.check("key").await.unwrap().is_allowed()));
        store.advance(5 * MINUTE);
    }
    assert_eq!(verdicts, [1, 1, 1, 1, 0, 1, 0, 1, 0, 0]);
    store.advance(11 * MINUTE);
    assert_eq!(remaining(old.key("key")).await, 4);
}

#[tokio::test]
async fn one_keys_ceiling_can_be_raised() {
    let limiter = Memory::new().gateway().await.limiter("l", hourly(2));
    assert!(limiter.check_n("big", 2).await.unwrap().is_allowed());
    assert_eq!(limiter.key("big").under(hourly(5)).check().await.unwrap().remaining(), Some(2));
    assert_eq!(remaining(limiter.key("small")).await, 2);
}

#[tokio::test]
async fn a_suspension_outlives_a_change_to_its_rule() {
    let remote = Memory::new().gateway().await;
    let old = remote.limiter("l", (hourly(0), SUSPENSION));
    for _ in 0..3 {
        assert!(!old.check("key").await.unwrap().is_allowed());
    }
    let new = remote.limiter("l", (hourly(9), Suspension::<1>::new(Quota::per_hour(1), MINUTE)));
    assert_eq!(new.check("key").await.unwrap().verdict(), Verdict::Suspended);
}

#[tokio::test]
async fn another_secret_is_an_error_and_another_prefix_is_not() {
    let store = Memory::new();
    store.gateway().await;
    let check = async |prefix: &str| {
        let options = Options { prefix: prefix.to_owned(), ..patient() };
        let limiter = Remote::with_options(store.clone(), [9; 16], options).limiter("l", hourly(5));
        [limiter.check("key").await, limiter.check("key").await]
    };
    assert!(matches!(check("ratecore").await, [Err(Error::OtherSecret), Err(Error::OtherSecret)]));
    assert!(matches!(check("other").await, [Ok(_), Ok(_)]));
}
