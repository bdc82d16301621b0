//! The time to ask the pacer and tell it the response. No peer does that work.

use std::hint::black_box;
use std::time::Instant;

use ratecore::Quota;
use ratecore::client::{Cost, Outcome, Pacer, Turn};
use ratecore::headers::{Report, Unit};

const REQUESTS: u32 = 200_000;
/// Odd, so that the median is a measured round.
const ROUNDS: usize = 21;

pub fn run() {
    let silent = Report::read(200, [("content-type", "text/plain")]);
    let two_quotas = Report::read(
        200,
        ["requests", "tokens"].into_iter().flat_map(|unit| {
            [("limit", "9000"), ("remaining", "8000"), ("reset", "1m")]
                .map(|(role, value)| (format!("x-ratelimit-{role}-{unit}"), value))
        }),
    );
    let documented = (Unit::Requests, Quota::per_second(u32::MAX));
    round_trips("knowing nothing", &Pacer::new([]), &silent);
    round_trips("one documented quota", &Pacer::new([documented]), &silent);
    round_trips("two reported quotas", &Pacer::new([]), &two_quotas);

    let paused = Pacer::new([]);
    paused.pause(std::time::Duration::MAX);
    report("told to wait", || assert!(matches!(paused.ask(black_box(Cost::ONE)), Turn::Wait(_))));
}

fn round_trips<const QUOTAS: usize>(case: &str, pacer: &Pacer<QUOTAS>, response: &Report) {
    report(case, || match pacer.ask(black_box(Cost::ONE)) {
        Turn::Go(ticket) => ticket.tell(Outcome::Answered(black_box(response))),
        held => panic!("the quota is ample, yet: {held:?}"),
    });
}

fn report(case: &str, request: impl Fn()) {
    let mut rounds = [(); ROUNDS].map(|()| {
        let start = Instant::now();
        (0..REQUESTS).for_each(|_| request());
        start.elapsed() / REQUESTS
    });
    rounds.sort();
    println!("{case:<24}{:>6.0?}", rounds[ROUNDS / 2]);
}
