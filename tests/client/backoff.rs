use std::time::Duration;

use proptest::prelude::*;
use ratecore::client::{Backoff, Jitter};

use crate::{millis, repeatable, secs};

const BACKOFF: Backoff = Backoff::exponential(millis(100), secs(10));
const JITTERS: [Jitter; 4] = [Jitter::None, Jitter::Full, Jitter::Equal, Jitter::Decorrelated];

/// The share of `delays` in each tenth of the range from `least` to `most`.
fn tenths(delays: impl Iterator<Item = Duration>, least: Duration, most: Duration) -> [f64; 10] {
    const SAMPLES: usize = 20_000;
    let mut shares = [0.0; 10];
    for delay in delays.take(SAMPLES) {
        shares[((delay - least).div_duration_f64(most - least) * 10.0) as usize] += 1.0;
    }
    shares.map(|count| count / SAMPLES as f64)
}

#[test]
fn delays_at_the_cap_are_evenly_spread_across_clients_and_attempts() {
    let ranges = [(Jitter::Full, 0), (Jitter::Equal, 5_000), (Jitter::Decorrelated, 100)];
    for (jitter, least) in ranges {
        let backoff = BACKOFF.jitter(jitter);
        let clients = tenths((0..).map(|seed| backoff.delay(30, seed)), millis(least), secs(10));
        let attempts = tenths((30..).map(|n| backoff.delay(n, 0)), millis(least), secs(10));
        for share in clients.into_iter().chain(attempts) {
            assert!((0.09..0.11).contains(&share), "{jitter:?}: {clients:?} {attempts:?}");
        }
    }
}

#[test]
fn decorrelated_delays_follow_the_previous_one_and_do_not_pile_up_at_the_cap() {
    let delays = BACKOFF.jitter(Jitter::Decorrelated).delays_with_seed(1);
    for (previous, next) in delays.clone().zip(delays.clone().skip(1)).take(10_000) {
        assert!((millis(100)..=previous * 3).contains(&next));
    }
    let last_tenth = tenths(delays, Duration::ZERO, secs(10))[9];
    assert!((0.005..0.1).contains(&last_tenth), "{last_tenth}");
}

#[test]
fn a_constant_backoff_never_changes() {
    assert!(Backoff::constant(secs(3)).delays_with_seed(1).take(100).all(|d| d == secs(3)));
}

#[test]
#[cfg(feature = "std")]
fn the_operating_system_seeds_each_sequence_differently() {
    assert!(BACKOFF.delays().take(8).ne(BACKOFF.delays().take(8)));
}

fn any_duration() -> impl Strategy<Value = Duration> {
    let sized = (any::<u64>(), 0..64u32).prop_map(|(n, shift)| Duration::from_nanos(n >> shift));
    prop_oneof![8 => sized, 1 => Just(Duration::ZERO), 1 => Just(Duration::MAX)]
}

proptest! {
    #![proptest_config(repeatable(2_000))]

    #[test]
    fn delays_double_exactly_and_jitter_never_passes_the_cap(
        first in any_duration(),
        cap in any_duration(),
        seed: u64,
    ) {
        let backoff = Backoff::exponential(first, cap);
        let cap = cap.min(Duration::from_nanos(u64::MAX));
        let mut sequences = JITTERS.map(|jitter| backoff.jitter(jitter).delays_with_seed(seed));
        let mut plain = first.min(cap);
        for attempt in (0..70).chain([u32::MAX]) {
            let ranges = [plain..=plain, Duration::ZERO..=plain, plain / 2..=plain, first.min(cap)..=cap];
            for ((jitter, sequence), range) in JITTERS.iter().zip(&mut sequences).zip(ranges) {
                prop_assert!(range.contains(&backoff.jitter(*jitter).delay(attempt, seed)));
                prop_assert!(range.contains(&sequence.next().unwrap()));
            }
            plain = (plain * 2).min(cap);
        }
    }
}
