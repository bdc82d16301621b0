use core::time::Duration;

use super::Limit;
use crate::{Clock, Decision, Instant};

/// Units taken from a limiter in blocks, and spent without touching it.
///
/// The limiter counts a block when it is taken, not when it is spent. So a lease
/// never adds units, but it moves them later in time: by as long as a block is
/// held, which [`with_max_age`](Self::with_max_age) bounds. Any span can hold what
/// the rule allows plus what the leases held at its start, less than one block each.
/// Units that one lease holds are not there for other callers.
///
/// Dropping the lease [refunds](Limit::refund) the rest.
///
/// ```
/// use ratecore::{FixedWindow, Limit, Quota, SharedLimiter};
///
/// let limiter = SharedLimiter::new(FixedWindow::new(Quota::per_hour(1_000)));
/// std::thread::scope(|threads| {
///     for _ in 0..2 {
///         threads.spawn(|| {
///             let mut lease = limiter.lease(64);
///             (0..100).for_each(|_| assert!(lease.spend(1).is_ok()));
///         });
///     }
/// });
/// assert_eq!(limiter.peek(0).remaining(), Some(800));
/// ```
#[must_use = "a lease takes nothing until it is spent"]
#[derive(Debug)]
pub struct Lease<L: Limit> {
    limit: L,
    block: u32,
    left: u32,
    taken_at: Instant,
    max_age: Option<Duration>,
}

impl<L: Limit> Lease<L> {
    pub(super) fn new(limit: L, block: u32) -> Self {
        Self { limit, block, left: 0, taken_at: Instant::ZERO, max_age: None }
    }

    /// Spends no unit `max_age` or more after it was taken, at the price of a clock read each time.
    pub fn with_max_age(mut self, max_age: Duration) -> Self {
        self.max_age = Some(max_age);
        self
    }

    /// Spends `cost` units, taking another block first if they are not in hand.
    /// When a whole block is not there, it takes just what this request needs.
    ///
    /// # Errors
    ///
    /// The limiter's denial of the missing units. Those in hand stay in hand.
    #[inline]
    pub fn spend(&mut self, cost: u32) -> Result<(), Decision> {
        if self.max_age.is_some_and(|max_age| self.limit.clock().now() >= self.taken_at + max_age) {
            self.release();
        }
        self.left = match self.left.checked_sub(cost) {
            Some(left) => left,
            None => self.renew(cost - self.left)?,
        };
        Ok(())
    }

    /// The units in hand.
    pub fn remaining(&self) -> u32 {
        self.left
    }

    /// Refunds the units in hand. Call it before the thread goes idle.
    pub fn release(&mut self) {
        let (left, taken_at) = (core::mem::take(&mut self.left), self.taken_at);
        if left > 0 {
            self.limit.visit(Clock::now, |mut visit| visit.refund(taken_at, left));
        }
    }

    /// Takes at least `missing` units, and returns how many are over.
    #[cold]
    fn renew(&mut self, missing: u32) -> Result<u32, Decision> {
        let block = self.block.max(missing);
        let (decision, over) = self.limit.visit(Clock::now, |mut visit| match visit.take(block) {
            decision if decision.is_allowed() => (decision, block - missing),
            _ => (visit.check(missing), 0),
        });
        self.taken_at = decision.taken_at().ok_or(decision)?;
        Ok(over)
    }
}

impl<L: Limit> Drop for Lease<L> {
    fn drop(&mut self) {
        self.release();
    }
}
