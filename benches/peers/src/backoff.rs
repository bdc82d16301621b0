//! One jittered delay.

use std::hint::black_box;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use ratecore::client::Backoff;

use crate::harness::{Bench, Contestant};

const FIRST: Duration = Duration::from_millis(100);
const CAP: Duration = Duration::from_secs(30);
/// Attempts cycle through this many. The last stays below the cap.
const ATTEMPTS: u64 = 8;

pub fn run(bench: &Bench) {
    by_attempt(bench, "backoff", 0);
    by_attempt(bench, "backoff-capped", 40);
    iterated(bench);
}

/// Sums `n` delays and checks that they are not all nothing.
fn delays<'a>(name: &'static str, mut delay: impl FnMut(u32) -> Duration + 'a) -> Contestant<'a> {
    Contestant::new(name, move |n| {
        let nanos = (0..n).map(|i| black_box(delay((i % ATTEMPTS) as u32)).subsec_nanos());
        assert!(nanos.map(u64::from).sum::<u64>() > n);
    })
}

/// reliakit-backoff takes its random bits from the caller, so it gets them from our generator.
fn by_attempt(bench: &Bench, case: &str, from: u32) {
    let ours = Backoff::exponential(FIRST, CAP);
    let theirs = reliakit_backoff::Backoff::exponential(FIRST, 2).with_max_delay(CAP);
    let (mut seed, mut rng) = (0, fastrand::Rng::with_seed(1));
    bench.compare(
        case,
        delays("ratecore", |attempt| {
            seed += 1;
            black_box(&ours).delay(black_box(from + attempt), black_box(seed))
        }),
        vec![delays("reliakit-backoff", |attempt| {
            let plain = black_box(&theirs).delay(black_box(from + attempt)).expect("no last retry");
            reliakit_backoff::full_jitter(plain, black_box(rng.u32(..)))
        })],
    );
}

/// Starts a new sequence whenever the attempts start over.
fn sequences<I: Iterator<Item = Duration> + 'static>(
    name: &'static str,
    start: impl Fn(u64) -> I + 'static,
) -> Contestant<'static> {
    let (mut seed, mut sequence) = (0, start(0));
    delays(name, move |attempt| {
        if attempt == 0 {
            seed += 1;
            sequence = start(seed);
        }
        black_box(&mut sequence).next().expect("no last retry")
    })
}

fn iterated(bench: &Bench) {
    let ours = Backoff::exponential(FIRST, CAP);
    let reliakit = reliakit_backoff::Backoff::exponential(FIRST, 2).with_max_delay(CAP);
    let backon = ExponentialBuilder::new()
        .with_min_delay(FIRST)
        .with_max_delay(CAP)
        .with_jitter()
        .without_max_times();
    bench.compare(
        "backoff-iterator",
        sequences("ratecore", move |seed| ours.delays_with_seed(seed)),
        vec![
            sequences("backon", move |seed| backon.with_jitter_seed(seed).build()),
            sequences("reliakit-backoff", move |seed| {
                let mut rng = fastrand::Rng::with_seed(seed);
                reliakit
                    .delays()
                    .map(move |plain| reliakit_backoff::full_jitter(plain, rng.u32(..)))
            }),
        ],
    );
}
