//! Any bytes, as `name:value` lines, give a sound report.
#![no_main]

use std::time::Duration;

use libfuzzer_sys::fuzz_target;
use ratecore::headers::{Reader, TimeUnit, parse};

fuzz_target!(|input: &[u8]| {
    let Some((&options, lines)) = input.split_first() else { return };
    let unit = |bit| if options & bit == 0 { TimeUnit::Seconds } else { TimeUnit::Milliseconds };
    let clocks =
        [None, Some(Duration::ZERO), Some(Duration::from_secs(1 << 31)), Some(Duration::MAX)];
    let reader = Reader::new().retry_after_in(unit(4)).reset_in(unit(8));
    let reader = reader.wall_clock(clocks[usize::from(options & 3)]);
    let status = [200, 400, 403, 429][usize::from(options >> 6)];

    let fields: Vec<(&[u8], &[u8])> = (lines.split(|&byte| byte == b'\n'))
        .map(|line| {
            let mut halves = line.splitn(2, |&byte| byte == b':');
            (halves.next().unwrap_or_default(), halves.next().unwrap_or_default())
        })
        .collect();
    let report = reader.read(status, fields.iter().copied());

    assert!(report.ignored().all(|position| position < fields.len()));
    assert!(report.quotas().iter().all(|quota| quota.window() != Some(Duration::ZERO)));
    let counted = report.quotas().iter().any(|quota| quota.remaining().is_some());
    assert_eq!(report.binding().is_some(), counted);
    assert!(report.is_refusal() || status != 429);

    // Padding also steers every value off the short way, so this compares the two ways.
    if lines.len() < parse::MAX_VALUE_LEN {
        let disguised = fields
            .iter()
            .map(|(name, value)| (name.to_ascii_uppercase(), [b"\t", *value].concat()));
        assert_eq!(reader.read(status, disguised), report);
    }
    for (_, value) in fields {
        if let Some(date) = parse::date(value) {
            assert_eq!(parse::wait(value), Some(parse::Wait::Until(date)));
        }
    }
});
