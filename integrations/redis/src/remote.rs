use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{mpsc, oneshot};

use crate::driver::{self, Answer, Call, Effect, Marker, Work};
use crate::name::{Name, Namer};
use crate::{Error, RemoteLimiter, Rule, Store};

/// Calls beyond this many wait with their callers, whose timeouts then clear them.
const QUEUE_LEN: usize = 16_384;

/// How a [`Remote`] uses its store.
///
/// ```
/// use std::time::Duration;
/// use ratecore_redis::Options;
///
/// let options = Options { timeout: Duration::from_millis(200), ..Options::default() };
/// ```
#[derive(Clone, Debug)]
pub struct Options {
    /// Starts every stored name. Gateways share quotas if they share it. Default: `ratecore`.
    pub prefix: String,
    /// The longest that a call takes, with all its retries. Default: 1 s.
    pub timeout: Duration,
    /// How far the time of a decision may be from the store's when it is recorded. It must
    /// be above the round trip, and the same on every gateway. Default: 50 ms.
    pub tolerance: Duration,
    /// How long a denial is repeated without asking the store, if its retry time is further
    /// off. Another gateway's refund or reset goes unseen for this long. Default: 1 s.
    pub denial_memory: Duration,
    /// About how much memory goes to the entries last seen. A key that has dropped out
    /// costs a second round trip. Default: 64 MiB.
    pub cache_bytes: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            prefix: "ratecore".to_owned(),
            timeout: Duration::from_secs(1),
            tolerance: Duration::from_millis(50),
            denial_memory: Duration::from_secs(1),
            cache_bytes: 64 << 20,
        }
    }
}

/// One gateway's link to a store, from which it makes its [limiters](Self::limiter).
///
/// Clones share the link. Calls that are waiting at the same time share a round trip.
///
/// ```
/// use ratecore::{Gcra, Quota};
/// use ratecore_redis::{RedisStore, Remote};
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let secret = [7; 16];
/// let remote = Remote::new(RedisStore::open("redis://127.0.0.1:6379")?, secret);
/// let uploads = remote.limiter("uploads", Gcra::new(Quota::per_hour(100)));
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct Remote(Arc<Link>);

#[derive(Debug)]
struct Link {
    calls: mpsc::Sender<Call>,
    namer: Namer,
    options: Options,
}

impl Remote {
    /// A link with the default [`Options`].
    ///
    /// The `secret` hides clients' keys from whoever can read the store. It must be
    /// 16 random bytes, and the same on every gateway.
    ///
    /// # Panics
    ///
    /// Outside a tokio runtime, on which it spawns a task. The runtime needs its timers and I/O.
    pub fn new(store: impl Store, secret: [u8; 16]) -> Self {
        Self::with_options(store, secret, Options::default())
    }

    /// A link with other options.
    ///
    /// # Panics
    ///
    /// Where [`Remote::new`] does.
    pub fn with_options(store: impl Store, secret: [u8; 16], options: Options) -> Self {
        let namer = Namer::new(secret);
        let (calls, queue) = mpsc::channel(QUEUE_LEN);
        let marker = Marker::new(&options.prefix, &namer);
        tokio::spawn(driver::run(store, marker, options.clone(), queue));
        Self(Arc::new(Link { calls, namer, options }))
    }

    /// The limiter that every gateway knows as `name`. Limiters with different names count apart.
    ///
    /// What a key used under another `rule` of the same name still counts.
    pub fn limiter<A: Rule>(&self, name: &str, rule: A) -> RemoteLimiter<A> {
        RemoteLimiter::new(self.clone(), self.0.namer.and(name), rule)
    }

    pub(crate) fn options(&self) -> &Options {
        &self.0.options
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub(crate) async fn call<T: Answer>(
        &self,
        names: &[Name],
        effect: Effect,
        work: impl Work<T>,
    ) -> Result<T, Error> {
        self.in_time(async {
            let (caller, answer) = oneshot::channel();
            let call = Call::new(names, effect, work, Some(caller));
            self.0.calls.send(call).await.map_err(|_| Error::Stopped)?;
            answer.await.map_err(|_| Error::Stopped)?
        })
        .await
    }

    /// Starts an adjustment that nobody waits for, and that may be lost.
    pub(crate) fn post(&self, name: Name, work: impl Work<()>) {
        let _ = self.0.calls.try_send(Call::new(&[name], Effect::Adjusts, work, None));
    }

    pub(crate) async fn in_time<T>(
        &self,
        future: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Error> {
        tokio::time::timeout(self.0.options.timeout, future).await.unwrap_or(Err(Error::Timeout))
    }
}
