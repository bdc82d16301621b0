use core::time::Duration;

use ratecore::{Decision, FixedWindow, Limit, Limiter, Quota, QuotaError, Suspension, Verdict};

use crate::keyed::{full, table};
use crate::{NANO, at, secs};

const LIMIT: FixedWindow = FixedWindow::new(Quota::per_minute(1));
const SUSPENSION: Suspension<2> =
    Suspension::new(Quota::new(2, Duration::from_secs(10)), Duration::from_secs(300));

#[test]
fn the_denial_that_suspends_says_so_and_its_wait_is_true() {
    let mut limiter = Limiter::new((LIMIT, SUSPENSION));
    let verdicts = [0, 1, 5, 11].map(|second| limiter.check_at(at(second), 1).verdict());
    assert_eq!(
        verdicts,
        [Verdict::Allowed, Verdict::Later, Verdict::Later, Verdict::Later],
        "the first denial expired"
    );

    let suspended = limiter.check_at(at(12), 1);
    assert_eq!(
        (suspended.verdict(), suspended.retry_after(), suspended.reset()),
        (Verdict::Suspended, Some(secs(300)), secs(300))
    );
    assert_eq!(limiter.idle_at(), at(312));

    for _ in 0..5 {
        let still = limiter.check_at(at(311) + (secs(1) - NANO), 1);
        assert_eq!(
            (still.retry_after(), still.limit(), still.remaining()),
            (Some(NANO), Some(1), Some(0))
        );
    }
    let verdicts = [(); 4].map(|()| limiter.check_at(at(312), 1).verdict());
    assert_eq!(verdicts, [Verdict::Allowed, Verdict::Later, Verdict::Later, Verdict::Suspended]);
}

#[test]
fn a_short_suspension_waits_for_the_limit_too_and_clears_the_count() {
    let mut limiter = Limiter::new((LIMIT, Suspension::<1>::new(Quota::per_hour(1), secs(5))));
    let decisions = [0, 0, 0, 5].map(|second| limiter.check_at(at(second), 1));
    assert_eq!(
        (decisions[2].verdict(), decisions[2].retry_after()),
        (Verdict::Suspended, Some(secs(60)))
    );
    assert_eq!(decisions[3].verdict(), Verdict::Later);
}

#[test]
fn one_suspension_spans_all_of_a_keys_buckets() {
    let (mut buckets, mut suspensions) = (table(LIMIT, 10), table(SUSPENSION, 10));
    let mut check = |key: &str, endpoint: &str| {
        suspensions
            .key(key)
            .at(at(0))
            .claim(1)
            .and(buckets.key((key, endpoint)).at(at(0)).claim(1))
            .check()
            .verdict()
    };
    let verdicts = ["send", "send", "status", "status", "send", "balance"]
        .map(|endpoint| check("looping", endpoint));
    use Verdict::{Allowed, Later, Suspended};
    assert_eq!(verdicts, [Allowed, Later, Allowed, Later, Suspended, Suspended]);
    assert_eq!(check("polite", "send"), Allowed);
    assert_eq!(suspensions.occupancy_at(at(0)).live_keys, 1, "only denied keys take slots");
}

#[test]
fn peeks_and_a_full_table_never_suspend() {
    let mut limiter = Limiter::new((LIMIT, SUSPENSION));
    limiter.at(at(0)).charge(1);
    assert!((0..9).all(|_| limiter.at(at(0)).peek(1).verdict() == Verdict::Later));

    let (mut tuples, mut buckets, mut suspensions) =
        (full((LIMIT, SUSPENSION)), full(LIMIT), table(SUSPENSION, 10));
    // At 30 s the key shares the overflow state, and at 60 s it has a copy of it.
    for now in [[at(30); 9], [at(60); 9]].concat() {
        let apart = buckets
            .key("late")
            .at(now)
            .claim(1)
            .and(suspensions.key("late").at(now).claim(1))
            .check();
        let decisions = [tuples.check_at("late", now, 1), apart];
        assert!(
            decisions
                .iter()
                .all(|decision| decision.is_crowded() && decision.verdict() < Verdict::Suspended)
        );
    }
}

#[test]
fn changing_the_rule_keeps_the_count_for_the_new_period() {
    let mut limiter = Limiter::new((LIMIT, SUSPENSION));
    (0..3).for_each(|_| _ = limiter.check_at(at(0), 1));
    limiter.set_rule_at(at(1), (LIMIT, Suspension::new(Quota::per_minute(2), secs(99))));
    assert_eq!(limiter.check_at(at(30), 1).retry_after(), Some(secs(99)));
}

#[test]
fn invalid_suspensions_are_errors() {
    assert_eq!(
        Suspension::<2>::try_new(Quota::per_minute(3), secs(1)),
        Err(QuotaError::TooFewSlots)
    );
    assert_eq!(
        Suspension::<2>::try_new(Quota::per_minute(2), Duration::MAX),
        Err(QuotaError::PeriodTooLong)
    );
    let never = Suspension::<1>::new(Quota::UNLIMITED, secs(1));
    assert_eq!(Limiter::new(never).check_at(at(0), 1), Decision::UNLIMITED);
}
