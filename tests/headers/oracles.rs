//! The parsers against independent ones.

use std::time::UNIX_EPOCH;

use ratecore::headers::parse;
use sfv::{BareItem, ListEntry};

use super::*;

/// Changes, drops or adds a byte or two.
fn mutate(text: &str, alphabet: &str, random: &mut fastrand::Rng) -> String {
    let mut bytes = text.as_bytes().to_vec();
    for _ in 0..random.usize(1..=2) {
        let (place, byte) =
            (random.usize(..bytes.len()), *random.choice(alphabet.as_bytes()).unwrap());
        match random.u8(..3) {
            0 => bytes[place] = byte,
            1 => drop(bytes.remove(place)),
            _ => bytes.insert(place, byte),
        }
    }
    String::from_utf8(bytes).unwrap()
}

#[test]
fn dates_agree_with_httpdate() {
    const DAYS: [&str; 7] =
        ["Thursday", "Friday", "Saturday", "Sunday", "Monday", "Tuesday", "Wednesday"];
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..20_000 {
        // Up to 2070, where two-digit years end for httpdate, or up to 10000.
        let two_digits_do = round % 2 == 0;
        let unix = random.u64(..if two_digits_do { 3_155_760_000 } else { 253_402_300_800 });
        let imf = httpdate::fmt_http_date(UNIX_EPOCH + Duration::from_secs(unix));
        let (day, month, year, time) = (&imf[5..7], &imf[8..11], &imf[12..16], &imf[17..25]);
        let weekday = DAYS[(unix / 86_400 % 7) as usize];
        let rfc_850 = format!("{weekday}, {day}-{month}-{} {time} GMT", &year[2..]);
        let asctime =
            format!("{} {month} {:>2} {time} {year}", &imf[..3], day.trim_start_matches('0'));

        for text in [&imf, &asctime].into_iter().chain(two_digits_do.then_some(&rfc_850)) {
            assert_eq!(parse::date(text), secs(unix), "{text}");
            let changed = mutate(text, "0123456789 ,:-GMTaJ", &mut random);
            let ours = parse::date(&changed);
            if let Ok(theirs) = httpdate::parse_http_date(&changed) {
                assert_eq!(ours, theirs.duration_since(UNIX_EPOCH).ok(), "{changed}");
            }
            // The reader has a short way of its own for `Date`.
            let report =
                Report::read(503, [("Date", &*changed), ("Retry-After", "999999999999999")]);
            match ours {
                Some(date) => assert_eq!(
                    report.retry_after(),
                    millis(999_999_999_999_999).map(|at| at - date)
                ),
                None => assert_eq!(report.ignored().len(), 1, "{changed}"),
            }
        }
    }
}

/// The remainder of each named quota, by way of `sfv`.
fn remainders_by_sfv(field: &str) -> Vec<u64> {
    let list: sfv::List = sfv::Parser::new(field).parse().unwrap_or_default();
    let remainder = |entry: &ListEntry| {
        let ListEntry::Item(item) = entry else { return None };
        let (BareItem::String(_) | BareItem::Token(_)) = item.bare_item else { return None };
        let number = |key: &str| {
            let value = item.params.iter().find(|(name, _)| name.as_str() == key)?.1;
            Some(value.as_integer().and_then(|number| u64::try_from(i64::from(number)).ok()))
        };
        number("r")?.filter(|_| number("t") != Some(None))
    };
    list.iter().filter_map(remainder).collect()
}

fn remainders(field: &str) -> Vec<u64> {
    let report = Report::read(200, [("RateLimit", field)]);
    report.quotas().iter().filter_map(|quota| quota.remaining()).collect()
}

#[test]
fn lists_agree_with_sfv() {
    let fields = [
        r#""first";r=50;t=30, second;r=7;x="y\"z";t=1"#,
        r#"first;r=999999999999999;x=-123456789012.345;y=?1;z=@12, (1 "b";c);r=1, second; r=2"#,
    ];
    let mut random = fastrand::Rng::with_seed(1);
    let mut valid = 0;
    for field in fields.iter().cycle().take(100_000) {
        let field = mutate(field, "09-.;=, \t\"\\()?@*rtX_/", &mut random);
        let expected = remainders_by_sfv(field.trim_ascii());
        assert_eq!(remainders(&field), expected, "{field}");
        valid += usize::from(!expected.is_empty());
    }
    assert!((10_000..90_000).contains(&valid));
}

/// Each case of the suite must spoil a field exactly if it is invalid.
#[test]
#[ignore = "set STRUCTURED_FIELD_TESTS to a checkout of httpwg/structured-field-tests"]
fn structured_field_suite() {
    let folder = std::env::var("STRUCTURED_FIELD_TESTS").expect("STRUCTURED_FIELD_TESTS is set");
    let (mut checked, mut wrong) = (0, Vec::new());
    for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.extension().is_none_or(|extension| extension != "json") {
            continue;
        }
        let cases: Vec<serde_json::Value> =
            serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
        for case in cases.iter().filter(|case| case["can_fail"] != true) {
            let lines = case["raw"].as_array().unwrap().iter().map(|line| line.as_str().unwrap());
            let raw = lines.collect::<Vec<_>>().join(", ");
            // HTTP strips outer whitespace, and an empty field has no members to add to.
            if raw.is_empty() || raw.trim_ascii() != raw || raw.len() > 4000 {
                continue;
            }
            // The reader skips display strings without decoding them.
            if case["name"].as_str().unwrap().contains("-8 (invalid") {
                continue;
            }
            let field = match case["header_type"].as_str().unwrap() {
                "dictionary" => format!("remaining=424242, {raw}"),
                // Two items are no item, but they are a list.
                "item"
                    if sfv::Parser::new(&raw)
                        .parse::<sfv::List>()
                        .is_ok_and(|list| list.len() > 1) =>
                {
                    continue;
                }
                _ => format!("probe;r=424242, {raw}"),
            };
            checked += 1;
            if remainders(&field).contains(&424_242) == (case["must_fail"] == true) {
                wrong.push(format!("{}: {raw}", case["name"]));
            }
        }
    }
    println!("{checked} cases");
    assert!(checked > 900 && wrong.is_empty(), "{wrong:#?}");
}
