//! The text of one field.

use core::fmt;

use super::sink::{BufferTooSmall, Sink, fill};
use super::{Counts, Dialect, Headers, whole_seconds};
use crate::{Member, Verdict};

/// The value of one header field: printable ASCII, rendered on demand.
#[derive(Clone, Copy)]
pub struct Value<'a>(pub(super) Form<'a>);

#[derive(Clone, Copy)]
pub(super) enum Form<'a> {
    Integer(u64),
    /// The `RateLimit` field.
    State(Headers<'a>, Counts),
    /// The `RateLimit-Policy` field.
    Policy(Headers<'a>, Counts),
}

impl Value<'_> {
    /// The value, if it is a single number.
    #[inline]
    pub const fn as_integer(&self) -> Option<u64> {
        if let Form::Integer(number) = self.0 { Some(number) } else { None }
    }

    /// Writes the text to the start of `buffer` and returns its length.
    #[inline]
    pub fn write_to(&self, buffer: &mut [u8]) -> Result<usize, BufferTooSmall> {
        fill(buffer, |out| self.write(out))
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(in crate::headers) fn write(&self, out: &mut impl Sink) -> Option<()> {
        match self.0 {
            Form::Integer(number) => out.number(number),
            Form::State(headers, counts) => out.lend(|out| state(&headers, counts, out)),
            Form::Policy(headers, counts) => out.lend(|out| policy(&headers, counts, out)),
        }
    }
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Form::Integer(number) => number.fmt(f),
            _ => self.write(f).ok_or(fmt::Error),
        }
    }
}

impl fmt::Debug for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

fn state(headers: &Headers<'_>, combined: Counts, out: &mut impl Sink) -> Option<()> {
    let (remaining, reset) = match headers.dialect {
        Dialect::Draft7 => {
            parameter(out, b"limit=", combined.limit.into())?;
            parameter(out, b", remaining=", combined.remaining.into())?;
            return parameter(out, b", reset=", combined.reset);
        }
        Dialect::Draft12 => (b";a=", b";w="),
        _ => (b";r=", b";t="),
    };
    each_limit(headers, combined, out, |out, index, counts, _| {
        name(headers, index, out)?;
        parameter(out, remaining, counts.remaining.into())?;
        parameter(out, reset, counts.reset)
    })
}

fn policy(headers: &Headers<'_>, combined: Counts, out: &mut impl Sink) -> Option<()> {
    each_limit(headers, combined, out, |out, index, counts, member| {
        if headers.dialect != Dialect::Draft7 {
            name(headers, index, out)?;
            out.put(b";q=")?;
        }
        out.number(counts.limit.into())?;
        let Some(Member { quota, .. }) = member else { return Some(()) };
        // Rounding a window up understates the rate, which is the safe side.
        parameter(out, b";w=", whole_seconds(quota.period_nanos()))
    })
}

/// Writes a list with an item for each limit, or for the decision if it has no members to show.
#[inline]
fn each_limit<S: Sink>(
    headers: &Headers<'_>,
    combined: Counts,
    out: &mut S,
    item: impl Fn(&mut S, usize, Counts, Option<&Member>) -> Option<()>,
) -> Option<()> {
    let mut listed = false;
    for (index, member) in headers.members.iter().enumerate() {
        let Some(mut counts) = Counts::of(&member.decision) else { continue };
        if headers.verdict == Verdict::Suspended {
            // No limit has anything to give until the suspension ends.
            counts = Counts { limit: counts.limit, ..combined };
        }
        if listed {
            out.put(b", ")?;
        }
        item(out, index, counts, Some(member))?;
        listed = true;
    }
    if listed { Some(()) } else { item(out, 0, combined, None) }
}

/// A quoted string that nothing in the caller's name can break out of.
fn name(headers: &Headers<'_>, index: usize, out: &mut impl Sink) -> Option<()> {
    let Some(name) = headers.names.get(index) else {
        if headers.members.len() <= 1 {
            return out.put(b"\"default\"");
        }
        parameter(out, b"\"limit-", index as u64 + 1)?;
        return out.put(b"\"");
    };
    let hex = |digit: u8| digit + if digit < 10 { b'0' } else { b'A' - 10 };
    out.put(b"\"")?;
    for byte in name.bytes() {
        match byte {
            b'"' | b'\\' => out.put(&[b'\\', byte]),
            b' '..=b'~' => out.put(&[byte]),
            _ => out.put(&[b'%', hex(byte >> 4), hex(byte & 15)]),
        }?;
    }
    out.put(b"\"")
}

#[cfg_attr(not(target_os = "none"), inline(always))]
fn parameter(out: &mut impl Sink, key: &[u8], number: u64) -> Option<()> {
    out.put(key)?;
    out.number(number)
}
