//! A documented quota, kept as the server must be keeping it.
//!
//! A request reaches the server some time between its sending and its answer. So it holds its
//! share from the first and is booked at the second, and no latency can put one too many in the
//! server's window.

use super::flights::{Age, Flights, Underway};
use super::hold::{Hold, first_step, tail};
use super::nanos::after;
use crate::algorithm::{GcraState, SlidingWindowState};
use crate::client::Cost;
use crate::headers::Unit;
use crate::{Algorithm, Decision, Gcra, Instant, Quota, SlidingWindow};

/// Exact for the common 60 a minute, and within a 64th of any larger quota.
const SLOTS: usize = 64;

/// A quota with a burst of its own is a token bucket. Any other is kept as a sliding window, which
/// also satisfies a fixed window or a bucket of that size.
#[derive(Clone, Copy, Debug)]
enum Rule {
    Window(SlidingWindow<SLOTS>),
    Bucket(Gcra),
}

#[derive(Debug)]
pub(super) struct Ledger {
    unit: Unit,
    quota: Quota,
    rule: Rule,
    window: SlidingWindowState<SLOTS>,
    bucket: GcraState,
    underway: Underway,
    /// Once the window is full, units return as they were spent and need no more spreading.
    saturated_until: Instant,
}

impl Ledger {
    pub const fn each<const QUOTAS: usize>(quotas: [(Unit, Quota); QUOTAS]) -> [Self; QUOTAS] {
        let mut ledgers = [const {
            Self {
                unit: Unit::Requests,
                quota: Quota::ZERO,
                rule: Rule::Window(SlidingWindow::new(Quota::ZERO)),
                window: SlidingWindow::FRESH,
                bucket: <Gcra>::FRESH,
                underway: Underway::NONE,
                saturated_until: Instant::ZERO,
            }
        }; QUOTAS];
        let mut index = 0;
        while index < QUOTAS {
            let (ledger, (unit, quota)) = (&mut ledgers[index], quotas[index]);
            (ledger.unit, ledger.quota) = (unit, quota);
            ledger.rule = if quota.burst() == quota.limit() {
                Rule::Window(SlidingWindow::new(quota))
            } else {
                Rule::Bucket(Gcra::new(quota))
            };
            index += 1;
        }
        ledgers
    }

    /// The decision on `amount` more than is underway.
    #[inline(never)]
    fn assess(&self, now: Instant, amount: u64) -> Decision {
        match (self.underway.total().saturating_add(amount).try_into(), &self.rule) {
            _ if !self.is_limited() => Decision::UNLIMITED,
            (Ok(total), Rule::Window(rule)) => rule.assess(&self.window, now, total),
            (Ok(total), Rule::Bucket(rule)) => rule.assess(&self.bucket, now, total),
            (Err(_), _) => Decision::UNLIMITED.never(),
        }
    }

    #[inline(never)]
    fn book(&mut self, now: Instant, amount: u64) {
        let amount = amount.try_into().unwrap_or(u32::MAX);
        match &self.rule {
            Rule::Window(rule) => rule.commit(&mut self.window, now, amount),
            Rule::Bucket(rule) => rule.commit(&mut self.bucket, now, amount),
        }
    }

    pub fn is_limited(&self) -> bool {
        !self.quota.is_unlimited()
    }

    /// The window's length in nanoseconds, unless this is a bucket or unlimited.
    pub fn window(&self) -> Option<u64> {
        let is_window = matches!(self.rule, Rule::Window(_)) && self.is_limited();
        is_window.then_some(self.quota.period_nanos())
    }

    pub fn hold(&self, now: Instant, cost: &Cost, flights: &Flights) -> Hold {
        let cost = cost.of(self.unit);
        if cost == 0 {
            return Hold::None;
        }
        let decision = self.assess(now, cost.into());
        match decision.retry_nanos() {
            Some(wait) => Hold::Until(after(now, wait)),
            None if decision.is_allowed() => {
                let left = u64::from(decision.remaining().unwrap_or(u32::MAX)) + u64::from(cost);
                self.spread(now, left, flights)
            }
            None if self.quota.burst() < cost => Hold::Forever,
            None => Hold::ForAnswer,
        }
    }

    /// Spreads the last of a window over the time until more returns.
    fn spread(&self, now: Instant, left: u64, flights: &Flights) -> Hold {
        let in_tail = self.window().is_some() && left <= tail(self.quota.limit().into());
        if !in_tail || now < self.saturated_until {
            return Hold::None;
        }
        let more_at = after(now, self.assess(now, left + 1).retry_nanos().unwrap_or_default());
        let Some(steps) = left.checked_div(flights.last_cost.of(self.unit).into()) else {
            return Hold::None;
        };
        Hold::until(first_step(flights.last_sent_at, more_at, steps + 1), now)
    }

    pub fn depart(&mut self, now: Instant, cost: &Cost) {
        let cost = cost.of(self.unit).into();
        self.underway.add(cost);
        if !self.assess(now, cost).is_allowed() {
            self.saturated_until = after(now, self.quota.period_nanos());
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
