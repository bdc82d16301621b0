//! Where quotas are counted, so that each API declares its rules once.

use std::hash::Hash;
use std::sync::{Arc, LazyLock};

use ratecore::limiter::Secret;
use ratecore::{
    AddressKey, Clock, Decision, Gcra, KeyedLimiter, Limit, Quota, SharedKeyedLimiter,
    SharedLimiter,
};
use ratecore_redis::{Error, KeyBytes, Remote, RemoteKey, RemoteLimiter, Rule};
use ratecore_tower::Ruling;

use super::keys::{Merchant, Plan};

/// A clock that several tables and threads can share.
pub trait StoreClock: Clock + Clone + Send + Sync + 'static {}

impl<C: Clock + Clone + Send + Sync + 'static> StoreClock for C {}

/// Where quotas are counted.
#[derive(Debug)]
pub enum Store<C> {
    /// In this process, by this clock, under secrets drawn at start-up.
    Memory(C),
    /// Together with every gateway on the same server.
    Redis(Remote),
}

impl<C: StoreClock> Store<C> {
    /// A quota for each of `clients`. The first rule serves any [`Plan`] that has none.
    pub(super) fn table<A: Rule>(&self, name: &str, rules: &[A], clients: usize) -> Table<A, C> {
        let first = rules[0].clone();
        match self {
            Self::Memory(clock) => {
                let builder = KeyedLimiter::builder(first, Secret::random()).clock(clock.clone());
                let limiter = builder.tiers(rules[1..].to_vec()).build(clients);
                Table::Memory(Arc::new(limiter.expect("the table fits in memory").into_shared()))
            }
            Self::Redis(remote) => Table::Redis(remote.limiter(name, first), rules.to_vec()),
        }
    }
}

#[derive(Clone)]
pub(super) enum Table<A: Rule, C> {
    Memory(Arc<SharedKeyedLimiter<A, C>>),
    Redis(RemoteLimiter<A>, Vec<A>),
}

impl<A: Rule, C: Clock> Table<A, C> {
    /// Takes one unit from `client`.
    pub(super) fn check(&self, client: &impl Client) -> Ruling {
        match self {
            Self::Memory(table) => table.key(client.key()).tier(client.tier()).check().into(),
            Self::Redis(table, rules) => {
                let key = remote_key(table, rules, client);
                from_redis(async move { key.check().await })
            }
        }
    }

    /// The same, if `watch` agrees. It hears of every denial.
    pub(super) fn check_under(&self, watch: &Table<impl Rule, C>, client: &impl Client) -> Ruling {
        match (self, watch) {
            (Self::Memory(table), Table::Memory(watch)) => {
                let claim = table.key(client.key()).tier(client.tier()).claim(1);
                claim.and(watch.key(client.key()).claim(0)).check().into()
            }
            (Self::Redis(table, rules), Table::Redis(watch, _)) => {
                let claim = remote_key(table, rules, client).claim(1);
                from_redis(claim.and(watch.key(client.key()).claim(0)).check())
            }
            _ => unreachable!("a site has one store"),
        }
    }
}

fn remote_key<A: Rule>(
    table: &RemoteLimiter<A>,
    rules: &[A],
    client: &impl Client,
) -> RemoteKey<A> {
    table.key(client.key()).under(rules.get(client.tier()).unwrap_or(&rules[0]).clone())
}

/// Clients are told only that the limiter is unavailable. The operator is told why, now and then.
fn from_redis(answer: impl Future<Output = Result<Decision, Error>> + Send + 'static) -> Ruling {
    static REPORTS: LazyLock<SharedLimiter<Gcra>> =
        LazyLock::new(|| SharedLimiter::new(Gcra::new(Quota::per_minute(6).with_burst(1))));
    Ruling::pending(async {
        answer.await.inspect_err(|error| {
            if REPORTS.check().is_allowed() {
                eprintln!("answering 503: {error}");
            }
        })
    })
}

/// Whoever a quota belongs to.
pub(super) trait Client {
    fn key(&self) -> impl Hash + KeyBytes;
    fn tier(&self) -> usize;
}

impl Client for Merchant {
    fn key(&self) -> impl Hash + KeyBytes {
        self.digest.as_slice()
    }

    fn tier(&self) -> usize {
        self.plan as usize
    }
}

impl Client for AddressKey {
    fn key(&self) -> impl Hash + KeyBytes {
        self
    }

    fn tier(&self) -> usize {
        Plan::Standard as usize
    }
}
