use core::cell::Cell;
use core::num::NonZeroU32;
use core::time::Duration;
use std::sync::Arc;

use ratecore::time::TickClock;
use ratecore::{Clock, DefaultClock, FixedWindow, Instant, Limiter, ManualClock, Quota};

use crate::{at, secs};

#[test]
fn a_tick_clock_is_exact_across_wraps_at_any_frequency() {
    for hertz in [1, 3, 1_000, 32_768, 1_000_000, 48_000_000, 999_999_937, u32::MAX] {
        let ticks = Cell::new(0u64);
        let clock = TickClock::new(NonZeroU32::new(hertz).unwrap(), || ticks.get() as u32);
        for step in (0..2_000u64).map(|step| step * 0x9e37_79b9 % (1 << 32)) {
            ticks.set(ticks.get() + step);
            let exact = u128::from(ticks.get()) * 1_000_000_000 / u128::from(hertz);
            let now = clock.now().as_nanos();
            if exact < 9 * 10u128.pow(18) {
                assert!(
                    u128::from(now).abs_diff(exact) <= u128::from(hertz > 1_000_000),
                    "{hertz} Hz: {now} for {exact}"
                );
            } else {
                assert!(now > 8 * 10u64.pow(18));
            }
        }
    }
}

#[test]
fn the_default_clock_keeps_step_with_the_system_clock() {
    let _calibrated = DefaultClock.now();
    let (outer, start) = (std::time::Instant::now(), DefaultClock.now());
    std::thread::sleep(Duration::from_millis(20));
    let (elapsed, outer) = (DefaultClock.now().saturating_duration_since(start), outer.elapsed());
    assert!(
        elapsed > Duration::from_millis(19) && elapsed < outer * 21 / 20,
        "{elapsed:?} in {outer:?}"
    );
}

#[test]
fn limiters_follow_a_manual_clock_or_a_closure() {
    let (manual, rule) = (Arc::new(ManualClock::default()), FixedWindow::new(Quota::per_minute(1)));
    let (mut direct, mut closure) =
        (Limiter::with_clock(rule, manual.clone()), Limiter::with_clock(rule, || manual.now()));
    let mut check = || [direct.check().retry_after(), closure.check().retry_after()];

    manual.set(at(100));
    assert_eq!(check(), [None; 2]);
    manual.advance(secs(37));
    assert_eq!(check(), [Some(secs(23)); 2]);
    manual.set(at(0));
    assert_eq!(check(), [Some(secs(160)); 2]);
}

#[test]
fn instants_saturate() {
    assert_eq!([Instant::from_micros(2_000_000), Instant::from_millis(2_000)], [at(2); 2]);
    assert_eq!(
        [at(u64::MAX), at(1) + Duration::MAX, Instant::from_nanos(1 << 63)],
        [Instant::MAX; 3]
    );
    assert_eq!(at(1).saturating_duration_since(at(2)), Duration::ZERO);
}
