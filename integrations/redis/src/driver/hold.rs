//! Taking turns.
//!
//! Compare-and-set favours the gateway nearest the store, which could starve a distant one.
//! So a gateway that keeps losing has the store append a hold to the value, and
//! others give way until it has written. A hold bears only on who goes next, never on a decision.

use std::time::Duration;

use ratecore::Instant;

/// No entry ends with this byte.
const MARK: u8 = b'H';

#[derive(Clone, Copy)]
pub(super) struct Hold {
    pub(super) gateway: u64,
    pub(super) placed_at: Instant,
}

impl Hold {
    pub(super) fn encode(self) -> [u8; 17] {
        let mut bytes = [MARK; 17];
        bytes[..8].copy_from_slice(&self.gateway.to_le_bytes());
        bytes[8..16].copy_from_slice(&self.placed_at.as_nanos().to_le_bytes());
        bytes
    }

    /// A stored value's hold, if it has one, and its entry.
    pub(super) fn split(value: &[u8]) -> (Option<Self>, &[u8]) {
        let held = || {
            let (rest, placed_at) = value.strip_suffix(&[MARK])?.split_last_chunk()?;
            let (entry, gateway) = rest.split_last_chunk()?;
            let placed_at = Instant::from_nanos(u64::from_le_bytes(*placed_at));
            Some((Some(Self { gateway: u64::from_le_bytes(*gateway), placed_at }), entry))
        };
        held().unwrap_or((None, value))
    }

    /// Its gateway needs two round trips, and no swap succeeds unless one fits in the tolerance.
    pub(super) fn stands(self, now: Instant, tolerance: Duration) -> bool {
        Duration::from_nanos(now.as_nanos().abs_diff(self.placed_at.as_nanos()))
            < tolerance.saturating_mul(2)
    }
}
