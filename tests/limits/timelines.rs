//! Stories in simulated time, including those on which other limiters go wrong.

use core::time::Duration;

use ratecore::algorithm::{FixedWindowState, GcraState, SlidingCounterState, SlidingWindowState};
use ratecore::{
    Algorithm, Decision, FixedWindow, Gcra, Instant, Limit, Limiter, Quota, SharedLimiter,
    SlidingCounter, SlidingWindow, Verdict,
};

use crate::{NANO, at, each_algorithm, secs};

const UNIX: Instant = Instant::from_nanos(1_798_000_000_123_456_789);

/// The units that a client who asks at every opening gets in `span` from `start`.
fn greedy<A: Algorithm>(
    limiter: &mut Limiter<A>,
    start: Instant,
    span: Duration,
    cost: u32,
) -> u64 {
    let (mut now, mut units) = (start, 0);
    while now < start + span {
        match limiter.check_at(now, cost).retry_after() {
            None => units += u64::from(cost),
            Some(wait) => now += wait,
        }
    }
    units
}

#[test]
fn gcra_delivers_its_rate_from_one_a_day_to_four_billion_a_second() {
    let cases = [
        (Quota::per_second(600_000_000).with_burst(2), Duration::from_millis(2), 1, 1_200_000),
        (Quota::per_second(4_000_000_007).with_burst(2_000), secs(1) / 10, 1_000, 400_000_001),
        (Quota::per_second(999_999_937).with_burst(20_000), secs(10), 10_000, 9_999_999_370),
        (Quota::per_minute(7).with_burst(2), secs(60 * 100_000), 1, 700_000),
        (Quota::per_day(1), secs(86_400 * 10_000), 1, 10_000),
    ];
    for (quota, span, cost, refilled) in cases {
        let units = greedy(&mut Limiter::new(Gcra::new(quota)), UNIX, span, cost);
        assert!(
            (refilled - u64::from(cost)..=refilled + u64::from(quota.burst())).contains(&units),
            "{quota}: {units}"
        );
    }
}

#[test]
fn a_huge_cost_is_never_allowed() {
    fn test<A: Algorithm>(rule: fn(Quota) -> A) {
        let mut limiter = Limiter::new(rule(Quota::per_minute(10)));
        for cost in [11, 3_074_457_347, u32::MAX] {
            assert_eq!(
                limiter.check_at(UNIX, cost),
                Decision::allow(10, 10, Duration::ZERO).never()
            );
        }
    }
    each_algorithm!(test);
}

#[test]
fn gcra_at_one_a_minute_refuses_two_a_millisecond_apart() {
    let mut limiter = Limiter::new(Gcra::new(Quota::per_minute(1)));
    assert!(limiter.check_at(Instant::from_millis(59_999), 1).is_allowed());
    assert_eq!(limiter.check_at(at(60), 1).retry_after(), Some(Duration::from_millis(59_999)));
}

#[test]
fn an_idle_seven_a_minute_admits_exactly_seven_every_minute() {
    for start in (0..1_000)
        .map(|step| UNIX + Duration::from_nanos(step * 987_654_321))
        .chain([Instant::ZERO])
    {
        let mut limiter = Limiter::new(Gcra::new(Quota::per_minute(7)));
        for now in [start, start + secs(60), start + secs(3_600)] {
            assert_eq!(greedy(&mut limiter, now, NANO, 1), 7);
            assert!(limiter.at(now).peek(0).reset() <= secs(60));
        }
    }
}

#[test]
fn worst_cases_for_sixty_a_minute() {
    let quota = Quota::per_minute(60);
    assert_eq!(greedy(&mut Limiter::new(Gcra::new(quota)), at(0), secs(60), 1), 119);
    assert_eq!(greedy(&mut Limiter::new(Gcra::new(quota.with_burst(1))), at(0), secs(60), 1), 60);
    assert_eq!(
        greedy(
            &mut Limiter::new(SlidingCounter::new(quota)),
            Instant::from_millis(59_999),
            secs(60),
            1
        ),
        119
    );
    assert_eq!(
        greedy(&mut Limiter::new(FixedWindow::new(quota).aligned_to(at(0))), at(59), secs(60), 1),
        120
    );
    assert_eq!(greedy(&mut Limiter::new(SlidingWindow::<60>::new(quota)), at(59), secs(60), 1), 60);
}

#[test]
fn few_slots_keep_most_of_the_exact_throughput() {
    fn test<const N: usize>() {
        let mut limiter = Limiter::new(SlidingWindow::<N>::new(Quota::per_minute(600)));
        let minutes = 200;
        let arrivals = (0..minutes * 60_000).step_by(83).map(Instant::from_millis);
        let admitted = arrivals.filter(|&now| limiter.check_at(now, 1).is_allowed()).count() as u64;
        assert!(
            (600 * minutes * (N as u64 - 1) / N as u64..=600 * minutes).contains(&admitted),
            "{N}: {admitted}"
        );
    }
    test::<2>();
    test::<8>();
    test::<32>();
}

#[test]
fn a_slice_shares_a_slot_under_its_later_time() {
    // Three slots for a minute make slices of 30 s.
    let mut limiter = Limiter::new(SlidingWindow::<3>::new(Quota::per_minute(4)));
    for second in [0, 29, 30, 31] {
        assert!(limiter.check_at(at(second), 1).is_allowed());
    }
    assert_eq!(limiter.at(at(31)).peek(2).retry_after(), Some(secs(89 - 31)));
    assert_eq!(limiter.at(at(31)).peek(3).retry_after(), Some(secs(60)));
}

#[test]
fn zero_denies_everything_and_unlimited_nothing() {
    fn test<A: Algorithm>(rule: fn(Quota) -> A) {
        let (mut zero, mut unlimited) =
            (Limiter::new(rule(Quota::ZERO)), Limiter::new(rule(Quota::UNLIMITED)));
        for cost in [0, 1, u32::MAX, u32::MAX] {
            assert_eq!(zero.check_at(UNIX, cost), Decision::allow(0, 0, Duration::ZERO).never());
            unlimited.at(UNIX).charge(cost);
            assert_eq!(unlimited.check_at(UNIX, cost), Decision::UNLIMITED);
        }
        assert_eq!(unlimited.idle_at(), Instant::ZERO);
    }
    each_algorithm!(test);
    let no_burst = Gcra::new(Quota::per_second(5).with_burst(0));
    assert_eq!(Limiter::new(no_burst).check_at(UNIX, 1).verdict(), Verdict::Never);
}

#[test]
fn the_end_of_time_grants_nothing_extra() {
    fn test<A: Algorithm>(rule: fn(Quota) -> A) {
        let mut limiter = Limiter::new(rule(Quota::per_minute(7)));
        let admitted =
            (0..20).filter(|_| limiter.check_at(Instant::from_nanos(u64::MAX), 1).is_allowed());
        assert_eq!(admitted.count(), 7);
        assert_eq!(limiter.idle_at(), Instant::MAX);
    }
    each_algorithm!(test);
}

#[test]
fn debt_is_paid_off_and_can_be_refunded() {
    let mut limiter = Limiter::new(Gcra::new(Quota::per_minute(60)));
    limiter.at(at(0)).charge(100);
    assert_eq!(limiter.check_at(at(0), 1).retry_after(), Some(secs(41)));
    limiter.at(at(10)).refund(at(0), 50);
    assert_eq!(limiter.at(at(10)).peek(0).remaining(), Some(10));
}

#[test]
fn a_debt_too_large_to_count_is_not_refunded_away() {
    fn test<A: Algorithm>(rule: fn(Quota) -> A) {
        let mut limiter = Limiter::new(rule(Quota::per_day(1)));
        (0..3).for_each(|_| limiter.at(UNIX).charge(u32::MAX));
        (0..2).for_each(|_| limiter.at(UNIX).refund(UNIX, u32::MAX));
        assert!(!limiter.check_at(UNIX, 1).is_allowed());
    }
    each_algorithm!(test);
}

#[test]
fn a_late_refund_returns_none_of_a_later_window() {
    fn test<A: Algorithm>(rule: fn(Quota) -> A) {
        let mut limiter = Limiter::new(rule(Quota::per_minute(10)));
        let taken_at = limiter.check_at(at(5), 10).taken_at().unwrap();
        assert!(limiter.check_at(at(125), 10).is_allowed());
        limiter.at(at(125)).refund(taken_at, 10);
        assert_eq!(limiter.at(at(125)).peek(0).remaining(), Some(0));
    }
    each_algorithm!(test);
}

#[test]
fn a_counter_is_live_while_its_previous_window_fades() {
    let mut limiter = Limiter::new(SlidingCounter::new(Quota::per_minute(10)));
    limiter.at(at(30)).charge(10);
    limiter.at(at(60)).refund(at(60), 10);
    assert_eq!(limiter.check_at(at(90), 1).remaining(), Some(4), "nothing was taken at 60 s");
    assert_eq!(limiter.idle_at(), at(180));
    limiter.at(at(90)).refund(at(90), 1);
    assert_eq!(limiter.idle_at(), at(120));
}

#[test]
fn only_an_admission_has_a_time_taken() {
    let mut limiter = Limiter::new(Gcra::new(Quota::per_minute(1)));
    assert_eq!(limiter.at(at(3)).peek(1).taken_at(), None);
    assert_eq!(limiter.check_at(at(3), 1).taken_at(), Some(at(3)));
    assert_eq!(limiter.check_at(at(3), 1).taken_at(), None);
}

#[test]
fn reset_forgives_everything() {
    fn test<A: Algorithm>(rule: fn(Quota) -> A) {
        let limiter = SharedLimiter::new(rule(Quota::per_minute(10)));
        limiter.at(UNIX).charge(50);
        limiter.at(UNIX).reset();
        assert_eq!(limiter.check_at(UNIX, 1).remaining(), Some(9));
    }
    each_algorithm!(test);
}

#[test]
fn changing_the_quota_forgives_nothing() {
    fn test<A: Algorithm>(rule: fn(Quota) -> A) {
        let (mut owned, shared) = (
            Limiter::new(rule(Quota::per_minute(10))),
            SharedLimiter::new(rule(Quota::per_minute(10))),
        );
        assert!(owned.check_at(UNIX, 8).and(shared.check_at(UNIX, 8)).is_allowed());
        let changes = [
            (Quota::per_minute(21), 13),
            (Quota::per_hour(9), 1),
            (Quota::ZERO, 0),
            (Quota::per_second(5), 0),
            (Quota::per_day(11), 3),
        ];
        for (quota, remaining) in changes {
            owned.set_rule_at(UNIX, rule(quota));
            shared.set_rule_at(UNIX, rule(quota));
            assert_eq!(owned.at(UNIX).peek(0).remaining(), Some(remaining), "{quota}");
            assert_eq!(shared.at(UNIX).peek(0), owned.at(UNIX).peek(0));
        }
    }
    each_algorithm!(test);
}

#[test]
fn the_quota_changes_at_the_time_on_the_limiters_clock() {
    let [before, after] = [60, 120].map(|limit| Gcra::new(Quota::per_minute(limit)));
    let (mut owned, shared) =
        (Limiter::with_clock(before, at(20)), SharedLimiter::with_clock(before, at(20)));
    assert!(owned.check_at(at(0), 60).and(shared.check_at(at(0), 60)).is_allowed());
    owned.set_rule(after);
    shared.set_rule(after);
    assert_eq!(
        (*owned.rule(), owned.check().remaining(), shared.check().remaining()),
        (after, Some(79), Some(79))
    );
}

#[test]
fn changing_the_quota_brings_back_nothing_that_expired() {
    fn test<A: Algorithm>(rule: fn(Quota) -> A) {
        let mut limiter = Limiter::new(rule(Quota::per_second(10)));
        limiter.at(at(0)).charge(10);
        limiter.set_rule_at(at(2), rule(Quota::per_hour(10)));
        assert_eq!(limiter.at(at(2)).peek(0).remaining(), Some(10));
    }
    each_algorithm!(test);
}

#[test]
fn used_units_count_for_the_new_period() {
    fn reset_after_change<A: Algorithm>(rule: fn(Quota) -> A, period: u64) -> u64 {
        let mut limiter = Limiter::new(rule(Quota::per_minute(10)));
        limiter.at(at(100)).charge(10);
        limiter.set_rule_at(at(106), rule(Quota::new(10, secs(period))));
        limiter.at(at(106)).peek(0).reset().as_secs()
    }
    let periods = [10, 58, 60, 600];
    assert_eq!(
        periods.map(|period| reset_after_change(FixedWindow::new, period)),
        [10, 54, 54, 594]
    );
    assert_eq!(
        periods.map(|period| reset_after_change(
            |quota| FixedWindow::new(quota).aligned_to(at(0)),
            period
        )),
        [4, 10, 14, 494]
    );
    assert_eq!(
        periods.map(|period| reset_after_change(SlidingWindow::<10>::new, period)),
        [4, 52, 54, 594]
    );
    assert_eq!(
        periods.map(|period| reset_after_change(SlidingCounter::new, period)),
        [14, 68, 74, 1_094]
    );
    assert_eq!(periods.map(|period| reset_after_change(Gcra::new, period)), [9, 52, 54, 540]);
}

#[test]
fn only_the_last_reservation_in_a_queue_comes_back() {
    let mut limiter = Limiter::new(Gcra::new(Quota::per_second(1)).with_queue());
    let slots = [(); 3].map(|()| limiter.at(at(0)).reserve(1, secs(2)).unwrap().at());
    assert_eq!(slots, [at(0), at(1), at(2)]);
    assert_eq!(limiter.at(at(0)).reserve(1, secs(2)).unwrap_err().retry_after(), Some(secs(3)));
    assert_eq!(limiter.at(at(0)).reserve(2, Duration::MAX).unwrap_err().verdict(), Verdict::Never);

    limiter.at(at(0)).refund(slots[1], 1);
    assert_eq!(limiter.at(at(0)).peek(1).retry_after(), Some(secs(3)));
    limiter.at(at(0)).refund(slots[2], 1);
    assert_eq!(limiter.at(at(0)).peek(1).retry_after(), Some(secs(2)));
}

#[test]
fn states_are_as_small_as_documented() {
    assert_eq!(
        [size_of::<GcraState>(), size_of::<FixedWindowState>(), size_of::<SlidingCounterState>()],
        [8, 16, 16]
    );
    assert!(size_of::<SlidingWindowState<60>>() <= 16 * 60 + 48);
    assert!(size_of::<Decision>() <= 48);
}
