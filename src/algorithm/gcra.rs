use super::capacity::Capacity;
use super::ticks::Ticks;
use super::{Algorithm, Packing, itemize_quota};
use crate::decision::Wait;
use crate::math::{mul_low, product, quotient};
use crate::persist::{Decoder, Encoder, Persist, RestoreError, describe};
use crate::{Decision, Instant, Quota};

/// A steady rate with a burst on top: the generic cell rate algorithm, a token
/// bucket in one word.
///
/// Any span admits at most `burst + rate × span` units. The burst defaults to the
/// limit, so **60 a minute can pass 119 in one minute**: 60 at once, and 59 as they
/// refill. For "never more than 60", take [`SlidingWindow`](super::SlidingWindow).
/// Debt is paid off at the rate.
///
/// ```
/// use core::time::Duration;
/// use ratecore::{Gcra, Instant, Limiter, Quota};
///
/// let mut limiter = Limiter::new(Gcra::new(Quota::per_minute(60).with_burst(5)));
/// assert!(limiter.check_at(Instant::ZERO, 5).is_allowed());
/// assert_eq!(limiter.check_at(Instant::ZERO, 2).retry_after(), Some(Duration::from_secs(2)));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gcra<const QUEUE: bool = false> {
    quota: Quota,
    capacity: Capacity,
    ticks: Ticks,
}

/// What a [`Gcra`] remembers: when the whole burst is back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GcraState {
    /// In ticks. The literature calls it the theoretical arrival time.
    full_at: u64,
}

impl GcraState {
    /// Debt saturates one short of the word that [`Packing`] reserves.
    #[inline]
    fn full_after(now: u64, backlog: u64) -> Self {
        Self { full_at: now.saturating_add(backlog).min(u64::MAX - 1) }
    }

    /// The ticks still to refill at tick `now`.
    #[inline]
    fn backlog(self, now: u64) -> u64 {
        self.full_at.saturating_sub(now)
    }
}

impl Gcra {
    /// A rule that refills `quota` evenly over its period.
    pub const fn new(quota: Quota) -> Self {
        Self { quota, capacity: Capacity::new(quota, quota.burst()), ticks: Ticks::new(quota) }
    }

    /// Lets callers [`reserve`](crate::Limit::reserve) future slots, and serves
    /// [waiters](crate::Limit::wait) in order.
    ///
    /// While slots are promised, only the last of them can be refunded: returning
    /// any other units would promise one slot twice. A debt looks the same as a
    /// queue and blocks refunds too, which is why a plain `Gcra` has no queue.
    pub const fn with_queue(self) -> Gcra<true> {
        Gcra { quota: self.quota, capacity: self.capacity, ticks: self.ticks }
    }
}

impl<const QUEUE: bool> Gcra<QUEUE> {
    /// The quota that this rule enforces.
    pub const fn quota(&self) -> Quota {
        self.quota
    }

    /// The decision, and the state to keep if it takes units.
    #[inline(always)]
    fn judge(&self, state: GcraState, now: Instant, cost: u32) -> (Decision, Option<GcraState>) {
        let (ticks, now) = (&self.ticks, now.as_nanos());
        let tick = ticks.at(now);
        let full_at = state.full_at.max(tick);
        let report = |full_at: u64| {
            let spare = ticks.tolerance.saturating_sub(full_at - tick);
            let reset = ticks.nanos_until(now, full_at);
            Decision::metered(self.quota.limit(), spare, ticks.interval, reset)
        };
        if !self.capacity.fits(cost) {
            return (self.capacity.outright(cost, report(full_at)), None);
        }
        // A cost that fits is within the tolerance, and the tick leaves room for that.
        let price = mul_low(ticks.interval.get(), cost);
        let room = ticks.tolerance - price;
        if full_at - tick <= room {
            (report(full_at + price), Some(GcraState { full_at: full_at + price }))
        } else {
            (report(full_at).after(Wait::nanos(ticks.nanos_until(now, full_at - room))), None)
        }
    }
}

impl<const QUEUE: bool> Algorithm for Gcra<QUEUE> {
    type State = GcraState;

    const FRESH: GcraState = GcraState { full_at: 0 };
    const QUEUES: bool = QUEUE;
    const PACKING: Option<Packing<GcraState>> =
        Some(Packing { pack: |state| state.full_at, unpack: |full_at| GcraState { full_at } });

    #[inline]
    fn assess(&self, state: &GcraState, now: Instant, cost: u32) -> Decision {
        self.judge(*state, now, cost).0
    }

    #[inline]
    fn commit(&self, state: &mut GcraState, now: Instant, cost: u32) {
        if self.capacity.counts(cost) {
            let from = state.full_at.max(self.ticks.at(now.as_nanos()));
            *state = GcraState::full_after(from, self.ticks.for_units(cost));
        }
    }

    #[inline(always)]
    fn admit(&self, state: &mut GcraState, now: Instant, cost: u32) -> Decision {
        let (decision, next) = self.judge(*state, now, cost);
        if let Some(next) = next {
            *state = next;
        }
        decision
    }

    #[inline]
    fn idle_at(&self, state: &GcraState) -> Instant {
        self.ticks.first_instant_at(state.full_at)
    }

    itemize_quota!();

    fn refund(&self, state: &mut GcraState, now: Instant, taken_at: Instant, cost: u32) {
        let (tick, taken) = (self.ticks.at(now.as_nanos()), self.ticks.at(taken_at.as_nanos()));
        let backlog = state.backlog(tick);
        let queued_behind = state.backlog(tick.max(taken)) > self.ticks.tolerance;
        // A debt that saturated no longer says how much would be left.
        if (QUEUE && queued_behind) || state.full_at == u64::MAX - 1 {
            return;
        }
        let refilled = tick.saturating_sub(taken);
        state.full_at -= self.ticks.for_units(cost).saturating_sub(refilled).min(backlog);
    }

    fn adopt(&self, state: &mut GcraState, now: Instant, previous: &Self) {
        let backlog = state.backlog(previous.ticks.at(now.as_nanos()));
        // The same number of units in this rule's ticks, rounded up.
        let unit = u128::from(previous.ticks.interval.get());
        let backlog = quotient(product(backlog, self.ticks.interval.get()) + unit - 1, unit);
        *state = GcraState::full_after(
            self.ticks.at(now.as_nanos()),
            backlog.try_into().unwrap_or(u64::MAX),
        );
    }
}

impl<const QUEUE: bool> Persist for Gcra<QUEUE> {
    const MAX_STATE_LEN: usize = 8;

    fn describe(&self, word: &mut impl FnMut(u64)) {
        describe(b'G', self.quota, word);
        word(self.quota.burst().into());
    }

    fn encode(&self, state: &GcraState, out: &mut Encoder<'_>) {
        out.word(state.backlog(self.ticks.at(out.now().as_nanos())));
    }

    fn decode(&self, input: &mut Decoder<'_>) -> Result<GcraState, RestoreError> {
        let (saved_at, before_origin) = input.saved_at();
        let backlog = input.word()?.saturating_sub(self.ticks.at(before_origin));
        Ok(GcraState::full_after(self.ticks.at(saved_at), backlog))
    }
}
