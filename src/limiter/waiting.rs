//! Waiting until a request is allowed.

use core::ops::ControlFlow::{self, Break, Continue};
use core::time::Duration;

use super::Limit;
use crate::{Clock, Decision, Instant};

/// One request's wait, which gives up its slot if it is dropped early.
struct Waiter<L: Limit> {
    limit: L,
    cost: u32,
    slot: Option<(Instant, Decision)>,
}

impl<L: Limit> Waiter<L> {
    /// The decision, or how long to sleep before asking again.
    fn step(&mut self) -> ControlFlow<Decision, Duration> {
        let (at, decision) = match self.slot {
            Some(slot) => slot,
            None => match self
                .limit
                .visit(Clock::now, |mut visit| visit.reserve(self.cost, Duration::MAX))
            {
                Ok((reservation, decision)) if reservation.delay().is_zero() => {
                    return Break(decision);
                }
                Ok((reservation, decision)) => *self.slot.insert((reservation.at(), decision)),
                Err(denial) => return denial.retry_after().map_or(Break(denial), Continue),
            },
        };
        // Ask the clock rather than trust the sleep, which may round down.
        match at.saturating_duration_since(self.limit.clock().now()) {
            Duration::ZERO => {
                self.slot = None;
                Break(decision)
            }
            left => Continue(left),
        }
    }
}

impl<L: Limit> Drop for Waiter<L> {
    fn drop(&mut self) {
        if let Some((at, _)) = self.slot {
            self.limit.visit(Clock::now, |mut visit| visit.refund(at, self.cost));
        }
    }
}

pub(super) async fn wait<Sleep: Future<Output = ()>>(
    limit: impl Limit,
    cost: u32,
    mut sleep: impl FnMut(Duration) -> Sleep,
) -> Decision {
    let mut waiter = Waiter { limit, cost, slot: None };
    loop {
        match waiter.step() {
            Break(decision) => return decision,
            Continue(delay) => sleep(delay).await,
        }
    }
}

#[cfg(feature = "std")]
pub(super) fn wait_blocking(limit: impl Limit, cost: u32) -> Decision {
    let mut waiter = Waiter { limit, cost, slot: None };
    loop {
        match waiter.step() {
            Break(decision) => return decision,
            Continue(delay) => std::thread::sleep(delay),
        }
    }
}
