//! Whatever the limits, traffic and policy names, what is written reads back the same.
#![no_main]

use std::time::Duration;

use arbitrary::Arbitrary;
use libfuzzer_sys::fuzz_target;
use ratecore::headers::{Dialect, Report, ServerQuota};
use ratecore::{Decision, FixedWindow, Gcra, Instant, Limit, Limiter, Quota};

#[derive(Arbitrary, Debug)]
struct Input<'a> {
    /// Limit, and period in milliseconds.
    quotas: [(u32, u32); 2],
    /// Nanoseconds, and cost.
    requests: [(u32, u32); 2],
    buffer_len: u8,
    name: &'a str,
}

fuzz_target!(|input: Input<'_>| {
    let quota = |(limit, millis)| Quota::try_new(limit, Duration::from_millis(u64::from(millis)));
    let [Ok(first), Ok(second)] = input.quotas.map(quota) else { return };
    // Escaping can triple a name, and the reader ignores a value past its limit.
    if input.name.len() > 600 {
        return;
    }
    let other_name = format!("{}2", input.name);
    let names = [input.name, &other_name];
    let mut limiter = Limiter::new((FixedWindow::new(first), Gcra::new(second)));

    for (nanos, cost) in input.requests {
        let itemized = limiter.at(Instant::from_nanos(nanos.into())).claim(cost).check_itemized();
        let decision = itemized.decision();
        use Dialect::*;
        for dialect in [Triple, XTriple, Draft7, Named, Draft12, RetryAfterOnly] {
            let headers = itemized.headers().dialect(dialect).names(&names);
            let mut buffer = [0; 8192];
            let len = headers.write_to(&mut buffer).unwrap();
            let mut small = vec![0; input.buffer_len.into()];
            assert_eq!(headers.write_to(&mut small).ok(), (len <= small.len()).then_some(len));

            let lines = str::from_utf8(&buffer[..len]).unwrap().lines();
            assert_eq!(lines.clone().count(), headers.into_iter().count());
            let report = Report::read(200, lines.map(|line| line.split_once(": ").unwrap()));
            assert_eq!(report.ignored().len(), 0);
            assert_eq!(report.retry_after(), decision.retry_after().map(whole_seconds));
            match dialect {
                RetryAfterOnly => assert_eq!(report.quotas(), []),
                Named | Draft12 => {
                    assert_eq!(report.quotas().len(), 2);
                    for (read, member) in report.quotas().iter().zip(itemized.members()) {
                        assert_same(read, member.decision);
                        assert_eq!(read.window(), Some(whole_seconds(member.quota.period())));
                    }
                }
                _ => assert_same(report.binding().unwrap(), decision),
            }
        }
    }
});

fn assert_same(read: &ServerQuota, sent: Decision) {
    assert_eq!(read.limit(), sent.limit().map(u64::from));
    assert_eq!(read.remaining(), sent.remaining().map(u64::from));
    assert_eq!(read.reset(), Some(whole_seconds(sent.retry_after().unwrap_or(sent.reset()))));
}

fn whole_seconds(span: Duration) -> Duration {
    Duration::from_secs(span.as_secs() + u64::from(span.subsec_nanos() > 0))
}
