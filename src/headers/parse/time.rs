//! Waits and resets, told apart by shape.

use super::cursor::{Cursor, Decimal};
use super::date::calendar_date;

pub const MILLIS_PER_SECOND: u64 = 1000;
const NANOS_PER_MILLI: u64 = 1_000_000;

/// As a delay this is 31 years; as a timestamp, September 2001.
const FIRST_UNIX_SECOND: u64 = 1_000_000_000;
const FIRST_UNIX_MILLI: u64 = FIRST_UNIX_SECOND * MILLIS_PER_SECOND;
/// The year 33658 in milliseconds. From here on no reading makes sense.
const END_OF_UNIX_MILLIS: u64 = FIRST_UNIX_MILLI * 1000;

/// What a bare number of a time field counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TimeUnit {
    /// Seconds, as every standard says.
    #[default]
    Seconds,
    /// Milliseconds.
    Milliseconds,
}

impl TimeUnit {
    #[inline]
    pub(in crate::headers) fn millis(self, number: Decimal<'_>) -> u64 {
        number.times(if self == Self::Seconds { MILLIS_PER_SECOND } else { 1 })
    }
}

/// A [`Wait`](super::Wait) in milliseconds.
#[derive(Clone, Copy)]
pub enum Millis {
    For(u64),
    Until(u64),
}

impl Millis {
    #[inline(never)]
    pub fn parse(text: &mut Cursor<'_>, unit: TimeUnit) -> Option<Self> {
        let start = *text;
        let number = text.decimal();
        match (number, text.peek()) {
            (Some(number), None | Some(b',' | b';' | b' ' | b'\t')) => {
                Self::from_number(number, unit)
            }
            (Some(hours), Some(b':')) => clock_duration(hours, text).map(Self::For),
            (Some(number), Some(next)) if next != b'-' => go_duration(number, text).map(Self::For),
            _ => {
                *text = start;
                calendar_date(text).map(Self::Until)
            }
        }
    }

    /// Fixed thresholds, because comparing with the present misreads a timestamp just past.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn from_number(number: Decimal<'_>, unit: TimeUnit) -> Option<Self> {
        let (is_timestamp, unit) = match number.whole {
            END_OF_UNIX_MILLIS.. => return None,
            FIRST_UNIX_MILLI.. => (true, TimeUnit::Milliseconds),
            whole => (whole >= FIRST_UNIX_SECOND && unit == TimeUnit::Seconds, unit),
        };
        let millis = unit.millis(number);
        Some(if is_timestamp { Self::Until(millis) } else { Self::For(millis) })
    }
}

/// The rest of `hh:mm:ss`.
fn clock_duration(hours: Decimal<'_>, text: &mut Cursor<'_>) -> Option<u64> {
    let mut millis = hours.times(3600 * MILLIS_PER_SECOND);
    for unit in [60 * MILLIS_PER_SECOND, MILLIS_PER_SECOND] {
        text.expect(b':')?;
        millis = millis.saturating_add(text.decimal().filter(|part| part.whole < 60)?.times(unit));
    }
    Some(millis)
}

/// The rest of a duration such as `23h47m36.648s`.
fn go_duration<'a>(mut number: Decimal<'a>, text: &mut Cursor<'a>) -> Option<u64> {
    let mut nanos = 0u64;
    loop {
        let unit = match text.take_while(|byte| byte.is_ascii_alphabetic() || !byte.is_ascii()) {
            b"h" => 3_600_000 * NANOS_PER_MILLI,
            b"m" => 60_000 * NANOS_PER_MILLI,
            b"s" => 1000 * NANOS_PER_MILLI,
            b"ms" => NANOS_PER_MILLI,
            // The micro sign and the Greek mu in UTF-8, then the micro sign in Latin-1.
            b"us" | b"\xc2\xb5s" | b"\xce\xbcs" | b"\xb5s" => 1000,
            b"ns" => 1,
            _ => return None,
        };
        nanos = nanos.saturating_add(number.times(unit));
        if !text.peek().is_some_and(|next| next.is_ascii_digit()) {
            return Some(nanos.div_ceil(NANOS_PER_MILLI));
        }
        number = text.decimal()?;
    }
}
