//! Stops every worker after a refusal, and lets them back gradually.

use super::flights::{Flight, Flights};
use super::hold::Hold;
use super::nanos::{SECOND, after};
use crate::Instant;

/// How far a documented quota alone opens things up at once. An earlier run may have spent it, and
/// this many refusals get no key suspended.
const DOCUMENTED_PLACES: u64 = 8;
/// Pauses double for a server that names no wait or refuses the probe: six probes in a minute.
const FIRST_PAUSE: u64 = SECOND;
const LONGEST_PAUSE: u64 = 60 * SECOND;
/// Failures in a row that mean an outage. More than one request's default attempts, and rare by
/// chance even when a tenth of all requests fail.
const OUTAGE: u32 = 5;
/// A pace that is still too fast mostly shows within this many requests.
const PROBATION: u32 = 8;

/// What the pacer has to steer by.
#[derive(Clone, Copy)]
pub(super) enum Guide {
    /// Its headers, or a rate measured more than once.
    Server,
    Documents,
    Nothing,
}

#[derive(Debug)]
pub(super) struct Brake {
    pub resume_at: Instant,
    /// Requests numbered below this left before the last stop, so they say nothing new.
    stopped_at: u64,
    /// The next pause, which grows until a request gets through.
    pause: u64,
    failures: u32,
    /// Answers still needed to trust that the last stop is over.
    probation: u32,
    /// Answers since the last stop that came with something to steer by, and without.
    guided: u64,
    blind: u64,
}

impl Brake {
    pub const NEW: Self = Self {
        resume_at: Instant::ZERO,
        stopped_at: 0,
        pause: FIRST_PAUSE,
        failures: 0,
        probation: 0,
        guided: 0,
        blind: 0,
    };

    /// How many requests may be underway, and so be refused at once. Blind, that is 5 after 60
    /// answers, 12 after 120 and 93 after 500: a small quota is met gently, and a large one soon.
    fn places(&self) -> u64 {
        1 + self.guided + self.blind / 16 + self.blind.min(u32::MAX.into()).pow(2) / 4096
    }

    pub fn hold(&self, now: Instant, flights: &Flights) -> Hold {
        let full = flights.underway.total() >= self.places();
        Hold::until(self.resume_at, now).max(if full { Hold::ForAnswer } else { Hold::None })
    }

    /// Whether `flight` left after the last stop.
    pub fn is_news(&self, flight: &Flight) -> bool {
        flight.number >= self.stopped_at
    }

    /// Whether the server said no so lately that it may well do so again.
    pub fn is_probing(&self) -> bool {
        self.probation > 0
    }

    /// A stop that the caller asks for.
    pub fn stop_until(&mut self, time: Instant, flights: &Flights) {
        self.stopped_at = flights.sent;
        self.pause_until(time);
    }

    fn pause_until(&mut self, time: Instant) {
        self.resume_at = self.resume_at.max(time);
        (self.guided, self.blind) = (0, 0);
    }

    pub fn refused(&mut self, now: Instant, flight: &Flight, flights: &Flights, mut wait: u64) {
        if self.is_news(flight) {
            // A named wait is believed once. After that the pauses grow, whatever the server says.
            if self.pause > FIRST_PAUSE || wait == 0 {
                wait = wait.max(self.pause);
            }
            self.pause = LONGEST_PAUSE.min(self.pause * 2);
            (self.stopped_at, self.probation) = (flights.sent, PROBATION);
        }
        self.pause_until(after(now, wait));
    }

    /// Notes that the server was unavailable, without its asking for a wait.
    pub fn failed(&mut self, now: Instant, flight: &Flight, flights: &Flights) {
        self.failures = self.failures.saturating_add(1);
        if self.failures >= OUTAGE && self.is_news(flight) {
            self.refused(now, flight, flights, 0);
        }
    }

    /// Opens up. With a good `guide`, the places double each round trip.
    pub fn accepted(&mut self, flight: &Flight, flights: &Flights, guide: Guide) {
        if !self.is_news(flight) {
            return;
        }
        (self.pause, self.failures) = (FIRST_PAUSE, 0);
        self.probation = self.probation.saturating_sub(1);
        // Places that go unused prove nothing about the server.
        if flights.in_flight() * 4 >= self.places() * 3 {
            match guide {
                Guide::Server => self.guided += 1,
                Guide::Documents if self.places() < DOCUMENTED_PLACES => self.guided += 1,
                Guide::Documents | Guide::Nothing => self.blind += 1,
            }
        }
    }
}
