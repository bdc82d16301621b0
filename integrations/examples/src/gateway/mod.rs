//! Two public APIs' rate limits, served on one port. The handlers check their input and do nothing with it.

mod keys;
mod lisoloo;
mod ody;
mod problem;
mod store;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::DefaultBodyLimit;
use axum::middleware::map_request_with_state;
use ratecore::{FixedWindow, Quota};
use ratecore_redis::Rule;
use tokio::net::TcpListener;

pub use keys::{Keys, Plan};
pub use store::{Store, StoreClock};

use store::Table;

/// Room for a send to 1,000 recipients, several times over.
const BODY_LIMIT: usize = 256 << 10;
/// Addresses with a quota of their own at any one time. Any more share overflow quotas.
const ADDRESSES: usize = 100_000;

/// Serves both APIs for ever. Quotas are counted over `window`, which both APIs put at a minute.
pub async fn serve(
    listener: TcpListener,
    keys: Keys,
    store: Store<impl StoreClock>,
    window: Duration,
) -> std::io::Result<()> {
    let strangers = store.table("address", &[FixedWindow::new(Quota::new(600, window))], ADDRESSES);
    let site = Site { store, window, merchants: keys.count(), strangers };
    let app = ody::routes(&site)
        .merge(lisoloo::routes(&site))
        .layer(map_request_with_state(Arc::new(keys), keys::identify))
        .layer(DefaultBodyLimit::max(BODY_LIMIT));
    axum::serve(listener, app.into_make_service_with_connect_info::<SocketAddr>()).await
}

/// What both APIs declare their limits from.
struct Site<C> {
    store: Store<C>,
    window: Duration,
    merchants: usize,
    /// The quota of each address, for requests with no valid key. Being a table of its
    /// own, no flood of addresses can crowd a merchant.
    strangers: Table<FixedWindow, C>,
}

impl<C: StoreClock> Site<C> {
    fn per_window(&self, limit: u32) -> Quota {
        Quota::new(limit, self.window)
    }

    /// A quota for each merchant, with a rule for each [`Plan`] that differs.
    fn per_merchant<A: Rule<State: Send>>(&self, name: &str, rules: &[A]) -> Table<A, C> {
        self.store.table(name, rules, self.merchants)
    }
}
