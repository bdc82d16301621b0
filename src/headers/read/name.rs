//! What a field's name says about its value.

use super::lexicon::next_word;
use super::report::Unit;
use super::tally::Fact;
use super::vendors::{STARTS, WORDS};
use crate::headers::parse::Cursor;

/// Three times the longest known name.
const MAX_NAME_LEN: usize = 192;

/// The meaning of a name's first words.
pub enum Start {
    Signal(Signal),
    Family(Family, Grammar),
}

/// A field about the response as a whole. Of those that give a delay, a later one overrides.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Signal {
    Date,
    Age,
    ShouldRetry,
    GrpcStatus,
    RetryAfter,
    SentryLimits,
    AzureRetryAfterMs,
    RetryAfterMs,
    GrpcPushback,
}

/// How a family of fields writes its values.
#[derive(Clone, Copy, PartialEq)]
pub enum Grammar {
    /// One number or time a field. The bare prefix is the limit.
    Plain,
    /// As `Plain`, but the bare prefix is a structured field.
    Ietf,
    /// As `Plain`, or `label;count`.
    Labelled,
    /// `count:seconds, count:seconds`
    PerWindow,
    /// `[label=]used/limit`
    UsedOfLimit,
    /// `total=100; remaining=99; resets=41`
    Dictionary,
}

/// The meaning of a later word in a name.
pub enum Word {
    Role(Role),
    /// A role in a quota of concurrent requests.
    Concurrent(Role),
    Unit(Unit),
    /// A window, by its initial: `s`, `m`, `h` or `d`.
    Period(u8),
    Seconds,
    Milliseconds,
}

/// Which part of a quota a field gives.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Limit,
    Remaining,
    Used,
    /// What was used of each of several limits.
    Usage,
    Reset,
    /// A reset that is in seconds whatever the caller says of `Reset`.
    ResetAfter,
    Window,
    FillRate,
    Policy,
    /// The whole quota.
    All,
}

impl Role {
    /// What a count in such a field is, if it holds counts.
    #[inline]
    pub fn count(self) -> Option<Fact> {
        match self {
            Self::Limit => Some(Fact::Limit),
            Self::Remaining => Some(Fact::Remaining),
            Self::Used | Self::Usage => Some(Fact::Used),
            Self::FillRate => Some(Fact::FillRate),
            _ => None,
        }
    }
}

/// Fields with one prefix. Within a family, equal numbers under two names are two quotas.
#[derive(Clone, Copy, PartialEq)]
pub struct Family(u16);

impl Family {
    /// Policies without a name, which belong to whichever quota has their limit.
    pub const POLICIES: Self = Self::named("policies");
    /// The `RateLimit` dictionary of draft -07.
    pub const DICTIONARY: Self = Self::named("dictionary");

    /// Hyphens do not count: Azure mixes `x-ratelimit` and `x-rate-limit` for one quota.
    pub const fn named(prefix: &str) -> Self {
        let (mut key, mut rest) = (Key(0), prefix.as_bytes());
        while let [byte, after @ ..] = rest {
            if *byte != b'-' {
                key = key.with(*byte as u32);
            }
            rest = after;
        }
        Self(key.0 as u16)
    }

    /// The lists of named quotas under the same prefix.
    pub fn named_quotas(self) -> Self {
        Self(!self.0)
    }
}

/// A hash of what tells one quota from the others, so that no name need be kept.
#[derive(Clone, Copy, PartialEq)]
struct Key(u32);

impl Key {
    #[inline]
    const fn with(self, part: u32) -> Self {
        Self((self.0 ^ part).wrapping_add(1).wrapping_mul(0x9e37_79b1).rotate_left(15))
    }
}

/// Which quota a field speaks of.
#[derive(Clone, Copy, PartialEq)]
pub struct QuotaId {
    key: Key,
    pub family: Family,
    pub unit: Unit,
    /// The place in a list of limits.
    pub column: u8,
}

impl QuotaId {
    #[inline]
    pub const fn new(family: Family) -> Self {
        Self { key: Key(0), family, unit: Unit::Requests, column: 0 }
    }

    #[inline]
    pub fn in_column(self, column: u8) -> Self {
        Self { column, ..self }
    }

    #[cfg_attr(target_os = "none", inline(never))]
    pub fn numbered(self, number: u64) -> Self {
        Self { key: self.key.with(number as u32).with((number >> 32) as u32), ..self }
    }

    /// Labels are compared without regard to case.
    #[cfg_attr(target_os = "none", inline(never))]
    pub fn labelled(self, label: &[u8]) -> Self {
        let word = |bytes: &[u8]| {
            bytes.iter().fold(0, |word, byte| (word << 8) | u32::from(byte.to_ascii_lowercase()))
        };
        Self { key: label.chunks(4).map(word).fold(self.key, Key::with), ..self }
    }
}

#[derive(Clone, Copy)]
pub enum Field {
    Signal(Signal),
    Quota(QuotaField),
}

#[derive(Clone, Copy)]
pub struct QuotaField {
    pub id: QuotaId,
    pub role: Role,
    pub grammar: Grammar,
    pub in_milliseconds: bool,
    /// Zero if the name gives none.
    pub window_seconds: u32,
}

impl Field {
    #[inline]
    pub fn may_be_named(name: &[u8]) -> bool {
        STARTS.may_start(name)
    }

    /// `None` for a field that has no bearing on rate limits.
    #[inline(never)]
    pub fn named(name: &[u8]) -> Option<Self> {
        match STARTS.strip(name)? {
            (&Start::Signal(signal), []) => Some(Self::Signal(signal)),
            (&Start::Family(family, grammar), words) if name.len() <= MAX_NAME_LEN => {
                QuotaField::from_words(family, grammar, words).map(Self::Quota)
            }
            _ => None,
        }
    }
}

impl QuotaField {
    /// Words may come in any order: `limit-tokens` and `tokens-limit` are one field.
    #[inline]
    fn from_words(family: Family, grammar: Grammar, mut words: &[u8]) -> Option<Self> {
        let id = QuotaId::new(family);
        let mut field =
            Self { id, role: Role::All, grammar, in_milliseconds: false, window_seconds: 0 };
        let mut labelled = false;
        while !words.is_empty() {
            words = if let Some((word, rest)) = WORDS.strip(words) {
                field.add(word, words);
                rest
            } else {
                let mut text = Cursor::new(words);
                let word = text.take_while(|byte| !matches!(byte, b'-' | b'_'));
                match counted_period(word) {
                    Some(seconds) => field.set_window(seconds),
                    None if word.eq_ignore_ascii_case(b"ms") => field.in_milliseconds = true,
                    None => (field.id, labelled) = (field.id.labelled(word), true),
                }
                next_word(text.rest())?
            };
        }
        if field.role == Role::All {
            match grammar {
                Grammar::UsedOfLimit | Grammar::Dictionary => {}
                // Such as `-resource` or `-scope`, which are not numbers.
                _ if labelled => return None,
                Grammar::Ietf if field.id == id => {}
                _ => field.role = Role::Limit,
            }
        }
        Some(field)
    }

    #[inline]
    fn add(&mut self, word: &Word, text: &[u8]) {
        match *word {
            // After a role, as in `remaining-tokens_usage_based`, this word is only a label.
            Word::Role(Role::Usage) if self.role != Role::All => self.id = self.id.labelled(text),
            Word::Role(role) => self.role = role,
            Word::Concurrent(role) => (self.role, self.id.unit) = (role, Unit::ConcurrentRequests),
            Word::Unit(unit) => self.id.unit = unit,
            Word::Period(initial) => self.set_window(period_seconds(initial).unwrap_or(0)),
            Word::Seconds => {}
            Word::Milliseconds => self.in_milliseconds = true,
        }
    }

    fn set_window(&mut self, seconds: u32) {
        self.window_seconds = seconds;
        self.id = self.id.numbered(seconds.into());
    }
}

/// The seconds in a word such as `24hour` or `10s`.
fn counted_period(word: &[u8]) -> Option<u32> {
    let mut text = Cursor::new(word);
    let count = u32::try_from(text.integer()?).ok()?;
    let initial = match (text.rest(), WORDS.strip(text.rest())) {
        (&[initial], _) | (_, Some((&Word::Period(initial), _))) => initial,
        _ => return None,
    };
    count.checked_mul(period_seconds(initial)?)
}

fn period_seconds(initial: u8) -> Option<u32> {
    match initial.to_ascii_lowercase() {
        b's' => Some(1),
        b'm' => Some(60),
        b'h' => Some(3600),
        b'd' => Some(86_400),
        _ => None,
    }
}
