//! Rules that the corpus leaves out.

use ratecore::headers::Unit;

use super::*;

#[test]
fn weightier_retry_fields_override() {
    let mut lines = vec![
        "retry-after-ms: 1",
        "x-ms-retry-after-ms: 2",
        "X-Sentry-Rate-Limits: 0.003:transaction:key, 0.002:default;error:organization",
        "Retry-After: 4",
    ];
    for expected in [1, 2, 3, 4000] {
        assert_eq!(read(429, &lines).retry_after(), millis(expected));
        let reversed: Vec<_> = lines.iter().rev().copied().collect();
        assert_eq!(read(429, &reversed).retry_after(), millis(expected));
        lines.remove(0);
    }
}

#[test]
fn advice_on_retrying() {
    let advice = |lines: &[&str]| read(503, lines).should_retry();
    assert_eq!(advice(&["Stripe-Should-Retry: True"]), Some(true));
    assert_eq!(advice(&["x-should-retry: false", "x-should-retry: true"]), Some(false));
    assert_eq!(advice(&["x-should-retry: maybe"]), None);
    assert_eq!(advice(&["grpc-retry-pushback-ms: 10"]), None);
    for value in ["-1", "soon", "", "2147483648"] {
        assert_eq!(advice(&[&format!("grpc-retry-pushback-ms: {value}")]), Some(false), "{value}");
    }
}

#[test]
fn the_weekday_settles_a_two_digit_year() {
    let wait =
        |date| read(503, &[DATE, &format!("Retry-After: {date} 00:00:00 GMT")]).retry_after();
    assert_eq!(wait("Wednesday, 01-Jan-70"), secs(3_155_760_000 - NOW));
    assert_eq!(wait("Tuesday, 01-Jan-80"), secs(0));
}

#[test]
fn names_are_matched_by_whole_words() {
    for (line, expected) in [
        ("X-RateLimit-Remaining-Month: 5", "5/- requests - -"),
        ("X-RateLimit-Remaining-Day: 5", "5/- requests - 86400s"),
        ("Ratelimit-Helixclipscreation-Remaining: 5", "5/- requests - -"),
        ("x-ratelimit-remaining-project-tokens: 5", "5/- tokens - -"),
        ("anthropic-priority-input-tokens-limit: 5", "-/5 input-tokens - -"),
        ("X-MBX-ORDER-COUNT-10S: 5", "-/- requests - 10s"),
        ("Akamai-RateLimit-Limit: 5", "-/5 requests - -"),
        ("RateLimit-ResetTime: Thu, 05 Mar 2026 14:20:05 GMT", "-/- requests 5s -"),
        ("RateLimit-Reset: 5;acme=1", "-/- requests 5s -"),
        ("RateLimit-Limit: 5, 5;window=9", "-/5 requests - 9s"),
        (r#"Beta-RateLimit: "burst";t=5"#, "-/- requests 5s -"),
    ] {
        assert_eq!(quotas(&[DATE, line]), [expected], "{line}");
    }
    let unrelated =
        ["X-RateLimit-NearLimit: 1", "RateLimit-Reason: x", "X-RateLimitless: 1", "Agent: x"];
    assert_eq!(read(200, &unrelated), read(200, &[]));
}

#[test]
fn a_fill_rate_sets_the_rate() {
    let bucket =
        ["X-RateLimit-Limit: 60", "X-RateLimit-FillRate: 5", "X-RateLimit-Interval-Seconds: 1"];
    assert_eq!(quotas(&bucket), ["-/60 requests - 12s"]);
}

#[test]
fn equal_numbers_merge_only_across_dialects() {
    let kong = [
        "X-RateLimit-Limit-Second: 9",
        "X-RateLimit-Remaining-Second: 8",
        "X-RateLimit-Limit-Minute: 9",
        "X-RateLimit-Remaining-Minute: 8",
        "RateLimit-Limit: 9",
        "RateLimit-Remaining: 8",
        "RateLimit-Reset: 40",
    ];
    assert_eq!(quotas(&kong), ["8/9 requests - 1s", "8/9 requests 40s 60s"]);
}

#[test]
fn policies_name_their_units() {
    let policies = r#"RateLimit-Policy: a;q=1;qu="request", b;q=2;qu="bytes", c;q=3;qu="joules""#;
    assert_eq!(quotas(&[policies]), ["-/1 requests - -", "-/2 content-bytes - -", "-/3 other - -"]);
}

#[test]
fn quoted_names_hide_nothing_and_the_last_parameter_wins() {
    assert_eq!(quotas(&[r#"RateLimit: "a\";r=0, b";r=1; r=7"#]), ["7/- requests - -"]);
}

#[test]
fn overflow_keeps_the_tightest() {
    let mut lines: Vec<_> = (0..100).map(|n| format!("RateLimit: p{n};r={n};t=1")).collect();
    let expected: Vec<_> = (0..8).map(|n| format!("{n}/- requests 1s -")).collect();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20 {
        random.shuffle(&mut lines);
        assert_eq!(quotas(&lines.iter().map(String::as_str).collect::<Vec<_>>()), expected);
    }
}

#[test]
fn the_binding_quota() {
    let binding = |lines: &[&str]| *read(200, lines).binding().unwrap();
    assert_eq!(binding(&["RateLimit: a;r=9;t=1, b;r=50;t=60"]).remaining(), Some(9));
    assert_eq!(binding(&["RateLimit: a;r=0;t=1, b;r=0;t=60, c;r=0;t=2"]).reset(), secs(60));
    let units = [
        "x-ratelimit-limit-requests: 50",
        "x-ratelimit-remaining-requests: 49",
        "x-ratelimit-limit-tokens: 90000",
        "x-ratelimit-remaining-tokens: 100",
    ];
    assert_eq!(binding(&units).unit(), Unit::Tokens);
    assert_eq!(read(200, &["RateLimit-Limit: 5"]).binding(), None);
}

#[test]
fn reading_and_writing_allocate_nothing() {
    let cases = corpus::cases();
    let decision = ratecore::Decision::allow(600, 5, Duration::from_secs(9));
    let allocations = allocation_counter::measure(|| {
        for case in &cases {
            let fields = case.headers.iter().map(|(name, value)| (name, value));
            assert_eq!(Report::read(case.status, fields).status(), case.status, "{}", case.name);
        }
        decision.headers().write_to(&mut [0; 128]).unwrap();
    });
    assert_eq!(allocations.count_total, 0);
}
