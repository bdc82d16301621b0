use core::num::NonZeroU32;

use super::{Clock, Instant};
use crate::math::Scale;
use crate::sync::Lock;

/// A clock made from a 32-bit counter that counts up at any frequency, and wraps.
///
/// Read it at least once in every wrap (49 days at 1 kHz, 67 seconds at 64 MHz).
/// A wrap that goes unseen is time lost, so limiters refill late, never early.
/// Several limiters can share one clock by reference. With the `critical-section`
/// feature it can be a `static` that interrupt handlers read too.
///
/// ```
/// use core::{cell::Cell, num::NonZeroU32, time::Duration};
/// use ratecore::{Clock, time::TickClock};
///
/// const HERTZ: NonZeroU32 = NonZeroU32::new(32_768).unwrap();
/// let counter = Cell::new(u32::MAX);
/// let clock = TickClock::new(HERTZ, || counter.get());
///
/// let before = clock.now();
/// counter.set(32_767);
/// assert_eq!(clock.now().saturating_duration_since(before), Duration::from_secs(1));
/// ```
pub struct TickClock<F = fn() -> u32> {
    read: F,
    nanos_per_tick: Scale,
    last_tick: u64,
    ticks: Lock<u64>,
}

impl<F: Fn() -> u32> TickClock<F> {
    /// A clock over `read`, which returns a counter that gains `hertz` every second.
    pub const fn new(hertz: NonZeroU32, read: F) -> Self {
        let nanos_per_tick = Scale::new(1_000_000_000, hertz.get() as u64);
        let last_tick = nanos_per_tick.largest_within(Instant::MAX.as_nanos());
        Self { read, nanos_per_tick, last_tick, ticks: Lock::new(0) }
    }
}

impl<F: Fn() -> u32> Clock for TickClock<F> {
    fn now(&self) -> Instant {
        // Readings widened out of order would look like a whole wrap, so both happen in one step.
        let ticks = self.ticks.with(|ticks| {
            let elapsed = (self.read)().wrapping_sub(*ticks as u32);
            *ticks = ticks.saturating_add(elapsed.into());
            *ticks
        });
        Instant::from_nanos(self.nanos_per_tick.apply(ticks.min(self.last_tick)))
    }
}

impl<F: Fn() -> u32> Clock for &TickClock<F> {
    #[inline]
    fn now(&self) -> Instant {
        TickClock::now(self)
    }
}

impl<F> core::fmt::Debug for TickClock<F> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("TickClock").finish_non_exhaustive()
    }
}
