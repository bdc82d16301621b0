//! What one request takes from each of a server's quotas.

use crate::headers::Unit;

/// How many kinds of [`Unit`] there are: `Other` is the last.
pub(super) const UNITS: usize = Unit::Other as usize + 1;

/// What one request takes from each of a server's quotas: one of every unit, unless stated.
///
/// ```
/// use ratecore::client::Cost;
/// use ratecore::headers::Unit;
///
/// let completion = Cost::ONE.with(Unit::Tokens, 1_500);
/// assert_eq!((completion.of(Unit::Requests), completion.of(Unit::Tokens)), (1, 1_500));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cost(pub(super) [u32; UNITS]);

impl Cost {
    /// A plain request.
    pub const ONE: Self = Self([1; UNITS]);

    /// States the cost in one unit. Where it is not known beforehand, give an upper estimate.
    #[must_use]
    pub const fn with(mut self, unit: Unit, amount: u32) -> Self {
        self.0[unit as usize] = amount;
        self
    }

    /// The cost in one unit.
    pub const fn of(&self, unit: Unit) -> u32 {
        self.0[unit as usize]
    }
}

impl Default for Cost {
    fn default() -> Self {
        Self::ONE
    }
}
