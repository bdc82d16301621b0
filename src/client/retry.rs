//! Whether to try again, and when.

use core::fmt;
use core::time::Duration;

use super::outcome::{is_throttled, named_wait};
use super::{Backoff, Delays, Jitter, Outcome, RetryBudget};
use crate::time::saturating_nanos;

/// Whether a request can safely take effect twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Idempotency {
    /// It can: the method is idempotent, or every attempt carries the same `Idempotency-Key`.
    Idempotent,
    /// It cannot, so it is sent again only if it was refused or never left.
    NotIdempotent,
}

/// Why a request is not tried again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum GiveUp {
    /// The response is the answer, good or bad. Use it.
    Final,
    /// The request failed, and the server says that another attempt would too. Read its response.
    Forbidden,
    /// The request may have taken effect. Find out before sending it again.
    NotIdempotent,
    /// Every attempt failed.
    OutOfAttempts,
    /// Too many requests are failing for the [`RetryBudget`]. Treat the server as down.
    OutOfBudget,
    /// The wait is longer than the policy's longest. Reschedule the request for after it.
    WaitTooLong(Duration),
    /// The wait would end after the deadline. Reschedule the request for after it.
    PastDeadline(Duration),
    /// The request costs more than a documented quota ever allows. Split it.
    NeverFits,
}

impl fmt::Display for GiveUp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Final => f.write_str("the response is final"),
            Self::Forbidden => f.write_str("the server says not to retry"),
            Self::NotIdempotent => f.write_str("the request may already have taken effect"),
            Self::OutOfAttempts => f.write_str("every attempt failed"),
            Self::OutOfBudget => f.write_str("the retry budget is spent"),
            Self::WaitTooLong(wait) => write!(f, "a wait of {wait:.1?} is too long"),
            Self::PastDeadline(wait) => write!(f, "a wait of {wait:.1?} would pass the deadline"),
            Self::NeverFits => f.write_str("the request costs more than the quota allows"),
        }
    }
}

impl core::error::Error for GiveUp {}

/// The rules for trying again.
///
/// Refusals and requests that never left are retried. A 5xx of any kind, a 408 or a lost answer
/// is retried only if the request is idempotent. The server's wait is a floor: jitter adds to it, and a wait
/// that is too long ends the request rather than being shortened.
///
/// ```
/// use core::time::Duration;
/// use ratecore::client::{GiveUp, Idempotency, Outcome, RetryPolicy};
/// use ratecore::headers::Report;
///
/// let mut retries = RetryPolicy::new().start_with_seed(Idempotency::NotIdempotent, 7);
///
/// let refusal = Report::read(429, [("Retry-After", "27")]);
/// let wait = retries.after(Outcome::Answered(&refusal), Duration::ZERO)?;
/// assert!(wait >= Duration::from_secs(27));
///
/// assert_eq!(retries.after(Outcome::Unanswered, wait), Err(GiveUp::NotIdempotent));
/// # Ok::<(), GiveUp>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RetryPolicy {
    retries: u32,
    backoff: Backoff,
    pub(super) fallback: Option<Duration>,
    longest_wait: Duration,
    deadline: Duration,
}

impl RetryPolicy {
    /// Three attempts, backing off from 1 s to 30 s with [`Jitter::Equal`], waiting at most ten
    /// minutes at a time, with no fallback and no deadline.
    pub const fn new() -> Self {
        Self {
            retries: 2,
            // Unlike full jitter, equal jitter never retries at once.
            backoff: Backoff::exponential(Duration::from_secs(1), Duration::from_secs(30))
                .jitter(Jitter::Equal),
            fallback: None,
            // The threshold that the IETF draft gives as its example.
            longest_wait: Duration::from_secs(600),
            deadline: Duration::MAX,
        }
    }

    /// How many attempts may follow the first.
    #[must_use]
    pub const fn retries(self, retries: u32) -> Self {
        Self { retries, ..self }
    }

    /// The delays to use where the server asks for no longer.
    #[must_use]
    pub const fn backoff(self, backoff: Backoff) -> Self {
        Self { backoff, ..self }
    }

    /// The wait after a refusal that names none.
    #[must_use]
    pub const fn fallback(self, wait: Duration) -> Self {
        Self { fallback: Some(wait), ..self }
    }

    /// Gives up rather than wait longer than this at a time.
    #[must_use]
    pub const fn longest_wait(self, longest_wait: Duration) -> Self {
        Self { longest_wait, ..self }
    }

    /// Gives up rather than start an attempt later than this after the request began.
    #[must_use]
    pub const fn deadline(self, deadline: Duration) -> Self {
        Self { deadline, ..self }
    }

    /// Begins a request, with jitter seeded by the operating system.
    #[cfg(feature = "std")]
    pub fn start<'a>(&self, idempotency: Idempotency) -> Retries<'a> {
        self.start_with_seed(idempotency, crate::entropy())
    }

    /// Begins a request. Give each one its own `seed`.
    pub const fn start_with_seed<'a>(&self, idempotency: Idempotency, seed: u64) -> Retries<'a> {
        let delays = self.backoff.delays_with_seed(seed);
        Retries { policy: *self, idempotency, delays, made: 0, budget: None }
    }

    /// The least wait after `outcome`, if there is one.
    fn floor(&self, outcome: Outcome<'_>) -> Option<Duration> {
        let Outcome::Answered(report) = outcome else { return None };
        named_wait(report).or(self.fallback.filter(|_| report.is_refusal()))
    }

    /// The longest acceptable wait, provided that `wait` is acceptable.
    pub(super) fn allow(&self, wait: Duration, elapsed: Duration) -> Result<Duration, GiveUp> {
        if wait > self.longest_wait {
            return Err(GiveUp::WaitTooLong(wait));
        }
        match self.deadline.checked_sub(elapsed) {
            Some(left) if wait <= left => Ok(left.min(self.longest_wait)),
            _ => Err(GiveUp::PastDeadline(wait)),
        }
    }
}

impl Default for RetryPolicy {
    fn default() -> Self {
        Self::new()
    }
}

/// One request's progress through a [`RetryPolicy`].
#[derive(Debug)]
pub struct Retries<'a> {
    policy: RetryPolicy,
    idempotency: Idempotency,
    delays: Delays,
    made: u32,
    budget: Option<&'a RetryBudget>,
}

impl<'a> Retries<'a> {
    /// Counts this request toward `budget`, and pays for its retries from it.
    ///
    /// Retries after a 429 are free: that server is up, and meters the load itself.
    #[must_use]
    pub fn budget(self, budget: &'a RetryBudget) -> Self {
        budget.deposit();
        Self { budget: Some(budget), ..self }
    }

    /// How long to wait before the next attempt, given the last one's `outcome` and the time
    /// `elapsed` since the request began.
    ///
    /// # Errors
    ///
    /// The reason to make no further attempt. After a success that is [`GiveUp::Final`].
    pub fn after(&mut self, outcome: Outcome<'_>, elapsed: Duration) -> Result<Duration, GiveUp> {
        if may_have_taken_effect(outcome)? && self.idempotency == Idempotency::NotIdempotent {
            return Err(GiveUp::NotIdempotent);
        }
        if self.made >= self.policy.retries {
            return Err(GiveUp::OutOfAttempts);
        }
        let wait = self.wait(self.policy.floor(outcome).unwrap_or_default(), elapsed)?;
        let free = matches!(outcome, Outcome::Answered(report) if is_throttled(report));
        if !free && self.budget.is_some_and(|budget| !budget.withdraw()) {
            return Err(GiveUp::OutOfBudget);
        }
        self.made += 1;
        Ok(wait)
    }

    fn wait(&mut self, floor: Duration, elapsed: Duration) -> Result<Duration, GiveUp> {
        let wait = Duration::from_nanos(self.delays.next_above(saturating_nanos(floor))).max(floor);
        // Our own jitter is no reason to give up on a wait that the server asked for.
        let needed = if floor.is_zero() { wait } else { floor };
        Ok(wait.min(self.policy.allow(needed, elapsed)?))
    }
}

/// Whether a failed attempt may have been carried out; an error if it is no failure to retry.
fn may_have_taken_effect(outcome: Outcome<'_>) -> Result<bool, GiveUp> {
    let report = match outcome {
        Outcome::Answered(report) => report,
        Outcome::NotSent => return Ok(false),
        Outcome::Unanswered => return Ok(true),
    };
    let advice = report.should_retry();
    let transient = matches!((report.status(), advice), (408 | 500..=599, _) | (400.., Some(true)));
    match (report.is_refusal(), transient) {
        (false, false) => Err(GiveUp::Final),
        _ if advice == Some(false) => Err(GiveUp::Forbidden),
        // A proxy can answer 503, with a wait, after the request has reached the server.
        _ => Ok(!is_throttled(report)),
    }
}
