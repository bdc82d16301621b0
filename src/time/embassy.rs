use core::time::Duration;

use embassy_time::{TICK_HZ, Timer};

use super::{Clock, Instant};
use crate::math::{Scale, product, quotient};

const NANOS_PER_SECOND: u64 = 1_000_000_000;
const NANOS_PER_TICK: Scale = Scale::new(NANOS_PER_SECOND, TICK_HZ);
const LAST_TICK: u64 = NANOS_PER_TICK.largest_within(Instant::MAX.as_nanos());

/// Embassy's time since boot, and a sleep on the same timer. It needs the `embassy-time` feature.
///
/// ```no_run
/// use ratecore::time::EmbassyClock;
/// use ratecore::{Gcra, Limit, Limiter, Quota};
///
/// async fn report_every_reading() {
///     let mut radio = Limiter::with_clock(Gcra::new(Quota::per_minute(6)), EmbassyClock);
///     while radio.wait(1, EmbassyClock::sleep).await.is_allowed() {
///         // transmit
///     }
/// }
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct EmbassyClock;

impl EmbassyClock {
    /// Sleeps until this clock has gained `duration`, rounded up to whole ticks.
    ///
    /// It is the `sleep` that [`Limit::wait`](crate::Limit::wait) and
    /// [`Driver`](crate::client::Driver) take. Unlike `Timer::after`, it accepts any duration.
    pub fn sleep(duration: Duration) -> Timer {
        let second = u128::from(NANOS_PER_SECOND);
        let scaled = product(super::saturating_nanos(duration), TICK_HZ);
        let ticks = quotient(scaled + second - 1, second).try_into().unwrap_or(u64::MAX);
        let now = embassy_time::Instant::now();
        Timer::at(now.saturating_add(embassy_time::Duration::from_ticks(ticks)))
    }
}

impl Clock for EmbassyClock {
    #[inline]
    fn now(&self) -> Instant {
        // Embassy's own `as_nanos` divides, and overflows early at some tick rates.
        let ticks = embassy_time::Instant::now().as_ticks();
        Instant::from_nanos(NANOS_PER_TICK.apply(ticks.min(LAST_TICK)))
    }
}

#[cfg(test)]
mod tests {
    use core::pin::{Pin, pin};
    use core::task::{Context, Waker};

    use embassy_time::MockDriver;

    use super::*;
    use crate::{Gcra, Limit, Limiter, Quota};

    /// Whether `future` is done once the mock driver has gained `ticks`, each a microsecond.
    fn is_ready_after(ticks: u64, future: Pin<&mut impl Future>) -> bool {
        MockDriver::get().advance(embassy_time::Duration::from_ticks(ticks));
        future.poll(&mut Context::from_waker(Waker::noop())).is_ready()
    }

    // One test, since the driver is global.
    #[test]
    fn a_wait_ends_on_the_first_tick_that_allows_it() {
        let rule = Gcra::new(Quota::per_second(3).with_burst(1));
        let mut limiter = Limiter::with_clock(rule, EmbassyClock);
        assert!(limiter.check().is_allowed());

        let mut wait = pin!(limiter.wait(1, EmbassyClock::sleep));
        assert!(!is_ready_after(0, wait.as_mut()));
        assert!(!is_ready_after(333_333, wait.as_mut()));
        assert!(is_ready_after(1, wait));
        assert_eq!(EmbassyClock.now(), Instant::from_micros(333_334));

        let mut short = pin!(EmbassyClock::sleep(Duration::from_nanos(1_001)));
        assert!(!is_ready_after(0, short.as_mut()));
        assert!(!is_ready_after(1, short.as_mut()));
        assert!(is_ready_after(1, short));

        let mut endless = pin!(EmbassyClock::sleep(Duration::MAX));
        assert!(!is_ready_after(0, endless.as_mut()));
        assert!(!is_ready_after(1 << 54, endless));
        assert_eq!(EmbassyClock.now().as_nanos(), Instant::MAX.as_nanos() / 1_000 * 1_000);
    }
}
