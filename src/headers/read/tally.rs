//! What the fields read so far say about one quota.

use super::name::{QuotaId, Role};
use super::report::{ServerQuota, Unit};
use crate::headers::parse::Millis;

/// The greatest number seen, if any. None orders first.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Most(u64);

impl Most {
    #[inline]
    pub fn note(&mut self, value: u64) {
        self.0 = self.0.max(value.saturating_add(1));
    }

    #[inline]
    pub fn get(self) -> Option<u64> {
        self.0.checked_sub(1)
    }

    #[inline]
    fn merge(&mut self, other: Self) {
        *self = other.max(*self);
    }
}

impl From<Option<u64>> for Most {
    #[inline]
    fn from(value: Option<u64>) -> Self {
        Self(value.map_or(0, |value| value.saturating_add(1)))
    }
}

/// The least number seen, if any. None orders last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Least(u64);

impl Default for Least {
    #[inline]
    fn default() -> Self {
        Self(u64::MAX)
    }
}

impl Least {
    #[inline]
    pub fn note(&mut self, value: u64) {
        self.0 = self.0.min(value).min(u64::MAX - 1);
    }

    #[inline]
    pub fn get(self) -> Option<u64> {
        (self != Self::default()).then_some(self.0)
    }

    #[inline]
    fn merge(&mut self, other: Self) {
        *self = other.min(*self);
    }
}

/// The longest wait seen, of each kind, in milliseconds.
#[derive(Clone, Copy, Default)]
pub struct Longest {
    pub relative: Most,
    pub absolute: Most,
}

impl Longest {
    #[inline]
    pub fn note(&mut self, wait: Millis) {
        match wait {
            Millis::For(millis) => self.relative.note(millis),
            Millis::Until(millis) => self.absolute.note(millis),
        }
    }

    /// The absolute wait as a delay, if `now` is known.
    #[inline]
    pub fn measured_from(self, now: impl FnOnce() -> Option<u64>) -> Most {
        self.absolute.get().and_then(|until| Some(until.saturating_sub(now()?))).into()
    }
}

/// Differing duplicates leave the smallest count and the longest wait.
#[derive(Clone, Copy)]
pub struct Tally {
    pub id: QuotaId,
    pub unit: Unit,
    pub limit: Least,
    pub remaining: Least,
    pub used: Most,
    pub reset: Longest,
    /// In milliseconds.
    pub window: Most,
    /// The units that a bucket gains in each `window`.
    pub fill_rate: Least,
}

impl Tally {
    #[inline]
    pub fn new(id: QuotaId) -> Self {
        Self {
            id,
            unit: id.unit,
            limit: Least::default(),
            remaining: Least::default(),
            used: Most::default(),
            reset: Longest::default(),
            window: Most::default(),
            fill_rate: Least::default(),
        }
    }

    #[inline]
    pub fn note_count(&mut self, role: Role, count: u64) {
        match role {
            Role::Limit => self.limit.note(count),
            Role::Remaining => self.remaining.note(count),
            Role::Used | Role::Usage => self.used.note(count),
            Role::FillRate => self.fill_rate.note(count),
            _ => {}
        }
    }

    /// A window of no length is no window.
    #[inline]
    pub fn note_window(&mut self, millis: u64) {
        if millis > 0 {
            self.window.note(millis);
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.limit.merge(other.limit);
        self.remaining.merge(other.remaining);
        self.reset.relative.merge(other.reset.relative);
        self.reset.absolute.merge(other.reset.absolute);
        self.window.merge(other.window);
    }

    /// Works out what the stated numbers imply.
    #[inline]
    pub fn complete(&mut self) {
        match (self.limit.get(), self.remaining.get(), self.used.get()) {
            (Some(limit), None, Some(used)) => self.remaining.note(limit.saturating_sub(used)),
            (None, Some(left), Some(used)) => self.limit.note(left.saturating_add(used)),
            _ => {}
        }
        if let Some(fill_rate) = self.fill_rate.get() {
            self.stretch_window(fill_rate);
        }
    }

    /// Makes the window the time to refill the whole bucket, so that limit per window is the rate.
    #[cold]
    fn stretch_window(&mut self, fill_rate: u64) {
        let interval = core::mem::take(&mut self.window).get();
        if let (Some(interval), Some(limit), 1..) = (interval, self.limit.get(), fill_rate) {
            self.note_window(interval.saturating_mul(limit).div_ceil(fill_rate));
        }
    }

    /// The most that can be left, going by what is known so far.
    pub fn headroom(&self) -> Least {
        let mut completed = *self;
        completed.complete();
        completed.remaining.min(completed.limit)
    }

    #[inline]
    pub fn to_quota(self, now: impl FnOnce() -> Option<u64>) -> ServerQuota {
        // A relative reset needs no clock and is the finer of the two.
        let Longest { relative, .. } = self.reset;
        let reset = if relative.get().is_some() { relative } else { self.reset.measured_from(now) };
        let Self { unit, limit, remaining, window, .. } = self;
        ServerQuota { unit, limit, remaining, reset, window }
    }
}
