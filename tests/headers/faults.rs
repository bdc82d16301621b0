//! Values on which real clients have gone wrong.

use ratecore::headers::parse::MAX_VALUE_LEN;
use ratecore::headers::{Reader, TimeUnit};

use super::*;

fn retry_after(value: &str) -> Option<Duration> {
    read(429, &[DATE, &format!("Retry-After: {value}")]).retry_after()
}

fn reset(value: &str) -> Option<Duration> {
    read(429, &[DATE, &format!("X-RateLimit-Reset: {value}")]).quotas().first()?.reset()
}

#[test]
fn retry_after_counts_seconds_unless_told() {
    assert_eq!(retry_after("60"), secs(60));
    let reader = Reader::new().retry_after_in(TimeUnit::Milliseconds);
    assert_eq!(read_with(reader, 429, &["Retry-After: 6457"]).retry_after(), millis(6457));
}

#[test]
fn resets_count_seconds_unless_told() {
    assert_eq!(reset("30"), secs(30));
    let reader = Reader::new().reset_in(TimeUnit::Milliseconds);
    let reset = |line| read_with(reader, 200, &[DATE, line]).quotas()[0].reset();
    assert_eq!(reset("X-RateLimit-Reset: 600000"), secs(600));
    assert_eq!(reset("X-RateLimit-Reset: 2592000000"), secs(2_592_000));
    assert_eq!(reset("X-RateLimit-Reset: 1772720401500"), millis(1500));
    assert_eq!(reset("X-RateLimit-Reset-After: 2"), secs(2));
}

#[test]
fn decimals_are_exact() {
    assert_eq!(retry_after("2.0"), secs(2));
    assert_eq!(retry_after("0.503"), millis(503));
    assert_eq!(retry_after("2.007"), millis(2007));
    assert_eq!(retry_after("2.00000000000000000000000001"), millis(2001));
    assert_eq!(quotas(&["x-ratelimit-remaining: 598.99999"]), ["598/- requests - -"]);
}

#[test]
fn retry_after_may_be_a_date_or_a_timestamp() {
    assert_eq!(retry_after("Thu, 05 Mar 2026 14:21:00 GMT"), secs(60));
    assert_eq!(retry_after("1772720430"), secs(30));
    assert_eq!(retry_after("999999999"), secs(999_999_999));
    assert_eq!(retry_after("1000000000"), secs(0));
}

#[test]
fn an_unreadable_delay_is_unknown_rather_than_zero() {
    for value in ["", "NaN", "inf", "1e3", "+5", "-1772720400", "5.", "1.2.3", "5 5", "5,", "5, x"]
    {
        let report = read(429, &[DATE, &format!("Retry-After: {value}")]);
        assert_eq!((report.retry_after(), report.ignored().collect()), (None, vec![1]), "{value}");
    }
}

#[test]
fn huge_values_are_ignored_or_saturate() {
    assert_eq!(retry_after(&"9".repeat(400)), None);
    assert_eq!(retry_after("Thu, 05 Mar 99999 14:21:00 GMT"), None);
    assert!(retry_after(&format!("{}h", "9".repeat(40))) > secs(10_000_000_000));
    let remaining = format!("RateLimit-Remaining: {}", "9".repeat(40));
    assert_eq!(read(200, &[&remaining]).quotas()[0].remaining(), Some(u64::MAX - 1));
}

#[test]
fn a_value_past_the_stated_length_is_malformed() {
    let read = |len| Report::read(429, [("Retry-After", format!("{:0>len$}", 7))]);
    assert_eq!(read(MAX_VALUE_LEN).retry_after(), secs(7));
    assert_eq!(read(MAX_VALUE_LEN + 1).retry_after(), None);
    assert_eq!(read(MAX_VALUE_LEN + 1).ignored().len(), 1);
}

#[test]
fn duplicates_give_the_smallest_count_and_the_longest_wait() {
    assert_eq!(reset("7, 7"), secs(7));
    assert_eq!(reset("9, 7"), secs(9));
    assert_eq!(retry_after("5, Thu, 05 Mar 2026 14:21:00 GMT"), secs(60));
    assert_eq!(read(429, &["Retry-After: 9", "Retry-After: 3"]).retry_after(), secs(9));
    assert_eq!(quotas(&["x-ratelimit-remaining: 991, 98"]), ["98/- requests - -"]);
    assert_eq!(quotas(&["x-ratelimit-limit: 90, 60, 70"]), ["-/60 requests - -"]);
    assert_eq!(quotas(&[r#"RateLimit: a;r=5;t=1, "A";r=9;t=4"#]), ["5/- requests 4s -"]);
}

#[test]
fn a_reset_is_read_by_its_shape() {
    assert_eq!(reset("1772722200"), secs(1800));
    assert_eq!(reset("1772720400"), secs(0));
    assert_eq!(reset("1692259524"), secs(0));
    assert_eq!(reset("500ms"), millis(500));
    assert_eq!(reset("1m30s"), secs(90));
    assert_eq!(reset("23h47m36.648s"), millis(85_656_648));
    assert_eq!(reset("1ms500µs"), millis(2));
    assert_eq!(reset("01:02:03"), secs(3723));
    assert_eq!(reset("2026-03-05T14:25:00.318204Z"), millis(300_319));
    assert_eq!(reset("2026-03-05T09:21:00-05:00"), secs(60));
    assert_eq!(reset("Thu Mar 05 2026 15:20:42 GMT+0100 (Central European Time)"), secs(42));
    assert_eq!(reset("2026-03-05T14:25:00"), None);
}

#[test]
fn date_outranks_the_local_clock() {
    let reader = Reader::new().wall_clock(secs(NOW + 500));
    let reset = |date| read_with(reader, 200, &[date, "X-RateLimit-Reset: 1772720430"]);
    assert_eq!(reset(DATE).quotas()[0].reset(), secs(30));
    assert_eq!(reset("Date: Thu, 05 Mar 2026 14:20:00 UTC").quotas()[0].reset(), secs(30));
    assert_eq!(reset("Date: Thu, 05 Mar 2026 14:19:60 GMT").quotas()[0].reset(), secs(30));
}

#[cfg(feature = "std")]
#[test]
fn the_system_clock_is_the_default() {
    let in_an_hour = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() + 3600;
    let wait = Report::read(429, [("Retry-After", in_an_hour.to_string())]).retry_after();
    assert!((secs(3000)..=secs(3600)).contains(&wait));
}

#[test]
fn refusals_come_with_many_statuses() {
    let (empty, healthy) = ("X-RateLimit-Requests-Remaining: 0", "X-RateLimit-Remaining: 9");
    for (status, lines, refused) in [
        (429, &[healthy][..], true),
        (400, &[empty], true),
        (403, &[healthy, "Retry-After: 60"], true),
        (418, &["Retry-After: 60"], true),
        (503, &["Retry-After: 60"], true),
        (200, &["grpc-status: 8"], true),
        (400, &[healthy, "Retry-After: 60"], false),
        (403, &[healthy], false),
        (404, &[empty], false),
        (503, &[], false),
        (200, &[empty, "Retry-After: 60"], false),
    ] {
        assert_eq!(read(status, lines).is_refusal(), refused, "{status} {lines:?}");
    }
}
