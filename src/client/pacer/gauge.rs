//! Quotas as the server's headers report them.
//!
//! Responses come back in any order, so the newest is not always the truth. But the request that
//! reached the server last is among those answered in the last round trip or two, so the least
//! remainder among them is safe, and is exact for a fixed window.

use core::time::Duration;

use super::flights::{Flight, Flights, GENERATION};
use super::hold::{Hold, first_step, tail};
use super::nanos::{SECOND, after, of};
use crate::Instant;
use crate::client::Cost;
use crate::headers::{Report, ServerQuota, Unit};

/// As many as a [`Report`] holds, and as many as a `u8` has bits.
const GAUGES: usize = 8;
/// Stands in for a reset that is missing, or zero because the server rounds down.
const SHORTEST_GUESS: u64 = SECOND;
/// With fewer requests than this in the tail, holding one back would waste too much of the quota.
const FEWEST_TO_SPREAD: u64 = 3;
/// Stop when other clients took a third of what is left between two of our requests: the next gap
/// is longer, and they may take the rest.
const RIVAL_MARGIN: u64 = 3;

/// The response to a flight that has yet to land in `flights`.
pub(super) struct Answer<'a> {
    pub now: Instant,
    pub flight: &'a Flight,
    pub flights: &'a Flights,
    pub report: &'a Report,
}

/// Whether `quota` is too low for `cost`.
pub(super) fn is_spent(quota: &ServerQuota, cost: &Cost) -> bool {
    quota.remaining().is_some_and(|remaining| remaining < cost.of(quota.unit()).into())
}

/// What was learned in one round trip.
#[derive(Clone, Copy, Debug)]
struct Round {
    /// The least remainder reported, and when it resets.
    remaining: u64,
    reset_at: Instant,
    /// Spent by requests that brought no usable report.
    unreported: u64,
}

impl Round {
    const EMPTY: Self = Self { remaining: u64::MAX, reset_at: Instant::ZERO, unreported: 0 };

    fn merge(self, other: Self) -> Self {
        let lower = (other.remaining, self.reset_at) < (self.remaining, other.reset_at);
        let unreported = self.unreported.saturating_add(other.unreported);
        Self { unreported, ..if lower { other } else { self } }
    }

    fn left(&self) -> u64 {
        self.remaining.saturating_sub(self.unreported)
    }
}

/// One of the server's quotas.
#[derive(Debug)]
struct Gauge {
    unit: Unit,
    window: Option<Duration>,
    /// As stated, or else the most ever seen left.
    limit: u64,
    previous: Round,
    current: Round,
    previous_began: Instant,
    current_began: Instant,
    /// The number of the first request sent in the current round, which ends with the answer to
    /// that request or a later one.
    current_from: u64,
    /// The reset as it stood when the tail began. A sliding window's moves on with every request.
    spread_until: Instant,
}

impl Gauge {
    fn new(quota: &ServerQuota) -> Self {
        Self {
            unit: quota.unit(),
            window: quota.window(),
            limit: 0,
            previous: Round::EMPTY,
            current: Round::EMPTY,
            previous_began: Instant::ZERO,
            current_began: Instant::ZERO,
            current_from: 0,
            spread_until: Instant::ZERO,
        }
    }

    fn known(&self) -> Round {
        self.previous.merge(self.current)
    }

    fn hold(&self, now: Instant, cost: &Cost, flights: &Flights) -> Hold {
        let (known, cost) = (self.known(), u64::from(cost.of(self.unit)));
        let left = known.left().saturating_sub(flights.unanswered[self.unit as usize]);
        if left >= cost {
            self.spread(now, left, flights)
        } else if now >= known.reset_at && flights.underway.total() == 0 {
            // No reset promises a full quota, so one request goes to see.
            Hold::None
        } else if now >= known.reset_at || known.left() >= cost {
            Hold::ForAnswer
        } else {
            Hold::Until(known.reset_at)
        }
    }

    /// The last request is kept for the reset itself, where it finds the new quota at no risk.
    /// Steps go by the previous request's cost, or cheap requests would always overtake dear ones.
    fn spread(&self, now: Instant, left: u64, flights: &Flights) -> Hold {
        let (tail, step) = (tail(self.limit), u64::from(flights.last_cost.of(self.unit)));
        if left > tail || step == 0 || step * FEWEST_TO_SPREAD > tail {
            return Hold::None;
        }
        Hold::until(first_step(flights.last_sent_at, self.spread_until, left / step), now)
    }

    fn spend_unreported(&mut self, flight: &Flight) {
        let cost = flight.cost.of(self.unit).into();
        self.current.unreported = self.current.unreported.saturating_add(cost);
    }

    fn read(&mut self, answer: &Answer<'_>, quota: &ServerQuota) {
        let &Answer { now, flight, flights, report } = answer;
        if flight.sent_at + GENERATION < self.previous_began {
            // A slow call's news is old, and later requests have reported its cost.
            return;
        }
        let mut remaining = quota.remaining().unwrap_or_default();
        let retry_after = report.retry_after().filter(|_| is_spent(quota, &flight.cost));
        let reset = quota.reset().or(retry_after).or(self.window).filter(|reset| !reset.is_zero());
        let reset_at = after(now, reset.map_or(SHORTEST_GUESS, of));
        self.limit = quota.limit().unwrap_or(self.limit.max(remaining));

        let in_tail = remaining <= tail(self.limit);
        if flights.is_undisturbed(flight) {
            if in_tail && self.rivals_would_take(remaining, now, flight) {
                remaining = 0;
            }
            self.current = Round::EMPTY;
        }
        self.current = self.current.merge(Round { remaining, reset_at, unreported: 0 });
        if flight.number >= self.current_from || flights.is_undisturbed(flight) {
            self.previous = core::mem::replace(&mut self.current, Round::EMPTY);
            self.previous_began = core::mem::replace(&mut self.current_began, now);
            self.current_from = flights.sent;
        }
        if let Some(wait) = retry_after.filter(|_| report.is_refusal()) {
            // It takes precedence, since a reset may be the time to a full refill.
            [self.previous.reset_at, self.current.reset_at] = [after(now, of(wait)); 2];
        }
        let reset_at = self.known().reset_at;
        let spreading = in_tail && now < self.spread_until;
        self.spread_until = if spreading { self.spread_until.min(reset_at) } else { reset_at };
    }

    fn rivals_would_take(&self, remaining: u64, now: Instant, flight: &Flight) -> bool {
        let known = self.known();
        let expected = known.left().saturating_sub(flight.cost.of(self.unit).into());
        let taken = expected.saturating_sub(remaining);
        now < known.reset_at && taken >= remaining.div_ceil(RIVAL_MARGIN)
    }
}

/// Every quota that the server has lately reported.
#[derive(Debug)]
pub(super) struct Gauges(heapless::Vec<Gauge, GAUGES>);

impl Gauges {
    pub const fn new() -> Self {
        Self(heapless::Vec::new())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn hold(&self, now: Instant, cost: &Cost, flights: &Flights) -> Hold {
        self.0.iter().fold(Hold::None, |hold, gauge| hold.max(gauge.hold(now, cost, flights)))
    }

    /// Notes a request that may have arrived and told us nothing.
    pub fn spend_unreported(&mut self, flight: &Flight) {
        self.0.iter_mut().for_each(|gauge| gauge.spend_unreported(flight));
    }

    pub fn read(&mut self, answer: &Answer<'_>) {
        let Answer { flight, report, .. } = answer;
        // Bit `n` is set while quota `n` has a count that no gauge has read. Quotas that look
        // alike pair with gauges in order.
        let quotas = || report.quotas().iter().take(GAUGES).zip(0..);
        let mut unread = quotas()
            .fold(0u8, |bits, (quota, n)| bits | u8::from(quota.remaining().is_some()) << n);

        self.0.retain_mut(|gauge| {
            let same = quotas().find(|(quota, n)| {
                unread >> n & 1 == 1 && (quota.unit(), quota.window()) == (gauge.unit, gauge.window)
            });
            let Some((quota, n)) = same else {
                gauge.spend_unreported(flight);
                // A failing server's silence does not mean that the quota is gone.
                return flight.sent_at < gauge.known().reset_at || report.status() >= 500;
            };
            unread ^= 1 << n;
            gauge.read(answer, quota);
            true
        });
        for (quota, _) in quotas().filter(|(_, n)| unread >> n & 1 == 1) {
            let mut gauge = Gauge::new(quota);
            gauge.read(answer, quota);
            // If full, there is room again once the gauges no longer reported have reset.
            let _ = self.0.push(gauge);
        }
    }
}
