//! Reading responses, and writing a decision's headers.

use std::fmt::Write as _;
use std::hint::black_box;
use std::sync::Arc;

use http::{HeaderMap, HeaderName, HeaderValue};
use ratecore::headers::{Dialect, Report};
use ratecore::{Gcra, Limit, Limiter, Quota};
use throttle_net::provider::HeaderProfile;

use crate::harness::{Bench, Contestant};

type Fields = &'static [(&'static str, &'static str)];

const NOW: i64 = 1_772_720_400;
const DATE: (&str, &str) = ("date", "Thu, 05 Mar 2026 14:20:00 GMT");
const JSON: (&str, &str) = ("content-type", "application/json; charset=utf-8");

const GITHUB: Fields = &[
    ("server", "github.com"),
    DATE,
    JSON,
    ("cache-control", "private, max-age=60, s-maxage=60"),
    ("etag", "W/\"6f1c0e8b5a2d4c7e9b3a1f0d8c6e4a2b\""),
    ("x-github-media-type", "github.v3; format=json"),
    ("x-ratelimit-limit", "5000"),
    ("x-ratelimit-remaining", "4321"),
    ("x-ratelimit-reset", "1772722200"),
    ("x-ratelimit-used", "679"),
    ("x-ratelimit-resource", "core"),
    ("x-github-request-id", "C0DE:1A2B:3C4D5E:6F7A8B:69A99110"),
];

const OPENAI: Fields = &[
    DATE,
    JSON,
    ("openai-organization", "example"),
    ("openai-processing-ms", "412"),
    ("openai-version", "2020-10-01"),
    ("x-ratelimit-limit-requests", "5000"),
    ("x-ratelimit-limit-tokens", "800000"),
    ("x-ratelimit-remaining-requests", "4321"),
    ("x-ratelimit-remaining-tokens", "799012"),
    ("x-ratelimit-reset-requests", "8.148s"),
    ("x-ratelimit-reset-tokens", "74ms"),
    ("x-request-id", "req_0a1b2c3d4e5f"),
];

const ANTHROPIC: Fields = &[
    DATE,
    JSON,
    ("anthropic-ratelimit-requests-limit", "5000"),
    ("anthropic-ratelimit-requests-remaining", "4321"),
    ("anthropic-ratelimit-requests-reset", "2026-03-05T14:20:09Z"),
    ("anthropic-ratelimit-input-tokens-limit", "50000"),
    ("anthropic-ratelimit-input-tokens-remaining", "47000"),
    ("anthropic-ratelimit-input-tokens-reset", "2026-03-05T14:20:04Z"),
    ("anthropic-ratelimit-output-tokens-limit", "10000"),
    ("anthropic-ratelimit-output-tokens-remaining", "9000"),
    ("anthropic-ratelimit-output-tokens-reset", "2026-03-05T14:20:06Z"),
    ("anthropic-ratelimit-tokens-limit", "60000"),
    ("anthropic-ratelimit-tokens-remaining", "56000"),
    ("anthropic-ratelimit-tokens-reset", "2026-03-05T14:20:04Z"),
    ("request-id", "req_0a1b2c3d4e5f"),
];

const TRIPLE: Fields = &[
    DATE,
    JSON,
    ("content-length", "120"),
    ("ratelimit-limit", "5000"),
    ("ratelimit-remaining", "4321"),
    ("ratelimit-reset", "30"),
];

const NAMED: Fields = &[
    DATE,
    JSON,
    ("content-length", "120"),
    ("ratelimit", "\"default\";r=4321;t=30"),
    ("ratelimit-policy", "\"default\";q=5000;w=60"),
];

const NO_LIMITS: Fields = &[
    ("server", "nginx"),
    DATE,
    JSON,
    ("content-length", "120"),
    ("connection", "keep-alive"),
    ("cache-control", "no-store"),
    ("vary", "Accept-Encoding"),
    ("strict-transport-security", "max-age=31536000"),
    ("referrer-policy", "no-referrer"),
    ("x-content-type-options", "nosniff"),
    ("x-frame-options", "DENY"),
    ("x-request-id", "0a1b2c3d4e5f"),
];

pub fn run(bench: &Bench) {
    let left = Some(4321);
    read(bench, "headers-read", GITHUB, left, Some(HeaderProfile::GITHUB));
    read(bench, "headers-read-openai", OPENAI, left, Some(HeaderProfile::OPENAI));
    read(bench, "headers-read-anthropic", ANTHROPIC, left, Some(HeaderProfile::ANTHROPIC));
    read(bench, "headers-read-ietf-triple", TRIPLE, left, Some(HeaderProfile::RFC));
    read(bench, "headers-read-ietf-named", NAMED, left, None);
    read(bench, "headers-read-none", NO_LIMITS, None, Some(HeaderProfile::GITHUB));
    write(bench);
}

fn repeat<'a>(name: &'static str, mut operation: impl FnMut() + 'a) -> Contestant<'a> {
    Contestant::new(name, move |times| (0..times).for_each(|_| operation()))
}

/// `left` is how many requests `fields` say remain.
fn read(
    bench: &Bench,
    case: &str,
    fields: Fields,
    left: Option<u64>,
    vendor: Option<HeaderProfile>,
) {
    let ours = repeat("ratecore", || {
        let report = Report::read(black_box(200), black_box(fields).iter().copied());
        assert_eq!(black_box(&report).quotas().first().and_then(|quota| quota.remaining()), left);
    });
    // It is timed even where it cannot read the dialect, and named so.
    let extract = || rate_limits::RateLimit::extract(black_box(fields).iter().copied());
    let found = extract().ok().and_then(|limit| limit.remaining()).map(|left| left as u64);
    let name = if found == left { "rate-limits" } else { "rate-limits (misreads)" };
    let peer = repeat(name, || {
        black_box(&extract());
    });
    let told = vendor.map(|vendor| {
        repeat("throttle-net (told the vendor)", move || {
            let info = black_box(&vendor).parse_at(black_box(fields), black_box(NOW));
            assert_eq!(black_box(&info).requests.and_then(|window| window.remaining), left);
        })
    });
    bench.compare_beside(case, ours, vec![peer], told.into_iter().collect());
}

fn write(bench: &Bench) {
    // A still clock, so that both sides describe the same state.
    let limiter = rate_net::RateLimiter::per_minute(600)
        .with_clock(Arc::new(throttle_net::ManualClock::new()));
    assert!(limiter.check_n("key", 225).is_allow());
    let (snapshot, quota) = (limiter.peek("key"), limiter.quota());
    let itemized = Limiter::new(Gcra::new(Quota::per_minute(600))).claim(225).check_itemized();
    let decision = itemized.decision();

    let triple = "RateLimit-Limit: 600\r\nRateLimit-Remaining: 375\r\nRateLimit-Reset: 23\r\n";
    let ours = bytes(triple, |buffer| black_box(&decision).headers().write_to(buffer).unwrap());
    // rate-net gives names and numbers, and leaves the text to its caller.
    let formatted = text("rate-net", triple, |text| {
        for (name, value) in black_box(&snapshot).headers() {
            write!(text, "{name}: {value}\r\n").unwrap();
        }
    });
    let with_itoa = text("rate-net with itoa", triple, |text| {
        for (name, value) in black_box(&snapshot).headers() {
            text.push_str(name);
            text.push_str(": ");
            text.push_str(itoa::Buffer::new().format(value));
            text.push_str("\r\n");
        }
    });
    bench.compare("headers-write", ours, vec![formatted, with_itoa]);

    let named = "RateLimit: \"default\";r=375;t=23\r\nRateLimit-Policy: \"default\";q=600;w=60\r\n";
    let peer = text("rate-net", named, |text| {
        let state = black_box(&snapshot).ratelimit(black_box("default"));
        let policy = black_box(&quota).ratelimit_policy(black_box("default"));
        write!(text, "RateLimit: {state}\r\nRateLimit-Policy: {policy}\r\n").unwrap();
    });
    let ours = bytes(named, |buffer| {
        let headers = black_box(&itemized).headers().dialect(Dialect::Named);
        headers.names(black_box(&["default"])).write_to(buffer).unwrap()
    });
    bench.compare("headers-write-named", ours, vec![peer]);

    let ours = map("ratecore", |map| black_box(&decision).headers().insert_into(map));
    // As rate-net's own tower layer does it.
    let peer = map("rate-net", |map| {
        let names = ["ratelimit-limit", "ratelimit-remaining", "ratelimit-reset"];
        for (name, (_, value)) in names.into_iter().zip(black_box(&snapshot).headers()) {
            map.insert(HeaderName::from_static(name), value.into());
        }
    });
    let floor = map("floor: inserting constants", |map| {
        let value = || const { HeaderValue::from_static("375") };
        map.insert(const { HeaderName::from_static("ratelimit-limit") }, value());
        map.insert(const { HeaderName::from_static("ratelimit-remaining") }, value());
        map.insert(const { HeaderName::from_static("ratelimit-reset") }, value());
    });
    bench.compare_beside("headers-write-map", ours, vec![peer], vec![floor]);
}

fn bytes<'a>(expected: &'a str, write: impl Fn(&mut [u8]) -> usize + 'a) -> Contestant<'a> {
    let mut buffer = [0; 128];
    Contestant::new("ratecore", move |times| {
        let mut len = 0;
        for _ in 0..times {
            len = write(black_box(&mut buffer));
        }
        assert_eq!(&buffer[..len], expected.as_bytes());
    })
}

fn text<'a>(
    name: &'static str,
    expected: &'a str,
    write: impl Fn(&mut String) + 'a,
) -> Contestant<'a> {
    let mut text = String::with_capacity(128);
    Contestant::new(name, move |times| {
        for _ in 0..times {
            text.clear();
            write(black_box(&mut text));
        }
        assert_eq!(text, expected);
    })
}

fn map<'a>(name: &'static str, insert: impl Fn(&mut HeaderMap) + 'a) -> Contestant<'a> {
    let mut map = HeaderMap::with_capacity(8);
    Contestant::new(name, move |times| {
        for _ in 0..times {
            map.clear();
            insert(black_box(&mut map));
        }
        assert_eq!(map["ratelimit-remaining"], "375");
    })
}
