//! Tests on a store in memory run anywhere. Those on a real server are ignored by
//! default: run them with `-- --ignored`, and `redis-server` on the path.

mod deploys;
mod failures;
mod format;
mod leases;
mod memory;
mod on_server;
mod racing;
mod server;
mod sharing;

use std::time::Duration;

use ratecore::{FixedWindow, Quota, Suspension};
use ratecore_redis::{Options, RemoteKey, Rule};

const SECRET: [u8; 16] = *b"0123456789abcdef";
const MINUTE: Duration = Duration::from_secs(60);

/// Two denials a minute are tolerated.
const SUSPENSION: Suspension<2> = Suspension::new(Quota::per_minute(2), Duration::from_secs(300));

const fn hourly(limit: u32) -> FixedWindow {
    FixedWindow::new(Quota::per_hour(limit))
}

/// Options under which a busy machine causes no retries, for tests that count round trips.
fn patient() -> Options {
    let tolerance = Duration::from_secs(5);
    Options { tolerance, timeout: MINUTE, denial_memory: MINUTE, ..Options::default() }
}

/// For tests that move the store's clock, which a remembered denial would not notice.
fn forgetful() -> Options {
    Options { denial_memory: Duration::ZERO, ..patient() }
}

async fn remaining<A: Rule>(key: RemoteKey<A>) -> u32 {
    key.peek(0).await.unwrap().remaining().unwrap()
}
