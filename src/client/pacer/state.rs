//! Joins the pacer's parts. Nothing here reads a clock.

use core::time::Duration;

use super::brake::{Brake, Guide};
use super::flights::{Flight, Flights};
use super::gauge::{Answer, Gauges, is_spent};
use super::hold::Hold;
use super::ledger::Ledger;
use super::nanos::{after, between, of};
use super::rate::LearnedRate;
use crate::Instant;
use crate::client::outcome::{is_throttled, named_wait};
use crate::client::{Cost, Outcome};
use crate::headers::Report;

/// The bounds on how soon to ask again while waiting for an answer: a timer's resolution, and a
/// delay that nobody minds beside a round trip of seconds.
const SHORTEST_POLL: u64 = 1_000_000;
const LONGEST_POLL: u64 = 250_000_000;

/// Why a request may not go.
pub(super) enum Delay {
    /// Nanoseconds.
    For(u64),
    Forever,
}

#[derive(Debug)]
pub(super) struct State<const QUOTAS: usize> {
    /// The latest time seen, which a clock that steps back cannot undo.
    now: Instant,
    round_trip: u64,
    flights: Flights,
    brake: Brake,
    rate: LearnedRate,
    gauges: Gauges,
    ledgers: [Ledger; QUOTAS],
}

impl<const QUOTAS: usize> State<QUOTAS> {
    pub const fn new(ledgers: [Ledger; QUOTAS]) -> Self {
        Self {
            now: Instant::ZERO,
            round_trip: 0,
            flights: Flights::NONE,
            brake: Brake::NEW,
            rate: LearnedRate::new(Instant::ZERO, 0),
            gauges: Gauges::new(),
            ledgers,
        }
    }

    pub fn advance(&mut self, now: Instant) {
        self.now = self.now.max(now);
        // At most twice: by then nothing is underway.
        while let Some(ended) = self.flights.age(self.now) {
            self.ledgers.iter_mut().for_each(|ledger| ledger.age(ended));
        }
    }

    pub fn ask(&mut self, cost: &Cost, spacing: u64) -> Result<Flight, Delay> {
        match self.hold(cost, spacing) {
            Hold::None => Ok(self.depart(cost)),
            Hold::ForAnswer => {
                let silence = between(self.flights.last_sent_at, self.now);
                let poll = self.round_trip.max(silence) / 4;
                Err(Delay::For(poll.clamp(SHORTEST_POLL, LONGEST_POLL)))
            }
            // Time stands still there, so no wait would end.
            Hold::Until(_) if self.now == Instant::MAX => Err(Delay::For(u64::MAX)),
            Hold::Until(time) => Err(Delay::For(between(self.now, time))),
            Hold::Forever => Err(Delay::Forever),
        }
    }

    fn hold(&self, cost: &Cost, spacing: u64) -> Hold {
        let Self { now, ref flights, .. } = *self;
        let mut hold = self.brake.hold(now, flights).max(self.gauges.hold(now, cost, flights));
        if flights.sent != 0 {
            let spaced = after(flights.last_sent_at, spacing);
            hold = hold.max(Hold::until(spaced.max(self.rate.next_at), now));
        }
        self.ledgers.iter().fold(hold, |hold, ledger| hold.max(ledger.hold(now, cost, flights)))
    }

    fn depart(&mut self, cost: &Cost) -> Flight {
        if self.flights.sent == 0 {
            let window = self.ledgers.iter().filter_map(Ledger::window).min();
            self.rate = LearnedRate::new(self.now, window.unwrap_or_default());
        }
        self.rate.sent(self.now);
        self.ledgers.iter_mut().for_each(|ledger| ledger.depart(self.now, cost));
        self.flights.depart(self.now, *cost)
    }

    pub fn is_probing(&self) -> bool {
        self.brake.is_probing()
    }

    pub fn pause(&mut self, wait: Duration) {
        self.brake.stop_until(after(self.now, of(wait)), &self.flights);
    }

    /// Ends `flight`. `fallback` is the pause after a refusal that names none.
    pub fn land(&mut self, flight: &Flight, outcome: Outcome<'_>, fallback: Option<Duration>) {
        match outcome {
            Outcome::Answered(report) => self.read(flight, report, fallback),
            Outcome::Unanswered => self.gauges.spend_unreported(flight),
            Outcome::NotSent => {}
        }
        let age = self.flights.land(flight);
        // Refused requests are charged too: some servers count them.
        let arrived = !matches!(outcome, Outcome::NotSent);
        for ledger in &mut self.ledgers {
            ledger.land(self.now, &flight.cost, age, arrived);
        }
    }

    fn read(&mut self, flight: &Flight, report: &Report, fallback: Option<Duration>) {
        let Self { now, ref flights, ref mut brake, ref mut rate, ref mut gauges, .. } = *self;
        self.round_trip = between(flight.sent_at, now);
        gauges.read(&Answer { now, flight, flights, report });

        if report.is_refusal() {
            // Where the headers explain a refusal, they will steer better than a guess.
            let explained = report.quotas().iter().any(|quota| is_spent(quota, &flight.cost));
            if is_throttled(report) && brake.is_news(flight) && !explained {
                rate.refused(now);
            }
            brake.refused(now, flight, flights, named_wait(report).or(fallback).map_or(0, of));
        } else if matches!(report.status(), 502..=504) {
            brake.failed(now, flight, flights);
        } else {
            if brake.is_news(flight) {
                rate.reopened(brake.resume_at);
            }
            rate.accepted(now);
            let guide = if !gauges.is_empty() || rate.is_revised {
                Guide::Server
            } else if self.ledgers.iter().any(Ledger::is_limited) {
                Guide::Documents
            } else {
                Guide::Nothing
            };
            brake.accepted(flight, flights, guide);
        }
    }
}
