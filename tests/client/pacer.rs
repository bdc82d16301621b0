use std::time::Duration;

use proptest::prelude::*;
use ratecore::client::{Cost, Outcome, Pacer, Ticket, Turn};
use ratecore::headers::{Report, Unit};
use ratecore::{Clock, Instant, ManualClock, Quota};

use crate::{bare, counted, millis, refusal, repeatable, secs};

/// A pacer, and the verbs of a timeline.
struct Timeline<'a> {
    clock: &'a ManualClock,
    pacer: Pacer<1, &'a ManualClock>,
}

type Sent<'a> = Ticket<'a, 1, &'a ManualClock>;

fn tell(ticket: Sent<'_>, report: &Report) {
    ticket.tell(Outcome::Answered(report));
}

impl<'a> Timeline<'a> {
    fn new(clock: &'a ManualClock) -> Self {
        Self::told(clock, Unit::Requests, Quota::UNLIMITED)
    }

    fn told(clock: &'a ManualClock, unit: Unit, quota: Quota) -> Self {
        Self { clock, pacer: Pacer::with_clock([(unit, quota)], clock) }
    }

    fn try_send(&self, cost: Cost) -> Result<Sent<'_>, Duration> {
        match self.pacer.ask(cost) {
            Turn::Go(ticket) => Ok(ticket),
            Turn::Wait(wait) => Err(wait),
            Turn::Never => panic!("{cost:?} never fits"),
        }
    }

    #[track_caller]
    fn send(&self) -> Sent<'_> {
        self.try_send(Cost::ONE).unwrap()
    }

    #[track_caller]
    fn wait(&self) -> Duration {
        self.try_send(Cost::ONE).unwrap_err()
    }

    /// Sleeps for as long as told, then sends.
    fn send_when_told(&self) -> Sent<'_> {
        loop {
            match self.try_send(Cost::ONE) {
                Ok(ticket) => return ticket,
                Err(wait) => self.clock.advance(wait),
            }
        }
    }

    /// Everything that may go now.
    fn burst(&self) -> Vec<Sent<'_>> {
        std::iter::from_fn(|| self.try_send(Cost::ONE).ok()).collect()
    }

    /// Answers round after round with `report`, and gives the size of each.
    fn rounds<const N: usize>(&self, report: &Report) -> [usize; N] {
        [(); N].map(|()| self.burst().into_iter().map(|ticket| tell(ticket, report)).count())
    }
}

#[test]
fn knowing_nothing_it_starts_with_one_and_opens_slowly() {
    let clock = ManualClock::new();
    assert_eq!(
        Timeline::new(&clock).rounds::<20>(&bare(200)),
        [[1; 16].as_slice(), &[2; 4]].concat()[..]
    );
}

#[test]
fn a_refusal_stops_everyone_then_one_probes() {
    let clock = ManualClock::new();
    let t = Timeline::new(&clock);
    t.rounds::<8>(&counted(200, 500, 60));
    let mut tickets = t.burst();
    assert!(tickets.len() > 8);
    tell(tickets.pop().unwrap(), &refusal(27));
    // Successes that were already on their way do not lift the stop.
    tickets.into_iter().for_each(|ticket| tell(ticket, &counted(200, 400, 60)));
    assert_eq!(t.wait(), secs(27));
    clock.advance(secs(27));
    assert_eq!(t.burst().len(), 1);
}

#[test]
fn pauses_double_while_probes_are_refused() {
    for report in [bare(429), refusal(0), refusal(1)] {
        let clock = ManualClock::new();
        let t = Timeline::new(&clock);
        let pauses = [(); 8].map(|()| {
            tell(t.send_when_told(), &report);
            t.wait().as_secs()
        });
        assert_eq!(pauses, [1, 2, 4, 8, 16, 32, 60, 60]);
    }
}

#[test]
fn scattered_503s_stop_nobody_but_a_run_of_them_does() {
    let clock = ManualClock::new();
    let t = Timeline::new(&clock);
    for status in [503, 503, 503, 503, 200, 502, 503, 504, 503, 503] {
        tell(t.send(), &bare(status));
    }
    assert_eq!(t.wait(), secs(1));
}

#[test]
fn retry_after_takes_precedence_over_the_reset() {
    let clock = ManualClock::new();
    let t = Timeline::new(&clock);
    let fields = [("retry-after", "2"), ("ratelimit-remaining", "0"), ("ratelimit-reset", "60")];
    tell(t.send(), &Report::read(429, fields));
    assert_eq!(t.wait(), secs(2));
}

#[test]
fn the_last_tenth_is_spread_over_the_time_to_reset() {
    let clock = ManualClock::new();
    let t = Timeline::new(&clock);
    tell(t.send(), &counted(200, 61, 30));
    tell(t.send(), &counted(200, 60, 30));
    assert_eq!(t.wait(), millis(500));
}

#[test]
fn the_last_of_a_documented_quota_is_spread_too() {
    let clock = ManualClock::new();
    let t = Timeline::told(&clock, Unit::Requests, Quota::per_minute(50));
    let times = [(); 51].map(|()| {
        tell(t.send_when_told(), &bare(200));
        clock.now().saturating_duration_since(Instant::ZERO).as_secs()
    });
    assert_eq!(times[44..], [0, 10, 20, 30, 40, 50, 60]);
}

#[test]
fn a_stale_remainder_that_arrives_last_is_not_believed() {
    let clock = ManualClock::new();
    let t = Timeline::new(&clock);
    t.rounds::<2>(&counted(200, 500, 40));
    // Whichever of the two was sent first.
    for order in [[0, 1], [1, 0]] {
        let mut tickets = [Some(t.send()), Some(t.send())];
        tell(tickets[order[0]].take().unwrap(), &counted(200, 0, 40));
        tell(tickets[order[1]].take().unwrap(), &counted(200, 1, 40));
        assert_eq!(t.wait(), secs(40));
        clock.advance(secs(40));
        tell(t.send(), &counted(200, 500, 40));
    }
}

#[test]
fn requests_in_flight_and_dropped_count_against_the_remainder() {
    let clock = ManualClock::new();
    let t = Timeline::new(&clock);
    t.rounds::<8>(&counted(200, 500, 40));
    tell(t.send(), &Report::read(200, [("ratelimit", "limit=5, remaining=3, reset=40")]));
    let mut tickets = t.burst();
    assert_eq!(tickets.len(), 3);
    tickets.pop().unwrap().tell(Outcome::NotSent);
    assert_eq!(t.burst().len(), 1);
    drop(tickets);
    assert_eq!(t.wait(), secs(40));
}

#[test]
fn a_quota_that_is_no_longer_reported_is_forgotten_after_its_reset() {
    let clock = ManualClock::new();
    let t = Timeline::new(&clock);
    t.rounds::<4>(&counted(200, 500, 40));
    tell(t.send(), &counted(200, 0, 40));
    clock.advance(secs(40));
    assert_eq!(t.rounds(&bare(500)), [1, 1]);
    assert!(matches!(t.rounds(&bare(200)), [1, (2..)]));
}

#[test]
fn a_request_that_is_never_answered_blocks_nobody_for_long() {
    let clock = ManualClock::new();
    let t = Timeline::new(&clock);
    let _hung = t.send();
    drop(t.send_when_told());
    assert!((Instant::from_secs(4)..Instant::from_secs(5)).contains(&clock.now()));

    let clock = ManualClock::new();
    let t = Timeline::told(&clock, Unit::Requests, Quota::per_minute(1));
    std::mem::forget(t.send());
    drop(t.send_when_told());
    assert_eq!(clock.now(), Instant::from_secs(64));
}

#[test]
fn a_documented_quota_counts_from_the_answer() {
    let clock = ManualClock::new();
    let t = Timeline::told(&clock, Unit::Requests, Quota::per_minute(1));
    t.send().tell(Outcome::NotSent);
    let ticket = t.send();
    clock.advance(secs(1));
    tell(ticket, &bare(200));
    assert_eq!(t.wait(), secs(60));
}

#[test]
fn a_documented_burst_is_a_bucket() {
    let clock = ManualClock::new();
    let t = Timeline::told(&clock, Unit::Requests, Quota::per_minute(60).with_burst(3));
    assert_eq!(t.rounds(&bare(200)), [1, 2, 0]);
    assert_eq!(t.wait(), secs(1));
}

#[test]
fn each_unit_is_paced_by_its_own_cost() {
    let clock = ManualClock::new();
    let t = Timeline::told(&clock, Unit::Tokens, Quota::per_minute(1_000));
    let tokens = |amount| Cost::ONE.with(Unit::Tokens, amount);
    assert!(matches!(t.pacer.ask(tokens(1_001)), Turn::Never));
    tell(t.try_send(tokens(600)).unwrap(), &bare(200));
    assert_eq!(t.try_send(tokens(401)).unwrap_err(), secs(60));
    assert!(t.try_send(tokens(400)).is_ok());
}

#[test]
fn spacing_and_pauses_hold_every_request() {
    let clock = ManualClock::new();
    let mut t = Timeline::new(&clock);
    t.pacer = t.pacer.spacing(secs(1));
    tell(t.send(), &bare(200));
    assert_eq!(t.wait(), secs(1));
    t.pacer.pause(secs(9));
    assert_eq!(t.wait(), secs(9));
}

fn any_size() -> impl Strategy<Value = u64> {
    prop_oneof![0..4u64, (any::<u64>(), 0..64u32).prop_map(|(n, shift)| n >> shift)]
}

fn any_report() -> impl Strategy<Value = Report> {
    let names = prop::sample::select(vec![
        "retry-after",
        "ratelimit-limit",
        "ratelimit-remaining",
        "ratelimit-reset",
        "x-ratelimit-remaining-tokens",
        "x-ratelimit-remaining-minute",
    ]);
    let fields = prop::collection::vec((names, any_size().prop_map(|n| n.to_string())), 0..5);
    (prop::sample::select(vec![200, 200, 200, 403, 429, 503]), fields)
        .prop_map(|(status, fields)| Report::read(status, fields))
}

proptest! {
    #![proptest_config(repeatable(300))]

    #[test]
    fn no_response_cost_or_clock_panics_or_asks_for_a_busy_loop(
        limit in any_size(),
        steps in prop::collection::vec((0..8u8, any_size(), any_report()), 0..100),
    ) {
        let clock = ManualClock::new();
        let pacer = Pacer::with_clock([(Unit::Tokens, Quota::per_minute(limit as u32))], &clock);
        let mut tickets = Vec::new();
        for (action, size, report) in steps {
            match (action, pacer.ask(Cost::ONE.with(Unit::Tokens, size as u32))) {
                (_, Turn::Go(ticket)) => tickets.push(ticket),
                (0..4, Turn::Wait(wait)) => {
                    prop_assert!(!wait.is_zero());
                    clock.advance(wait);
                }
                (4, _) => clock.set(Instant::from_nanos(size)),
                _ => {}
            }
            if action % 3 != 0 && !tickets.is_empty() {
                tickets.remove(size as usize % tickets.len()).tell(Outcome::Answered(&report));
            }
        }
    }

    #[test]
    fn no_latency_lets_a_documented_quota_overflow(
        limit in 1..100u32,
        steps in prop::collection::vec((0..300u64, any::<prop::sample::Index>(), any::<bool>()), 300),
    ) {
        let clock = ManualClock::new();
        let t = Timeline::told(&clock, Unit::Requests, Quota::new(limit, secs(5)));
        let (mut flying, mut arrivals) = (Vec::new(), Vec::new());
        for (pause, pick, arrived_late) in steps {
            flying.extend(t.burst().into_iter().map(|ticket| (clock.now(), ticket)));
            clock.advance(millis(pause));
            if !flying.is_empty() {
                let (sent_at, ticket) = flying.swap_remove(pick.index(flying.len()));
                let latest = clock.now().min(sent_at + secs(2));
                arrivals.push(if arrived_late { latest } else { sent_at });
                tell(ticket, &bare(200));
            }
        }
        arrivals.sort();
        for (first, one_too_many) in arrivals.iter().zip(arrivals.iter().skip(limit as usize)) {
            prop_assert!(*first + secs(5) <= *one_too_many);
        }
    }
}
