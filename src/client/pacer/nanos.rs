//! Spans as plain nanoseconds. Each conversion to or from a `Duration` is a long multiplication or
//! division, which costs firmware flash wherever it stands.

use core::time::Duration;

use crate::Instant;
use crate::time::saturating_nanos;

pub(super) const SECOND: u64 = 1_000_000_000;

#[inline(never)]
pub(super) const fn of(duration: Duration) -> u64 {
    saturating_nanos(duration)
}

pub(super) const fn after(start: Instant, nanos: u64) -> Instant {
    Instant::from_nanos(start.as_nanos().saturating_add(nanos))
}

/// Zero if `end` is the earlier.
pub(super) const fn between(start: Instant, end: Instant) -> u64 {
    end.as_nanos().saturating_sub(start.as_nanos())
}
