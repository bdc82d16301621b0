use std::sync::Arc;
use std::time::Duration;

use ratecore::Verdict;
use tokio::task::JoinSet;

use crate::memory::{Fault, Memory};
use crate::{MINUTE, hourly, remaining};

#[tokio::test]
async fn a_block_costs_one_round_trip_and_the_tail_is_not_lost() {
    let store = Memory::new();
    let lease =
        store.gateway().await.limiter("l", hourly(250)).key("key").lease(100).with_max_age(MINUTE);

    for left in (0..250).rev() {
        let decision = lease.spend(1).await.unwrap();
        assert_eq!((decision.verdict(), decision.remaining()), (Verdict::Allowed, Some(left)));
    }
    assert_eq!(lease.spend(1).await.unwrap().verdict(), Verdict::Later);
    assert_eq!(store.round_trips(), 3);
}

#[tokio::test]
async fn leases_on_many_gateways_spend_exactly_the_quota() {
    let store = Memory::new();
    let mut tasks = JoinSet::new();
    for _ in 0..3 {
        let key = store.gateway().await.limiter("l", hourly(1_000)).key("key");
        let lease = Arc::new(key.lease(64).with_max_age(MINUTE));
        for lease in vec![lease; 8] {
            tasks.spawn(async move {
                let mut spent = 0;
                while lease.spend(1).await.unwrap().is_allowed() {
                    spent += 1;
                    tokio::task::yield_now().await;
                }
                spent
            });
        }
    }
    assert_eq!(tasks.join_all().await.into_iter().sum::<u32>(), 1_000);
}

#[tokio::test]
async fn releasing_or_dropping_refunds_the_rest() {
    let key = Memory::new().gateway().await.limiter("l", hourly(100)).key("key");
    let lease = key.clone().lease(30).with_max_age(MINUTE);

    assert!(lease.spend(4).await.unwrap().is_allowed());
    assert_eq!(remaining(key.clone()).await, 70);
    lease.release().await.unwrap();
    assert_eq!(remaining(key.clone()).await, 96);

    assert!(lease.spend(6).await.unwrap().is_allowed());
    assert_eq!(lease.spend(40).await.unwrap().remaining(), Some(50));
    assert!(lease.spend(5).await.unwrap().is_allowed());
    drop(lease);
    assert_eq!(remaining(key).await, 45);
}

#[tokio::test]
async fn an_old_block_is_not_spent() {
    let store = Memory::new();
    let max_age = Duration::from_millis(10);
    let lease =
        store.gateway().await.limiter("l", hourly(100)).key("key").lease(30).with_max_age(max_age);
    assert!(lease.spend(1).await.unwrap().is_allowed());

    tokio::time::sleep(2 * max_age).await;
    store.contents().faults = vec![Fault::Down; 2];
    assert!(lease.spend(1).await.is_err());
}
