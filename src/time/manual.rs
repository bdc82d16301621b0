use core::time::Duration;

use super::{Clock, Instant};
use crate::sync::Lock;

/// A clock that moves only when told to, for tests and simulations.
///
/// Lend it to a limiter by reference, or in an `Arc`.
///
/// ```
/// use core::time::Duration;
/// use ratecore::{Gcra, Limiter, ManualClock, Quota};
///
/// let clock = ManualClock::new();
/// let mut limiter = Limiter::with_clock(Gcra::new(Quota::per_minute(1)), &clock);
/// assert!(limiter.check().is_allowed());
/// assert!(!limiter.check().is_allowed());
/// clock.advance(Duration::from_secs(60));
/// assert!(limiter.check().is_allowed());
/// ```
#[derive(Debug)]
pub struct ManualClock(Lock<Instant>);

impl ManualClock {
    /// A clock at [`Instant::ZERO`].
    pub const fn new() -> Self {
        Self(Lock::new(Instant::ZERO))
    }

    /// Moves the clock forward.
    pub fn advance(&self, by: Duration) {
        self.0.with(|now| *now += by);
    }

    /// Moves the clock to `instant`, which may be in its past.
    pub fn set(&self, instant: Instant) {
        self.0.with(|now| *now = instant);
    }
}

impl Default for ManualClock {
    fn default() -> Self {
        Self::new()
    }
}

impl Clock for ManualClock {
    fn now(&self) -> Instant {
        self.0.with(|now| *now)
    }
}

impl Clock for &ManualClock {
    fn now(&self) -> Instant {
        ManualClock::now(self)
    }
}

#[cfg(all(feature = "alloc", target_has_atomic = "ptr"))]
impl Clock for alloc::sync::Arc<ManualClock> {
    fn now(&self) -> Instant {
        ManualClock::now(self)
    }
}
