//! The rules, apart from the state they judge.
//!
//! | Algorithm | Most units admitted |
//! |---|---|
//! | [`FixedWindow`] | `limit` in each window |
//! | [`SlidingWindow`] | `limit` in any span of one period |
//! | [`SlidingCounter`] | A two-counter estimate of that stays within `limit` |
//! | [`Gcra`] | `burst + rate × span` |
//!
//! A tuple of up to four algorithms is an algorithm, and tuples nest. It admits
//! a request only if every member does, and takes nothing from any if one denies.
//!
//! ```
//! use ratecore::{Gcra, Instant, Limiter, Quota, SlidingWindow};
//!
//! let per_second = Gcra::new(Quota::per_second(10));
//! let per_minute = SlidingWindow::<32>::new(Quota::per_minute(600));
//! let mut limiter = Limiter::new((per_second, per_minute));
//!
//! let decision = limiter.check_at(Instant::ZERO, 4);
//! assert_eq!((decision.limit(), decision.remaining()), (Some(10), Some(6)));
//! ```

mod capacity;
mod fixed_window;
mod gcra;
mod grid;
mod log;
mod sliding_counter;
mod sliding_window;
mod suspension;
mod ticks;
mod tuple;

pub use fixed_window::{FixedWindow, FixedWindowState};
pub use gcra::{Gcra, GcraState};
pub use log::SlidingWindowState;
pub use sliding_counter::{SlidingCounter, SlidingCounterState};
pub use sliding_window::SlidingWindow;
pub use suspension::{Suspension, SuspensionState};

use crate::{Decision, Instant, Member};

/// A rule that judges a state. Written once, it runs in every limiter.
///
/// No method may read a clock, panic, or grant anything extra when `now` is
/// earlier than in a call before.
///
/// ```
/// use core::time::Duration;
/// use ratecore::{Algorithm, Decision, Instant, Limiter, Member, Quota};
///
/// /// One request of any cost, then a pause.
/// struct Cooldown(Duration);
///
/// impl Algorithm for Cooldown {
///     type State = Instant; // when the pause ends
///     const FRESH: Instant = Instant::ZERO;
///
///     fn assess(&self, ends: &Instant, now: Instant, cost: u32) -> Decision {
///         let left = ends.saturating_duration_since(now);
///         match (cost, left.is_zero()) {
///             (0, idle) => Decision::allow(1, idle.into(), left),
///             (_, true) => Decision::allow(1, 0, self.0),
///             (_, false) => Decision::allow(1, 0, left).later(left),
///         }
///     }
///
///     fn commit(&self, ends: &mut Instant, now: Instant, cost: u32) {
///         if cost > 0 {
///             *ends = now.max(*ends) + self.0;
///         }
///     }
///
///     fn idle_at(&self, ends: &Instant) -> Instant {
///         *ends
///     }
///
///     fn itemize(&self, ends: &Instant, now: Instant, cost: u32, each: &mut impl FnMut(Member)) {
///         let quota = Quota::try_new(1, self.0).unwrap_or(Quota::UNLIMITED);
///         each(Member { quota, decision: self.assess(ends, now, cost) });
///     }
/// }
///
/// let mut limiter = Limiter::new(Cooldown(Duration::from_secs(5)));
/// assert!(limiter.check_at(Instant::ZERO, 1).is_allowed());
/// assert!(!limiter.check_at(Instant::from_secs(4), 1).is_allowed());
/// ```
pub trait Algorithm {
    /// What the rule remembers about one client.
    type State: Clone;

    /// The state of a client that has used nothing.
    const FRESH: Self::State;

    /// How many members [`itemize`](Self::itemize) lists.
    const MEMBERS: usize = 1;

    /// Whether [`commit`](Self::commit) may be given a future time, to hold a
    /// place in line. Waiters are then served in order.
    const QUEUES: bool = false;

    /// How the state fits in one word, if it does. Shared limiters then need no lock.
    const PACKING: Option<Packing<Self::State>> = None;

    /// Decides a request without recording it.
    ///
    /// An allowing decision reports what remains once `cost` is taken; a denial
    /// reports what remains now. A cost of zero asks how things stand.
    fn assess(&self, state: &Self::State, now: Instant, cost: u32) -> Decision;

    /// Records `cost` units as taken at `now`, even beyond the limit.
    fn commit(&self, state: &mut Self::State, now: Instant, cost: u32);

    /// The time from which `state` is as good as [`FRESH`](Self::FRESH), so that
    /// a table may forget it.
    fn idle_at(&self, state: &Self::State) -> Instant;

    /// Lists each limit in the rule with its own assessment.
    fn itemize(&self, state: &Self::State, now: Instant, cost: u32, each: &mut impl FnMut(Member));

    /// Decides a request, and records it if it is allowed.
    #[inline]
    fn admit(&self, state: &mut Self::State, now: Instant, cost: u32) -> Decision {
        let decision = self.assess(state, now, cost);
        if decision.is_allowed() {
            self.commit(state, now, cost);
        }
        decision
    }

    /// Returns whatever still counts of `cost` units taken at `taken_at`. By default, nothing.
    #[inline]
    fn refund(&self, _state: &mut Self::State, _now: Instant, _taken_at: Instant, _cost: u32) {}

    /// Hears that a request was denied, by this rule or one combined with it, and
    /// returns the decision to give the client.
    #[inline]
    fn note_denial(&self, _state: &mut Self::State, _now: Instant, denial: Decision) -> Decision {
        denial
    }

    /// Takes over a state that `previous` kept, without forgiving what it used.
    /// By default the state stays as it is.
    #[inline]
    fn adopt(&self, _state: &mut Self::State, _now: Instant, _previous: &Self) {}
}

/// Converts a state to one word and back, for [`Algorithm::PACKING`].
#[derive(Debug)]
pub struct Packing<State> {
    /// Must give 0 for the fresh state, and never `u64::MAX`.
    pub pack: fn(&State) -> u64,
    /// The inverse of `pack`.
    pub unpack: fn(u64) -> State,
}

/// The [`Algorithm::itemize`] of a rule with a single `quota`.
macro_rules! itemize_quota {
    () => {
        fn itemize(
            &self,
            state: &Self::State,
            now: Instant,
            cost: u32,
            each: &mut impl FnMut($crate::Member),
        ) {
            each($crate::Member { quota: self.quota(), decision: self.assess(state, now, cost) });
        }
    };
}
use itemize_quota;
