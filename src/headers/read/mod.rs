//! From a response's fields to a [`Report`], in one pass.

#[cfg(feature = "std")]
mod common;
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
use tally::{Fact, Figure};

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
        let mut notes = Notes { signals: Signals::default(), ledger: Ledger::new() };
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
    #[inline(always)]
    fn note(&self, name: &[u8], value: &[u8], notes: &mut Notes) -> Option<()> {
        #[cfg(feature = "std")]
        if common::read(name, value, self.reset_unit, notes).is_some() {
            return Some(());
        }
        self.note_any(name, value, notes)
    }

    #[inline(never)]
    fn note_any(&self, name: &[u8], value: &[u8], notes: &mut Notes) -> Option<()> {
        #[cfg(feature = "std")]
        let field = common::meaning(name).copied().unwrap_or_else(|| Field::named(name));
        #[cfg(not(feature = "std"))]
        let field = Field::named(name);
        // No grammar accepts an empty value, so it stands in for one that is too long.
        let value = trimmed(value).unwrap_or_default();
        match field {
            Some(Field::Signal(signal)) => notes.signals.read(signal, value, self.retry_after_unit),
            Some(Field::Quota(field)) => field.read(value, self.reset_unit, &mut notes.ledger),
            None => Some(()),
        }
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn conclude(&self, Notes { signals, ledger }: &mut Notes, report: &mut Report) {
        let mut until = |time: Figure| {
            let Some(time) = time.as_burden() else { return Figure::UNKNOWN };
            if !signals.date.is_known() {
                signals.date =
                    self.wall_clock.unix_millis().map_or(Figure::UNKNOWN, Figure::allowance);
            }
            let now = signals.date.as_allowance();
            now.map_or(Figure::UNKNOWN, |now| Figure::burden(time.saturating_sub(now)))
        };
        report.retry_after = signals.retry_after.max(until(signals.retry_at));
        report.should_retry = signals.should_retry;
        report.grpc_exhausted = signals.grpc_exhausted;
        // A cache replays counts that were true for someone else, some time ago.
        if signals.cached {
            return;
        }
        for tally in ledger.settle() {
            // A relative reset needs no clock and is the finer of the two.
            let after = tally[Fact::ResetAfter];
            let reset = if after.is_known() { after } else { until(tally[Fact::ResetAt]) };
            // The ledger settles on no more than fit.
            let _ = report.quotas.push(ServerQuota {
                unit: tally.unit,
                limit: tally[Fact::Limit],
                remaining: tally[Fact::Remaining],
                reset,
                window: tally[Fact::Window],
            });
        }
    }
}

impl Default for Reader {
    fn default() -> Self {
        Self::new()
    }
}

/// What the fields so far have said. Nothing is resolved until the last is in.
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
