//! From a response's fields to a [`Report`], in one pass.

mod ietf;
mod ledger;
mod lexicon;
mod name;
mod quota_field;
mod report;
mod signals;
mod structured;
mod tally;
mod vendors;

use core::time::Duration;

pub use super::parse::TimeUnit;
use super::parse::{MILLIS_PER_SECOND, trimmed};
use ledger::Ledger;
use name::Field;
pub use report::{Report, ServerQuota, Unit};
use signals::Signals;

/// Reads responses with options that their headers cannot settle.
///
/// [`Report::read`] is the same with the defaults.
///
/// ```
/// use core::time::Duration;
/// use ratecore::headers::{Reader, TimeUnit};
///
/// // This server is known to count in milliseconds.
/// let reader = Reader::new().retry_after_in(TimeUnit::Milliseconds);
/// let report = reader.read(429, [("Retry-After", "6457")]);
/// assert_eq!(report.retry_after(), Some(Duration::from_millis(6457)));
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Reader {
    wall_clock: WallClock,
    retry_after_unit: TimeUnit,
    reset_unit: TimeUnit,
}

#[derive(Clone, Copy, Debug)]
enum WallClock {
    System,
    Given(Option<Duration>),
}

impl Reader {
    /// A reader that takes bare numbers as seconds. Its wall clock is the system's under `std`;
    /// otherwise it has none.
    pub const fn new() -> Self {
        let seconds = TimeUnit::Seconds;
        Self { wall_clock: WallClock::System, retry_after_unit: seconds, reset_unit: seconds }
    }

    /// Sets the time since the Unix epoch, against which absolute times are measured in a response
    /// that has no `Date`. With `None` they are unknown.
    pub const fn wall_clock(self, now: Option<Duration>) -> Self {
        Self { wall_clock: WallClock::Given(now), ..self }
    }

    /// States what a bare number in `Retry-After` counts.
    pub const fn retry_after_in(self, unit: TimeUnit) -> Self {
        Self { retry_after_unit: unit, ..self }
    }

    /// States what a bare number in a `-Reset` field counts.
    pub const fn reset_in(self, unit: TimeUnit) -> Self {
        Self { reset_unit: unit, ..self }
    }

    /// Reads a response from its status and its header fields, in any order and letter case.
    #[inline]
    pub fn read(
        &self,
        status: u16,
        fields: impl IntoIterator<Item = (impl AsRef<[u8]>, impl AsRef<[u8]>)>,
    ) -> Report {
        let mut report = Report::new(status);
        let mut notes = Notes::default();
        for (position, (name, value)) in fields.into_iter().enumerate() {
            let name = name.as_ref();
            if Field::may_be_named(name) && self.note(name, value.as_ref(), &mut notes).is_none() {
                report.ignore(position);
            }
        }
        self.conclude(&mut notes, &mut report);
        report
    }

    /// Returns `None` for a malformed value.
    fn note(&self, name: &[u8], value: &[u8], notes: &mut Notes) -> Option<()> {
        let Some(field) = Field::named(name) else { return Some(()) };
        // No grammar accepts this stand-in for a value that is too long.
        let value = trimmed(value).unwrap_or(b"\0");
        match field {
            Field::Signal(signal) => notes.signals.read(signal, value, self.retry_after_unit),
            Field::Quota(field) => field.read(value, self.reset_unit, &mut notes.ledger),
        }
    }

    fn conclude(&self, Notes { signals, ledger }: &mut Notes, report: &mut Report) {
        let mut now = signals.date.get();
        let mut now = || {
            now = now.or_else(|| self.wall_clock.unix_millis());
            now
        };
        let retry_after = signals.retry_after;
        report.retry_after = retry_after.relative.max(retry_after.measured_from(&mut now));
        report.should_retry = signals.should_retry;
        report.grpc_exhausted = signals.grpc_exhausted;
        // A cache replays counts that were true for someone else, some time ago.
        if !signals.cached {
            for tally in ledger.settle() {
                // The ledger settles on no more than fit.
                let _ = report.quotas.push(tally.to_quota(&mut now));
            }
        }
    }
}

impl Default for Reader {
    fn default() -> Self {
        Self::new()
    }
}

/// What the fields so far have said. Nothing is resolved until the last is in.
#[derive(Default)]
struct Notes {
    signals: Signals,
    ledger: Ledger,
}

impl WallClock {
    #[cold]
    fn unix_millis(self) -> Option<u64> {
        let now = match self {
            Self::Given(now) => now?,
            // On bare WebAssembly, asking the time panics.
            #[cfg(all(feature = "std", not(target_os = "unknown")))]
            Self::System => std::time::UNIX_EPOCH.elapsed().ok()?,
            #[cfg(not(all(feature = "std", not(target_os = "unknown"))))]
            Self::System => return None,
        };
        let millis = now.as_secs().saturating_mul(MILLIS_PER_SECOND);
        Some(millis.saturating_add(now.subsec_millis().into()))
    }
}
