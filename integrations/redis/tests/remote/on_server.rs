//! The script and the connection, against a real server.

use std::time::{Duration, Instant};

use ratecore::{FixedWindow, Quota, Verdict};
use ratecore_redis::store::{Batch, Reply, Store, StoreError};
use ratecore_redis::{Error, Options, RedisStore, Remote};
use tokio::task::JoinSet;

use crate::server::Server;
use crate::{MINUTE, SECRET, SUSPENSION, hourly, patient, remaining};

fn gateway(server: &Server, options: Options) -> Remote {
    Remote::with_options(RedisStore::open(server.url()).unwrap(), SECRET, options)
}

/// A store whose requests are slow on the way there.
struct Distant(RedisStore, Duration);

impl Store for Distant {
    async fn exchange(&self, batch: &Batch<'_>) -> Result<Reply, StoreError> {
        tokio::time::sleep(self.1).await;
        self.0.exchange(batch).await
    }
}

fn distant_gateway(server: &Server, millis: u64, options: Options) -> Remote {
    let store = Distant(RedisStore::open(server.url()).unwrap(), Duration::from_millis(millis));
    Remote::with_options(store, SECRET, options)
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn entries_hide_their_keys_and_expire_when_idle() {
    let server = Server::start();
    let options = Options { tolerance: Duration::from_secs(1), ..patient() };
    let limiter = gateway(&server, options).limiter("l", FixedWindow::new(Quota::per_minute(5)));
    let taken_at = limiter.check("an API key").await.unwrap().taken_at().unwrap();

    let name = limiter.key("an API key").stored_name();
    let mut names: Vec<String> = server.query(&["KEYS", "*"]);
    names.retain(|name| name != "ratecore:secret");
    assert_eq!(names, [name.as_str()]);
    let expiry = taken_at.as_nanos().div_ceil(1_000_000) + 61_000;
    assert_eq!(server.query::<u64>(&["PEXPIRETIME", &name]), expiry);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_refused_transaction_writes_none_of_its_keys() {
    let server = Server::start();
    let gateways = [gateway(&server, patient()), gateway(&server, patient())];
    let check = async |gateway: usize, endpoint| {
        let remote = &gateways[gateway];
        let bucket = remote.limiter(endpoint, hourly(1)).key("key").claim(1);
        let suspension = remote.limiter("suspension", SUSPENSION).key("key").claim(0);
        bucket.and(suspension).check().await.unwrap().verdict()
    };
    for verdict in [Verdict::Allowed, Verdict::Later, Verdict::Later, Verdict::Suspended] {
        assert_eq!(check(0, "send").await, verdict);
    }
    assert_eq!(check(1, "balance").await, Verdict::Suspended);
    assert_eq!(remaining(gateways[0].limiter("balance", hourly(1)).key("key")).await, 1);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn it_recovers_from_a_flushed_script_a_closed_connection_and_a_restart() {
    let server = Server::start();
    let limiter = gateway(&server, patient()).limiter("l", hourly(9));
    let check = async || limiter.check("key").await.map(|decision| decision.remaining().unwrap());

    assert_eq!(check().await.unwrap(), 8);
    server.query::<()>(&["SCRIPT", "FLUSH"]);
    assert_eq!(check().await.unwrap(), 7);
    server.query::<()>(&["CLIENT", "KILL", "TYPE", "normal"]);
    assert_eq!(check().await.unwrap(), 6);

    let port = server.port();
    drop(server);
    assert!(matches!(check().await, Err(Error::Store(_))));
    let _server = Server::start_on(port).unwrap();
    assert_eq!(check().await.unwrap(), 8, "without persistence, a restart forgets");
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_strangers_value_fails_its_own_key_only() {
    let server = Server::start();
    let limiter = gateway(&server, patient()).limiter("l", hourly(9));
    for (command, value) in [("SET", "12"), ("LPUSH", "item")] {
        let key = limiter.key((command, value));
        server.query::<()>(&[command, &key.stored_name(), value]);

        let (spoilt, other) = tokio::join!(key.check(), limiter.check("other"));
        assert!(matches!(spoilt, Err(Error::Unreadable(_))));
        assert!(other.unwrap().is_allowed());
        key.reset().await.unwrap();
        assert_eq!(remaining(key).await, 9);
    }
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_full_or_paused_server_admits_nothing() {
    let server = Server::start();
    let options = Options { timeout: Duration::from_secs(1), ..patient() };
    let limiter = gateway(&server, options).limiter("l", hourly(9));

    server.query::<()>(&["CONFIG", "SET", "maxmemory", "1"]);
    assert!(matches!(limiter.check("key").await, Err(Error::Store(_))));
    server.query::<()>(&["CONFIG", "SET", "maxmemory", "0"]);
    assert!(limiter.check("key").await.unwrap().is_allowed());

    server.query::<()>(&["CLIENT", "PAUSE", "60000"]);
    assert!(matches!(limiter.check("key").await, Err(Error::Timeout)));
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn the_script_refuses_a_swap_that_misses_the_tolerance() {
    let server = Server::start();
    let options = Options { tolerance: Duration::from_millis(5), ..patient() };
    let outcome = distant_gateway(&server, 20, options).limiter("l", hourly(9)).check("key").await;

    assert!(matches!(outcome, Err(Error::OutOfTolerance)));
    assert_eq!(server.query::<u32>(&["DBSIZE"]), 0);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_distant_gateway_is_not_starved_by_a_near_one() {
    let server = Server::start();
    let near = gateway(&server, patient()).limiter("l", hourly(u32::MAX));
    let far = distant_gateway(&server, 10, patient()).limiter("l", hourly(u32::MAX));
    let hammer = tokio::spawn(async move {
        loop {
            assert!(near.check("key").await.unwrap().is_allowed());
        }
    });
    for _ in 0..10 {
        assert!(far.check("key").await.unwrap().is_allowed());
    }
    assert!(!hammer.is_finished());
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn killing_the_server_mid_run_hangs_nothing_and_admits_nothing() {
    let server = Server::start();
    let limiter = gateway(&server, patient()).limiter("l", hourly(u32::MAX));
    let mut tasks = JoinSet::new();
    for key in (0..32_u32).map(|task| limiter.key(task % 4)) {
        tasks.spawn(async move {
            let mut last_admission = None;
            loop {
                let asked_at = Instant::now();
                match key.check().await {
                    Ok(_) => last_admission = Some(asked_at),
                    Err(error) => return (last_admission, error),
                }
            }
        });
    }
    while remaining(limiter.key(0_u32)).await > u32::MAX - 1_000 {}
    drop(server);
    let killed_at = Instant::now();

    for (last_admission, error) in tokio::time::timeout(MINUTE / 2, tasks.join_all()).await.unwrap()
    {
        assert!(last_admission.unwrap() < killed_at);
        assert!(matches!(error, Error::Store(_)));
    }
}
