//! The scanner under every value grammar.

/// The unread part of a value.
#[derive(Clone, Copy)]
pub struct Cursor<'a>(&'a [u8]);

/// A decimal number, kept as text after the point so that scaling it is exact.
#[derive(Clone, Copy)]
pub struct Decimal<'a> {
    pub whole: u64,
    fraction: &'a [u8],
}

impl<'a> Cursor<'a> {
    #[inline]
    pub fn new(text: &'a [u8]) -> Self {
        Self(text)
    }

    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        self.0
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn peek(&self) -> Option<u8> {
        self.0.first().copied()
    }

    #[inline]
    pub fn take<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (taken, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(*taken)
    }

    /// Takes the next byte if it is `wanted`.
    #[inline]
    pub fn take_if(&mut self, wanted: impl FnOnce(u8) -> bool) -> Option<u8> {
        let (&byte, rest) = self.0.split_first().filter(|(byte, _)| wanted(**byte))?;
        self.0 = rest;
        Some(byte)
    }

    #[inline]
    pub fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a [u8] {
        let len = self.0.iter().take_while(|&&byte| wanted(byte)).count();
        let (taken, rest) = self.0.split_at_checked(len).unwrap_or_default();
        self.0 = rest;
        taken
    }

    #[inline]
    pub fn expect(&mut self, byte: u8) -> Option<()> {
        self.take_if(|next| next == byte).map(drop)
    }

    #[inline]
    pub fn skip(&mut self, byte: u8) -> bool {
        self.expect(byte).is_some()
    }

    #[inline]
    pub fn skip_spaces(&mut self) {
        self.0 = self.0.trim_ascii_start();
    }

    #[inline]
    pub fn digit(&mut self) -> Option<u32> {
        self.take_if(|byte| byte.is_ascii_digit()).map(|byte| u32::from(byte - b'0'))
    }

    /// One or more digits, saturating.
    #[inline]
    pub fn integer(&mut self) -> Option<u64> {
        let mut value = u64::from(self.digit()?);
        while let Some(digit) = self.digit() {
            let fits = value <= u64::MAX / 10;
            value = if fits { (value * 10).saturating_add(digit.into()) } else { u64::MAX };
        }
        Some(value)
    }

    /// A point and its digits, or nothing.
    #[inline]
    pub fn fraction_of(&mut self, whole: u64) -> Option<Decimal<'a>> {
        if !self.skip(b'.') {
            return Some(whole.into());
        }
        let fraction = self.take_while(|byte| byte.is_ascii_digit());
        (!fraction.is_empty()).then_some(Decimal { whole, fraction })
    }

    #[inline]
    pub fn decimal(&mut self) -> Option<Decimal<'a>> {
        let whole = self.integer()?;
        self.fraction_of(whole)
    }

    /// A decimal, rounded down.
    #[inline]
    pub fn count(&mut self) -> Option<u64> {
        Some(self.decimal()?.whole)
    }
}

impl From<u64> for Decimal<'_> {
    #[inline]
    fn from(whole: u64) -> Self {
        Self { whole, fraction: &[] }
    }
}

impl Decimal<'_> {
    /// This number times `factor`, rounded up and saturating.
    #[inline]
    pub fn times(self, factor: u64) -> u64 {
        // Long multiplication from the right: rounding up each carry rounds up the product.
        let carry =
            |carry: u64, digit: &u8| (u64::from(digit - b'0') * factor + carry).div_ceil(10);
        self.whole.saturating_mul(factor).saturating_add(self.fraction.iter().rfold(0, carry))
    }
}

/// Hands `accept` each member of a comma-separated list, or none if any is malformed.
///
/// `member` takes what it needs, so it may hold commas of its own, as a date does.
#[inline]
pub fn each_member<'a, T>(
    list: &'a [u8],
    member: impl Fn(&mut Cursor<'a>) -> Option<T>,
    mut accept: impl FnMut(T),
) -> Option<()> {
    let mut text = Cursor(list);
    let mut checked = false;
    let mut first = true;
    loop {
        let parsed = member(&mut text)?;
        let last = text.is_empty();
        // A lone member, which is the usual case, needs no checking pass.
        if checked || (first && last) {
            accept(parsed);
            if last {
                return Some(());
            }
        }
        if last {
            (text, checked) = (Cursor(list), true);
        } else {
            text.skip_spaces();
            text.expect(b',')?;
            text.skip_spaces();
        }
        first = false;
    }
}
