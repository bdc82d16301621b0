//! Runs an operation under a pacer and a retry policy.

use core::fmt;
use core::time::Duration;

use fastrand::Rng;

use super::outcome::is_throttled;
use super::{Cost, GiveUp, Idempotency, Outcome, Pacer, RetryBudget, RetryGate, RetryPolicy, Turn};
use crate::Clock;
use crate::headers::Report;
use crate::sync::Lock;

/// How often a retry looks whether the gate is free: about one round trip.
const GATE_POLL: Duration = Duration::from_millis(50);
/// A probe is likely to fail, so a request that has all its attempts left gets to it first.
const HEAD_START: Duration = Duration::from_millis(50);

/// What the driver needs to know about a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    idempotency: Idempotency,
    cost: Cost,
}

impl Call {
    /// A GET, PUT or DELETE, or any request that has the same `Idempotency-Key` on every attempt.
    pub const IDEMPOTENT: Self = Self { idempotency: Idempotency::Idempotent, cost: Cost::ONE };
    /// A request that must not take effect twice.
    pub const NOT_IDEMPOTENT: Self =
        Self { idempotency: Idempotency::NotIdempotent, cost: Cost::ONE };

    /// States what each attempt costs.
    #[must_use]
    pub const fn cost(self, cost: Cost) -> Self {
        Self { cost, ..self }
    }
}

/// An attempt that got no response, with the transport's error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure<E> {
    /// The request certainly never left.
    NotSent(E),
    /// The request may have arrived. Use this when in doubt.
    Unanswered(E),
}

/// A request that the driver gave up on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Abandoned<T, E> {
    /// Why.
    pub reason: GiveUp,
    /// What the last attempt gave, if any was made.
    pub last: Option<Result<T, E>>,
}

impl<T, E> fmt::Display for Abandoned<T, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "gave up: {}", self.reason)
    }
}

impl<T: fmt::Debug, E: core::error::Error + 'static> core::error::Error for Abandoned<T, E> {
    fn source(&self) -> Option<&(dyn core::error::Error + 'static)> {
        Some(self.last.as_ref()?.as_ref().err()?)
    }
}

/// Runs operations under a [`RetryPolicy`], each paced by the [`Pacer`] of its bucket.
///
/// Share one between all the workers and pacers of an API key. They then share its
/// [`RetryBudget`], and their retries after a 429 go one at a time.
///
/// ```
/// use ratecore::client::{Call, Driver, Failure, Pacer, RetryPolicy};
/// use ratecore::headers::Report;
///
/// let (driver, pacer) = (Driver::new(RetryPolicy::new()), Pacer::new([]));
/// let body = driver.run_blocking(&pacer, Call::IDEMPOTENT, || {
///     // Send the request here.
///     let report = Report::read(200, [("RateLimit", "\"default\";r=50;t=30")]);
///     Ok::<_, Failure<std::io::Error>>(("hello", report))
/// });
/// assert_eq!(body.unwrap(), "hello");
/// ```
#[derive(Debug)]
pub struct Driver {
    policy: RetryPolicy,
    budget: RetryBudget,
    gate: RetryGate,
    seeds: Lock<Rng>,
}

impl Driver {
    /// A driver with the default budget, and jitter seeded by the operating system.
    #[cfg(feature = "std")]
    pub fn new(policy: RetryPolicy) -> Self {
        Self::with_seed(policy, crate::entropy())
    }

    /// A driver with the default budget. Give each device its own `seed`.
    pub const fn with_seed(policy: RetryPolicy, seed: u64) -> Self {
        let seeds = Lock::new(Rng::with_seed(seed));
        Self { policy, budget: RetryBudget::standard(), gate: RetryGate::new(), seeds }
    }

    /// Replaces the retry budget.
    #[must_use]
    pub fn budget(self, budget: RetryBudget) -> Self {
        Self { budget, ..self }
    }

    /// Calls `attempt` when the pacer allows, until its response is final: a success, or an error
    /// such as 404 that another attempt would not mend.
    ///
    /// `sleep` is the runtime's timer, such as `tokio::time::sleep`. Dropping the future is safe at
    /// any point. The driver never interrupts an attempt, so give the transport a timeout.
    ///
    /// # Errors
    ///
    /// Why the policy gave up, with the last response or transport error.
    pub async fn run<T, E, Sleep, Attempt, const QUOTAS: usize>(
        &self,
        pacer: &Pacer<QUOTAS, impl Clock>,
        call: Call,
        mut sleep: impl FnMut(Duration) -> Sleep,
        mut attempt: impl FnMut() -> Attempt,
    ) -> Result<T, Abandoned<T, E>>
    where
        Sleep: Future,
        Attempt: Future<Output = Result<(T, Report), Failure<E>>>,
    {
        let began = pacer.now();
        let elapsed = || pacer.now().saturating_duration_since(began);
        let seed = self.seeds.with(|seeds| seeds.u64(..));
        let mut retries = self.policy.start_with_seed(call.idempotency, seed).budget(&self.budget);
        let (mut last, mut throttled) = (None, false);
        loop {
            let pass = if throttled { self.gate.enter(pacer.now()) } else { None };
            let shut_out = throttled && pass.is_none();
            let turn = if shut_out { Turn::Wait(GATE_POLL) } else { pacer.ask(call.cost) };
            let next = match turn {
                Turn::Go(ticket) => {
                    // An unread response may hold the only connection.
                    drop(last.take());
                    let (result, report, unanswered) = match attempt().await {
                        Ok((response, report)) => (Ok(response), Some(report), Outcome::Unanswered),
                        Err(Failure::Unanswered(error)) => (Err(error), None, Outcome::Unanswered),
                        Err(Failure::NotSent(error)) => (Err(error), None, Outcome::NotSent),
                    };
                    let outcome = report.as_ref().map_or(unanswered, Outcome::Answered);
                    throttled = report.as_ref().is_some_and(is_throttled);
                    ticket.settle(outcome, self.policy.fallback);
                    match (retries.after(outcome, elapsed()), result) {
                        (Err(GiveUp::Final), Ok(response)) => return Ok(response),
                        (next, result) => {
                            last = Some(result);
                            next
                        }
                    }
                }
                Turn::Wait(wait) => {
                    let hangs_back = last.is_some() && pacer.is_probing();
                    let padded = if hangs_back { wait.saturating_add(HEAD_START) } else { wait };
                    self.policy.allow(wait, elapsed()).map(|longest| padded.min(longest))
                }
                Turn::Never => Err(GiveUp::NeverFits),
            };
            drop(pass);
            match next {
                Ok(wait) => sleep(wait).await,
                Err(reason) => return Err(Abandoned { reason, last }),
            };
        }
    }

    /// Like [`run`](Self::run), but puts the thread to sleep.
    ///
    /// # Errors
    ///
    /// Why the policy gave up, with the last response or transport error.
    #[cfg(feature = "std")]
    pub fn run_blocking<T, E, const QUOTAS: usize>(
        &self,
        pacer: &Pacer<QUOTAS, impl Clock>,
        call: Call,
        mut attempt: impl FnMut() -> Result<(T, Report), Failure<E>>,
    ) -> Result<T, Abandoned<T, E>> {
        use core::task::{Context, Poll, Waker};

        let sleep = |wait| async move { std::thread::sleep(wait) };
        let run = core::pin::pin!(self.run(pacer, call, sleep, || core::future::ready(attempt())));
        match run.poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(result) => result,
            Poll::Pending => unreachable!("both futures block instead of yielding"),
        }
    }
}
