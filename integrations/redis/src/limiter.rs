use ratecore::limiter::At;
use ratecore::{Decision, Instant, Limit, Limiter};

use crate::driver::{Answer, Effect, Round, Work};
use crate::name::{Name, Namer};
use crate::{Error, KeyBytes, Remote, RemoteClaim, RemoteLease, Rule};

/// A quota for each key, shared by every gateway on the store. [`Remote::limiter`] makes one.
///
/// ```no_run
/// use ratecore::{Quota, SlidingWindow};
///
/// # async fn serve(remote: ratecore_redis::Remote) -> Result<(), ratecore_redis::Error> {
/// let sends = remote.limiter("send", SlidingWindow::<60>::new(Quota::per_minute(60)));
///
/// assert!(sends.check_n("alice", 20).await?.is_allowed());
/// assert_eq!(sends.key("alice").peek(0).await?.remaining(), Some(40));
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct RemoteLimiter<A> {
    remote: Remote,
    namer: Namer,
    rule: A,
}

impl<A: Rule> RemoteLimiter<A> {
    pub(crate) fn new(remote: Remote, namer: Namer, rule: A) -> Self {
        Self { remote, namer, rule }
    }

    /// Decides a request by `key` that costs one unit.
    pub async fn check(&self, key: impl KeyBytes) -> Result<Decision, Error> {
        self.check_n(key, 1).await
    }

    /// Decides a request by `key`, and takes `cost` units if it is allowed.
    pub async fn check_n(&self, key: impl KeyBytes, cost: u32) -> Result<Decision, Error> {
        self.key(key).check_n(cost).await
    }

    /// One key, for the other verbs. It borrows nothing, so it can move into a task.
    pub fn key(&self, key: impl KeyBytes) -> RemoteKey<A> {
        let name = self.namer.and(key).finish();
        RemoteKey { remote: self.remote.clone(), name, rule: self.rule.clone() }
    }
}

/// One key of a [`RemoteLimiter`]. Its verbs mean what those of [`Limit`] do.
///
/// Each fails with an [`Error`] if the store gives no usable answer in time.
///
/// ```no_run
/// use ratecore::{Gcra, Quota};
///
/// # async fn serve(remote: ratecore_redis::Remote) -> Result<(), ratecore_redis::Error> {
/// let tokens = remote.limiter("tokens", Gcra::new(Quota::per_minute(1_000)));
/// let alice = tokens.key("alice").under(Gcra::new(Quota::per_minute(5_000)));
///
/// let (estimate, spent) = (4_000, 2_500);
/// if let Some(taken_at) = alice.check_n(estimate).await?.taken_at() {
///     alice.refund(taken_at, estimate - spent).await?;
/// }
/// # Ok(())
/// # }
/// ```
#[must_use = "this does nothing until a verb is called on it"]
#[derive(Clone, Debug)]
pub struct RemoteKey<A> {
    pub(crate) remote: Remote,
    pub(crate) name: Name,
    pub(crate) rule: A,
}

impl<A: Rule> RemoteKey<A> {
    /// Judges this key by a rule of its own, such as a raised ceiling.
    ///
    /// Name the rule in every call. A key that changes rule keeps what it has used.
    pub fn under(self, rule: A) -> Self {
        Self { rule, ..self }
    }

    /// Decides a request that costs one unit.
    pub async fn check(&self) -> Result<Decision, Error> {
        self.check_n(1).await
    }

    /// Decides a request, and takes `cost` units if it is allowed.
    pub async fn check_n(&self, cost: u32) -> Result<Decision, Error> {
        self.call(Effect::Asks, self.work(move |key| key.check_n(cost))).await
    }

    /// What [`check_n`](Self::check_n) would decide, with nothing taken.
    pub async fn peek(&self, cost: u32) -> Result<Decision, Error> {
        self.call(Effect::Asks, self.work(move |key| key.peek(cost))).await
    }

    /// Takes `cost` units whether or not they are there, for work already done.
    pub async fn charge(&self, cost: u32) -> Result<(), Error> {
        self.call(Effect::Adjusts, self.work(move |key| key.charge(cost))).await
    }

    /// Gives back what still counts of `cost` units that were [taken at](Decision::taken_at) `taken_at`.
    ///
    /// Never repeat it after an error: the units may have been returned already.
    pub async fn refund(&self, taken_at: Instant, cost: u32) -> Result<(), Error> {
        self.call(Effect::Adjusts, self.work(move |key| key.refund(taken_at, cost))).await
    }

    /// Forgets what this key has used, ends any suspension, and replaces an unreadable entry.
    pub async fn reset(&self) -> Result<(), Error> {
        let (name, rule) = (self.name, self.rule.clone());
        let work = move |round: &mut Round| {
            let fresh = round.open_fresh(name, &rule);
            round.close(fresh);
            Ok(())
        };
        self.call(Effect::Adjusts, work).await
    }

    /// Names a cost, to [combine](RemoteClaim::and) with other keys' in one check.
    pub fn claim(self, cost: u32) -> RemoteClaim<((Self, u32),)> {
        RemoteClaim(((self, cost),))
    }

    /// Takes units up to `block` at a time, to spend without a round trip.
    pub fn lease(self, block: u32) -> RemoteLease<A> {
        RemoteLease::new(self, block)
    }

    /// The name of this key's entry in the store.
    pub fn stored_name(&self) -> String {
        self.name.stored(&self.remote.options().prefix)
    }

    pub(crate) async fn call<T: Answer>(
        &self,
        effect: Effect,
        work: impl Work<T>,
    ) -> Result<T, Error> {
        self.remote.call(&[self.name], effect, work).await
    }

    /// The work of running one of the core's verbs on this key.
    pub(crate) fn work<T, V>(&self, verb: V) -> impl Work<T> + use<A, T, V>
    where
        V: Fn(At<&mut Limiter<A>>) -> T + Send + Sync + 'static,
    {
        let (name, rule) = (self.name, self.rule.clone());
        move |round: &mut Round| {
            let mut open = round.open(name, &rule)?;
            let answer = verb(open.at());
            round.close(open);
            Ok(answer)
        }
    }
}
