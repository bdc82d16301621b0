//! Writing to a [`HeaderMap`]. Reading one needs nothing here: it iterates as byte pairs.

use alloc::vec::Vec;

use http::header::{HeaderMap, HeaderName, HeaderValue, RETRY_AFTER};

use super::write::sink::{DIGITS, Sink};
use super::write::{FieldSink, Name};
use super::{Headers, Value};

/// `0000` to `9999`, end to end. A value cut from this needs no allocation.
static NUMBERS: &str = match str::from_utf8(DIGITS.as_flattened()) {
    Ok(text) => text,
    Err(_) => unreachable!(),
};

impl Headers<'_> {
    /// Sets the fields in `map`, replacing any of the same names.
    ///
    /// Numbers below 10,000 allocate nothing. Like [`HeaderMap::insert`], this panics if the map
    /// is at its greatest size.
    ///
    /// ```
    /// use ratecore::headers::Report;
    /// use ratecore::{FixedWindow, Limiter, Quota};
    ///
    /// let mut limiter = Limiter::new(FixedWindow::new(Quota::per_minute(600)));
    /// let mut map = http::HeaderMap::new();
    /// limiter.check().headers().insert_into(&mut map);
    /// assert_eq!(map["ratelimit-remaining"], "599");
    ///
    /// assert_eq!(Report::read(200, &map).quotas()[0].remaining(), Some(599));
    /// ```
    #[inline]
    pub fn insert_into(&self, map: &mut HeaderMap) {
        self.each_field(map);
    }
}

impl FieldSink<'_> for HeaderMap {
    #[inline(always)]
    fn field(&mut self, name: Name, value: Value<'_>) -> Option<()> {
        self.insert(header_name(name), HeaderValue::from(value));
        Some(())
    }
}

impl From<Value<'_>> for HeaderValue {
    #[inline(always)]
    fn from(value: Value<'_>) -> Self {
        match value.as_integer() {
            Some(number @ ..10_000) => {
                let len = number.checked_ilog10().unwrap_or(0) as usize + 1;
                let end = (number as usize + 1) * 4;
                Self::from_static(&NUMBERS[end - len..end])
            }
            Some(number) => number.into(),
            None => structured(&value),
        }
    }
}

fn structured(value: &Value<'_>) -> HeaderValue {
    let mut text = Vec::with_capacity(64);
    value.write(&mut text);
    text.try_into().expect("a value is printable ASCII")
}

impl Sink for Vec<u8> {
    #[inline]
    fn put(&mut self, text: &[u8]) -> Option<()> {
        self.extend_from_slice(text);
        Some(())
    }
}

#[inline]
fn header_name(name: Name) -> HeaderName {
    match name {
        Name::Limit => const { HeaderName::from_static("ratelimit-limit") },
        Name::Remaining => const { HeaderName::from_static("ratelimit-remaining") },
        Name::Reset => const { HeaderName::from_static("ratelimit-reset") },
        Name::XLimit => const { HeaderName::from_static("x-ratelimit-limit") },
        Name::XRemaining => const { HeaderName::from_static("x-ratelimit-remaining") },
        Name::XReset => const { HeaderName::from_static("x-ratelimit-reset") },
        Name::State => const { HeaderName::from_static("ratelimit") },
        Name::Policy => const { HeaderName::from_static("ratelimit-policy") },
        Name::RetryAfter => RETRY_AFTER,
    }
}
