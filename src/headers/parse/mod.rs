//! Parsers for one header value, for fields that [`Reader`](super::Reader) does not know.
//!
//! Each trims spaces, returns `None` for a malformed value, rounds counts down and rounds times
//! up to whole milliseconds.
//!
//! ```
//! use core::time::Duration;
//! use ratecore::headers::parse::{self, Wait};
//!
//! assert_eq!(parse::count("598.0"), Some(598));
//! assert_eq!(parse::wait("1m30s"), Some(Wait::For(Duration::from_secs(90))));
//! assert_eq!(parse::wait("1772720400"), Some(Wait::Until(Duration::from_secs(1772720400))));
//! assert_eq!(parse::date("Thu, 05 Mar 2026 14:20:00 GMT"), Some(Duration::from_secs(1772720400)));
//! assert_eq!(parse::wait("-1"), None);
//! ```

mod cursor;
mod date;
#[cfg(feature = "std")]
pub(super) mod fixed;
mod time;

use core::time::Duration;

pub(super) use cursor::{Cursor, Decimal, Members};
pub(super) use date::calendar_date;
pub use time::TimeUnit;
pub(super) use time::{MILLIS_PER_SECOND, Millis};

/// The longest value that is read, in bytes. Real ones stay under 300.
pub const MAX_VALUE_LEN: usize = 4096;

/// The end of a wait, as a header gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    /// This long after the response.
    For(Duration),
    /// This long after the Unix epoch.
    Until(Duration),
}

/// Parses a count: digits with an optional fraction. Saturates at `u64::MAX`.
pub fn count(value: impl AsRef<[u8]>) -> Option<u64> {
    whole(value.as_ref(), Cursor::count)
}

/// Parses an HTTP, ISO 8601 or JavaScript date into the time since the Unix epoch.
///
/// Dates before the epoch give zero.
pub fn date(value: impl AsRef<[u8]>) -> Option<Duration> {
    whole(value.as_ref(), calendar_date).map(Duration::from_millis)
}

/// Parses a `Retry-After` or reset value by its shape: seconds, Unix seconds (from 10<sup>9</sup>),
/// Unix milliseconds (10<sup>12</sup> up to 10<sup>15</sup>), a Go duration, `hh:mm:ss` or a [`date`].
pub fn wait(value: impl AsRef<[u8]>) -> Option<Wait> {
    Some(match whole(value.as_ref(), |text| Millis::parse(text, TimeUnit::Seconds))? {
        Millis::For(millis) => Wait::For(Duration::from_millis(millis)),
        Millis::Until(millis) => Wait::Until(Duration::from_millis(millis)),
    })
}

/// Trims a value, unless it is too long to read.
#[inline]
pub(super) fn trimmed(value: &[u8]) -> Option<&[u8]> {
    (value.len() <= MAX_VALUE_LEN).then(|| value.trim_ascii())
}

/// Runs a parser that must account for all of `value`.
#[inline]
pub(super) fn whole<'a, T>(
    value: &'a [u8],
    parse: impl FnOnce(&mut Cursor<'a>) -> Option<T>,
) -> Option<T> {
    let mut text = Cursor::new(trimmed(value)?);
    parse(&mut text).filter(|_| text.is_empty())
}
