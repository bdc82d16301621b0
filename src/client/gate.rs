//! Lets one retry through at a time.

use core::time::Duration;

use crate::Instant;
use crate::sync::Lock;

/// A retry that is never answered must not hold up the others for ever. Few calls take longer.
const LONGEST_HOLD: Duration = Duration::from_secs(30);

/// Serialises the retries on one API key, across its workers and pacers.
///
/// A [`Driver`](super::Driver) has one of its own.
///
/// ```
/// use ratecore::Instant;
/// use ratecore::client::RetryGate;
///
/// let (gate, now) = (RetryGate::new(), Instant::ZERO);
/// let pass = gate.enter(now);
/// assert!(pass.is_some() && gate.enter(now).is_none());
/// drop(pass);
/// assert!(gate.enter(now).is_some());
/// ```
#[derive(Debug)]
pub struct RetryGate {
    /// When the present holder entered, which also tells it from a holder that overstayed.
    held_since: Lock<Option<Instant>>,
}

impl RetryGate {
    /// An open gate.
    pub const fn new() -> Self {
        Self { held_since: Lock::new(None) }
    }

    /// Takes the gate, unless another retry took it in the last 30 s and still holds it.
    #[must_use]
    pub fn enter(&self, now: Instant) -> Option<RetryPass<'_>> {
        self.held_since.with(|held| {
            if held.is_some_and(|since| now.saturating_duration_since(since) < LONGEST_HOLD) {
                return None;
            }
            *held = Some(now);
            Some(RetryPass { gate: self, since: now })
        })
    }
}

impl Default for RetryGate {
    fn default() -> Self {
        Self::new()
    }
}

/// Holds a [`RetryGate`] until dropped. Keep it until the retry is answered.
#[derive(Debug)]
pub struct RetryPass<'a> {
    gate: &'a RetryGate,
    since: Instant,
}

impl Drop for RetryPass<'_> {
    fn drop(&mut self) {
        self.gate.held_since.with(|held| held.take_if(|since| *since == self.since));
    }
}
