//! Quotas and traffic for property tests, from the ordinary to the extreme.

use core::time::Duration;

use proptest::prelude::*;
use ratecore::Quota;

use crate::model::{MOST_STEPS, Step};

/// Seeded, so that a failure repeats.
pub fn seeded(cases: u32) -> ProptestConfig {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(0x5eed);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

/// From 1 to `most`, with every magnitude as likely as any other.
pub fn magnitudes(most: u64) -> impl Strategy<Value = u64> + Clone {
    let bits = most.ilog2() + 1;
    prop_oneof![9 => (1..=most, 0..bits).prop_map(|(value, shift)| (value >> shift).max(1)), 1 => Just(most)]
}

pub fn quotas(highest_limit: u32) -> impl Strategy<Value = Quota> {
    let limits = prop_oneof![1..=12u64, magnitudes(highest_limit.into())];
    let periods = prop_oneof![
        1..=40u64,
        Just(60_000_000_000),
        magnitudes(Quota::MAX_PERIOD.as_nanos() as u64)
    ];
    (limits, periods, proptest::option::of(magnitudes(u32::MAX.into()))).prop_filter_map(
        "valid",
        |(limit, period, burst)| {
            let quota = Quota::try_new(limit as u32, Duration::from_nanos(period)).ok()?;
            Some(burst.and_then(|burst| quota.try_with_burst(burst as u32).ok()).unwrap_or(quota))
        },
    )
}

/// Steps at the scale of `quota`, so that they meet its edges.
pub fn steps(quota: Quota) -> impl Strategy<Value = Vec<Step>> {
    let (period, most) = (quota.period().as_nanos() as u64, quota.limit().max(quota.burst()));
    let spans = prop_oneof![
        0..=period / u64::from(quota.limit()),
        0..=period,
        period - 1..=period + 1,
        0..=3 * period
    ];
    let costs = prop_oneof![
        4 => Just(1),
        4 => 0..=quota.limit(),
        2 => 0..=most,
        1 => most..=most.saturating_add(1),
        1 => magnitudes(u32::MAX.into()).prop_map(|cost| cost as u32),
    ];
    let step = prop_oneof![
        10 => spans.clone().prop_map(Step::Advance),
        1 => spans.prop_map(Step::Rewind),
        6 => (0..=1u64).prop_map(Step::RetryEarlyBy),
        30 => costs.clone().prop_map(Step::Check),
        2 => costs.clone().prop_map(Step::Charge),
        5 => (0..MOST_STEPS, costs).prop_map(|(number, cost)| Step::Refund(number, cost)),
    ];
    proptest::collection::vec(step, 1..MOST_STEPS)
}

/// A quota, a starting time and steps.
pub fn scenarios(
    quotas: impl Strategy<Value = Quota>,
) -> impl Strategy<Value = (Quota, u64, Vec<Step>)> {
    let starts =
        || prop_oneof![Just(0), Just(1_798_000_000_123_456_789), magnitudes(3 * 10u64.pow(18))];
    quotas.prop_flat_map(move |quota| (Just(quota), starts(), steps(quota)))
}
