//! Whatever servers answer, in whatever order, a pacer keeps its documented quota and never says to wait for no time.
#![no_main]

use core::time::Duration;

use arbitrary::Arbitrary;
use libfuzzer_sys::fuzz_target;
use ratecore::client::{Cost, Outcome, Pacer, Turn};
use ratecore::headers::{Reader, Unit};
use ratecore::{Clock, Instant, ManualClock, Quota};

const NAMES: [&str; 7] = [
    "retry-after",
    "ratelimit-limit",
    "ratelimit-remaining",
    "ratelimit-reset",
    "x-ratelimit-limit-tokens",
    "x-ratelimit-remaining-tokens",
    "x-ratelimit-reset-tokens",
];

#[derive(Arbitrary, Debug)]
enum Event {
    Ask { tokens: u32, shift: u8 },
    SleepAsTold,
    Advance { nanos: u64, shift: u8 },
    Answer { ticket: u8, status: u8, values: [Option<(u64, u8)>; NAMES.len()] },
    Drop { ticket: u8 },
    Pause { millis: u32 },
}

fuzz_target!(|input: (u8, u16, u8, Vec<Event>)| {
    let (limit, period, spacing, events) = input;
    let quota = Quota::new(limit.into(), Duration::from_millis(u64::from(period) + 1));
    let clock = ManualClock::new();
    let pacer = Pacer::with_clock([(Unit::Requests, quota)], &clock)
        .spacing(Duration::from_millis(spacing.into()));
    let (mut in_flight, mut sent, mut told) = (Vec::new(), Vec::<Instant>::new(), Duration::ZERO);

    for event in events {
        match event {
            Event::Ask { tokens, shift } => {
                match pacer.ask(Cost::ONE.with(Unit::Tokens, tokens >> (shift % 32))) {
                    Turn::Go(ticket) => {
                        in_flight.push(ticket);
                        sent.push(clock.now());
                    }
                    Turn::Wait(wait) => {
                        assert!(!wait.is_zero());
                        told = wait;
                    }
                    Turn::Never => assert_eq!(limit, 0),
                }
            }
            Event::SleepAsTold => clock.advance(told),
            Event::Advance { nanos, shift } => {
                clock.advance(Duration::from_nanos(nanos >> (shift % 64)))
            }
            Event::Answer { ticket, status, values } if !in_flight.is_empty() => {
                let status = [200, 429, 503, 403][usize::from(status % 4)];
                let values = values
                    .map(|value| value.map(|(number, shift)| (number >> (shift % 64)).to_string()));
                let fields = NAMES
                    .iter()
                    .zip(&values)
                    .filter_map(|(name, value)| Some((name, value.as_ref()?)));
                let report = Reader::new().wall_clock(None).read(status, fields);
                in_flight
                    .swap_remove(usize::from(ticket) % in_flight.len())
                    .tell(Outcome::Answered(&report));
            }
            Event::Drop { ticket } if !in_flight.is_empty() => {
                drop(in_flight.swap_remove(usize::from(ticket) % in_flight.len()))
            }
            Event::Pause { millis } => pacer.pause(Duration::from_millis(millis.into())),
            _ => {}
        }
    }
    for run in sent.windows(usize::from(limit) + 1) {
        assert!(
            limit > 0
                && run[usize::from(limit)].saturating_duration_since(run[0]) >= quota.period()
        );
    }
});
