use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use ratecore::{Clock, Decision, DefaultClock, Instant, Limit};

use crate::driver::{Answer, Effect, Round};
use crate::{Error, RemoteKey, Rule};

/// Short beside a quota's period, and long enough to make round trips rare on a hot key.
const DEFAULT_MAX_AGE: Duration = Duration::from_secs(1);

/// Units of one key, taken from the store in blocks and spent without a round trip.
/// [`RemoteKey::lease`] makes one, for all of a gateway's tasks to share.
///
/// The store counts a block when it is taken, so a lease never adds units. It moves
/// them later, by at most the [maximum age](Self::with_max_age): any span can hold what
/// the rule allows plus what the leases held at its start, less than one block each.
/// Units that one lease holds are not there for other gateways.
///
/// Dropping the lease refunds the rest in the background.
///
/// ```no_run
/// use ratecore::{FixedWindow, Quota};
///
/// # async fn serve(remote: ratecore_redis::Remote) -> Result<(), ratecore_redis::Error> {
/// let everyone = remote.limiter("everyone", FixedWindow::new(Quota::per_second(1_000_000)));
/// let lease = everyone.key("all").lease(1_000);
///
/// for _ in 0..1_000 {
///     assert!(lease.spend(1).await?.is_allowed()); // one round trip in all
/// }
/// # Ok(())
/// # }
/// ```
#[must_use = "a lease takes nothing until it is spent"]
#[derive(Debug)]
pub struct RemoteLease<A: Rule> {
    key: RemoteKey<A>,
    block: u32,
    max_age: Duration,
    held: Mutex<Option<Block>>,
    /// Lets one task fetch a block while the others wait for it.
    renewing: tokio::sync::Mutex<()>,
}

/// What came of asking for a block.
#[derive(Clone, Copy, Debug)]
struct Block {
    decision: Decision,
    left: u32,
    /// On this machine's clock, and so no later than the units were taken.
    asked_at: Instant,
}

impl Answer for Block {
    fn is_denial(&self) -> bool {
        self.decision.is_denial()
    }
}

impl Block {
    /// The decision as if only the spent units had been taken.
    fn report(&self, age: Duration) -> Decision {
        match self.decision.limit().zip(self.decision.remaining()) {
            Some((limit, remaining)) => Decision::allow(
                limit,
                remaining.saturating_add(self.left),
                self.decision.reset().saturating_sub(age),
            ),
            None => Decision::UNLIMITED,
        }
    }
}

impl<A: Rule> RemoteLease<A> {
    pub(crate) fn new(key: RemoteKey<A>, block: u32) -> Self {
        let (held, renewing) = Default::default();
        Self { key, block, max_age: DEFAULT_MAX_AGE, held, renewing }
    }

    /// Spends no unit `max_age` or more after it was taken. The default is one second.
    pub fn with_max_age(mut self, max_age: Duration) -> Self {
        self.max_age = max_age;
        self
    }

    /// Spends `cost` units, taking another block first if they are not in hand.
    /// When a whole block is not there, it takes what is.
    ///
    /// An allowing decision's `remaining` is what the store had when the block was taken
    /// plus what is in hand, so it misses other gateways' use since. It has no `taken_at`.
    ///
    /// # Errors
    ///
    /// If a block is needed and the store gives no usable answer in time.
    pub async fn spend(&self, cost: u32) -> Result<Decision, Error> {
        match self.spend_in_hand(cost) {
            Some(decision) => Ok(decision),
            // Boxed, so that the common path does not pay to move a large future.
            None => Box::pin(self.key.remote.in_time(self.renew(cost))).await,
        }
    }

    /// Refunds the units in hand. Call it before shutting down, or when the key goes quiet.
    ///
    /// # Errors
    ///
    /// If the store gives no usable answer in time. The units are then given up.
    pub async fn release(&self) -> Result<(), Error> {
        match self.give_up() {
            Some((taken_at, left)) => self.key.refund(taken_at, left).await,
            None => Ok(()),
        }
    }

    fn held(&self) -> MutexGuard<'_, Option<Block>> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn spend_in_hand(&self, cost: u32) -> Option<Decision> {
        let mut held = self.held();
        let block = held.as_mut()?;
        let age = DefaultClock.now().saturating_duration_since(block.asked_at);
        block.left = block.left.checked_sub(cost).filter(|_| age < self.max_age)?;
        Some(block.report(age))
    }

    async fn renew(&self, cost: u32) -> Result<Decision, Error> {
        let _turn = self.renewing.lock().await;
        if let Some(decision) = self.spend_in_hand(cost) {
            return Ok(decision);
        }
        self.post_refund();

        let (name, rule, most) = (self.key.name, self.key.rule.clone(), self.block);
        let asked_at = DefaultClock.now();
        let take = move |round: &mut Round| {
            let mut open = round.open(name, &rule)?;
            let units = open.at().peek(0).remaining().unwrap_or(most).min(most).max(cost);
            let decision = open.at().check_n(units);
            round.close(open);
            Ok(Block { decision, left: units - cost, asked_at })
        };
        let block = self.key.call(Effect::Asks, take).await?;
        if block.is_denial() {
            return Ok(block.decision);
        }
        *self.held() = Some(block);
        Ok(block.report(Duration::ZERO))
    }

    /// Empties the hand, and tells when its units were taken and how many they were.
    fn give_up(&self) -> Option<(Instant, u32)> {
        let block = self.held().take().filter(|block| block.left > 0)?;
        Some((block.decision.taken_at()?, block.left))
    }

    fn post_refund(&self) {
        if let Some((taken_at, left)) = self.give_up() {
            self.key
                .remote
                .post(self.key.name, self.key.work(move |key| key.refund(taken_at, left)));
        }
    }
}

impl<A: Rule> Drop for RemoteLease<A> {
    fn drop(&mut self) {
        self.post_refund();
    }
}
