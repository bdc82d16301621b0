//! The requests that every algorithm answers alike: free ones, oversized ones,
//! and any under a zero or unlimited quota.

use crate::{Decision, Quota};

/// The largest cost that an algorithm has to work out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Capacity {
    /// Zero when unlimited, so that one comparison finds every special case.
    largest: u32,
    unlimited: bool,
}

impl Capacity {
    pub(super) const fn new(quota: Quota, largest: u32) -> Self {
        let unlimited = quota.is_unlimited();
        Self { largest: if unlimited { 0 } else { largest }, unlimited }
    }

    /// Whether the answer to `cost` depends on what has been used.
    #[inline]
    pub(super) const fn fits(self, cost: u32) -> bool {
        cost.wrapping_sub(1) < self.largest
    }

    /// Whether taking `cost` leaves a mark.
    #[inline]
    pub(super) const fn counts(self, cost: u32) -> bool {
        self.fits(cost) || (cost != 0 && !self.unlimited)
    }

    /// The answer to a cost that does not fit, given how things stand.
    #[inline]
    pub(super) const fn outright(self, cost: u32, standing: Decision) -> Decision {
        if self.unlimited {
            Decision::UNLIMITED
        } else if cost == 0 && self.largest != 0 {
            standing
        } else {
            standing.never()
        }
    }
}
