//! The clauses that every limiter keeps, for any quota, cost and clock.

use core::time::Duration;

use proptest::prelude::*;
use ratecore::{
    Algorithm, Decision, FixedWindow, Gcra, Instant, Limit, Limiter, Quota, SlidingCounter,
    SlidingWindow, Verdict,
};

use crate::model::{Step, Timeline};
use crate::strategies::{magnitudes, quotas, scenarios, seeded};
use crate::{NANO, each_algorithm};

/// The time and units of each admission, less refunds. Times are the latest that the clock has shown.
fn admissions<A: Algorithm>(rule: A, start: u64, steps: &[Step]) -> Vec<(u128, u128)> {
    let (mut limiter, mut time) = (Limiter::new(rule), Timeline::starting_at(start));
    let (mut taken, mut latest) = (Vec::<(Instant, u32)>::new(), Instant::ZERO);
    for &step in steps {
        time.follow(step);
        match step {
            Step::Check(cost @ 1..) if time.hear(limiter.check_at(time.now, cost)).is_allowed() => {
                latest = latest.max(time.now);
                taken.push((latest, cost));
            }
            Step::Refund(number, most) if !time.has_stepped_back && !taken.is_empty() => {
                let count = taken.len();
                let (taken_at, units) = &mut taken[number % count];
                limiter.at(time.now).refund(*taken_at, most.min(*units));
                *units = units.saturating_sub(most);
            }
            _ => {}
        }
    }
    taken.into_iter().map(|(at, units)| (at.as_nanos().into(), units.into())).collect()
}

/// For every run of admissions, the shortest half-open span that holds it, and its units.
pub fn spans(admissions: &[(u128, u128)]) -> impl Iterator<Item = (u128, u128)> {
    (0..admissions.len()).flat_map(move |first| {
        admissions[first..].iter().scan(0, move |units, &(at, cost)| {
            *units += cost;
            Some((at - admissions[first].0 + 1, *units))
        })
    })
}

pub fn keeps_gcra_bound(quota: Quota, admissions: &[(u128, u128)]) -> bool {
    let (limit, burst, period) =
        (u128::from(quota.limit()), u128::from(quota.burst()), quota.period().as_nanos());
    spans(admissions).all(|(span, units)| units * period <= burst * period + limit * span)
}

fn most_in_one_period(quota: Quota, admissions: &[(u128, u128)]) -> u128 {
    spans(admissions)
        .filter(|&(span, _)| span <= quota.period().as_nanos())
        .map(|(_, units)| units)
        .max()
        .unwrap_or(0)
}

/// Clauses 3 and 4: a denial takes nothing, and every figure is true to the nanosecond.
fn answers_are_true<A: Algorithm>(rule: A, start: u64, steps: &[Step]) {
    let (mut limiter, mut time) = (Limiter::new(rule), Timeline::starting_at(start));
    let whole = limiter.at(time.now).peek(0).remaining().unwrap();
    for &step in steps {
        time.follow(step);
        let Step::Check(cost) = step else { continue };
        let now = time.now;
        let before = limiter.at(now).peek(0);
        let decision = time.hear(limiter.check_at(now, cost));
        let after = limiter.at(now).peek(0);
        assert_eq!((decision.remaining(), decision.reset()), (after.remaining(), after.reset()));
        assert!(decision.is_allowed() || after == before);
        assert_eq!(decision.verdict() == Verdict::Never, cost > whole);

        let mut passes = |wait: Duration, cost| limiter.at(now + wait).peek(cost).is_allowed();
        let remaining = decision.remaining().unwrap();
        assert!(passes(Duration::ZERO, remaining));
        assert!(remaining == u32::MAX || !passes(Duration::ZERO, remaining + 1));
        assert!(passes(decision.reset(), whole));
        if let Some(wait) = decision.retry_after() {
            assert!(passes(wait, cost) && !passes(wait - NANO, cost), "{decision:?}");
        }
        if A::MEMBERS == 1 && !decision.reset().is_zero() {
            assert!(!passes(decision.reset() - NANO, whole));
        }
    }
}

fn answers_are_true_for<A: Algorithm>(
    rule: fn(Quota) -> A,
    quota: Quota,
    start: u64,
    steps: &[Step],
) {
    answers_are_true(rule(quota), start, steps);
}

/// Clause 5. Overflow checks are on, so surviving is part of the test.
fn is_total<A: Algorithm>(rule: fn(Quota) -> A, quotas: &[Quota], calls: &[(u8, u64, u64, u32)]) {
    let mut limiter = Limiter::new(rule(quotas[0]));
    for &(verb, now, other, cost) in calls {
        let now = Instant::from_nanos(now);
        match verb {
            0 => limiter.at(now).charge(cost),
            1 => limiter.at(now).refund(Instant::from_nanos(other), cost),
            2 => limiter.set_rule_at(now, rule(quotas[other as usize % quotas.len()])),
            _ => {
                let decision = limiter.check_at(now, cost);
                assert_ne!(decision.retry_after(), Some(Duration::ZERO));
                assert!(decision.is_allowed() || decision.remaining() < Some(cost.max(1)));
            }
        }
        if limiter.idle_at() < Instant::MAX {
            let idle_at = limiter.idle_at();
            assert_eq!(limiter.at(idle_at).peek(0).reset(), Duration::ZERO);
        }
    }
}

fn extreme_calls() -> impl Strategy<Value = Vec<(u8, u64, u64, u32)>> {
    let times = || prop_oneof![Just(0), magnitudes(u64::MAX), any::<u64>()];
    let costs = magnitudes(u32::MAX.into()).prop_map(|cost| cost as u32);
    proptest::collection::vec((0..6u8, times(), times(), costs), 1..40)
}

proptest! {
    #![proptest_config(seeded(1_000))]

    #[test]
    fn never_more_than_promised((quota, start, steps) in scenarios(quotas(u32::MAX))) {
        let limit = u128::from(quota.limit());
        prop_assert!(keeps_gcra_bound(quota, &admissions(Gcra::new(quota), start, &steps)));
        prop_assert!(most_in_one_period(quota, &admissions(SlidingWindow::<1>::new(quota), start, &steps)) <= limit);
        prop_assert!(most_in_one_period(quota, &admissions(SlidingWindow::<4>::new(quota), start, &steps)) <= limit);
        prop_assert!(most_in_one_period(quota, &admissions(SlidingWindow::<64>::new(quota), start, &steps)) <= limit);
        prop_assert!(most_in_one_period(quota, &admissions(SlidingCounter::new(quota), start, &steps)) < 2 * limit);
        prop_assert!(most_in_one_period(quota, &admissions(FixedWindow::new(quota), start, &steps)) <= 2 * limit);
    }

    #[test]
    fn every_answer_is_true((quota, start, steps) in scenarios(quotas(u32::MAX))) {
        each_algorithm!(answers_are_true_for, quota, start, &steps);
        answers_are_true(SlidingWindow::<3>::new(quota), start, &steps);
    }

    #[test]
    fn a_tuple_is_all_or_nothing((quota, start, steps) in scenarios(quotas(40)), other in quotas(40)) {
        let rules = (SlidingCounter::new(quota), Gcra::new(other), SlidingCounter::new(other), SlidingWindow::<8>::new(quota));
        answers_are_true(rules, start, &steps);

        let (mut together, mut time) = (Limiter::new((rules.0, rules.1)), Timeline::starting_at(start));
        let (mut first, mut second) = (Limiter::new(rules.0), Limiter::new(rules.1));
        for step in steps {
            time.follow(step);
            let Step::Check(cost) = step else { continue };
            let now = time.now;
            let asked = [first.at(now).peek(cost), second.at(now).peek(cost)];
            let decision = time.hear(together.check_at(now, cost));
            prop_assert_eq!(first.at(now).claim(cost).and(second.at(now).claim(cost)).check(), decision);

            let after = [first.at(now).peek(0), second.at(now).peek(0)];
            prop_assert_eq!(Some(decision.verdict()), asked.iter().map(Decision::verdict).max());
            prop_assert_eq!(decision.remaining(), after.iter().filter_map(Decision::remaining).min());
            prop_assert_eq!(Some(decision.reset()), after.iter().map(Decision::reset).max());
            prop_assert!(after.iter().any(|member| (member.limit(), member.remaining()) == (decision.limit(), decision.remaining())));
        }
    }

    #[test]
    fn nothing_panics_or_wraps(some in proptest::collection::vec(quotas(u32::MAX), 3), calls in extreme_calls()) {
        let quotas = [some[0], some[1], some[2], Quota::ZERO, Quota::UNLIMITED];
        each_algorithm!(is_total, &quotas, &calls);
        is_total(|quota| FixedWindow::new(quota).aligned_to(Instant::MAX), &quotas, &calls);
        is_total(|quota| (Gcra::new(quota).with_queue(), SlidingWindow::<2>::new(quota)), &quotas, &calls);
    }

    #[test]
    fn reservations_keep_the_bound_whatever_is_cancelled((quota, start, steps) in scenarios(quotas(1_000))) {
        let (mut limiter, mut time) = (Limiter::new(Gcra::new(quota).with_queue()), Timeline::starting_at(start));
        let mut slots = Vec::<(Instant, u32)>::new();
        for step in steps.into_iter().filter(|step| !matches!(step, Step::Rewind(_))) {
            time.follow(step);
            match step {
                Step::Check(cost) => {
                    let longest_wait = (quota.period() * 4).min(Quota::MAX_PERIOD / 2);
                    slots.extend(limiter.at(time.now).reserve(cost, longest_wait).map(|slot| (slot.at(), cost)));
                }
                Step::Refund(number, _) if !slots.is_empty() => {
                    // Half of the cancellations are of the last slot, which alone can be returned from a queue.
                    let (at, cost) = slots.remove(if number % 2 == 0 { slots.len() - 1 } else { number % slots.len() });
                    limiter.at(time.now).refund(at, cost);
                }
                _ => {}
            }
        }
        slots.sort();
        let slots: Vec<_> = slots.into_iter().map(|(at, cost)| (at.as_nanos().into(), cost.into())).collect();
        prop_assert!(keeps_gcra_bound(quota, &slots));
    }
}
