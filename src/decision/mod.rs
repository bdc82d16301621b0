//! What was decided.

mod itemized;
mod wait;

use core::fmt;
use core::num::NonZeroU64;
use core::time::Duration;

pub use itemized::{Itemized, Member};
pub(crate) use wait::Wait;

use crate::math::product;
use crate::time::{Instant, saturating_nanos};

/// Whether a request may go ahead. Later variants are the more severe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Verdict {
    /// Go ahead.
    Allowed,
    /// Not yet: the request fits after [`Decision::retry_after`].
    Later,
    /// Denied too often, and shut out by a [`Suspension`](crate::Suspension)
    /// until [`Decision::retry_after`] has passed.
    Suspended,
    /// The cost is more than the quota can ever hold, so waiting is no use.
    Never,
}

/// A limiter's answer to one request.
///
/// Every figure is exact. It holds raw values and divides only in the accessors,
/// so a caller who asks only [`is_allowed`](Self::is_allowed) pays for nothing else.
///
/// ```
/// use core::time::Duration;
/// use ratecore::{FixedWindow, Instant, Limiter, Quota, Verdict};
///
/// let mut limiter = Limiter::new(FixedWindow::new(Quota::per_minute(10)));
/// assert_eq!(limiter.check_at(Instant::ZERO, 8).remaining(), Some(2));
///
/// let denial = limiter.check_at(Instant::from_secs(37), 3);
/// assert_eq!(denial.verdict(), Verdict::Later);
/// assert_eq!(denial.retry_after(), Some(Duration::from_secs(23)));
/// ```
#[must_use = "the request is limited only if you act on the decision"]
#[derive(Clone, Copy)]
pub struct Decision {
    /// `spare / unit` units remain. An unlimited decision has no unit.
    spare: u64,
    unit: Option<NonZeroU64>,
    reset: u64,
    /// On a denial, how long to wait. Otherwise the time from the clock's origin
    /// until the units were taken, so that one field serves both.
    wait: Wait,
    limit: u32,
    verdict: Verdict,
    taken: bool,
    crowded: bool,
}

impl Decision {
    /// Allowed, with no limit to report.
    pub const UNLIMITED: Self = Self {
        spare: 0,
        unit: None,
        reset: 0,
        wait: Wait::nanos(0),
        limit: 0,
        verdict: Verdict::Allowed,
        taken: false,
        crowded: false,
    };

    /// An allowing decision, for an [`Algorithm`](crate::Algorithm) of your own.
    /// [`later`](Self::later) and [`never`](Self::never) turn it into a denial.
    #[inline]
    pub const fn allow(limit: u32, remaining: u32, reset: Duration) -> Self {
        Self::counted(limit, remaining as u64, saturating_nanos(reset))
    }

    /// The same counts, denied until `retry_after` has passed.
    #[inline]
    pub const fn later(self, retry_after: Duration) -> Self {
        self.after(Wait::nanos(saturating_nanos(retry_after)))
    }

    /// The same counts, denied for good.
    #[inline]
    pub const fn never(self) -> Self {
        Self { verdict: Verdict::Never, taken: false, ..self }
    }

    /// Whether the request may go ahead.
    #[inline]
    pub const fn is_allowed(&self) -> bool {
        matches!(self.verdict, Verdict::Allowed)
    }

    /// Whether the request may go ahead and, if not, why.
    #[inline]
    pub const fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// The limit of the quota with the least remaining, or `None` if unlimited.
    #[inline]
    pub const fn limit(&self) -> Option<u32> {
        if self.unit.is_some() { Some(self.limit) } else { None }
    }

    /// How many more units would pass now, or `None` if unlimited.
    #[inline]
    pub const fn remaining(&self) -> Option<u32> {
        match self.unit {
            None => None,
            Some(_) if matches!(self.verdict, Verdict::Suspended) => Some(0),
            Some(NonZeroU64::MIN) => Some(self.spare as u32),
            Some(unit) => Some((self.spare / unit.get()) as u32),
        }
    }

    /// The time until the whole quota is back, if nothing more is taken.
    #[inline]
    pub const fn reset(&self) -> Duration {
        Duration::from_nanos(self.reset)
    }

    /// The time until this request would pass, if nothing more is taken: not a
    /// nanosecond sooner. `None` if it is allowed, or never will be.
    #[inline]
    pub const fn retry_after(&self) -> Option<Duration> {
        match self.retry_nanos() {
            Some(nanos) => Some(Duration::from_nanos(nanos)),
            None => None,
        }
    }

    /// When the units were taken, which [`refund`](crate::Limit::refund) needs to know.
    ///
    /// `None` for a denial or a peek. A check across limiters has one only if all
    /// read the same time; otherwise take it from the [`Itemized`] members.
    #[inline]
    pub const fn taken_at(&self) -> Option<Instant> {
        if self.taken { Some(Instant::from_nanos(self.wait.whole())) } else { None }
    }

    /// Whether a keyed table had no room, so that other keys' use counted against
    /// this one. If you see it outside a flood of keys, build a larger table.
    #[inline]
    pub const fn is_crowded(&self) -> bool {
        self.crowded
    }

    /// The decision of two limits that must both agree: the worse verdict, the
    /// least remaining with its limit, and the longer waits.
    #[inline]
    pub fn and(self, other: Self) -> Self {
        let binding = if other.has_less_left_than(&self) { other } else { self };
        let wait = match (self.is_allowed(), other.is_allowed()) {
            (_, true) => self.wait,
            (true, false) => other.wait,
            (false, false) => self.wait.longer(other.wait),
        };
        Self {
            reset: self.reset.max(other.reset),
            wait,
            verdict: self.verdict.max(other.verdict),
            taken: self.taken && self.taken_at() == other.taken_at(),
            crowded: self.crowded || other.crowded,
            ..binding
        }
    }

    #[inline]
    fn has_less_left_than(&self, other: &Self) -> bool {
        match (self.unit, other.unit) {
            (Some(ours), Some(theirs)) => {
                product(self.spare, theirs.get()) < product(other.spare, ours.get())
            }
            (ours, _) => ours.is_some(),
        }
    }

    #[inline]
    pub(crate) const fn counted(limit: u32, remaining: u64, reset: u64) -> Self {
        Self::metered(limit, remaining, NonZeroU64::MIN, reset)
    }

    /// Allowed, with `spare / unit` units remaining.
    #[inline]
    pub(crate) const fn metered(limit: u32, spare: u64, unit: NonZeroU64, reset: u64) -> Self {
        Self { spare, unit: Some(unit), reset, limit, ..Self::UNLIMITED }
    }

    #[inline]
    pub(crate) const fn after(self, wait: Wait) -> Self {
        Self { verdict: Verdict::Later, wait, taken: false, ..self }
    }

    #[inline]
    pub(crate) const fn suspended(nanos: u64) -> Self {
        Self {
            verdict: Verdict::Suspended,
            wait: Wait::nanos(nanos),
            reset: nanos,
            ..Self::UNLIMITED
        }
    }

    /// Records that an allowed request's units were taken at `now`.
    #[inline]
    pub(crate) const fn taken(self, now: Instant) -> Self {
        if self.is_allowed() {
            Self { wait: Wait::nanos(now.as_nanos()), taken: true, ..self }
        } else {
            self
        }
    }

    #[inline]
    pub(crate) const fn crowded(self, crowded: bool) -> Self {
        Self { crowded, ..self }
    }

    #[inline]
    pub(crate) const fn reset_nanos(&self) -> u64 {
        self.reset
    }

    #[inline]
    pub(crate) const fn retry_nanos(&self) -> Option<u64> {
        match self.verdict {
            Verdict::Later | Verdict::Suspended => Some(self.wait.ceil()),
            Verdict::Allowed | Verdict::Never => None,
        }
    }
}

/// Decisions are equal when they give a client the same answer, whenever they were made.
impl PartialEq for Decision {
    fn eq(&self, other: &Self) -> bool {
        let answer = |d: &Self| (d.verdict, d.limit(), d.remaining(), d.reset, d.retry_nanos());
        answer(self) == answer(other)
    }
}

impl Eq for Decision {}

impl fmt::Debug for Decision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Decision")
            .field("verdict", &self.verdict)
            .field("limit", &self.limit())
            .field("remaining", &self.remaining())
            .field("reset", &self.reset())
            .field("retry_after", &self.retry_after())
            .field("crowded", &self.crowded)
            .finish()
    }
}
