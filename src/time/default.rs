/// The host's monotonic clock, read from the processor's counter where that is reliable.
///
/// It is a [`Clock`](super::Clock) only under `std`. Elsewhere a limiter that
/// names it still compiles, and takes the time as an argument.
///
/// Every value shares one origin: the first reading in the process. That reading
/// calibrates the counter, which can take up to 200 ms, so take one at start-up.
///
/// ```
/// use ratecore::{Clock, DefaultClock};
///
/// let start = DefaultClock.now();
/// assert!(start <= DefaultClock.now());
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct DefaultClock;

#[cfg(feature = "std")]
impl super::Clock for DefaultClock {
    #[inline]
    fn now(&self) -> super::Instant {
        static COUNTER: std::sync::LazyLock<(quanta::Clock, u64)> =
            std::sync::LazyLock::new(|| {
                let counter = quanta::Clock::new();
                let origin = counter.raw();
                (counter, origin)
            });
        let (counter, origin) = &*COUNTER;
        super::Instant::from_nanos(counter.delta_as_nanos(*origin, counter.raw()))
    }
}
