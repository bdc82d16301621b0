//! Division by a constant, done with multiplications.
//!
//! A 64-bit division is hundreds of instructions on a Cortex-M0, so every
//! divisor that a rule knows in advance is inverted once, in a `const fn`.

/// The upper half of a 128-bit product.
#[inline]
pub(crate) const fn mul_high(a: u64, b: u64) -> u64 {
    ((a as u128 * b as u128) >> 64) as u64
}

/// A factor in 64.64 fixed point.
///
/// It is rounded up, so a product that is truly whole never comes out one short.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Scale {
    whole: u64,
    fraction: u64,
}

impl Scale {
    /// `numerator / denominator`, which must be below 2^64.
    pub(crate) const fn new(numerator: u128, denominator: u64) -> Self {
        let denominator = denominator as u128;
        let fraction = ((numerator % denominator) << 64).div_ceil(denominator);
        Self { whole: (numerator / denominator) as u64, fraction: fraction as u64 }
    }

    /// The largest value whose product is at most `ceiling`, or slightly less.
    pub(crate) const fn largest_within(self, ceiling: u64) -> u64 {
        let factor = (self.whole as u128) << 64 | self.fraction as u128;
        let largest = ((ceiling as u128) << 64) / factor;
        if largest > u64::MAX as u128 { u64::MAX } else { largest as u64 }
    }

    /// The product, rounded down. Callers bound `value` with [`Self::largest_within`].
    #[inline]
    pub(crate) const fn apply(self, value: u64) -> u64 {
        let whole = value.wrapping_mul(self.whole);
        if self.fraction == 0 { whole } else { whole.wrapping_add(mul_high(value, self.fraction)) }
    }
}

/// A divisor from 1 to 2^62, with its reciprocal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Divisor {
    value: u64,
    /// The halves of `(2^128 - 1) / value`. A `u128` would double the alignment.
    high: u64,
    low: u64,
}

impl Divisor {
    pub(crate) const fn new(value: u64) -> Self {
        let reciprocal = u128::MAX / value as u128;
        Self { value, high: (reciprocal >> 64) as u64, low: reciprocal as u64 }
    }

    /// `dividend % self`.
    #[inline]
    pub(crate) const fn remainder(self, dividend: u64) -> u64 {
        // The estimated quotient is right or one short.
        let rest = dividend - mul_high(dividend, self.high) * self.value;
        if rest >= self.value { rest - self.value } else { rest }
    }

    /// `amount * part / self`, rounded up, for a `part` no larger than `self`.
    #[inline]
    pub(crate) const fn share(self, amount: u32, part: u64) -> u64 {
        let amount = amount as u64;
        let weight = part * self.high + mul_high(part, self.low);
        let estimate = mul_high(amount, weight);
        // The estimate is the floor or one short, so the true difference fits in 64 bits.
        let rest = amount.wrapping_mul(part).wrapping_sub(estimate.wrapping_mul(self.value));
        estimate + (rest > 0) as u64 + (rest > self.value) as u64
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    /// Every magnitude is as likely as any other.
    fn magnitudes(most: u64) -> impl Strategy<Value = u64> {
        prop_oneof![
            (1..=most, 0..64u32).prop_map(|(value, shift)| (value >> shift).max(1)),
            Just(most)
        ]
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 20_000,
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn remainder_matches_division(divisor in magnitudes(1 << 62), dividend in magnitudes(u64::MAX)) {
            prop_assert_eq!(Divisor::new(divisor).remainder(dividend), dividend % divisor);
        }

        #[test]
        fn share_matches_division(
            divisor in magnitudes(1 << 62),
            amount in magnitudes(u32::MAX.into()),
            part in magnitudes(u64::MAX),
        ) {
            let part = part.min(divisor);
            let exact = (u128::from(amount) * u128::from(part)).div_ceil(divisor.into());
            prop_assert_eq!(u128::from(Divisor::new(divisor).share(amount as u32, part)), exact);
        }
    }
}
