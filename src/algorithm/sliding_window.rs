use super::capacity::Capacity;
use super::{Algorithm, SlidingWindowState, itemize_quota};
use crate::decision::Wait;
use crate::{Decision, Instant, Quota};

/// At most `limit` units in **any** span of one period, from a log of `N` slots.
///
/// With `N >= limit` it is exact. With fewer slots, admissions close in time share
/// one and all count until the last of them expires. It then still never exceeds
/// the limit, and keeps at least `1 − 1/N` of the exact throughput. Each slot is 16
/// bytes. Units taken into debt count for one period, like any others.
///
/// ```
/// use ratecore::{Instant, Limiter, Quota, SlidingWindow};
///
/// let mut limiter = Limiter::new(SlidingWindow::<60>::new(Quota::per_minute(60)));
/// assert!(limiter.check_at(Instant::from_secs(0), 20).is_allowed());
/// assert!(limiter.check_at(Instant::from_secs(30), 40).is_allowed());
/// // At 60 s only the first 20 have expired.
/// assert_eq!(limiter.check_at(Instant::from_secs(60), 1).remaining(), Some(19));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SlidingWindow<const N: usize> {
    quota: Quota,
    capacity: Capacity,
    /// How long a slot stays open to further admissions, in nanoseconds.
    slice: u64,
}

impl<const N: usize> SlidingWindow<N> {
    /// A rule that remembers up to `N` admissions. An `N` of zero does not compile.
    pub const fn new(quota: Quota) -> Self {
        const { assert!(N > 0, "a sliding window needs at least one slot") };
        let slice = if N as u64 >= quota.limit() as u64 || N == 1 {
            1
        } else {
            // A period overlaps at most N slices of this length.
            quota.period_nanos().div_ceil(N as u64 - 1)
        };
        Self { quota, capacity: Capacity::new(quota, quota.limit()), slice }
    }

    /// The quota that this rule enforces.
    pub const fn quota(&self) -> Quota {
        self.quota
    }

    #[inline]
    fn expired(&self, log: &SlidingWindowState<N>, now: u64) -> usize {
        log.expired(log.no_earlier_than_latest(now), self.quota.period_nanos())
    }

    #[inline]
    fn judge(&self, log: &SlidingWindowState<N>, expired: usize, now: u64, cost: u32) -> Decision {
        let limit = self.quota.limit();
        let until_expiry =
            |taken_at: u64| (taken_at + self.quota.period_nanos()).saturating_sub(now);
        let used = log.units_from(expired);
        let spare = u64::from(limit).saturating_sub(used);
        let reset = log.newest().filter(|_| used > 0).map_or(0, until_expiry);
        let standing = Decision::counted(limit, spare, reset);

        if !self.capacity.fits(cost) {
            self.capacity.outright(cost, standing)
        } else if u64::from(cost) <= spare {
            Decision::counted(
                limit,
                spare - u64::from(cost),
                until_expiry(log.no_earlier_than_latest(now)),
            )
        } else {
            standing.after(Wait::nanos(until_expiry(
                log.last_to_expire(expired, (limit - cost).into()),
            )))
        }
    }

    #[inline]
    fn record(&self, log: &mut SlidingWindowState<N>, expired: usize, now: u64, cost: u32) {
        if self.capacity.counts(cost) {
            log.forget(expired);
            log.record(log.no_earlier_than_latest(now), cost, self.slice);
        }
    }
}

impl<const N: usize> Algorithm for SlidingWindow<N> {
    type State = SlidingWindowState<N>;

    const FRESH: Self::State = SlidingWindowState::EMPTY;

    #[inline]
    fn assess(&self, log: &Self::State, now: Instant, cost: u32) -> Decision {
        self.judge(log, self.expired(log, now.as_nanos()), now.as_nanos(), cost)
    }

    #[inline]
    fn commit(&self, log: &mut Self::State, now: Instant, cost: u32) {
        self.record(log, self.expired(log, now.as_nanos()), now.as_nanos(), cost);
    }

    #[inline]
    fn admit(&self, log: &mut Self::State, now: Instant, cost: u32) -> Decision {
        let expired = self.expired(log, now.as_nanos());
        let decision = self.judge(log, expired, now.as_nanos(), cost);
        if decision.is_allowed() {
            self.record(log, expired, now.as_nanos(), cost);
        }
        decision
    }

    #[inline]
    fn idle_at(&self, log: &Self::State) -> Instant {
        let expiry = log.newest().map_or(0, |newest| newest + self.quota.period_nanos());
        Instant::from_nanos(log.no_earlier_than_latest(expiry))
    }

    itemize_quota!();

    fn refund(&self, log: &mut Self::State, now: Instant, taken_at: Instant, cost: u32) {
        if taken_at.as_nanos() + self.quota.period_nanos()
            > log.no_earlier_than_latest(now.as_nanos())
        {
            log.remove(taken_at.as_nanos(), cost);
        }
    }

    fn adopt(&self, log: &mut Self::State, now: Instant, previous: &Self) {
        // A longer period must not bring back what had already expired.
        log.advance(now.as_nanos());
        log.forget(previous.expired(log, now.as_nanos()));
    }
}
