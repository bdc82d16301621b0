//! Requests that have been sent and not yet answered.

use core::time::Duration;

use crate::Instant;
use crate::client::cost::{Cost, UNITS};

/// A request is taken to have reached the server after one to two generations, answered or not.
/// Two seconds cover a handshake with one lost packet; longer would slow long calls for nothing.
pub(super) const GENERATION: Duration = Duration::from_secs(2);

/// One request, as it was when sent.
#[derive(Clone, Copy, Debug)]
pub(super) struct Flight {
    pub cost: Cost,
    pub sent_at: Instant,
    /// How many requests were sent before it.
    pub number: u64,
    /// How many had landed by then.
    landed: u64,
    generation: u64,
}

/// How long a request has been out.
#[derive(Clone, Copy, Debug)]
pub(super) enum Age {
    Young,
    Old,
    /// So long that it is already counted as having arrived.
    Overdue,
}

/// An amount that may still be on its way to the server, by generation.
#[derive(Clone, Copy, Debug)]
pub(super) struct Underway {
    young: u64,
    old: u64,
}

impl Underway {
    pub const NONE: Self = Self { young: 0, old: 0 };

    pub fn total(&self) -> u64 {
        self.young.saturating_add(self.old)
    }

    pub fn add(&mut self, amount: u64) {
        self.young = self.young.saturating_add(amount);
    }

    /// Whether the amount was still counted here.
    pub fn remove(&mut self, amount: u64, age: Age) -> bool {
        let generation = match age {
            Age::Young => &mut self.young,
            Age::Old => &mut self.old,
            Age::Overdue => return false,
        };
        *generation = generation.saturating_sub(amount);
        true
    }

    /// Starts a generation, and returns the amount that is now overdue.
    pub fn age(&mut self) -> u64 {
        core::mem::replace(&mut self.old, core::mem::take(&mut self.young))
    }
}

/// Counts requests in flight in constant space, however many workers there are.
#[derive(Debug)]
pub(super) struct Flights {
    pub sent: u64,
    landed: u64,
    pub last_sent_at: Instant,
    pub last_cost: Cost,
    /// The cost of every unanswered request, however old.
    pub unanswered: [u64; UNITS],
    pub underway: Underway,
    generation: u64,
    generation_ends: Instant,
}

impl Flights {
    pub const NONE: Self = Self {
        sent: 0,
        landed: 0,
        last_sent_at: Instant::ZERO,
        last_cost: Cost::ONE,
        unanswered: [0; UNITS],
        underway: Underway::NONE,
        generation: 0,
        generation_ends: Instant::ZERO,
    };

    pub fn in_flight(&self) -> u64 {
        self.sent - self.landed
    }

    /// Ends a generation with requests underway if its time has come, and says when that was.
    pub fn age(&mut self, now: Instant) -> Option<Instant> {
        let ended = self.generation_ends;
        if now < ended || self.underway.total() == 0 {
            return None;
        }
        self.underway.age();
        self.generation += 1;
        self.generation_ends = ended + GENERATION;
        Some(ended)
    }

    pub fn depart(&mut self, now: Instant, cost: Cost) -> Flight {
        if self.underway.total() == 0 {
            self.generation_ends = now + GENERATION;
        }
        let (number, landed, generation) = (self.sent, self.landed, self.generation);
        self.sent += 1;
        (self.last_sent_at, self.last_cost) = (now, cost);
        self.underway.add(1);
        for (total, amount) in self.unanswered.iter_mut().zip(cost.0) {
            *total = total.wrapping_add(amount.into());
        }
        Flight { cost, sent_at: now, number, landed, generation }
    }

    /// Whether no other request has landed since `flight` left.
    pub fn is_undisturbed(&self, flight: &Flight) -> bool {
        self.landed == flight.landed
    }

    pub fn land(&mut self, flight: &Flight) -> Age {
        let age = match self.generation - flight.generation {
            0 => Age::Young,
            1 => Age::Old,
            _ => Age::Overdue,
        };
        self.landed += 1;
        self.underway.remove(1, age);
        for (total, amount) in self.unanswered.iter_mut().zip(flight.cost.0) {
            *total = total.wrapping_sub(amount.into());
        }
        age
    }
}
