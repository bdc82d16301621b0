//! Division by a constant, done with multiplications.
//!
//! A 64-bit division is hundreds of instructions on a Cortex-M0, so every
//! divisor that a rule knows in advance is inverted once, in a `const fn`.

mod wide;

pub(crate) use wide::{mul_high, mul_low, product, quotient};

/// A factor in 32.64 fixed point.
///
/// It is rounded up, so a product that is truly whole never comes out one short.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Scale {
    whole: u32,
    fraction: u64,
}

impl Scale {
    /// `numerator / denominator`, which must be above 0 and below 2^32.
    pub(crate) const fn new(numerator: u64, denominator: u64) -> Self {
        let factor = quotient(((numerator as u128) << 64) - 1, denominator as u128) + 1;
        Self { whole: (factor >> 64) as u32, fraction: factor as u64 }
    }

    /// The largest value whose product is at most `ceiling`, or slightly less.
    pub(crate) const fn largest_within(self, ceiling: u64) -> u64 {
        let largest = quotient((ceiling as u128) << 64, self.bits());
        if largest > u64::MAX as u128 { u64::MAX } else { largest as u64 }
    }

    /// The product, rounded down. Callers bound `value` with [`Self::largest_within`].
    #[inline]
    pub(crate) const fn apply(self, value: u64) -> u64 {
        let whole = mul_low(value, self.whole);
        if self.fraction == 0 { whole } else { whole.wrapping_add(mul_high(value, self.fraction)) }
    }

    /// The least value whose product reaches `target`, given an `estimate` at most three short of it.
    #[inline]
    pub(crate) const fn least_reaching(self, target: u64, estimate: u64) -> u64 {
        // Near the end of the range the products wrap, so compare by difference.
        let whole = mul_low(estimate, self.whole).wrapping_sub(target);
        let excess = product(estimate, self.fraction).wrapping_add((whole as u128) << 64) as i128;
        let step = self.bits() as i128;
        estimate + (excess < 0) as u64 + (excess < -step) as u64 + (excess < -2 * step) as u64
    }

    #[inline]
    const fn bits(self) -> u128 {
        (self.whole as u128) << 64 | self.fraction as u128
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
        let reciprocal = quotient(u128::MAX, value as u128);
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
        let weight = part * self.high + mul_high(part, self.low);
        let estimate = mul_high(weight, amount as u64);
        // The estimate is the floor or one short, so the true difference fits in 64 bits.
        let rest = mul_low(part, amount).wrapping_sub(mul_low(self.value, estimate as u32));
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
