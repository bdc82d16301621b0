use super::capacity::Capacity;
use super::{Algorithm, SlidingWindowState, itemize_quota};
use crate::decision::Wait;
use crate::persist::{Decoder, Encoder, Persist, RestoreError, describe};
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

    /// When units taken at `now` expire. Entries that have been dropped cannot
    /// come back, so time never goes back past the latest admission.
    #[inline]
    fn expiry(&self, log: &SlidingWindowState<N>, now: u64) -> u64 {
        now.max(log.latest) + self.quota.period_nanos()
    }

    #[inline]
    fn judge(&self, log: &SlidingWindowState<N>, expired: usize, now: u64, cost: u32) -> Decision {
        let limit = self.quota.limit();
        let spare = u64::from(limit).saturating_sub(log.units_from(expired));
        let standing = Decision::counted(limit, spare, log.last_expiry().saturating_sub(now));

        if !self.capacity.fits(cost) {
            self.capacity.outright(cost, standing)
        } else if u64::from(cost) <= spare {
            Decision::counted(limit, spare - u64::from(cost), self.expiry(log, now) - now)
        } else {
            standing
                .after(Wait::nanos(log.down_to(expired, (limit - cost).into()).saturating_sub(now)))
        }
    }

    #[inline]
    fn record(&self, log: &mut SlidingWindowState<N>, expired: usize, now: u64, cost: u32) {
        if self.capacity.counts(cost) {
            log.forget(expired);
            log.record(self.expiry(log, now), cost.into(), self.slice);
            log.latest = log.latest.max(now);
        }
    }
}

impl<const N: usize> Algorithm for SlidingWindow<N> {
    type State = SlidingWindowState<N>;

    const FRESH: Self::State = SlidingWindowState::EMPTY;

    #[inline]
    fn assess(&self, log: &Self::State, now: Instant, cost: u32) -> Decision {
        self.judge(log, log.expired(now.as_nanos()), now.as_nanos(), cost)
    }

    #[inline]
    fn commit(&self, log: &mut Self::State, now: Instant, cost: u32) {
        self.record(log, log.expired(now.as_nanos()), now.as_nanos(), cost);
    }

    #[inline]
    fn admit(&self, log: &mut Self::State, now: Instant, cost: u32) -> Decision {
        let expired = log.expired(now.as_nanos());
        let decision = self.judge(log, expired, now.as_nanos(), cost);
        if decision.is_allowed() {
            self.record(log, expired, now.as_nanos(), cost);
        }
        decision
    }

    #[inline]
    fn idle_at(&self, log: &Self::State) -> Instant {
        Instant::from_nanos(log.last_expiry().max(log.latest))
    }

    itemize_quota!();

    fn refund(&self, log: &mut Self::State, now: Instant, taken_at: Instant, cost: u32) {
        let expires_at = taken_at.as_nanos() + self.quota.period_nanos();
        if expires_at > now.as_nanos().max(log.latest) {
            log.remove(expires_at, cost);
        }
    }

    fn adopt(&self, log: &mut Self::State, now: Instant, previous: &Self) {
        log.latest = log.latest.max(now.as_nanos());
        // A longer period must not bring back what had already expired.
        log.forget(log.expired(log.latest));
        log.change_period(previous.quota.period_nanos(), self.quota.period_nanos());
        log.forget(log.expired(log.latest));
    }
}

impl<const N: usize> Persist for SlidingWindow<N> {
    const MAX_STATE_LEN: usize = 24 + 16 * N;

    fn describe(&self, word: &mut impl FnMut(u64)) {
        describe(b'W', self.quota, word);
    }

    fn encode(&self, log: &Self::State, out: &mut Encoder<'_>) {
        let entries = log.entries_from(log.expired(out.now().as_nanos()));
        out.time(log.latest);
        out.time(log.slice_ends_at);
        out.word(entries.len() as u64);
        for (expires_at, units) in entries {
            out.time(expires_at);
            out.word(units);
        }
    }

    fn decode(&self, input: &mut Decoder<'_>) -> Result<Self::State, RestoreError> {
        let mut log = Self::FRESH;
        log.latest = input.time()?.min(Instant::MAX.as_nanos());
        let slice_ends_at = input.time()?;
        let mut previous = 0;
        for _ in 0..input.word()? {
            let (expires_at, units) = (input.time()?, input.word()?);
            if expires_at < previous {
                return Err(RestoreError::Corrupt);
            }
            previous = expires_at;
            if expires_at > log.latest {
                log.record(expires_at.min(self.expiry(&log, 0)), units, 1);
            }
        }
        log.slice_ends_at = slice_ends_at;
        Ok(log)
    }
}
