use core::num::NonZeroU32;

use super::capacity::Capacity;
use super::grid::Grid;
use super::{Algorithm, itemize_quota};
use crate::decision::Wait;
use crate::math::product;
use crate::persist::{Decoder, Encoder, Persist, RestoreError, describe};
use crate::{Decision, Instant, Quota};

/// Estimates a sliding window from two counters, as Cloudflare-style servers do.
///
/// The estimate is the current window's count, plus the previous window's count
/// weighted by how much of it is still within one period. It is computed exactly
/// and never exceeds `limit`. But it assumes that the previous window was used
/// evenly, so one period can really hold `2 × limit − 1` units: 119 for a limit of
/// 60. Where that matters, take [`SlidingWindow`](super::SlidingWindow).
///
/// ```
/// use ratecore::{Instant, Limiter, Quota, SlidingCounter};
///
/// let mut limiter = Limiter::new(SlidingCounter::new(Quota::per_minute(60)));
/// assert!(limiter.check_at(Instant::from_secs(30), 60).is_allowed());
/// // A quarter into the next window, three quarters of those still count.
/// assert_eq!(limiter.check_at(Instant::from_secs(75), 1).remaining(), Some(14));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SlidingCounter {
    quota: Quota,
    capacity: Capacity,
    grid: Grid,
}

/// What a [`SlidingCounter`] remembers: when the window ends, and two counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SlidingCounterState {
    ends_at: u64,
    current: u32,
    previous: u32,
}

impl SlidingCounter {
    /// Windows that start at multiples of the period from the clock's origin.
    pub const fn new(quota: Quota) -> Self {
        Self {
            quota,
            capacity: Capacity::new(quota, quota.limit()),
            grid: Grid::new(quota, Instant::ZERO),
        }
    }

    /// Moves the windows so that one starts at `edge`.
    #[must_use]
    pub const fn aligned_to(self, edge: Instant) -> Self {
        Self { grid: Grid::new(self.quota, edge), ..self }
    }

    /// The quota that this rule enforces.
    pub const fn quota(&self) -> Quota {
        self.quota
    }

    /// The counters as they stand at `now`.
    #[inline]
    fn windows(&self, state: &SlidingCounterState, now: u64) -> SlidingCounterState {
        let period = self.quota.period_nanos();
        if now < state.ends_at {
            *state
        } else if state.current != 0 && now - state.ends_at < period {
            SlidingCounterState {
                ends_at: state.ends_at + period,
                current: 0,
                previous: state.current,
            }
        } else {
            SlidingCounterState {
                ends_at: now + period - self.grid.elapsed(now),
                current: 0,
                previous: 0,
            }
        }
    }

    /// How much of the previous window is within one period of `now`.
    #[inline]
    fn overlap(&self, windows: &SlidingCounterState, now: u64) -> u64 {
        (windows.ends_at - now).min(self.quota.period_nanos())
    }

    /// The estimate, rounded up.
    #[inline]
    fn used(&self, windows: &SlidingCounterState, now: u64) -> u64 {
        u64::from(windows.current)
            + self.grid.period.share(windows.previous, self.overlap(windows, now))
    }

    /// The time until `fading` units, which are gone in `left`, weigh no more than `room`.
    #[inline]
    fn wait_for(&self, room: u32, fading: u32, left: u64) -> Wait {
        let fading = NonZeroU32::new(fading).unwrap_or(NonZeroU32::MIN);
        let early = weight(room, self.quota.period_nanos());
        Wait::ratio(weight(fading.get(), left).saturating_sub(early), fading)
    }
}

#[inline]
fn weight(count: u32, nanos: u64) -> u128 {
    product(nanos, count.into())
}

impl Algorithm for SlidingCounter {
    type State = SlidingCounterState;

    const FRESH: SlidingCounterState = SlidingCounterState { ends_at: 0, current: 0, previous: 0 };

    #[inline]
    fn assess(&self, state: &SlidingCounterState, now: Instant, cost: u32) -> Decision {
        self.admit(&mut { *state }, now, cost)
    }

    #[inline(always)]
    fn admit(&self, state: &mut SlidingCounterState, now: Instant, cost: u32) -> Decision {
        let (limit, period, now) = (self.quota.limit(), self.quota.period_nanos(), now.as_nanos());
        let windows = self.windows(state, now);
        let left = windows.ends_at - now;
        let spare = u64::from(limit).saturating_sub(self.used(&windows, now));
        let reset = match (windows.current, windows.previous) {
            (0, 0) => 0,
            (0, _) => left,
            _ => left + period,
        };
        let standing = Decision::counted(limit, spare, reset);

        if !self.capacity.fits(cost) {
            return self.capacity.outright(cost, standing);
        }
        let Some(room) = (limit - cost).checked_sub(windows.current) else {
            return standing.after(self.wait_for(limit - cost, windows.current, left + period));
        };
        // The same test as `cost <= spare`, in fewer multiplications.
        if weight(windows.previous, self.overlap(&windows, now)) <= weight(room, period) {
            *state = SlidingCounterState { current: windows.current + cost, ..windows };
            Decision::counted(limit, spare - u64::from(cost), left + period)
        } else {
            standing.after(self.wait_for(room, windows.previous, left))
        }
    }

    #[inline]
    fn commit(&self, state: &mut SlidingCounterState, now: Instant, cost: u32) {
        if self.capacity.counts(cost) {
            let windows = self.windows(state, now.as_nanos());
            *state =
                SlidingCounterState { current: windows.current.saturating_add(cost), ..windows };
        }
    }

    #[inline]
    fn idle_at(&self, state: &SlidingCounterState) -> Instant {
        let period = self.quota.period_nanos();
        Instant::from_nanos(match (state.current, state.previous) {
            (0, 0) => state.ends_at.saturating_sub(period),
            (0, _) => state.ends_at,
            _ => state.ends_at + period,
        })
    }

    itemize_quota!();

    #[inline]
    fn refund(&self, state: &mut SlidingCounterState, _now: Instant, taken_at: Instant, cost: u32) {
        let period = self.quota.period_nanos();
        let count = match state.ends_at.saturating_sub(taken_at.as_nanos()) {
            0 => return,
            age if age <= period => &mut state.current,
            age if age <= 2 * period => &mut state.previous,
            _ => return,
        };
        // A count that saturated no longer says how much would be left.
        if *count < u32::MAX {
            *count = count.saturating_sub(cost);
        }
    }

    fn adopt(&self, state: &mut SlidingCounterState, now: Instant, previous: &Self) {
        if self.grid == previous.grid {
            return;
        }
        let now = now.as_nanos().max(state.ends_at.saturating_sub(previous.quota.period_nanos()));
        let used = previous.used(&previous.windows(state, now), now);
        let current = used.try_into().unwrap_or(u32::MAX);
        *state = SlidingCounterState { current, ..self.windows(&Self::FRESH, now) };
    }
}

impl Persist for SlidingCounter {
    const MAX_STATE_LEN: usize = 16;

    fn describe(&self, word: &mut impl FnMut(u64)) {
        describe(b'C', self.quota, word);
    }

    fn encode(&self, state: &SlidingCounterState, out: &mut Encoder<'_>) {
        let windows = self.windows(state, out.now().as_nanos());
        // The end of the next window, which is still ahead for as long as anything counts.
        out.time(windows.ends_at + self.quota.period_nanos());
        out.word(u64::from(windows.previous) << 32 | u64::from(windows.current));
    }

    fn decode(&self, input: &mut Decoder<'_>) -> Result<SlidingCounterState, RestoreError> {
        let (next_ends_at, counts) = (input.time()?, input.word()?);
        let (current, previous) = (counts as u32, (counts >> 32) as u32);
        Ok(match next_ends_at.checked_sub(self.quota.period_nanos()) {
            _ if counts == 0 => Self::FRESH,
            Some(ends_at) => SlidingCounterState { ends_at, current, previous },
            // The window ended before this clock's origin.
            None => SlidingCounterState { ends_at: next_ends_at, current: 0, previous: current },
        })
    }
}
