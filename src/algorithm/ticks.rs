//! GCRA's unit of time.
//!
//! The interval between two units is seldom a whole number of nanoseconds, and
//! rounding it makes the rate drift. So the interval is a whole number of ticks,
//! and the clock is scaled to match.

use core::num::NonZeroU64;

use crate::math::{Scale, mul_high, product};
use crate::{Instant, Quota};

/// The finest tick that still leaves over a century of range in 64 bits.
const MOST_TICKS_PER_NANO: u64 = 4;

/// Converts between nanoseconds and the ticks of one quota.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Ticks {
    /// Ticks for each unit.
    pub(super) interval: NonZeroU64,
    /// Ticks for a whole burst.
    pub(super) tolerance: u64,
    /// `None` when a tick is a nanosecond.
    fine: Option<Fine>,
}

/// Ticks of half a nanosecond or less.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Fine {
    per_nano: Scale,
    /// `(2^64 - 1) / per_nano`, rounded down.
    inverse: NonZeroU64,
    /// Time stands still here, so that a burst's ticks still fit in a word.
    horizon: u64,
}

impl Fine {
    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline)]
    fn nanos_until(&self, now: u64, target: u64) -> u64 {
        let estimate = mul_high(target, self.inverse.get());
        self.per_nano.least_reaching(target, estimate).saturating_sub(now.min(self.horizon))
    }
}

impl Ticks {
    pub(super) const fn new(quota: Quota) -> Self {
        // A zero quota admits nothing, but must still carry what was used before it.
        let limit = if quota.limit() == 0 { 1 } else { quota.limit() as u64 };
        let period = quota.period_nanos();

        // The coarsest tick that divides both the interval and a nanosecond is exact.
        let mut per_nano = 1;
        while per_nano <= MOST_TICKS_PER_NANO && !(period * per_nano).is_multiple_of(limit) {
            per_nano += 1;
        }
        let interval = if per_nano <= MOST_TICKS_PER_NANO {
            period * per_nano / limit
        } else {
            (2 * period).div_ceil(limit)
        };
        let tolerance = interval * quota.burst() as u64;

        let fine = if per_nano == 1 {
            None
        } else {
            let per_nano = Scale::new(interval * limit, period);
            let inverse = nonzero(per_nano.largest_within(u64::MAX));
            Some(Fine {
                per_nano,
                inverse,
                horizon: per_nano.largest_within(u64::MAX - 1 - tolerance),
            })
        };
        Self { interval: nonzero(interval), tolerance, fine }
    }

    /// The ticks that have passed at `nanos`.
    #[inline]
    pub(super) fn at(&self, nanos: u64) -> u64 {
        match &self.fine {
            None => nanos,
            Some(fine) => fine.per_nano.apply(nanos.min(fine.horizon)),
        }
    }

    /// The nanoseconds from `now` until the tick `target`, which is not in its past.
    #[inline]
    pub(super) fn nanos_until(&self, now: u64, target: u64) -> u64 {
        match &self.fine {
            None => target - now,
            Some(fine) => fine.nanos_until(now, target),
        }
    }

    /// The first instant at which `ticks` have passed.
    #[inline]
    pub(super) fn first_instant_at(&self, ticks: u64) -> Instant {
        let nanos = self.nanos_until(0, ticks);
        match &self.fine {
            Some(fine) if nanos > fine.horizon => Instant::MAX,
            _ => Instant::from_nanos(nanos),
        }
    }

    /// The ticks for `cost` units.
    #[inline]
    pub(super) fn for_units(&self, cost: u32) -> u64 {
        product(self.interval.get(), cost.into()).try_into().unwrap_or(u64::MAX)
    }
}

const fn nonzero(value: u64) -> NonZeroU64 {
    match NonZeroU64::new(value) {
        Some(value) => value,
        None => NonZeroU64::MIN,
    }
}
