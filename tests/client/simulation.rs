//! The whole client against whole servers.

use std::time::Duration;

use ratecore::Quota;

use crate::secs;
use crate::sim::{Dialect, Load, Rule, Run, Scenario, Server, ideal, ours};

fn standard_loads() -> impl Iterator<Item = Load> {
    [8, 64].into_iter().flat_map(|workers| (0..10).map(move |seed| Load::standard(workers, seed)))
}

/// Asserts that nothing is lost or suspended, with at most `failures` attempts that fail, and a
/// finish at most `late` percent after the ideal.
#[track_caller]
fn assert_within(server: &Server, told: Option<Quota>, load: &Load, failures: usize, late: f64) {
    let (run, best) = (ours(server, told, load), ideal(server, load));
    assert_eq!((run.count(200), run.lost, run.suspended), (load.requests, 0, false), "{load:?}");
    let failed = run.count(429) + run.count(503);
    let lateness = 100.0 * (run.finish().div_duration_f64(best.finish()) - 1.0);
    assert!(
        failed <= failures && lateness <= late,
        "{failed} failed, {lateness:.1}% late: {load:?}"
    );
}

macro_rules! scenarios {
    ($($test:ident: $name:literal, $failures:literal, $late:literal;)*) => {$(
        #[test]
        fn $test() {
            let Scenario { server, told, .. } = Scenario::named($name);
            standard_loads().for_each(|load| assert_within(&server(), told, &load, $failures, $late));
        }
    )*};
}

// The most failed attempts, and the most percent late.
scenarios! {
    ody: "Ody", 0, 3.0;
    lisoloo_told: "Lisoloo, told", 0, 1.0;
    lisoloo_untold: "Lisoloo", 80, 10.0;
    // The ideal client starves its rival. An even share would take twice as long.
    ody_with_a_rival: "Ody, rival", 0, 20.0;
    lisoloo_with_a_rival: "Lisoloo, told, rival", 80, 120.0;
    ody_halved: "Ody, halved", 8, 10.0;
    lisoloo_told_then_halved: "Lisoloo, told, halved", 80, 10.0;
    lisoloo_untold_then_halved: "Lisoloo, halved", 80, 10.0;
    gcra_with_headers: "GCRA, headers", 0, 3.0;
    gcra_without_headers: "GCRA, Retry-After", 100, 3.0;
    requests_and_tokens: "Requests and tokens", 0, 3.0;
    ody_with_an_outage: "Ody, outage", 20, 3.0;
    lisoloo_with_an_outage: "Lisoloo, told, outage", 20, 1.0;
    lisoloo_charging_for_refusals: "Lisoloo, charging", 80, 15.0;
    lisoloo_without_retry_after: "Lisoloo, bare 429s", 80, 10.0;
}

#[test]
fn with_no_limit_the_pacer_costs_nothing_after_500_responses() {
    let server = (Scenario::named("No limit").server)();
    let after_500 = |run: Run| run.finish() - run.responses[499].0;
    for load in standard_loads() {
        let ratio = after_500(ours(&server, None, &load))
            .div_duration_f64(after_500(ideal(&server, &load)));
        assert!(ratio < 1.02, "{ratio}: {load:?}");
    }
}

/// Quotas, networks and pools drawn at random, each with work for over twenty periods.
fn random_cases(count: u64) -> impl Iterator<Item = (Rule, Quota, Load)> {
    (0..count).map(|seed| {
        let mut rng = fastrand::Rng::with_seed(seed);
        let rule = rng.choice([Rule::Fixed, Rule::Sliding, Rule::Gcra]).unwrap();
        let quota = Quota::new(rng.u32(10..150), secs(rng.u64(15..120)));
        let fastest = rng.u64(1..100);
        let load = Load {
            requests: quota.limit() as usize * 20 + rng.usize(10..100),
            workers: rng.usize(1..100),
            latency: fastest..fastest + rng.u64(1..100),
            service: Duration::ZERO,
            seed,
        };
        (rule, quota, load)
    })
}

#[test]
fn any_documented_quota_is_never_exceeded() {
    for (rule, quota, load) in random_cases(60) {
        assert_within(&Server::new(rule, quota, Dialect::Bare), Some(quota), &load, 0, 8.0);
    }
}

#[test]
fn any_reported_quota_is_never_exceeded() {
    for (rule, quota, load) in random_cases(60) {
        // A sliding window's reset is the time until all is back, though some returns sooner.
        let late = if rule == Rule::Sliding { 30.0 } else { 8.0 };
        assert_within(&Server::new(rule, quota, Dialect::Triple), None, &load, 0, late);
    }
}

#[test]
fn any_hidden_quota_is_learned() {
    for (rule, quota, load) in random_cases(60) {
        let server = Server::new(rule, quota, Dialect::RetryAfter);
        // A larger burst is met with more in flight than a ban at 20 refusals leaves room for.
        let server = if quota.limit() <= 100 { server.suspending() } else { server };
        assert_within(&server, None, &load, 50, 12.0);
    }
}

#[test]
fn each_of_lisoloos_other_buckets_is_learned_without_a_suspension() {
    for quota in [30, 120].map(Quota::per_minute) {
        let server = Server::new(Rule::Sliding, quota, Dialect::RetryAfter).suspending();
        (0..5).for_each(|seed| assert_within(&server, None, &Load::standard(64, seed), 80, 10.0));
    }
}

#[test]
fn slow_calls_do_not_slow_the_pace() {
    let quota = Quota::per_minute(60);
    let load = Load { requests: 1_000, service: secs(20), ..Load::standard(64, 0) };
    assert_within(&Server::new(Rule::Sliding, quota, Dialect::Bare), Some(quota), &load, 0, 15.0);
    assert_within(&Server::new(Rule::Gcra, quota, Dialect::Triple), None, &load, 0, 15.0);
}

#[test]
fn a_sliding_counters_headers_are_obeyed() {
    let server = Server::new(Rule::Counter, Quota::per_minute(600), Dialect::Triple);
    assert_within(&server, None, &Load::standard(64, 0), 0, 25.0);
}
