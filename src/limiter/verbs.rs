use core::cell::Cell;
use core::time::Duration;

use super::claim::{Claim, Single};
use super::place::{Live, Place, Tenancy, Visit};
use super::{Lease, waiting};
use crate::persist::{self, Persist, RestoreError, SaveError};
use crate::{Algorithm, Clock, Decision, Gcra, Instant};

/// Everything that can be done to one client's quota.
///
/// Import it to use these verbs on a [`Limiter`](super::Limiter), a
/// [`SharedLimiter`](super::SharedLimiter), or one `key(..)` of a keyed limiter.
/// They read the limiter's clock; put `at(now)` first to pass the time in.
///
/// ```
/// use ratecore::{FixedWindow, Instant, Limit, Limiter, Quota};
///
/// let mut tokens = Limiter::new(FixedWindow::new(Quota::per_minute(1_000)));
///
/// // Take an estimate, and settle up when the true cost is known.
/// let (estimate, spent) = (400, 250);
/// if let Some(taken_at) = tokens.check_n(estimate).taken_at() {
///     tokens.refund(taken_at, estimate - spent);
/// }
/// assert_eq!(tokens.peek(0).remaining(), Some(750));
/// assert_eq!(tokens.at(Instant::MAX).peek(0).remaining(), Some(1_000));
/// ```
pub trait Limit: Place<Clock: Clock> + Sized {
    /// Decides a request that costs one unit.
    #[inline(always)]
    fn check(self) -> Decision {
        self.check_n(1)
    }

    /// Decides a request, and takes `cost` units if it is allowed.
    ///
    /// A cost of zero takes nothing, and passes unless the quota is zero or the client is suspended.
    #[inline(always)]
    fn check_n(mut self, cost: u32) -> Decision {
        self.visit(
            Clock::now,
            #[inline(always)]
            move |mut visit| visit.check(cost),
        )
    }

    /// What [`check_n`](Self::check_n) would decide, with nothing taken.
    /// A cost of zero tells how things stand.
    #[inline]
    fn peek(mut self, cost: u32) -> Decision {
        self.visit(Clock::now, |visit| visit.peek(cost))
    }

    /// Takes `cost` units whether or not they are there, for work already done.
    ///
    /// Requests are then denied until the debt has stopped counting.
    #[inline]
    fn charge(mut self, cost: u32) {
        self.visit(Clock::now, |visit| visit.rule.commit(visit.state, visit.now, cost));
    }

    /// Gives back `cost` units that were [taken at](Decision::taken_at) `taken_at`.
    ///
    /// Only what still counts is returned: nothing once their window has passed,
    /// and for GCRA the cost less what has refilled since. A
    /// [crowded](Decision::is_crowded) key gets nothing back. Refund each unit at most once.
    #[inline]
    fn refund(mut self, taken_at: Instant, cost: u32) {
        self.visit(Clock::now, |mut visit| visit.refund(taken_at, cost));
    }

    /// Forgets everything that this client has used, and ends any suspension.
    ///
    /// A key that found its table full has no state of its own, and is not affected.
    fn reset(mut self) {
        self.visit(Clock::now, |visit| {
            if visit.tenancy != Tenancy::Overflow {
                *visit.state = Self::Algorithm::FRESH;
            }
        });
    }

    /// Takes the first slot at which `cost` fits, if that is within `longest_wait`.
    ///
    /// It needs a rule made by [`Gcra::with_queue`]. To cancel, [`refund`](Self::refund)
    /// the cost as taken at [`Reservation::at`].
    ///
    /// # Errors
    ///
    /// The denial, with nothing taken, if the wait is longer or the cost never fits.
    ///
    /// ```
    /// use core::time::Duration;
    /// use ratecore::{Gcra, Instant, Limit, Limiter, Quota};
    ///
    /// let mut limiter = Limiter::new(Gcra::new(Quota::per_second(1)).with_queue());
    /// let mut reserve = || limiter.at(Instant::ZERO).reserve(1, Duration::from_secs(1));
    ///
    /// assert_eq!(reserve().unwrap().delay(), Duration::ZERO);
    /// assert_eq!(reserve().unwrap().delay(), Duration::from_secs(1));
    /// assert!(reserve().is_err());
    /// ```
    #[inline]
    fn reserve(mut self, cost: u32, longest_wait: Duration) -> Result<Reservation, Decision>
    where
        Self: Place<Algorithm = Gcra<true>>,
    {
        self.visit(Clock::now, |mut visit| {
            visit.reserve(cost, longest_wait).map(|(reservation, _)| reservation)
        })
    }

    /// Names a cost, to [combine](Claim::and) with other limiters' in one check
    /// or to [itemize](Claim::check_itemized).
    #[inline]
    fn claim(self, cost: u32) -> Claim<Single<Self>> {
        Claim::new(self, cost)
    }

    /// Takes units `block` at a time, for one thread to spend without touching shared memory.
    #[inline]
    fn lease(self, block: u32) -> Lease<Self> {
        Lease::new(self, block)
    }

    /// Waits until `cost` units are allowed and takes them, or returns at once if they never will be.
    ///
    /// `sleep` is any runtime's, such as `tokio::time::sleep`. Under a rule
    /// [with a queue](Gcra::with_queue), waiters are served in order, and dropping the
    /// future refunds its slot. Under any other, nothing is taken until the wait ends, and
    /// waiters compete for each opening. Waiting never counts toward a suspension.
    ///
    /// ```
    /// use ratecore::{Clock, FixedWindow, Instant, Limit, ManualClock, Quota, SharedLimiter};
    ///
    /// let clock = ManualClock::new();
    /// let limiter = SharedLimiter::with_clock(FixedWindow::new(Quota::per_minute(1)), &clock);
    /// let sleep = |duration| core::future::ready(clock.advance(duration));
    ///
    /// pollster::block_on(async {
    ///     assert!(limiter.wait(1, sleep).await.is_allowed());
    ///     assert!(limiter.wait(1, sleep).await.is_allowed());
    /// });
    /// assert_eq!(clock.now(), Instant::from_secs(60));
    /// ```
    fn wait<Sleep>(
        self,
        cost: u32,
        sleep: impl FnMut(Duration) -> Sleep,
    ) -> impl Future<Output = Decision>
    where
        Self: Live,
        Sleep: Future<Output = ()>,
    {
        waiting::wait(self, cost, sleep)
    }

    /// [Waits](Self::wait) by putting the thread to sleep.
    #[cfg(feature = "std")]
    fn wait_blocking(self, cost: u32) -> Decision
    where
        Self: Live,
    {
        waiting::wait_blocking(self, cost)
    }

    /// Writes the state to the start of `buffer`, and returns those bytes. See [`persist`].
    ///
    /// # Errors
    ///
    /// If `buffer` is too short, which [`Persist::MAX_SAVED_LEN`] bytes never are.
    fn save(mut self, buffer: &mut [u8]) -> Result<&[u8], SaveError>
    where
        Self::Algorithm: Persist,
    {
        let cells = Cell::from_mut(&mut *buffer).as_slice_of_cells();
        let len = self.visit(Clock::now, |visit| {
            persist::encode_one(visit.rule, visit.state, visit.now, cells)
        });
        persist::seal(buffer, len)
    }

    /// Replaces the state with one saved `elapsed` ago. If that is unknown, pass
    /// `None`, and no time is credited. See [`persist`].
    ///
    /// # Errors
    ///
    /// If the bytes are damaged or were saved under another rule. The state is then unchanged.
    fn restore(mut self, saved: &[u8], elapsed: Option<Duration>) -> Result<(), RestoreError>
    where
        Self::Algorithm: Persist,
    {
        self.visit(Clock::now, |visit| {
            if visit.tenancy == Tenancy::Overflow {
                return Err(RestoreError::TableFull);
            }
            *visit.state = persist::decode_one(visit.rule, saved, visit.now, elapsed)?;
            Ok(())
        })
    }
}

impl<P: Place<Clock: Clock>> Limit for P {}

/// A slot taken ahead of its time by [`Limit::reserve`].
#[must_use = "the request must not go ahead before its slot"]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reservation {
    at: Instant,
    made_at: Instant,
}

impl Reservation {
    /// When the request may go ahead.
    pub const fn at(&self) -> Instant {
        self.at
    }

    /// How long that was from the moment of reserving.
    pub const fn delay(&self) -> Duration {
        self.at.saturating_duration_since(self.made_at)
    }
}

impl<A: Algorithm> Visit<'_, A> {
    /// Takes the first slot that fits, and gives the decision as of that slot.
    #[inline]
    pub(super) fn reserve(
        &mut self,
        cost: u32,
        longest_wait: Duration,
    ) -> Result<(Reservation, Decision), Decision> {
        let made_at = self.now;
        let mut decision = self.take(cost);
        if let Some(delay) =
            decision.retry_after().filter(|&delay| A::QUEUES && delay <= longest_wait)
        {
            self.now += delay;
            decision = self.take(cost);
        }
        if decision.is_allowed() {
            Ok((Reservation { at: self.now, made_at }, decision))
        } else {
            Err(decision)
        }
    }
}
