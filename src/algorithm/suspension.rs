use core::time::Duration;

use super::{Algorithm, SlidingWindow, SlidingWindowState};
use crate::persist::{Decoder, Encoder, Persist, RestoreError, describe};
use crate::{Decision, Instant, Member, Quota, QuotaError};

/// Shuts out a client that keeps trying after it was denied.
///
/// It limits nothing by itself. Combine it with the limits that it watches: in a
/// tuple, or as a limiter of its own in a [claim](crate::Limit::claim), where one
/// suspension can span all of a key's buckets. It remembers up to `N` denials.
///
/// Peeks, waits and denials caused by a full table do not count. Requests during
/// a suspension do not lengthen it, and the count starts afresh when it ends.
///
/// ```
/// use core::time::Duration;
/// use ratecore::{FixedWindow, Instant, Limiter, Quota, Suspension, Verdict};
///
/// // More than 2 denials in a minute suspend for 5 minutes.
/// let suspension = Suspension::<2>::new(Quota::per_minute(2), Duration::from_secs(300));
/// let mut limiter = Limiter::new((FixedWindow::new(Quota::per_minute(1)), suspension));
///
/// let verdicts = [(); 4].map(|()| limiter.check_at(Instant::ZERO, 1).verdict());
/// assert_eq!(verdicts, [Verdict::Allowed, Verdict::Later, Verdict::Later, Verdict::Suspended]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Suspension<const N: usize> {
    denials: SlidingWindow<N>,
    duration: u64,
}

/// What a [`Suspension`] remembers: recent denials, and when it ends.
#[derive(Clone, Debug)]
pub struct SuspensionState<const N: usize> {
    denials: SlidingWindowState<N>,
    ends_at: u64,
}

impl<const N: usize> Suspension<N> {
    /// Suspends for `duration` once denials exceed the `tolerated` quota.
    ///
    /// # Panics
    ///
    /// Where [`Suspension::try_new`] fails. In a `const`, that is a compile error.
    pub const fn new(tolerated: Quota, duration: Duration) -> Self {
        match Self::try_new(tolerated, duration) {
            Ok(suspension) => suspension,
            Err(error) => error.panic(),
        }
    }

    /// Suspends for `duration` once denials exceed the `tolerated` quota.
    ///
    /// # Errors
    ///
    /// If more than `N` denials are tolerated, since an inexact count would suspend
    /// early, or if the duration is zero or over [`Quota::MAX_PERIOD`].
    pub const fn try_new(tolerated: Quota, duration: Duration) -> Result<Self, QuotaError> {
        if !tolerated.is_unlimited() && tolerated.limit() as u64 > N as u64 {
            return Err(QuotaError::TooFewSlots);
        }
        match Quota::try_new(0, duration) {
            Ok(ban) => {
                Ok(Self { denials: SlidingWindow::new(tolerated), duration: ban.period_nanos() })
            }
            Err(error) => Err(error),
        }
    }
}

impl<const N: usize> Algorithm for Suspension<N> {
    type State = SuspensionState<N>;

    const FRESH: Self::State = SuspensionState { denials: SlidingWindowState::EMPTY, ends_at: 0 };
    const MEMBERS: usize = 0;

    #[inline]
    fn assess(&self, state: &Self::State, now: Instant, _cost: u32) -> Decision {
        match state.ends_at.saturating_sub(now.as_nanos()) {
            0 => Decision::UNLIMITED,
            left => Decision::suspended(left),
        }
    }

    #[inline]
    fn commit(&self, _state: &mut Self::State, _now: Instant, _cost: u32) {}

    #[inline]
    fn idle_at(&self, state: &Self::State) -> Instant {
        self.denials.idle_at(&state.denials).max(Instant::from_nanos(state.ends_at))
    }

    fn itemize(&self, _: &Self::State, _: Instant, _: u32, _: &mut impl FnMut(Member)) {}

    fn note_denial(&self, state: &mut Self::State, now: Instant, denial: Decision) -> Decision {
        if now.as_nanos() < state.ends_at
            || self.denials.admit(&mut state.denials, now, 1).is_allowed()
        {
            return denial;
        }
        state.denials.clear();
        state.ends_at = now.as_nanos() + self.duration;
        denial.and(Decision::suspended(self.duration))
    }

    fn adopt(&self, state: &mut Self::State, now: Instant, previous: &Self) {
        self.denials.adopt(&mut state.denials, now, &previous.denials);
    }
}

impl<const N: usize> Persist for Suspension<N> {
    const MAX_STATE_LEN: usize = 8 + SlidingWindow::<N>::MAX_STATE_LEN;

    fn describe(&self, word: &mut impl FnMut(u64)) {
        describe(b'S', self.denials.quota(), word);
        word(self.duration);
    }

    fn encode(&self, state: &Self::State, out: &mut Encoder<'_>) {
        out.time(state.ends_at);
        self.denials.encode(&state.denials, out);
    }

    fn decode(&self, input: &mut Decoder<'_>) -> Result<Self::State, RestoreError> {
        Ok(SuspensionState { ends_at: input.time()?, denials: self.denials.decode(input)? })
    }
}
