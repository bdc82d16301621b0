//! Products and quotients that are wider than a register.
//!
//! On a small processor each is hundreds of bytes of code, so firmware keeps one copy.

/// A Cortex-M0 keeps only the low 32 bits of a product. The compiler's own routines make up
/// for that in about twice the instructions. Its lack of atomics is how `cfg` can tell it apart.
const NARROW_MULTIPLIER: bool = cfg!(all(target_arch = "arm", not(target_has_atomic = "32")));

/// The whole product.
#[cfg_attr(target_os = "none", inline(never))]
#[cfg_attr(not(target_os = "none"), inline)]
pub(crate) const fn product(a: u64, b: u64) -> u128 {
    if NARROW_MULTIPLIER { narrow::product(a, b) } else { a as u128 * b as u128 }
}

/// The upper half of the product.
#[inline]
pub(crate) const fn mul_high(a: u64, b: u64) -> u64 {
    (product(a, b) >> 64) as u64
}

/// The lower half of the product.
#[inline]
pub(crate) const fn mul_low(a: u64, b: u32) -> u64 {
    if NARROW_MULTIPLIER { narrow::mul_low(a, b) } else { a.wrapping_mul(b as u64) }
}

/// The quotient rounded down, or `u128::MAX` for a divisor of zero. Not for deciding.
#[inline(never)]
pub(crate) const fn quotient(dividend: u128, divisor: u128) -> u128 {
    match dividend.checked_div(divisor) {
        Some(quotient) => quotient,
        None => u128::MAX,
    }
}

/// Long multiplication in digits of 16 bits.
mod narrow {
    #[inline(always)]
    pub(super) const fn product(a: u64, b: u64) -> u128 {
        let (a_low, a_high, b_low, b_high) =
            (a as u32, (a >> 32) as u32, b as u32, (b >> 32) as u32);
        let low = widening(a_low, b_low);
        let middle = widening(a_high, b_low) + (low >> 32);
        // Counts fit in 32 bits, which halves the work.
        if b_high == 0 {
            return (middle as u128) << 32 | low as u32 as u128;
        }
        let other_middle = widening(a_low, b_high) + middle as u32 as u64;
        let high = widening(a_high, b_high) + (middle >> 32) + (other_middle >> 32);
        (high as u128) << 64 | (other_middle << 32 | low as u32 as u64) as u128
    }

    #[inline]
    pub(super) const fn mul_low(a: u64, b: u32) -> u64 {
        widening(a as u32, b).wrapping_add((((a >> 32) as u32).wrapping_mul(b) as u64) << 32)
    }

    #[inline(always)]
    const fn widening(a: u32, b: u32) -> u64 {
        let (a_low, a_high, b_low, b_high) = (a & 0xffff, a >> 16, b & 0xffff, b >> 16);
        let outer = ((a_high * b_high) as u64) << 32 | (a_low * b_low) as u64;
        outer + (((a_high * b_low) as u64) << 16) + (((a_low * b_high) as u64) << 16)
    }
}

#[cfg(test)]
mod tests {
    use super::narrow;

    /// Every pairing of digits that can set off a carry.
    #[test]
    fn narrow_products_match_the_compilers() {
        const DIGITS: [u64; 5] = [0, 1, 0x8000, 0xb5a7, 0xffff];
        let numbers = (0..DIGITS.len().pow(4)).map(|index| {
            (0..4).fold(0, |number, place| {
                number << 16 | DIGITS[index / DIGITS.len().pow(place) % DIGITS.len()]
            })
        });
        for a in numbers.clone() {
            for b in numbers.clone() {
                assert_eq!(narrow::product(a, b), u128::from(a) * u128::from(b));
                assert_eq!(narrow::mul_low(a, b as u32), a.wrapping_mul((b as u32).into()));
            }
        }
    }
}
