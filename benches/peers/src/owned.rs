//! One client's limiter through `&mut`, with the time passed in.
//!
//! Every contestant gets its quota and each time through `black_box`, and its limiter
//! too on every call, so that the state lives in memory as it does in a real program.

use std::cell::Cell;
use std::hint::black_box;
use std::num::NonZeroU32;
use std::time::Duration;

use burster::Limiter as _;
use governor::clock::Clock;
use governor::nanos::Nanos;
use ratecore::{
    Algorithm, FixedWindow, Gcra, Instant, Limiter, Quota, SlidingCounter, SlidingWindow,
};

use crate::harness::{Bench, Contestant};
use crate::outcome::Outcome;

/// The window of the window algorithms. burster's log keeps a slot for each millisecond of it.
const WINDOW_MS: usize = 1_000;

/// A quota a second, and how traffic meets it.
#[derive(Clone, Copy)]
struct Load {
    limit: u32,
    /// Nanoseconds between requests.
    step: u64,
    outcome: Outcome,
}

impl Load {
    /// `decide` gets each request's time, in the contestant's own type, made ahead of the timing.
    fn drive<'a, T: Copy + 'a, L: 'a>(
        self,
        name: &'static str,
        time: impl Fn(u64) -> T + 'a,
        build: impl Fn() -> L + 'a,
        decide: impl Fn(&mut L, T) -> bool + 'a,
    ) -> Contestant<'a> {
        let times: Vec<T> = (0..RUN).map(|request| time(request * self.step)).collect();
        Contestant::new(name, move |calls| {
            let mut allowed = 0;
            for _ in 0..calls / RUN {
                let mut limiter = build();
                if self.outcome == Outcome::Denied {
                    (0..self.limit).for_each(|_| assert!(decide(&mut limiter, times[0])));
                }
                allowed += times.iter().filter(|&&now| decide(black_box(&mut limiter), now)).count()
                    as u64;
            }
            self.outcome.assert(name, allowed, calls);
        })
    }

    fn ours<'a, A: Algorithm + Copy + 'a>(self, rule: fn(Quota) -> A) -> Contestant<'a> {
        let rule = rule(Quota::per_second(black_box(self.limit)));
        self.drive(
            "ratecore",
            Instant::from_nanos,
            move || Limiter::new(rule),
            |limiter, now| limiter.check_at(now, 1).is_allowed(),
        )
    }

    /// A peer that reads its clock, which here holds the time that was passed in.
    fn clocked<'a, T: Copy + 'a, L: 'a>(
        self,
        name: &'static str,
        clock: &'a Cell<T>,
        time: fn(u64) -> T,
        build: impl Fn() -> L + 'a,
        decide: impl Fn(&mut L) -> bool + 'a,
    ) -> Contestant<'a> {
        let build = move || {
            clock.set(time(0));
            build()
        };
        self.drive(name, time, build, move |limiter, now| {
            clock.set(now);
            decide(limiter)
        })
    }
}

/// The requests that one limiter sees. Their times fit in the first-level cache.
const RUN: u64 = 1_024;

struct GovernorClock<'a>(&'a Cell<Nanos>);

impl Clock for GovernorClock<'_> {
    type Instant = Nanos;

    fn now(&self) -> Nanos {
        self.0.get()
    }
}

fn gcra(bench: &Bench, case: &str, load: Load) {
    let limit = black_box(load.limit);
    let (origin, nanos) = (std::time::Instant::now(), Cell::new(Nanos::new(0)));
    let gcra = load.drive(
        "gcra",
        move |nanos| origin + Duration::from_nanos(nanos),
        move || (gcra::GcraState::default(), gcra::RateLimit::per_sec(limit)),
        |(state, rate), now| state.check_and_modify_at(rate, now, 1).is_ok(),
    );
    let quota = governor::Quota::per_second(NonZeroU32::new(limit).unwrap());
    let build = || governor::RateLimiter::direct_with_clock(quota, GovernorClock(&nanos));
    let governor =
        load.clocked("governor", &nanos, Nanos::new, build, |limiter| limiter.check().is_ok());
    let build = move || rate_net::Gcra::new(rate_net::Quota::per_second(limit));
    let rate_net = load.drive("rate-net", Duration::from_nanos, build, |limiter, now| {
        limiter.check_at(now).is_allow()
    });
    bench.compare_beside(
        case,
        load.ours(Gcra::new),
        vec![gcra, governor, rate_net],
        vec![floor(load)],
    );
}

fn windows(bench: &Bench, suffix: &str, load: Load) {
    let (limit, width) = black_box((u64::from(load.limit), WINDOW_MS as u64));
    let clock = Cell::new(Duration::ZERO);
    let read = || clock.get();
    macro_rules! burster {
        ($build:expr) => {
            vec![load.clocked(
                "burster",
                &clock,
                Duration::from_nanos,
                || $build,
                |limiter| limiter.try_consume_one().is_ok(),
            )]
        };
    }
    let peer = burster!(burster::FixedWindow::new_with_time_provider(limit, width, read));
    bench.compare_beside(
        &format!("fixed-owned{suffix}"),
        load.ours(FixedWindow::new),
        peer,
        vec![floor(load)],
    );
    let peer =
        burster!(burster::SlidingWindowLog::<_, WINDOW_MS>::new_with_time_provider(limit, read));
    bench.compare(&format!("sliding-owned{suffix}"), load.ours(SlidingWindow::<128>::new), peer);
    let peer = burster!(burster::SlidingWindowCounter::new_with_time_provider(limit, width, read));
    bench.compare(&format!("counter-owned{suffix}"), load.ours(SlidingCounter::new), peer);
}

/// The least that any limiter does: compare the time with a word in memory, and move the word on.
fn floor<'a>(load: Load) -> Contestant<'a> {
    let load = Load { limit: 0, ..load };
    let build = move || if load.outcome == Outcome::Denied { u64::MAX } else { 0 };
    load.drive(
        "floor",
        |nanos| nanos,
        build,
        |next, now| {
            let allowed = *next <= now;
            if allowed {
                *next += 1;
            }
            allowed
        },
    )
}

pub fn run(bench: &Bench) {
    // Half the quota's rate, so a run crosses twenty windows and the log stays half full.
    let allowing = Load { limit: 100, step: 20_000_000, outcome: Outcome::Allowed };
    let denying = Load { limit: 2, step: 1_000, outcome: Outcome::Denied };
    for (suffix, load) in [("", allowing), ("-denied", denying)] {
        gcra(bench, &format!("gcra-owned{suffix}"), load);
        windows(bench, suffix, load);
    }
    // An interval that is not a whole number of nanoseconds.
    gcra(bench, "gcra-owned-uneven", Load { limit: 97, ..allowing });
}
