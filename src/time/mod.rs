//! Instants, and the clocks that produce them.
//!
//! | Clock | For |
//! |---|---|
//! | [`DefaultClock`] | Hosts, under `std` |
//! | [`TickClock`] | A hardware counter of 32 bits that wraps |
//! | `EmbassyClock` | Embassy's timer, under `embassy-time` |
//! | [`ManualClock`] | Tests and simulations |
//! | Any `Fn() -> Instant` | A time source that you already have |
//!
//! No clock is needed to pass the time in: see [`Limiter::check_at`](crate::Limiter::check_at).

mod default;
#[cfg(feature = "embassy-time")]
mod embassy;
mod instant;
mod manual;
mod tick;

pub use default::DefaultClock;
#[cfg(feature = "embassy-time")]
pub use embassy::EmbassyClock;
pub use instant::Instant;
pub(crate) use instant::saturating_nanos;
pub use manual::ManualClock;
pub use tick::TickClock;

/// A source of monotonic time.
///
/// A clock that steps back is tolerated: limiters grant nothing extra for it.
/// Shared limiters read the clock while they hold a lock, so it must not call them.
///
/// ```
/// use ratecore::{Clock, Instant};
///
/// let start = std::time::Instant::now();
/// let clock = move || Instant::ZERO + start.elapsed();
/// assert!(clock.now() <= clock.now());
/// ```
pub trait Clock {
    /// The current time.
    fn now(&self) -> Instant;
}

impl<F: Fn() -> Instant> Clock for F {
    #[inline]
    fn now(&self) -> Instant {
        self()
    }
}

/// An instant is a clock that has stopped.
impl Clock for Instant {
    #[inline]
    fn now(&self) -> Instant {
        *self
    }
}
