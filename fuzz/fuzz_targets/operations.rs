//! Sequences of operations, with each algorithm against its model.
#![no_main]

#[path = "../../tests/limits/model.rs"]
mod model;

use core::time::Duration;

use libfuzzer_sys::fuzz_target;
use model::{Kind, MOST_STEPS, Model, Step, compare, has_exact_ticks};
use ratecore::{FixedWindow, Gcra, Instant, Quota, SlidingCounter, SlidingWindow};

/// A number and a shift, so that every magnitude is a byte away.
type Magnitude = (u64, u8);

fn number((value, shift): Magnitude) -> u64 {
    value >> (shift % 64)
}

fuzz_target!(|input: (u8, [Magnitude; 5], Vec<(u8, Magnitude)>)| {
    let (algorithm, numbers, steps) = input;
    let [limit, period, burst, start, edge] = numbers.map(number);
    let quota = Quota::try_new((limit as u32).max(1), Duration::from_nanos(period));
    let Ok(quota) = quota.and_then(|quota| quota.try_with_burst((burst as u32).max(1))) else {
        return;
    };

    let step = |(verb, amount): (u8, Magnitude)| match (verb % 8, number(amount)) {
        (0, nanos) => Step::Advance(nanos),
        (1, nanos) => Step::Rewind(nanos),
        (2, nanos) => Step::RetryEarlyBy(nanos % 2),
        (3, cost) => Step::Charge(cost as u32),
        (4, cost) => Step::Refund(usize::from(verb / 8), cost as u32),
        (_, cost) => Step::Check(cost as u32),
    };
    let steps: Vec<Step> = steps.into_iter().map(step).collect();
    let (model, at) = (|kind| Model::new(kind, quota), Instant::from_nanos(edge));
    let edge = at.as_nanos();
    match algorithm % 5 {
        0 => compare(FixedWindow::new(quota), model(Kind::Fixed), start, &steps),
        1 => compare(
            FixedWindow::new(quota).aligned_to(at),
            model(Kind::Aligned { edge }),
            start,
            &steps,
        ),
        2 => compare(
            SlidingCounter::new(quota).aligned_to(at),
            model(Kind::Counter { edge }),
            start,
            &steps,
        ),
        3 if has_exact_ticks(&quota) => compare(Gcra::new(quota), model(Kind::Gcra), start, &steps),
        4 if quota.limit() as usize <= MOST_STEPS => {
            compare(SlidingWindow::<MOST_STEPS>::new(quota), model(Kind::Sliding), start, &steps)
        }
        _ => {}
    }
});
