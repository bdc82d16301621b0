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

    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn skip(&mut self, byte: u8) -> bool {
        self.expect(byte).is_some()
    }

    /// Takes the text before `end`, and drops `end`.
    pub fn take_until(&mut self, end: u8) -> Option<&'a [u8]> {
        let taken = self.take_while(|byte| byte != end);
        self.expect(end).map(|()| taken)
    }

    /// A comma or the `other` separator, with any spaces around it.
    pub fn separator(&mut self, other: u8) -> Option<()> {
        self.skip_spaces();
        self.take_if(|byte| byte == b',' || byte == other)?;
        self.skip_spaces();
        Some(())
    }

    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn skip_spaces(&mut self) {
        self.take_while(|byte| matches!(byte, b' ' | b'\t'));
    }

    #[inline]
    pub fn digit(&mut self) -> Option<u32> {
        self.take_if(|byte| byte.is_ascii_digit()).map(|byte| u32::from(byte - b'0'))
    }

    /// One or more digits, saturating.
    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn integer(&mut self) -> Option<u64> {
        let mut value = u64::from(self.digit()?);
        while let Some(digit) = self.digit() {
            let fits = value <= u64::MAX / 10;
            value = if fits { (value * 10).saturating_add(digit.into()) } else { u64::MAX };
        }
        Some(value)
    }

    /// A point and its digits, or nothing.
    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn fraction_of(&mut self, whole: u64) -> Option<Decimal<'a>> {
        if !self.skip(b'.') {
            return Some(whole.into());
        }
        let fraction = self.take_while(|byte| byte.is_ascii_digit());
        (!fraction.is_empty()).then_some(Decimal { whole, fraction })
    }

    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline(always))]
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
    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn times(self, factor: u64) -> u64 {
        // Long multiplication from the right: rounding up each carry rounds up the product.
        let carry =
            |carry: u64, digit: &u8| (u64::from(digit - b'0') * factor + carry).div_ceil(10);
        self.whole.saturating_mul(factor).saturating_add(self.fraction.iter().rfold(0, carry))
    }
}

/// Walks a comma-separated list, so that a malformed member spoils all of it.
///
/// The caller reads each member from `text`, so a member may hold commas, as a date does. A list
/// of several is walked twice: once to check it and once to use it.
pub struct Members<'a> {
    pub text: Cursor<'a>,
    list: &'a [u8],
    semicolons: bool,
    checked: bool,
    /// The place of the member to come, if one does.
    next: Option<u8>,
}

impl<'a> Members<'a> {
    /// With `semicolons`, those part members too.
    #[inline]
    pub fn new(list: &'a [u8], semicolons: bool) -> Self {
        Self { text: Cursor(list), list, semicolons, checked: false, next: Some(0) }
    }

    /// The place of the member that starts here, or `None` after the last.
    #[inline]
    pub fn upcoming(&self) -> Option<u8> {
        self.next
    }

    /// Ends a member, and tells whether to use it. `None` if something other than a member follows.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn close(&mut self) -> Option<bool> {
        if !self.text.is_empty() {
            self.text.separator(if self.semicolons { b';' } else { b',' })?;
            self.next = self.next.map(|place| place.saturating_add(1));
            return Some(self.checked);
        }
        let usable = self.checked || self.next == Some(0);
        (self.text, self.checked) = (Cursor(self.list), true);
        self.next = (!usable).then_some(0);
        Some(usable)
    }
}
