use crate::math::Divisor;
use crate::{Instant, Quota};

/// Windows of one period, laid end to end through a given instant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Grid {
    pub(super) period: Divisor,
    /// Adding this moves the windows' edges onto multiples of the period.
    shift: u64,
}

impl Grid {
    pub(super) const fn new(quota: Quota, edge: Instant) -> Self {
        let period = quota.period_nanos();
        Self { period: Divisor::new(period), shift: (period - edge.as_nanos() % period) % period }
    }

    /// How far `now` is into its window.
    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline)]
    pub(super) const fn elapsed(&self, now: u64) -> u64 {
        self.period.remainder(now + self.shift)
    }
}
