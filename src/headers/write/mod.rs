//! From a decision to header fields.

pub(super) mod sink;
mod value;

pub use sink::BufferTooSmall;
use sink::{Sink, fill};
use value::Form;
pub use value::Value;

use crate::{Decision, Itemized, Member, Verdict};

/// Which fields describe the quota. Every dialect adds `Retry-After` to a denial.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Dialect {
    /// `RateLimit-Limit`, `RateLimit-Remaining` and `RateLimit-Reset`, as in IETF drafts up to -06.
    #[default]
    Triple,
    /// The same three, named `X-RateLimit-`. The reset is in seconds from now.
    XTriple,
    /// `RateLimit: limit=100, remaining=50, reset=30`. An [`Itemized`] decision adds
    /// `RateLimit-Policy: 100;w=60`.
    Draft7,
    /// `RateLimit: "default";r=50;t=30` and `RateLimit-Policy: "default";q=100;w=60`, as in drafts
    /// -08 to -11. Only an [`Itemized`] decision knows `w`, and it lists every limit.
    Named,
    /// As [`Named`](Self::Named), with draft -12's `a` and `w` in place of `r` and `t`.
    Draft12,
    /// No counts: only a denial's `Retry-After`.
    RetryAfterOnly,
}

/// The response headers for a decision, as name and value pairs or as text.
///
/// Times are whole seconds, rounded up. On a denial the reset equals `Retry-After`, which is never
/// zero. An unlimited decision has no counts, and one that can never pass has no `Retry-After`.
///
/// ```
/// use ratecore::headers::Dialect;
/// use ratecore::{FixedWindow, Instant, Limiter, Quota};
///
/// let mut limiter = Limiter::new(FixedWindow::new(Quota::per_minute(600)));
/// let decision = limiter.check_at(Instant::ZERO, 1);
/// for (name, value) in decision.headers() {
///     println!("{name}: {value}");
/// }
///
/// let mut head = [0; 128];
/// let len = decision.headers().dialect(Dialect::Draft7).write_to(&mut head)?;
/// assert_eq!(&head[..len], b"RateLimit: limit=600, remaining=599, reset=60\r\n");
/// # Ok::<(), ratecore::headers::BufferTooSmall>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Headers<'a> {
    counts: Option<Counts>,
    retry_after: Option<u64>,
    verdict: Verdict,
    dialect: Dialect,
    members: &'a [Member],
    names: &'a [&'a str],
}

impl Decision {
    /// The response headers that tell a client about this decision.
    #[inline]
    pub fn headers(&self) -> Headers<'static> {
        Headers {
            counts: Counts::of(self),
            retry_after: retry_after_seconds(self),
            verdict: self.verdict(),
            dialect: Dialect::Triple,
            members: &[],
            names: &[],
        }
    }
}

impl Itemized {
    /// The response headers, which list every limit in a [`Dialect`] that can.
    #[inline]
    pub fn headers(&self) -> Headers<'_> {
        Headers { members: self.members(), ..self.decision().headers() }
    }
}

impl<'a> Headers<'a> {
    /// Chooses the fields to write.
    #[inline]
    pub const fn dialect(self, dialect: Dialect) -> Self {
        Self { dialect, ..self }
    }

    /// Names the limits, in order, for [`Dialect::Named`] and [`Dialect::Draft12`].
    ///
    /// Clients ignore case, so let the names differ in more than that. Any text is safe: quotes are
    /// escaped, and bytes outside printable ASCII are percent-encoded. A lone limit is otherwise
    /// called `default`, and several `limit-1`, `limit-2` and so on.
    #[inline]
    pub const fn names(self, names: &'a [&'a str]) -> Self {
        Self { names, ..self }
    }

    /// The number in `Retry-After`, for a response body that repeats it.
    #[inline]
    pub const fn retry_after_secs(&self) -> Option<u64> {
        self.retry_after
    }

    /// Writes `Name: value\r\n` lines to the start of `buffer` and returns their length.
    ///
    /// 128 bytes are enough for the default dialect.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn write_to(&self, buffer: &mut [u8]) -> Result<usize, BufferTooSmall> {
        fill(buffer, |out| self.each_field(&mut Lines(out)))
    }

    /// The one list of each dialect's fields. Every form of output goes through it.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(super) fn each_field(&self, out: &mut impl FieldSink<'a>) -> Option<()> {
        let integer = |number| Value(Form::Integer(number));
        if let Some(counts) = self.counts {
            let (limit, remaining) = (counts.limit.into(), counts.remaining.into());
            match self.dialect {
                Dialect::Triple => {
                    out.field(Name::Limit, integer(limit))?;
                    out.field(Name::Remaining, integer(remaining))?;
                    out.field(Name::Reset, integer(counts.reset))?;
                }
                Dialect::XTriple => {
                    out.field(Name::XLimit, integer(limit))?;
                    out.field(Name::XRemaining, integer(remaining))?;
                    out.field(Name::XReset, integer(counts.reset))?;
                }
                Dialect::Draft7 | Dialect::Named | Dialect::Draft12 => {
                    out.field(Name::State, Value(Form::State(*self, counts)))?;
                    // In draft -07 a policy must state its window, which only a member knows.
                    let has_window = |member: &Member| !member.quota.is_unlimited();
                    if self.dialect != Dialect::Draft7 || self.members.iter().any(has_window) {
                        out.field(Name::Policy, Value(Form::Policy(*self, counts)))?;
                    }
                }
                Dialect::RetryAfterOnly => {}
            }
        }
        self.retry_after.map_or(Some(()), |seconds| out.field(Name::RetryAfter, integer(seconds)))
    }
}

/// What the headers say of one quota.
#[derive(Clone, Copy, Debug)]
struct Counts {
    limit: u32,
    remaining: u32,
    reset: u64,
}

impl Counts {
    #[inline]
    fn of(decision: &Decision) -> Option<Self> {
        let reset =
            retry_after_seconds(decision).unwrap_or_else(|| whole_seconds(decision.reset_nanos()));
        Some(Self { limit: decision.limit()?, remaining: decision.remaining()?, reset })
    }
}

#[inline]
fn retry_after_seconds(decision: &Decision) -> Option<u64> {
    decision.retry_nanos().map(|nanos| whole_seconds(nanos).max(1))
}

#[inline]
fn whole_seconds(nanos: u64) -> u64 {
    nanos.div_ceil(1_000_000_000)
}

#[derive(Clone, Copy)]
pub(super) enum Name {
    Limit,
    Remaining,
    Reset,
    XLimit,
    XRemaining,
    XReset,
    State,
    Policy,
    RetryAfter,
}

impl Name {
    #[inline]
    fn as_str(self) -> &'static str {
        self.label().strip_suffix(": ").unwrap_or_default()
    }

    /// The start of the field's line, in one piece so that it is one copy.
    #[inline]
    const fn label(self) -> &'static str {
        match self {
            Self::Limit => "RateLimit-Limit: ",
            Self::Remaining => "RateLimit-Remaining: ",
            Self::Reset => "RateLimit-Reset: ",
            Self::XLimit => "X-RateLimit-Limit: ",
            Self::XRemaining => "X-RateLimit-Remaining: ",
            Self::XReset => "X-RateLimit-Reset: ",
            Self::State => "RateLimit: ",
            Self::Policy => "RateLimit-Policy: ",
            Self::RetryAfter => "Retry-After: ",
        }
    }
}

/// Takes whole fields. `None` means that it takes no more.
pub(super) trait FieldSink<'a> {
    fn field(&mut self, name: Name, value: Value<'a>) -> Option<()>;
}

struct Lines<'s, S>(&'s mut S);

impl<S: Sink> FieldSink<'_> for Lines<'_, S> {
    // Inlined, each name is a constant to copy. Firmware would rather have the flash.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn field(&mut self, name: Name, value: Value<'_>) -> Option<()> {
        self.0.put(name.label().as_bytes())?;
        value.write(self.0)?;
        self.0.put(b"\r\n")
    }
}

/// The name and value pairs of [`Headers`].
#[derive(Clone, Debug)]
pub struct Fields<'a> {
    headers: Headers<'a>,
    taken: usize,
}

/// Passes over `skip` fields and keeps the next.
struct Nth<'a> {
    skip: usize,
    found: Option<(&'static str, Value<'a>)>,
}

impl<'a> FieldSink<'a> for Nth<'a> {
    #[inline]
    fn field(&mut self, name: Name, value: Value<'a>) -> Option<()> {
        if self.skip == 0 {
            self.found = Some((name.as_str(), value));
        }
        self.skip = self.skip.checked_sub(1)?;
        Some(())
    }
}

impl<'a> Iterator for Fields<'a> {
    type Item = (&'static str, Value<'a>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let mut nth = Nth { skip: self.taken, found: None };
        self.headers.each_field(&mut nth);
        self.taken += usize::from(nth.found.is_some());
        nth.found
    }
}

impl<'a> IntoIterator for Headers<'a> {
    type Item = (&'static str, Value<'a>);
    type IntoIter = Fields<'a>;

    #[inline]
    fn into_iter(self) -> Fields<'a> {
        Fields { headers: self, taken: 0 }
    }
}
