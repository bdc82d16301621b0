//! Learns the rate of a server that sends nothing but refusals.
//!
//! When a wait ends, the server's quota has just run dry and begun to return. So the requests
//! accepted from one such moment to the next, over the time between them, are its rate, whatever
//! its algorithm. We go a little slower than that, then speed up, gently at first, in case the
//! estimate was low or the quota has grown.

use super::nanos::{SECOND, after, between};
use crate::Instant;

/// Go slower than measured by one part in this many, to leave room for uneven latency.
const MARGIN: u64 = 32;
/// One part in this many is a real change of rate; estimates any closer agree.
const STEP: u64 = 8;
/// The bounds on `patience`. The upper one costs a steady client a refusal every three minutes.
const LEAST_PATIENCE: u64 = 4 * SECOND;
const MOST_PATIENCE: u64 = 180 * SECOND;
/// At low rates, patience may instead last this many requests.
const PATIENT_REQUESTS: u64 = 150;
/// The recent past is one to two of these, or of the window: long beside a wait rounded up.
const RECENT: u64 = 10 * SECOND;
/// Timers fire a few milliseconds late, which at high rates must not lower the rate.
const TIMER_SLACK: u64 = 4_000_000;

fn slower(interval: u64, parts: u64) -> u64 {
    interval.saturating_add(interval / parts)
}

/// Requests accepted since some moment.
#[derive(Clone, Copy, Debug)]
struct Tally {
    since: Instant,
    accepted: u64,
}

impl Tally {
    const fn new(since: Instant) -> Self {
        Self { since, accepted: 0 }
    }

    fn span(&self, end: Instant) -> u64 {
        between(self.since, end)
    }

    fn interval(&self, end: Instant) -> u64 {
        self.span(end).checked_div(self.accepted).unwrap_or(u64::MAX)
    }
}

#[derive(Debug)]
pub(super) struct LearnedRate {
    /// Nanoseconds between requests, or zero before any refusal.
    interval: u64,
    /// A first estimate takes a bucket's burst for its rate.
    pub is_revised: bool,
    learned_at: Instant,
    /// Nanoseconds after which we go a sixteenth faster than learned; the gain grows as its cube.
    patience: u64,
    pub next_at: Instant,
    /// When the refusals now being waited out began.
    refused_at: Option<Instant>,
    /// The longest wait or documented period, in nanoseconds: about the server's window.
    window: u64,
    whole: Tally,
    recent: Tally,
    newest: Tally,
}

impl LearnedRate {
    pub const fn new(now: Instant, window: u64) -> Self {
        let tally = Tally::new(now);
        Self {
            interval: 0,
            is_revised: false,
            learned_at: now,
            patience: LEAST_PATIENCE,
            next_at: now,
            refused_at: None,
            window,
            whole: tally,
            recent: tally,
            newest: tally,
        }
    }

    fn is_known(&self) -> bool {
        self.interval != 0
    }

    pub fn sent(&mut self, now: Instant) {
        if self.is_known() {
            let late = Instant::from_nanos(now.as_nanos().saturating_sub(TIMER_SLACK));
            self.next_at = after(self.next_at.max(late), self.interval_at(now));
        }
    }

    fn interval_at(&self, now: Instant) -> u64 {
        const ONE: u64 = 16 * 16 * 16 * 16;
        let elapsed = between(self.learned_at, now);
        let sixteenths = (elapsed / (self.patience / 16).max(1)).min(1 << 20);
        self.interval.saturating_mul(ONE) / (ONE + sixteenths.pow(3))
    }

    pub fn refused(&mut self, now: Instant) {
        self.refused_at.get_or_insert(now);
    }

    pub fn accepted(&mut self, now: Instant) {
        if self.refused_at.is_none() && self.newest.span(now) >= self.window.max(RECENT) {
            self.recent = core::mem::replace(&mut self.newest, Tally::new(now));
        }
        for tally in [&mut self.whole, &mut self.recent, &mut self.newest] {
            tally.accepted += 1;
        }
    }

    /// Learns from the refusals, if any, whose wait proved to be over at `end`.
    pub fn reopened(&mut self, end: Instant) {
        let Some(refused_at) = self.refused_at.take() else { return };
        let waited = between(refused_at, end);
        self.window = self.window.max(waited);
        let span = self.whole.span(end);
        // Idle time makes either look slow. Too fast is the cheaper mistake: a refusal mends it.
        let measured = slower(self.whole.interval(end).min(self.recent.interval(end)), MARGIN);

        if !self.is_known() {
            if self.whole.accepted != 0 {
                (self.interval, self.patience) = (measured, (span / 3).max(LEAST_PATIENCE));
            }
        } else if span < self.window / 2 {
            // Part of a sliding window shows how we once sent, not what is allowed.
            (self.interval, self.learned_at) = (slower(self.interval, STEP), end);
            return;
        } else {
            self.revise(measured, self.interval_at(refused_at), span);
        }
        self.learned_at = end;
        [self.whole, self.recent, self.newest] = [Tally::new(end); 3];
    }

    /// Weighs the interval `measured` over `span` against the one that was finally `refused`.
    fn revise(&mut self, measured: u64, refused: u64, span: u64) {
        let old = self.interval;
        let interval = if span / 4 > self.window && slower(refused, 4) < old {
            // We sped up a long way over many windows, so the average lags behind the truth.
            slower(refused, STEP).clamp(measured - measured / 4, measured)
        } else if slower(refused, MARGIN) > old {
            // Refused before speeding up: whatever was measured, the estimate was too fast.
            measured.max(slower(old, MARGIN))
        } else {
            measured
        };
        let patience = if interval / 2 > old {
            // So large a fall may be a one-off, such as a ban.
            self.patience.min(span / 3)
        } else if slower(interval, 4) < old {
            self.patience
        } else {
            self.patience.saturating_mul(2)
        };
        let most = interval.saturating_mul(PATIENT_REQUESTS).max(MOST_PATIENCE);
        self.patience = patience.clamp(LEAST_PATIENCE, most);
        (self.interval, self.is_revised) = (interval, true);
    }
}
