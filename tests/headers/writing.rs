//! From decisions to text, and back.

use ratecore::headers::Dialect::{self, *};
use ratecore::headers::{BufferTooSmall, Headers};
use ratecore::{Decision, FixedWindow, Instant, Itemized, Limit, Limiter, Quota};

use super::*;

const DIALECTS: [Dialect; 6] = [Triple, XTriple, Draft7, Named, Draft12, RetryAfterOnly];

/// The lines of `headers`, which every form of output must agree on.
fn lines(headers: Headers<'_>) -> Vec<String> {
    let lines: Vec<_> =
        headers.into_iter().map(|(name, value)| format!("{name}: {value}")).collect();
    let text: String = lines.iter().map(|line| format!("{line}\r\n")).collect();
    let mut buffer = vec![0; text.len()];
    assert_eq!(headers.write_to(&mut buffer), Ok(text.len()));
    assert_eq!(buffer, text.as_bytes());
    for len in 0..text.len() {
        assert_eq!(headers.write_to(&mut buffer[..len]), Err(BufferTooSmall));
    }
    #[cfg(feature = "http")]
    {
        let mut map = http::HeaderMap::new();
        headers.insert_into(&mut map);
        headers.insert_into(&mut map);
        assert_eq!(map.len(), lines.len());
        headers.into_iter().for_each(|(name, value)| assert_eq!(map[name], value.to_string()));
    }
    lines
}

fn read_back(headers: Headers<'_>) -> Vec<String> {
    quotas(&lines(headers).iter().map(String::as_str).collect::<Vec<_>>())
}

/// One request under 10 a second and 600 a minute.
fn combined() -> Itemized {
    let rules = [Quota::per_second(10), Quota::per_minute(600)].map(FixedWindow::new);
    Limiter::new((rules[0], rules[1])).at(Instant::ZERO).claim(1).check_itemized()
}

#[test]
fn a_refusal_with_23_seconds_left() {
    let mut limiter = Limiter::new(FixedWindow::new(Quota::per_minute(600)));
    assert!(limiter.check_at(Instant::ZERO, 600).is_allowed());
    let headers = limiter.check_at(Instant::from_secs(37), 1).headers();
    let expected = [
        "RateLimit-Limit: 600",
        "RateLimit-Remaining: 0",
        "RateLimit-Reset: 23",
        "Retry-After: 23",
    ];
    assert_eq!(lines(headers), expected);
    assert_eq!(lines(headers.dialect(RetryAfterOnly)), ["Retry-After: 23"]);
    assert_eq!(headers.retry_after_secs(), Some(23));
}

#[test]
fn a_denial_rounds_up_and_resets_when_it_says_to_retry() {
    for (nanos, seconds) in [(0, 1), (1, 1), (1_000_000_000, 1), (1_000_000_001, 2)] {
        let denial =
            Decision::allow(5, 0, Duration::from_secs(60)).later(Duration::from_nanos(nanos));
        let expected = [format!("RateLimit-Reset: {seconds}"), format!("Retry-After: {seconds}")];
        assert_eq!(lines(denial.headers())[2..], expected);
    }
}

#[test]
fn unlimited_has_no_counts_and_never_has_no_retry() {
    for dialect in DIALECTS {
        assert_eq!(lines(Decision::UNLIMITED.headers().dialect(dialect)), [""; 0]);
    }
    let never = Decision::allow(5, 5, Duration::ZERO).never().headers();
    assert_eq!(lines(never.dialect(Draft7)), ["RateLimit: limit=5, remaining=5, reset=0"]);
}

#[test]
fn every_dialect_reads_back() {
    let powers = (0..10).flat_map(|power| [10u32.pow(power) - 1, 10u32.pow(power)]);
    for count in powers.chain([4321, 8765, u32::MAX]) {
        let decision = Decision::allow(u32::MAX, count, Duration::from_millis(29_001));
        for dialect in [Triple, XTriple, Draft7, Named, Draft12] {
            let expected = format!("{count}/4294967295 requests 30s -");
            assert_eq!(read_back(decision.headers().dialect(dialect)), [expected]);
        }
    }
}

#[test]
fn every_short_number_and_the_longest_are_spelled_right() {
    for count in 0..=10_000 {
        let (_, value) =
            Decision::allow(count, 0, Duration::ZERO).headers().into_iter().next().unwrap();
        let mut buffer = [0; 5];
        let len = value.write_to(&mut buffer).unwrap();
        assert_eq!(&buffer[..len], count.to_string().as_bytes());
    }
    let longest = Decision::allow(u32::MAX, u32::MAX, Duration::MAX).later(Duration::MAX).headers();
    assert_eq!(lines(longest)[3], "Retry-After: 18446744074");
    assert!(longest.write_to(&mut [0; 128]).is_ok());
}

#[test]
fn a_combined_check_lists_every_limit() {
    let itemized = combined();
    let headers = itemized.headers().names(&["burst"]);
    let policy = r#"RateLimit-Policy: "burst";q=10;w=1, "limit-2";q=600;w=60"#;
    let named = [r#"RateLimit: "burst";r=9;t=1, "limit-2";r=599;t=60"#, policy];
    assert_eq!(lines(headers.dialect(Named)), named);
    let draft_12 = [r#"RateLimit: "burst";a=9;w=1, "limit-2";a=599;w=60"#, policy];
    assert_eq!(lines(headers.dialect(Draft12)), draft_12);
    assert_eq!(lines(headers.dialect(Draft7))[1], "RateLimit-Policy: 10;w=1, 600;w=60");
}

#[test]
fn a_name_cannot_break_out() {
    let itemized = combined();
    for name in ["", "a\";r=0, \"b", "\\", "x\r\nSet-Cookie: y", "\0\u{7f}é"] {
        let names = [name, "other"];
        let headers = itemized.headers().dialect(Named).names(&names);
        for (_, value) in headers {
            assert_eq!(sfv::Parser::new(&value.to_string()).parse::<sfv::List>().unwrap().len(), 2);
        }
        assert_eq!(read_back(headers), ["599/600 requests 60s 60s", "9/10 requests 1s 1s"]);
    }
}
