//! Quotas and client policies from configuration, under the `serde` feature.
//!
//! Everything goes through the public constructors, so a value that loads is a valid one.

use core::fmt;
use core::time::Duration;

use serde::de::{Error, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::Quota;
use crate::client::{Backoff, Jitter, RetryBudget, RetryPolicy};
use crate::headers::Unit;
use crate::quota::text::duration;

/// Writes the quota as text, such as `"600/min"`.
impl Serialize for Quota {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// Reads text such as `"600/min"` or `"10/1.5s burst 3"`, as [`str::parse`] does.
///
/// ```
/// use ratecore::Quota;
///
/// assert_eq!(serde_json::from_str::<Quota>(r#""600/min""#)?, Quota::per_minute(600));
/// assert!(serde_json::from_str::<Quota>(r#""600/0s""#).is_err());
/// # Ok::<(), serde_json::Error>(())
/// ```
impl<'de> Deserialize<'de> for Quota {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_str(Text("a quota such as \"600/min\"", str::parse))
    }
}

/// Reads `{ first = "1s", cap = "30s", jitter = "equal" }`. The jitter is `full` if left out.
///
/// A `first` above the `cap` is an error, and so is one of zero that could never grow to it.
impl<'de> Deserialize<'de> for Backoff {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(rename = "Backoff", expecting = "a backoff's settings", deny_unknown_fields)]
        struct Settings {
            first: Span,
            cap: Span,
            jitter: Option<Jitter>,
        }

        let Settings { first: Span(first), cap: Span(cap), jitter } =
            Settings::deserialize(deserializer)?;
        if first > cap {
            return Err(Error::custom("the `first` delay is longer than the `cap`"));
        }
        if first.is_zero() && !cap.is_zero() {
            return Err(Error::custom("a `first` delay of zero never grows"));
        }
        Ok(Self::exponential(first, cap).set(jitter, Self::jitter))
    }
}

/// Reads `retries`, `backoff`, `fallback`, `longest_wait` and `deadline`. Any that is left out
/// keeps its value in [`RetryPolicy::new`], and any other name is an error.
///
/// ```
/// use core::time::Duration;
/// use ratecore::client::RetryPolicy;
///
/// let policy: RetryPolicy = serde_json::from_str(r#"{ "retries": 5, "deadline": "2 min" }"#)?;
/// assert_eq!(policy, RetryPolicy::new().retries(5).deadline(Duration::from_secs(120)));
/// # Ok::<(), serde_json::Error>(())
/// ```
impl<'de> Deserialize<'de> for RetryPolicy {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(
            rename = "RetryPolicy",
            expecting = "a retry policy's settings",
            deny_unknown_fields
        )]
        struct Settings {
            retries: Option<u32>,
            backoff: Option<Backoff>,
            fallback: Option<Span>,
            longest_wait: Option<Span>,
            deadline: Option<Span>,
        }

        let settings = Settings::deserialize(deserializer)?;
        Ok(Self::new()
            .set(settings.retries, Self::retries)
            .set(settings.backoff, Self::backoff)
            .set(settings.fallback.map(|span| span.0), Self::fallback)
            .set(settings.longest_wait.map(|span| span.0), Self::longest_wait)
            .set(settings.deadline.map(|span| span.0), Self::deadline))
    }
}

/// Reads `{ reserve = 200, percent = 20 }`, the arguments of [`RetryBudget::new`].
impl<'de> Deserialize<'de> for RetryBudget {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(
            rename = "RetryBudget",
            expecting = "a retry budget's settings",
            deny_unknown_fields
        )]
        struct Settings {
            reserve: u16,
            percent: u16,
        }

        Settings::deserialize(deserializer).map(|it| Self::new(it.reserve, it.percent))
    }
}

/// Reads a variant's name, in any letter case.
impl<'de> Deserialize<'de> for Jitter {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        const NAMES: [(&str, Jitter); 4] = [
            ("none", Jitter::None),
            ("full", Jitter::Full),
            ("equal", Jitter::Equal),
            ("decorrelated", Jitter::Decorrelated),
        ];
        deserializer.deserialize_str(Text("a kind of jitter", |text| {
            look_up(text, NAMES).ok_or("expected none, full, equal or decorrelated")
        }))
    }
}

/// Reads the name that [`Unit::as_str`] gives, for a [`Pacer`](crate::client::Pacer)'s quotas.
impl<'de> Deserialize<'de> for Unit {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        const UNITS: [Unit; Unit::Other as usize + 1] = [
            Unit::Requests,
            Unit::Tokens,
            Unit::InputTokens,
            Unit::OutputTokens,
            Unit::ContentBytes,
            Unit::ConcurrentRequests,
            Unit::Complexity,
            Unit::Weight,
            Unit::Other,
        ];
        deserializer.deserialize_str(Text("a unit", |text| {
            look_up(text, UNITS.map(|unit| (unit.as_str(), unit)))
                .ok_or("expected a unit such as requests, tokens or input-tokens")
        }))
    }
}

/// Finds a name, whatever its letter case and whatever separates its words.
fn look_up<T>(text: &str, names: impl IntoIterator<Item = (&'static str, T)>) -> Option<T> {
    fn letters(text: &str) -> impl Iterator<Item = u8> {
        let is_letter = |byte: &u8| !byte.is_ascii_whitespace() && !b"-_".contains(byte);
        text.bytes().filter(is_letter).map(|byte| byte.to_ascii_lowercase())
    }
    names.into_iter().find(|(name, _)| letters(name).eq(letters(text))).map(|(_, value)| value)
}

/// A duration, written as a quota's period is. A bare number is refused, since it has no unit.
struct Span(Duration);

impl<'de> Deserialize<'de> for Span {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_str(Text("a duration such as \"250ms\" or \"1.5s\"", |text| {
            duration(text.trim()).map(Self)
        }))
    }
}

/// What a string should hold, and its parser.
struct Text<T, E>(&'static str, fn(&str) -> Result<T, E>);

impl<T, E: fmt::Display> Visitor<'_> for Text<T, E> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }

    fn visit_str<F: Error>(self, text: &str) -> Result<T, F> {
        self.1(text).map_err(|error| F::custom(format_args!("`{text:.40}`: {error}")))
    }
}

trait Builder: Sized {
    /// Applies a setting, if it was given.
    fn set<T>(self, value: Option<T>, setter: fn(Self, T) -> Self) -> Self {
        value.into_iter().fold(self, setter)
    }
}

impl Builder for Backoff {}
impl Builder for RetryPolicy {}
