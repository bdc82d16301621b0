//! Keeps all of a client's workers inside one server bucket.

mod brake;
mod flights;
mod gauge;
mod hold;
mod ledger;
mod nanos;
mod rate;
mod state;

use core::mem::ManuallyDrop;
use core::time::Duration;

use self::flights::Flight;
use self::ledger::Ledger;
use self::state::{Delay, State};
use super::{Cost, Outcome};
use crate::headers::Unit;
use crate::sync::Lock;
use crate::{Clock, DefaultClock, Instant, Quota};

/// Says when each request may go, so that all workers together stay inside one server bucket.
///
/// [Ask](Self::ask) before sending, and tell the [`Ticket`] what came back; or let a
/// [`Driver`](super::Driver) do both. The pacer obeys the `QUOTAS` documented quotas it is given,
/// whatever rate-limit headers it sees, and the rate it infers from refusals.
///
/// It keeps no queue: of the workers that are waiting, the first to ask again goes first.
///
/// ```
/// use core::time::Duration;
/// use ratecore::ManualClock;
/// use ratecore::client::{Cost, Outcome, Pacer, Turn};
/// use ratecore::headers::Report;
///
/// let pacer = Pacer::with_clock([], ManualClock::new());
/// let Turn::Go(ticket) = pacer.ask(Cost::ONE) else { panic!("the first request goes at once") };
///
/// let report = Report::read(200, [("RateLimit-Remaining", "0"), ("RateLimit-Reset", "23")]);
/// ticket.tell(Outcome::Answered(&report));
/// assert!(matches!(pacer.ask(Cost::ONE), Turn::Wait(wait) if wait == Duration::from_secs(23)));
/// ```
#[derive(Debug)]
pub struct Pacer<const QUOTAS: usize = 0, C = DefaultClock> {
    clock: C,
    /// Nanoseconds.
    spacing: u64,
    state: Lock<State<QUOTAS>>,
}

#[cfg(feature = "std")]
impl<const QUOTAS: usize> Pacer<QUOTAS> {
    /// A pacer for a bucket with these documented quotas. Pass `[]` if you know none.
    ///
    /// ```
    /// use ratecore::{Quota, client::Pacer, headers::Unit};
    ///
    /// let pacer: Pacer<2> = Pacer::new([
    ///     (Unit::Requests, Quota::per_minute(500)),
    ///     (Unit::Tokens, Quota::per_minute(30_000)),
    /// ]);
    /// ```
    pub const fn new(quotas: [(Unit, Quota); QUOTAS]) -> Self {
        Self::with_clock(quotas, DefaultClock)
    }
}

impl<const QUOTAS: usize, C: Clock> Pacer<QUOTAS, C> {
    /// A pacer for a bucket with these documented quotas, on your own clock.
    pub const fn with_clock(quotas: [(Unit, Quota); QUOTAS], clock: C) -> Self {
        Self { clock, spacing: 0, state: Lock::new(State::new(Ledger::each(quotas))) }
    }

    /// Keeps at least this long between one send and the next.
    ///
    /// Uneven latency can bring them closer at the server. To rule that out, document a quota of
    /// one request per `spacing` instead, which counts from the response.
    #[must_use]
    pub const fn spacing(mut self, spacing: Duration) -> Self {
        self.spacing = nanos::of(spacing);
        self
    }

    /// Asks to send a request now. Being told to wait takes nothing and reserves nothing.
    pub fn ask(&self, cost: Cost) -> Turn<'_, QUOTAS, C> {
        match self.with(|state| state.ask(&cost, self.spacing)) {
            Ok(flight) => Turn::Go(Ticket { pacer: self, flight }),
            Err(Delay::For(wait)) => Turn::Wait(Duration::from_nanos(wait)),
            Err(Delay::Forever) => Turn::Never,
        }
    }

    /// Stops every worker for at least `wait`, such as one named in a response's body.
    pub fn pause(&self, wait: Duration) {
        self.with(|state| state.pause(wait));
    }

    pub(super) fn is_probing(&self) -> bool {
        self.with(|state| state.is_probing())
    }

    pub(super) fn now(&self) -> Instant {
        self.clock.now()
    }

    fn with<R>(&self, act: impl FnOnce(&mut State<QUOTAS>) -> R) -> R {
        let now = self.now();
        self.state.with(|state| {
            state.advance(now);
            act(state)
        })
    }
}

/// A [`Pacer`]'s answer.
#[derive(Debug)]
#[must_use]
pub enum Turn<'a, const QUOTAS: usize, C: Clock> {
    /// Send now.
    Go(Ticket<'a, QUOTAS, C>),
    /// Sleep this long, then ask again.
    Wait(Duration),
    /// The cost is more than a documented quota ever allows. Split the request.
    Never,
}

/// A request in flight. Dropping it counts as [`Outcome::Unanswered`].
#[must_use = "a dropped ticket counts as a request that was sent and never answered"]
#[derive(Debug)]
pub struct Ticket<'a, const QUOTAS: usize, C: Clock> {
    pacer: &'a Pacer<QUOTAS, C>,
    flight: Flight,
}

impl<const QUOTAS: usize, C: Clock> Ticket<'_, QUOTAS, C> {
    /// Tells the pacer what became of the request. Do so as soon as the headers arrive.
    pub fn tell(self, outcome: Outcome<'_>) {
        self.settle(outcome, None);
    }

    /// As `tell`, with a `fallback` pause for a refusal that names none.
    pub(super) fn settle(self, outcome: Outcome<'_>, fallback: Option<Duration>) {
        ManuallyDrop::new(self).land(outcome, fallback);
    }

    fn land(&self, outcome: Outcome<'_>, fallback: Option<Duration>) {
        self.pacer.with(|state| state.land(&self.flight, outcome, fallback));
    }
}

impl<const QUOTAS: usize, C: Clock> Drop for Ticket<'_, QUOTAS, C> {
    fn drop(&mut self) {
        self.land(Outcome::Unanswered, None);
    }
}
