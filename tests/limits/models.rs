//! Each algorithm against its model.

use core::time::Duration;

use proptest::prelude::*;
use ratecore::{FixedWindow, Gcra, Instant, Limiter, Quota, SlidingCounter, SlidingWindow};

use crate::model::{Kind, MOST_STEPS, Model, Step, Timeline, compare, has_exact_ticks};
use crate::strategies::{quotas, scenarios, seeded};

fn quotas_with_exact_ticks() -> impl Strategy<Value = Quota> {
    (quotas(u32::MAX), 1..=4u128).prop_filter_map("valid", |(quota, parts)| {
        let limit = u128::from(quota.limit());
        let period = (quota.period().as_nanos() * parts).next_multiple_of(limit) / parts;
        let quota = Quota::try_new(quota.limit(), Duration::from_nanos(period as u64))
            .ok()?
            .try_with_burst(quota.burst());
        quota.ok().filter(has_exact_ticks)
    })
}

proptest! {
    #![proptest_config(seeded(1_000))]

    #[test]
    fn fixed_window((quota, start, steps) in scenarios(quotas(u32::MAX))) {
        compare(FixedWindow::new(quota), Model::new(Kind::Fixed, quota), start, &steps);
    }

    #[test]
    fn aligned_window((quota, start, steps) in scenarios(quotas(u32::MAX)), edge in 0..u64::MAX / 2) {
        let rule = FixedWindow::new(quota).aligned_to(Instant::from_nanos(edge));
        compare(rule, Model::new(Kind::Aligned { edge }, quota), start, &steps);
    }

    #[test]
    fn sliding_window((quota, start, steps) in scenarios(quotas(MOST_STEPS as u32))) {
        compare(SlidingWindow::<MOST_STEPS>::new(quota), Model::new(Kind::Sliding, quota), start, &steps);
    }

    #[test]
    fn sliding_counter((quota, start, steps) in scenarios(quotas(u32::MAX)), edge in 0..u64::MAX / 2) {
        let rule = SlidingCounter::new(quota).aligned_to(Instant::from_nanos(edge));
        compare(rule, Model::new(Kind::Counter { edge }, quota), start, &steps);
    }

    #[test]
    fn gcra((quota, start, steps) in scenarios(quotas_with_exact_ticks())) {
        compare(Gcra::new(quota), Model::new(Kind::Gcra, quota), start, &steps);
    }

    #[test]
    fn gcra_of_any_rate_opens_within_the_nanosecond((quota, start, steps) in scenarios(quotas(u32::MAX))) {
        let (mut limiter, mut model) = (Limiter::new(Gcra::new(quota)), Model::new(Kind::Gcra, quota));
        let mut time = Timeline::starting_at(start);
        for step in steps {
            time.follow(step);
            let Step::Check(cost @ 1..) = step else { continue };
            let (now, units) = (i128::from(time.now.as_nanos()), i128::from(cost));
            if time.hear(limiter.check_at(time.now, cost)).is_allowed() {
                prop_assert!(model.fits(now + 1, units));
                model.take(now, units);
            } else {
                prop_assert!(!model.fits(now - 1, units));
            }
        }
    }
}
