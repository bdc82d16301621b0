use core::num::NonZeroU32;

use crate::math::{mul_low, product};

/// A wait in nanoseconds, as a fraction that has not been divided yet.
///
/// The sliding counter's wait has a divisor that changes with every window, so
/// it cannot be inverted in advance. Every other wait is over one.
#[derive(Clone, Copy)]
pub(crate) struct Wait {
    low: u64,
    high: u32,
    divisor: NonZeroU32,
}

impl Wait {
    #[inline]
    pub(crate) const fn nanos(nanos: u64) -> Self {
        Self { low: nanos, high: 0, divisor: NonZeroU32::MIN }
    }

    /// `dividend / divisor`, which must be below 2^64.
    #[inline]
    pub(crate) const fn ratio(dividend: u128, divisor: NonZeroU32) -> Self {
        Self { low: dividend as u64, high: (dividend >> 64) as u32, divisor }
    }

    /// The value of a wait made by [`Self::nanos`].
    #[inline]
    pub(super) const fn whole(self) -> u64 {
        self.low
    }

    #[inline]
    pub(super) const fn ceil(self) -> u64 {
        let divisor = self.divisor.get() as u64;
        if divisor == 1 {
            return self.low;
        }
        // Long division in two 32-bit digits spares firmware the 128-bit routine.
        let upper = (self.high as u64) << 32 | self.low >> 32;
        let lower = (upper % divisor) << 32 | self.low as u32 as u64;
        ((upper / divisor) << 32) + lower.div_ceil(divisor)
    }

    #[inline]
    pub(super) fn longer(self, other: Self) -> Self {
        let cross = |a: Self, b: Self| {
            let divisor = b.divisor.get();
            (u128::from(mul_low(a.high.into(), divisor)) << 64) + product(a.low, divisor.into())
        };
        if cross(self, other) < cross(other, self) { other } else { self }
    }
}
