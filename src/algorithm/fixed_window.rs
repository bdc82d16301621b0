use super::capacity::Capacity;
use super::grid::Grid;
use super::{Algorithm, itemize_quota};
use crate::decision::Wait;
use crate::persist::{Decoder, Encoder, Persist, RestoreError, describe};
use crate::{Decision, Instant, Quota};

/// At most `limit` units in each window of one period.
///
/// A window starts with the first request after the last one ended, unless the
/// rule is [aligned](Self::aligned_to). Two full windows can meet, so a short
/// span can hold twice the limit. Debt ends with its window.
///
/// ```
/// use ratecore::{FixedWindow, Instant, Limiter, Quota};
///
/// let mut limiter = Limiter::new(FixedWindow::new(Quota::per_minute(600)));
/// assert!(limiter.check_at(Instant::from_secs(10), 600).is_allowed());
/// assert!(!limiter.check_at(Instant::from_secs(69), 1).is_allowed());
/// assert!(limiter.check_at(Instant::from_secs(70), 600).is_allowed());
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FixedWindow {
    quota: Quota,
    capacity: Capacity,
    grid: Option<Grid>,
}

/// What a [`FixedWindow`] remembers: when the window ends, and the units used in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FixedWindowState {
    ends_at: u64,
    used: u64,
}

impl FixedWindow {
    /// Windows that start with a request.
    pub const fn new(quota: Quota) -> Self {
        Self { quota, capacity: Capacity::new(quota, quota.limit()), grid: None }
    }

    /// Lays the windows end to end, with one starting at `edge`.
    ///
    /// On a clock that counts from the Unix epoch, [`Instant::ZERO`] gives calendar
    /// minutes, hours and UTC days.
    #[must_use]
    pub const fn aligned_to(self, edge: Instant) -> Self {
        Self { grid: Some(Grid::new(self.quota, edge)), ..self }
    }

    /// The quota that this rule enforces.
    pub const fn quota(&self) -> Quota {
        self.quota
    }

    /// The end of a window opened at `now`.
    #[inline]
    fn end_of_new_window(&self, now: u64) -> u64 {
        now + self.quota.period_nanos() - self.grid.as_ref().map_or(0, |grid| grid.elapsed(now))
    }

    /// The window that a request at `now` falls in.
    #[inline(always)]
    fn window(&self, state: &FixedWindowState, now: u64) -> FixedWindowState {
        if now < state.ends_at {
            *state
        } else {
            FixedWindowState { ends_at: self.end_of_new_window(now), used: 0 }
        }
    }
}

impl Algorithm for FixedWindow {
    type State = FixedWindowState;

    const FRESH: FixedWindowState = FixedWindowState { ends_at: 0, used: 0 };

    #[inline]
    fn assess(&self, state: &FixedWindowState, now: Instant, cost: u32) -> Decision {
        self.admit(&mut { *state }, now, cost)
    }

    #[inline(always)]
    fn admit(&self, state: &mut FixedWindowState, now: Instant, cost: u32) -> Decision {
        let (limit, now) = (self.quota.limit(), now.as_nanos());
        let window = self.window(state, now);
        let left = window.ends_at - now;
        let spare = u64::from(limit).saturating_sub(window.used);
        let standing = Decision::counted(limit, spare, if window.used == 0 { 0 } else { left });

        if !self.capacity.fits(cost) {
            self.capacity.outright(cost, standing)
        } else if window.used <= u64::from(limit - cost) {
            *state = FixedWindowState { used: window.used + u64::from(cost), ..window };
            Decision::counted(limit, (limit - cost - window.used as u32).into(), left)
        } else {
            standing.after(Wait::nanos(left))
        }
    }

    #[inline]
    fn commit(&self, state: &mut FixedWindowState, now: Instant, cost: u32) {
        if self.capacity.counts(cost) {
            let window = self.window(state, now.as_nanos());
            *state = FixedWindowState { used: window.used.saturating_add(cost.into()), ..window };
        }
    }

    #[inline]
    fn idle_at(&self, state: &FixedWindowState) -> Instant {
        Instant::from_nanos(state.ends_at)
    }

    itemize_quota!();

    #[inline]
    fn refund(&self, state: &mut FixedWindowState, _now: Instant, taken_at: Instant, cost: u32) {
        let starts_at = state.ends_at.saturating_sub(self.quota.period_nanos());
        if (starts_at..state.ends_at).contains(&taken_at.as_nanos()) {
            state.used = state.used.saturating_sub(cost.into());
        }
    }

    fn adopt(&self, state: &mut FixedWindowState, now: Instant, previous: &Self) {
        if now.as_nanos() >= state.ends_at {
            return;
        }
        let started_at = state.ends_at.saturating_sub(previous.quota.period_nanos());
        // The units may have been taken as late as now, and count no longer than if they had.
        let latest_end = self.end_of_new_window(now.as_nanos().max(started_at));
        state.ends_at = match self.grid {
            Some(_) => latest_end,
            None => latest_end.min(state.ends_at.max(started_at + self.quota.period_nanos())),
        };
    }
}

impl Persist for FixedWindow {
    const MAX_STATE_LEN: usize = 16;

    fn describe(&self, word: &mut impl FnMut(u64)) {
        describe(b'F', self.quota, word);
    }

    fn encode(&self, state: &FixedWindowState, out: &mut Encoder<'_>) {
        out.time(state.ends_at);
        out.word(if out.now().as_nanos() < state.ends_at { state.used } else { 0 });
    }

    fn decode(&self, input: &mut Decoder<'_>) -> Result<FixedWindowState, RestoreError> {
        Ok(FixedWindowState { ends_at: input.time()?, used: input.word()? })
    }
}
