//! Reads the fields that speak of the response as a whole.

use super::name::Signal;
use super::tally::{Least, Longest};
use crate::headers::parse::{Cursor, Millis, TimeUnit, calendar_date, each_member};

/// gRPC's status for a spent quota.
const RESOURCE_EXHAUSTED: u64 = 8;

/// Fields that give a retry delay. A later one overrides an earlier one.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
enum Source {
    #[default]
    RetryAfter,
    Sentry,
    AzureMilliseconds,
    Milliseconds,
}

#[derive(Default)]
pub struct Signals {
    /// Unix milliseconds. The earliest gives the longest waits.
    pub date: Least,
    pub cached: bool,
    pub grpc_exhausted: bool,
    pub should_retry: Option<bool>,
    pub retry_after: Longest,
    source: Source,
}

impl Signals {
    /// Returns `None` for a malformed value.
    #[inline]
    pub fn read(&mut self, signal: Signal, value: &[u8], retry_unit: TimeUnit) -> Option<()> {
        match signal {
            Signal::Date => each_member(value, calendar_date, |date| self.date.note(date)),
            _ => self.read_rare(signal, value, retry_unit),
        }
    }

    fn read_rare(&mut self, signal: Signal, value: &[u8], retry_unit: TimeUnit) -> Option<()> {
        let (source, unit) = match signal {
            Signal::RetryAfterMs => (Source::Milliseconds, TimeUnit::Milliseconds),
            Signal::AzureRetryAfterMs => (Source::AzureMilliseconds, TimeUnit::Milliseconds),
            Signal::Age | Signal::GrpcStatus => {
                return each_member(value, Cursor::integer, |number| match signal {
                    Signal::Age => self.cached |= number > 0,
                    _ => self.grpc_exhausted |= number == RESOURCE_EXHAUSTED,
                });
            }
            Signal::ShouldRetry => return each_member(value, boolean, |yes| self.advise(yes)),
            Signal::SentryLimits => {
                return each_member(value, sentry_limit, |wait| self.delay(Source::Sentry, wait));
            }
            Signal::GrpcPushback => return self.pushback(value),
            Signal::RetryAfter | Signal::Date => (Source::RetryAfter, retry_unit),
        };
        each_member(value, |text| Millis::parse(text, unit), |wait| self.delay(source, wait))
    }

    /// In gRPC, a negative or unreadable delay means "do not retry".
    fn pushback(&mut self, value: &[u8]) -> Option<()> {
        let delay = |text: &mut Cursor<'_>| {
            let negative = text.skip(b'-');
            let millis = text.integer().filter(|&millis| negative || millis <= i32::MAX as u64)?;
            Some((!negative).then_some(millis))
        };
        each_member(value, delay, |delay| match delay {
            Some(millis) => self.delay(Source::Milliseconds, Millis::For(millis)),
            None => self.advise(false),
        })
        .or_else(|| {
            self.advise(false);
            None
        })
    }

    fn advise(&mut self, retry: bool) {
        self.should_retry = Some(retry && self.should_retry != Some(false));
    }

    fn delay(&mut self, source: Source, wait: Millis) {
        if source > self.source {
            (self.source, self.retry_after) = (source, Longest::default());
        }
        if source == self.source {
            self.retry_after.note(wait);
        }
    }
}

fn boolean(text: &mut Cursor<'_>) -> Option<bool> {
    let word = text.take_while(|byte| byte.is_ascii_alphabetic());
    let yes = word.eq_ignore_ascii_case(b"true");
    (yes || word.eq_ignore_ascii_case(b"false")).then_some(yes)
}

/// `seconds:categories:scope:reason:namespaces`
fn sentry_limit(text: &mut Cursor<'_>) -> Option<Millis> {
    let wait = Millis::For(TimeUnit::Seconds.millis(text.decimal()?));
    if text.skip(b':') {
        text.take_while(|byte| byte != b',');
    }
    Some(wait)
}
