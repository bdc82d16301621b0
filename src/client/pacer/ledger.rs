//! A documented quota, kept as the server must be keeping it.
//!
//! A request reaches the server some time between its sending and its answer. So it holds its
//! share from the first and is booked at the second, and no latency can put one too many in the
//! server's window.

use super::flights::{Age, Flights, Underway};
use super::hold::{Hold, first_step, tail};
use crate::client::Cost;
use crate::headers::Unit;
use crate::{Algorithm, Decision, Gcra, Instant, Quota, SlidingWindow};

/// Exact for the common 60 a minute, and within a 64th of any larger quota.
const SLOTS: usize = 64;

/// One member is always unlimited.
type Rule = (SlidingWindow<SLOTS>, Gcra);

/// A quota with a burst of its own is a token bucket. Any other is kept as a sliding window, which
/// also satisfies a fixed window or a bucket of that size.
const fn rule(quota: Quota) -> Rule {
    if quota.burst() == quota.limit() {
        (SlidingWindow::new(quota), Gcra::new(Quota::UNLIMITED))
    } else {
        (SlidingWindow::new(Quota::UNLIMITED), Gcra::new(quota))
    }
}

#[derive(Debug)]
pub(super) struct Ledger {
    unit: Unit,
    rule: Rule,
    booked: <Rule as Algorithm>::State,
    underway: Underway,
    /// Once the window is full, units return as they were spent and need no more spreading.
    saturated_until: Instant,
}

impl Ledger {
    pub const fn each<const QUOTAS: usize>(quotas: [(Unit, Quota); QUOTAS]) -> [Self; QUOTAS] {
        let mut ledgers = [const {
            Self {
                unit: Unit::Requests,
                rule: rule(Quota::UNLIMITED),
                booked: Rule::FRESH,
                underway: Underway::NONE,
                saturated_until: Instant::ZERO,
            }
        }; QUOTAS];
        let mut index = 0;
        while index < QUOTAS {
            ledgers[index].unit = quotas[index].0;
            ledgers[index].rule = rule(quotas[index].1);
            index += 1;
        }
        ledgers
    }

    /// The decision on `amount` more than is underway.
    #[inline(never)]
    fn assess(&self, now: Instant, amount: u64) -> Decision {
        match self.underway.total().saturating_add(amount).try_into() {
            Ok(total) => self.rule.assess(&self.booked, now, total),
            Err(_) if self.largest().is_none() => Decision::UNLIMITED,
            Err(_) => Decision::UNLIMITED.never(),
        }
    }

    #[inline(never)]
    fn book(&mut self, now: Instant, amount: u64) {
        self.rule.commit(&mut self.booked, now, amount.try_into().unwrap_or(u32::MAX));
    }

    /// The window's length in nanoseconds, unless this is a bucket or unlimited.
    pub fn window(&self) -> Option<u64> {
        let quota = self.rule.0.quota();
        (!quota.is_unlimited()).then_some(quota.period_nanos())
    }

    /// The most that one request may cost, unless the quota is unlimited.
    pub fn largest(&self) -> Option<u32> {
        let quotas = [self.rule.0.quota(), self.rule.1.quota()];
        quotas.into_iter().find(|quota| !quota.is_unlimited()).map(Quota::burst)
    }

    pub fn hold(&self, now: Instant, cost: &Cost, flights: &Flights) -> Hold {
        let cost = cost.of(self.unit);
        if cost == 0 {
            return Hold::None;
        }
        let decision = self.assess(now, cost.into());
        match decision.retry_after() {
            Some(wait) => Hold::Until(now + wait),
            None if decision.is_allowed() => {
                let left = u64::from(decision.remaining().unwrap_or(u32::MAX)) + u64::from(cost);
                self.spread(now, left, flights)
            }
            None if self.largest() < Some(cost) => Hold::Forever,
            None => Hold::ForAnswer,
        }
    }

    /// Spreads the last of a window over the time until more returns.
    fn spread(&self, now: Instant, left: u64, flights: &Flights) -> Hold {
        let window = self.rule.0.quota();
        if window.is_unlimited() || left > tail(window.limit().into()) || now < self.saturated_until
        {
            return Hold::None;
        }
        let more_at = now + self.assess(now, left + 1).retry_after().unwrap_or_default();
        let Some(steps) = left.checked_div(flights.last_cost.of(self.unit).into()) else {
            return Hold::None;
        };
        Hold::until(first_step(flights.last_sent_at, more_at, steps + 1), now)
    }

    pub fn depart(&mut self, now: Instant, cost: &Cost) {
        let cost = cost.of(self.unit).into();
        self.underway.add(cost);
        if !self.assess(now, cost).is_allowed() {
            self.saturated_until = now + self.rule.0.quota().period();
        }
    }

    pub fn land(&mut self, now: Instant, cost: &Cost, age: Age, arrived: bool) {
        let cost = cost.of(self.unit).into();
        if self.underway.remove(cost, age) && arrived {
            self.book(now, cost);
        }
    }

    /// Books what has been underway too long, as a generation ends at `now`.
    pub fn age(&mut self, now: Instant) {
        let overdue = self.underway.age();
        self.book(now, overdue);
    }
}
