//! What each part of the pacer can ask a request to wait for.

use super::nanos::{after, between};
use crate::Instant;

/// Why a request cannot go yet, weakest first, so that `max` combines holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Hold {
    None,
    /// Until a request in flight is answered, which may be at any moment.
    ForAnswer,
    Until(Instant),
    Forever,
}

impl Hold {
    pub(super) fn until(time: Instant, now: Instant) -> Self {
        if time > now { Self::Until(time) } else { Self::None }
    }
}

/// The last tenth of a quota, which is spread over the time to its reset.
///
/// A tenth keeps nine in ten requests at full speed, and still leaves enough to notice a refill or
/// another client.
pub(super) const fn tail(limit: u64) -> u64 {
    limit / 10
}

/// The end of the first of `steps` equal steps from `start` to `end`.
pub(super) fn first_step(start: Instant, end: Instant, steps: u64) -> Instant {
    after(start, between(start, end) / steps.max(1))
}
