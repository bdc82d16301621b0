//! Four processes on one key.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::time::Duration;

use ratecore::{FixedWindow, Gcra, Quota, SlidingCounter, SlidingWindow};
use ratecore_redis::{RedisStore, Remote, Rule};
use tokio::task::JoinSet;

use crate::SECRET;
use crate::server::Server;

/// So long a period that nothing refills during the test.
const QUOTA: Quota = Quota::new(20_000, Duration::from_secs(9_000 * 86_400));
/// Set, to the server's address, in the copies of this test that race.
const RACER: &str = "RATECORE_RACER";

/// Checks from eight tasks until each is denied, under the default options.
async fn admitted(url: &str, name: &str, rule: impl Rule) -> u32 {
    let limiter = Remote::new(RedisStore::open(url).unwrap(), SECRET).limiter(name, rule);
    let mut tasks = JoinSet::new();
    for key in vec![limiter.key("key"); 8] {
        tasks.spawn(async move {
            let mut admitted = 0;
            while key.check().await.unwrap().is_allowed() {
                admitted += 1;
            }
            admitted
        });
    }
    tasks.join_all().await.into_iter().sum()
}

/// Races under each algorithm that is named on standard input.
async fn race(url: &str) {
    for name in std::io::stdin().lines().map(Result::unwrap) {
        let admitted = match name.as_str() {
            "fixed" => admitted(url, &name, FixedWindow::new(QUOTA)).await,
            "sliding" => admitted(url, &name, SlidingWindow::<32>::new(QUOTA)).await,
            "counter" => admitted(url, &name, SlidingCounter::new(QUOTA)).await,
            _ => admitted(url, &name, Gcra::new(QUOTA)).await,
        };
        println!("\nadmitted {admitted}");
    }
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn four_processes_admit_exactly_the_quota() {
    if let Ok(url) = std::env::var(RACER) {
        return race(&url).await;
    }
    let server = Server::start();
    let mut racers = [(); 4].map(|()| {
        Command::new(std::env::current_exe().unwrap())
            .args(["four_processes_admit_exactly_the_quota", "--ignored", "--nocapture"])
            .env(RACER, server.url())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap()
    });
    let mut reports = racers.each_mut().map(|racer| {
        let lines = BufReader::new(racer.stdout.take().unwrap()).lines();
        lines.filter_map(|line| line.unwrap().strip_prefix("admitted ")?.parse::<u32>().ok())
    });

    for name in ["fixed", "sliding", "counter", "gcra"] {
        for racer in &mut racers {
            writeln!(racer.stdin.as_mut().unwrap(), "{name}").unwrap();
        }
        let shares = reports.each_mut().map(|report| report.next().expect("no call failed"));
        println!("{name}: {shares:?}");
        assert_eq!(shares.iter().sum::<u32>(), QUOTA.limit(), "{name}");
        assert!(!shares.contains(&QUOTA.limit()), "{name}: there was no race");
    }
    for mut racer in racers {
        assert!(racer.wait().unwrap().success());
    }
}
