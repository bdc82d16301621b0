//! Quotas as people write them.

use core::fmt;
use core::num::IntErrorKind;
use core::str::FromStr;
use core::time::Duration;

use super::{Quota, QuotaError, SECOND};

/// Each unit's length and spellings, longest unit first. The first spelling is the one written.
const UNITS: [(u64, &[&str]); 7] = [
    (86_400 * SECOND, &["d", "day", "days"]),
    (3_600 * SECOND, &["h", "hr", "hrs", "hour", "hours"]),
    (60 * SECOND, &["min", "m", "mins", "minute", "minutes"]),
    (SECOND, &["s", "sec", "secs", "second", "seconds"]),
    (1_000_000, &["ms", "millisecond", "milliseconds"]),
    (1_000, &["us", "µs", "μs", "microsecond", "microseconds"]),
    (1, &["ns", "nanosecond", "nanoseconds"]),
];

/// Far above any real quota. It keeps parsing quick whatever the input.
const LONGEST_TEXT: usize = 128;

/// Reads `LIMIT/PERIOD`, `LIMIT/PERIOD burst N` or `unlimited`.
///
/// The period is a unit from `ns` to `day`, with an optional decimal number before
/// it. `per` may stand for the slash. Letter case and spacing do not matter.
///
/// ```
/// use core::time::Duration;
/// use ratecore::Quota;
///
/// assert_eq!("600/min".parse(), Ok(Quota::per_minute(600)));
/// assert_eq!("10/1.5s".parse(), Ok(Quota::new(10, Duration::from_millis(1_500))));
/// assert_eq!("5 per Hour, burst 2".parse(), Ok(Quota::per_hour(5).with_burst(2)));
/// ```
impl FromStr for Quota {
    type Err = ParseQuotaError;

    fn from_str(text: &str) -> Result<Self, ParseQuotaError> {
        let text = text.trim();
        if text.len() > LONGEST_TEXT {
            return Err(ParseQuotaError::TooLong);
        }
        if text.eq_ignore_ascii_case("unlimited") {
            return Ok(Self::UNLIMITED);
        }
        let (limit, rest) = split_at_word(text, "/")
            .or(split_at_word(text, "per"))
            .ok_or(ParseQuotaError::Shape)?;
        let (period, burst) = match split_at_word(rest, "burst") {
            Some((period, burst)) => (period.strip_suffix(',').unwrap_or(period), Some(burst)),
            None => (rest, None),
        };
        let quota = Self::try_new(count(limit)?, duration(period.trim_end())?)?;
        Ok(quota.try_with_burst(burst.map_or(Ok(quota.limit), count)?)?)
    }
}

/// The trimmed text on both sides of `word`, in any letter case.
fn split_at_word<'a>(text: &'a str, word: &str) -> Option<(&'a str, &'a str)> {
    let start = text
        .as_bytes()
        .windows(word.len())
        .position(|window| window.eq_ignore_ascii_case(word.as_bytes()))?;
    Some((text.get(..start)?.trim(), text.get(start + word.len()..)?.trim()))
}

fn count(text: &str) -> Result<u32, ParseQuotaError> {
    text.parse().map_err(|error: core::num::ParseIntError| match error.kind() {
        IntErrorKind::PosOverflow => ParseQuotaError::CountTooLarge,
        _ => ParseQuotaError::Count,
    })
}

/// Reads a period: a unit, with an optional decimal number before it.
pub(crate) fn duration(text: &str) -> Result<Duration, ParseQuotaError> {
    let unit = text.trim_start_matches(|c: char| c.is_whitespace() || matches!(c, '!'..='@'));
    let number = text.strip_suffix(unit).unwrap_or_default().trim_end();
    let spelled =
        |spellings: &[&str]| spellings.iter().any(|spelling| spelling.eq_ignore_ascii_case(unit));
    let &(unit, _) =
        UNITS.iter().find(|(_, spellings)| spelled(spellings)).ok_or(ParseQuotaError::Unit)?;

    let (whole, fraction) =
        if number.is_empty() { ("1", "") } else { number.split_once('.').unwrap_or((number, "")) };
    if number == "." || !whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit()) {
        return Err(ParseQuotaError::Period);
    }
    let worth = |digit: u8| u64::from(digit - b'0') * unit;
    let whole = whole
        .bytes()
        .fold(0u64, |nanos, digit| nanos.saturating_mul(10).saturating_add(worth(digit)));
    // From the last digit back, every step is whole if the result is.
    let fraction = fraction.bytes().try_rfold(0, |nanos, digit| {
        let tenths = nanos + worth(digit);
        tenths.is_multiple_of(10).then_some(tenths / 10)
    });
    let duration =
        Duration::from_nanos(whole.saturating_add(fraction.ok_or(ParseQuotaError::Period)?));
    if duration <= Quota::MAX_PERIOD { Ok(duration) } else { Err(QuotaError::PeriodTooLong.into()) }
}

/// Writes text that parses back to the same quota, such as `600/min` or `10/1500ms burst 3`.
impl fmt::Display for Quota {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.unlimited {
            return f.write_str("unlimited");
        }
        write!(f, "{}/", self.limit)?;
        if let Some((unit, [name, ..])) =
            UNITS.iter().find(|(unit, _)| self.period.is_multiple_of(*unit))
        {
            match self.period / unit {
                1 => f.write_str(name)?,
                units => write!(f, "{units}{name}")?,
            }
        }
        if self.burst == self.limit { Ok(()) } else { write!(f, " burst {}", self.burst) }
    }
}

/// Why text is not a quota. Its message says what to write instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ParseQuotaError {
    /// The text is over 128 bytes.
    TooLong,
    /// There is no slash between a limit and a period.
    Shape,
    /// The limit or the burst is not a whole number.
    Count,
    /// The limit or the burst is over `u32::MAX`.
    CountTooLarge,
    /// The period's number is not a decimal, or is finer than a nanosecond.
    Period,
    /// The period's unit is missing or unknown.
    Unit,
    /// The text is well formed, but the quota is not valid.
    Invalid(QuotaError),
}

impl From<QuotaError> for ParseQuotaError {
    fn from(error: QuotaError) -> Self {
        Self::Invalid(error)
    }
}

impl fmt::Display for ParseQuotaError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::TooLong => "a quota is at most 128 bytes of text",
            Self::Shape => "expected LIMIT/PERIOD, such as 600/min or 10/1.5s",
            Self::Count => "the limit and the burst must be whole numbers, in digits only",
            Self::CountTooLarge => "the limit and the burst are at most 4294967295",
            Self::Period => "the period must be a number such as 60 or 1.5, in whole nanoseconds",
            Self::Unit => "the period must end in one unit: ns, us, ms, s, min, h or d",
            Self::Invalid(error) => error.message(),
        })
    }
}

impl core::error::Error for ParseQuotaError {}
