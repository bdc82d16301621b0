//! Checks across limiters, and leases.

use ratecore::{
    Clock, Decision, FixedWindow, Gcra, Limit, Limiter, ManualClock, Quota, SharedLimiter,
    Suspension, Verdict,
};

use crate::keyed::table;
use crate::{at, secs};

fn per_minute(limit: u32) -> FixedWindow {
    FixedWindow::new(Quota::per_minute(limit))
}

#[test]
fn a_denial_by_any_limiter_takes_from_none() {
    let (mut per_key, global, mut tokens) = (
        table(per_minute(2), 10),
        SharedLimiter::new(per_minute(3)),
        Limiter::new(per_minute(100)),
    );
    let mut check = |key: &str, size| {
        let claim = per_key
            .key(key)
            .at(at(7))
            .claim(1)
            .and(global.at(at(7)).claim(1))
            .and(tokens.at(at(7)).claim(size));
        let decision = claim.check();
        (
            decision.verdict(),
            decision.limit().unwrap(),
            decision.remaining().unwrap(),
            decision.taken_at(),
        )
    };
    assert_eq!(check("a", 101), (Verdict::Never, 2, 2, None));
    assert_eq!(check("a", 40), (Verdict::Allowed, 2, 1, Some(at(7))));
    assert_eq!(check("a", 61), (Verdict::Later, 2, 1, None));
    assert_eq!(check("a", 40), (Verdict::Allowed, 2, 0, Some(at(7))));
    assert_eq!(check("a", 1), (Verdict::Later, 2, 0, None));
    assert_eq!(check("b", 20), (Verdict::Allowed, 3, 0, Some(at(7))));
    assert_eq!(check("c", 0), (Verdict::Later, 3, 0, None));
}

#[test]
fn peeking_at_a_claim_is_checking_with_nothing_taken() {
    let (first, second) = (
        SharedLimiter::with_clock(per_minute(3), at(0)),
        SharedLimiter::with_clock(per_minute(5), at(0)),
    );
    for (a, b) in [(1, 1), (3, 1), (1, 5), (2, 4), (1, 1)] {
        let claim = || first.claim(a).and(second.claim(b));
        assert_eq!(claim().peek(), claim().check());
    }
}

#[test]
fn a_claim_that_loses_a_race_refunds() {
    // Naming one limiter twice makes it lose to itself, between the asking and the taking.
    let (other, contested) = (
        SharedLimiter::with_clock(per_minute(9), at(0)),
        SharedLimiter::with_clock(per_minute(3), at(0)),
    );
    let decision = other.claim(1).and(contested.claim(2)).and(contested.claim(2)).check();
    assert_eq!(decision.verdict(), Verdict::Later);
    assert_eq!([other.peek(0).remaining(), contested.peek(0).remaining()], [Some(9), Some(3)]);
}

#[test]
fn an_itemized_check_lists_each_limit() {
    let rules = (
        FixedWindow::new(Quota::per_second(2)),
        Suspension::<9>::new(Quota::per_minute(9), secs(1)),
        per_minute(600),
    );
    let (requests, tokens) = (
        SharedLimiter::with_clock(rules, at(1)),
        SharedLimiter::with_clock(Gcra::new(Quota::per_minute(60)), at(2)),
    );
    let check = || requests.claim(1).and(tokens.claim(40)).check_itemized();

    let allowed = check();
    let quotas: Vec<_> = allowed.members().iter().map(|member| member.quota.to_string()).collect();
    assert_eq!(quotas, ["2/s", "600/min", "60/min"]);
    assert_eq!(allowed.decision().taken_at(), None, "the clocks differ");
    assert_eq!(allowed.members()[2].decision.taken_at(), Some(at(2)));

    let decisions: Vec<_> = check().members().iter().map(|member| member.decision).collect();
    let tokens_later = Decision::allow(60, 20, secs(40)).later(secs(20));
    assert_eq!(
        decisions,
        [Decision::allow(2, 1, secs(1)), Decision::allow(600, 599, secs(60)), tokens_later]
    );
}

#[test]
fn a_lease_takes_blocks_then_what_is_left() {
    let limiter = SharedLimiter::with_clock(per_minute(25), at(0));
    let mut lease = limiter.lease(10);
    let mut spend =
        |cost| (lease.spend(cost).is_ok(), lease.remaining(), limiter.peek(0).remaining().unwrap());
    assert_eq!(
        [1, 9, 3, 20, 9, 3, 1].map(&mut spend),
        [
            (true, 9, 15),
            (true, 0, 15),
            (true, 7, 5),
            (false, 7, 5),
            (true, 0, 3),
            (true, 0, 0),
            (false, 0, 0),
        ]
    );
}

#[test]
fn a_dropped_lease_returns_only_what_still_counts() {
    let clock = ManualClock::new();
    let limiter = SharedLimiter::with_clock(Gcra::new(Quota::per_minute(60)), &clock);
    let mut lease = limiter.lease(30);
    assert!(lease.spend(1).is_ok());
    clock.advance(secs(20));
    assert!(limiter.check_n(50).is_allowed());
    drop(lease);
    assert_eq!(limiter.peek(0).remaining(), Some(29 - 20));
}

#[test]
fn a_lease_spends_nothing_past_its_age() {
    let clock = ManualClock::new();
    let limiter = SharedLimiter::with_clock(per_minute(10), &clock);
    let mut lease = limiter.lease(10).with_max_age(secs(60));
    assert!(lease.spend(1).is_ok());
    clock.set(at(59));
    assert!(lease.spend(1).is_ok());
    assert_eq!(lease.remaining(), 8, "the same block");
    clock.set(at(60));
    assert_eq!(limiter.check_n(10).taken_at(), Some(clock.now()));
    assert_eq!(lease.spend(1).unwrap_err().retry_after(), Some(secs(60)));
}
