//! Slow and obviously right: each model keeps every admission, and answers by
//! counting them. Waits and remainders are found by searching, not by formula.

use core::time::Duration;

use ratecore::{Algorithm, Decision, Instant, Limit, Limiter, Quota};

/// The most steps in a sequence, and so the slots that keep a sliding window exact under debt.
pub const MOST_STEPS: usize = 64;

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Fixed,
    Aligned { edge: u64 },
    Sliding,
    Counter { edge: u64 },
    Gcra,
}

#[derive(Clone, Debug)]
pub struct Model {
    kind: Kind,
    limit: i128,
    period: i128,
    burst: i128,
    /// When each admission was counted, and its units.
    taken: Vec<(i128, i128)>,
    /// For a fixed window that starts with a request.
    window_start: Option<i128>,
    /// For GCRA: when the bucket is full, in nanoseconds times the limit.
    full_at: i128,
}

impl Model {
    pub fn new(kind: Kind, quota: Quota) -> Self {
        let burst = if matches!(kind, Kind::Gcra) { quota.burst() } else { quota.limit() };
        let (limit, period) = (quota.limit().into(), quota.period().as_nanos() as i128);
        Self {
            kind,
            limit,
            period,
            burst: burst.into(),
            taken: Vec::new(),
            window_start: None,
            full_at: 0,
        }
    }

    fn units_in(&self, span: core::ops::Range<i128>) -> i128 {
        self.taken.iter().filter(|(at, _)| span.contains(at)).map(|(_, units)| units).sum()
    }

    /// The time at which a request stamped `now` is counted: windows never move back.
    fn counted_at(&self, now: i128) -> i128 {
        let Some(&(last, _)) = self.taken.last() else { return now };
        now.max(match self.kind {
            Kind::Sliding => last,
            Kind::Gcra => now,
            _ => self.start_of_window(last),
        })
    }

    fn start_of_window(&self, now: i128) -> i128 {
        match self.kind {
            Kind::Aligned { edge } | Kind::Counter { edge } => {
                now - (now - i128::from(edge)).rem_euclid(self.period)
            }
            _ => self.window_start.filter(|start| now < start + self.period).unwrap_or(now),
        }
    }

    /// Whether `cost` more units keep the rule at `now`.
    pub fn fits(&self, now: i128, cost: i128) -> bool {
        let (now, period) = (self.counted_at(now), self.period);
        let start = self.start_of_window(now);
        match self.kind {
            Kind::Fixed | Kind::Aligned { .. } => {
                self.units_in(start..start + period) + cost <= self.limit
            }
            Kind::Sliding => self.units_in(now - period + 1..now + 1) + cost <= self.limit,
            Kind::Counter { .. } => {
                let count = |start| self.units_in(start..start + period).min(u32::MAX.into());
                count(start - period) * (start + period - now) + (count(start) + cost) * period
                    <= self.limit * period
            }
            Kind::Gcra => {
                (self.full_at - now * self.limit).max(0) + cost * period <= self.burst * period
            }
        }
    }

    pub fn take(&mut self, now: i128, cost: i128) {
        if cost > 0 {
            let now = self.counted_at(now);
            self.window_start = Some(self.start_of_window(now));
            self.full_at = self.full_at.max(now * self.limit) + cost * self.period;
            self.taken.push((now, cost));
        }
    }

    fn refund(&mut self, now: i128, admission: usize, cost: i128) {
        let (at, units) = &mut self.taken[admission];
        if !matches!(self.kind, Kind::Sliding) || now < *at + self.period {
            *units -= cost;
        }
        let still_counts = cost * self.period - (now - *at) * self.limit;
        self.full_at -= still_counts.min(self.full_at - now * self.limit).max(0);
    }

    fn wait_for(&self, now: i128, cost: i128) -> Duration {
        Duration::from_nanos(first(u64::MAX.into(), |wait| self.fits(now + wait, cost)) as u64)
    }

    fn standing(&self, now: i128) -> Decision {
        let remaining = first(self.burst + 1, |cost| !self.fits(now, cost + 1));
        Decision::allow(self.limit as u32, remaining as u32, self.wait_for(now, self.burst))
    }

    fn check(&mut self, now: i128, cost: i128) -> Decision {
        if cost > self.burst {
            self.standing(now).never()
        } else if cost == 0 || self.fits(now, cost) {
            self.take(now, cost);
            self.standing(now)
        } else {
            self.standing(now).later(self.wait_for(now, cost))
        }
    }
}

/// The least number up to `most` for which `holds`, which stays true from there on.
fn first(most: i128, holds: impl Fn(i128) -> bool) -> i128 {
    let (mut low, mut high) = (0, most);
    while low < high {
        let middle = (low + high) / 2;
        if holds(middle) { high = middle } else { low = middle + 1 }
    }
    low
}

/// Whether a unit's interval is a whole number of nanoseconds, halves, thirds or quarters.
/// GCRA then matches its model in every figure.
pub fn has_exact_ticks(quota: &Quota) -> bool {
    (1..=4).any(|parts| (quota.period().as_nanos() * parts).is_multiple_of(quota.limit().into()))
}

/// One thing that a caller does.
#[derive(Clone, Copy, Debug)]
pub enum Step {
    Advance(u64),
    Rewind(u64),
    /// Goes to the last denial's retry time, less this many nanoseconds.
    RetryEarlyBy(u64),
    Check(u32),
    Charge(u32),
    /// Refunds up to this many units of the admission with this number, modulo their count.
    Refund(usize, u32),
}

/// The time, as a sequence of steps moves it.
#[derive(Debug, Default)]
pub struct Timeline {
    pub now: Instant,
    pub has_stepped_back: bool,
    retry_at: Instant,
}

impl Timeline {
    /// Times stay within the century that every algorithm covers.
    const END: Instant = Instant::from_secs(100 * 365 * 86_400);

    pub fn starting_at(nanos: u64) -> Self {
        Self { now: Instant::from_nanos(nanos).min(Self::END), ..Self::default() }
    }

    pub fn follow(&mut self, step: Step) {
        let earlier =
            |instant: Instant, nanos| Instant::from_nanos(instant.as_nanos().saturating_sub(nanos));
        let next = match step {
            Step::Advance(nanos) => self.now + Duration::from_nanos(nanos),
            Step::Rewind(nanos) => earlier(self.now, nanos),
            Step::RetryEarlyBy(nanos) => self.now.max(earlier(self.retry_at, nanos)),
            _ => self.now,
        };
        self.has_stepped_back |= next < self.now;
        self.now = next.min(Self::END);
    }

    pub fn hear(&mut self, decision: Decision) -> Decision {
        self.retry_at = decision.retry_after().map_or(self.retry_at, |wait| self.now + wait);
        decision
    }
}

/// Asserts that `rule` and `model` give the same decisions, in every figure.
pub fn compare<A: Algorithm>(rule: A, mut model: Model, start: u64, steps: &[Step]) {
    let mut limiter = Limiter::new(rule);
    let mut time = Timeline::starting_at(start);
    for &step in steps.iter().take(MOST_STEPS) {
        time.follow(step);
        let (now, nanos) = (time.now, i128::from(time.now.as_nanos()));
        match step {
            Step::Check(cost) => {
                let peeked = limiter.at(now).peek(cost);
                let decision = time.hear(limiter.check_at(now, cost));
                assert_eq!(
                    decision,
                    model.check(nanos, cost.into()),
                    "{step:?} at {now:?} in {model:?}"
                );
                assert_eq!(peeked, decision);
            }
            Step::Charge(cost) => {
                let mut charged = model.clone();
                charged.take(nanos, cost.into());
                // Larger debts saturate, which the timelines cover.
                let room = charged.full_at / model.limit < 4 * 10i128.pow(18)
                    && charged.units_in(0..i128::MAX) < u32::MAX.into();
                if room {
                    limiter.at(now).charge(cost);
                    model = charged;
                }
            }
            Step::Refund(number, most) if !time.has_stepped_back && !model.taken.is_empty() => {
                let admission = number % model.taken.len();
                let (taken_at, units) = model.taken[admission];
                let cost = units.min(most.into());
                if model.units_in(0..i128::MAX) < u32::MAX.into() {
                    limiter.at(now).refund(Instant::from_nanos(taken_at as u64), cost as u32);
                    model.refund(nanos, admission, cost);
                }
            }
            _ => {}
        }
    }
}
