//! Reads the fields that speak of the response as a whole.

use super::name::Signal;
use super::tally::Figure;
use crate::headers::parse::{Cursor, Members, Millis, TimeUnit, calendar_date};

/// gRPC's status for a spent quota.
const RESOURCE_EXHAUSTED: u64 = 8;

#[derive(Default)]
pub struct Signals {
    /// In Unix milliseconds, kept as an allowance because the earliest gives the longest waits.
    pub date: Figure,
    pub retry_after: Figure,
    pub retry_at: Figure,
    /// The weightiest field that has given a delay.
    source: Option<Signal>,
    pub cached: bool,
    pub grpc_exhausted: bool,
    pub should_retry: Option<bool>,
}

/// What one member of a field says.
enum Message {
    Date(u64),
    Delay(Millis),
    Advice(bool),
    Number(u64),
}

impl Signals {
    /// Returns `None` for a malformed value.
    #[inline(never)]
    pub fn read(&mut self, signal: Signal, value: &[u8], retry_unit: TimeUnit) -> Option<()> {
        let outcome = self.read_members(signal, value, retry_unit);
        // In gRPC an unreadable delay means "do not retry", as a negative one does.
        if outcome.is_none() && signal == Signal::GrpcPushback {
            self.should_retry = Some(false);
        }
        outcome
    }

    fn read_members(&mut self, signal: Signal, value: &[u8], retry_unit: TimeUnit) -> Option<()> {
        let mut members = Members::new(value, false);
        while members.upcoming().is_some() {
            let message = message(signal, &mut members.text, retry_unit)?;
            if members.close()? {
                self.note(signal, message);
            }
        }
        Some(())
    }

    fn note(&mut self, signal: Signal, message: Message) {
        match message {
            Message::Date(date) => self.date.tighten(Figure::allowance(date)),
            Message::Advice(yes) => {
                self.should_retry = Some(yes && self.should_retry != Some(false))
            }
            Message::Number(age) if signal == Signal::Age => self.cached |= age > 0,
            Message::Number(status) => self.grpc_exhausted |= status == RESOURCE_EXHAUSTED,
            Message::Delay(_) if Some(signal) < self.source => {}
            Message::Delay(delay) => {
                if self.source.replace(signal) != Some(signal) {
                    (self.retry_after, self.retry_at) = (Figure::UNKNOWN, Figure::UNKNOWN);
                }
                let (figure, millis) = match delay {
                    Millis::For(millis) => (&mut self.retry_after, millis),
                    Millis::Until(millis) => (&mut self.retry_at, millis),
                };
                figure.tighten(Figure::burden(millis));
            }
        }
    }
}

fn message(signal: Signal, text: &mut Cursor<'_>, retry_unit: TimeUnit) -> Option<Message> {
    Some(match signal {
        Signal::Date => Message::Date(calendar_date(text)?),
        Signal::Age | Signal::GrpcStatus => Message::Number(text.integer()?),
        Signal::ShouldRetry => {
            let word = text.take_while(|byte| byte.is_ascii_alphabetic());
            let yes = word.eq_ignore_ascii_case(b"true");
            (yes || word.eq_ignore_ascii_case(b"false")).then_some(Message::Advice(yes))?
        }
        Signal::RetryAfter => Message::Delay(Millis::parse(text, retry_unit)?),
        Signal::RetryAfterMs | Signal::AzureRetryAfterMs => {
            Message::Delay(Millis::parse(text, TimeUnit::Milliseconds)?)
        }
        // `seconds:categories:scope:reason:namespaces`
        Signal::SentryLimits => {
            let millis = TimeUnit::Seconds.millis(text.decimal()?);
            if text.skip(b':') {
                text.take_while(|byte| byte != b',');
            }
            Message::Delay(Millis::For(millis))
        }
        Signal::GrpcPushback => match (text.skip(b'-'), text.integer()?) {
            (true, _) => Message::Advice(false),
            (false, millis) if millis <= i32::MAX as u64 => Message::Delay(Millis::For(millis)),
            _ => return None,
        },
    })
}
