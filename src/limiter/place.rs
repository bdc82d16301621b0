//! The seam between where a state lives and what is done to it.
//!
//! The traits here are public only so that bounds can name them. Other crates cannot.

use crate::{Algorithm, Decision, Instant};

/// Somewhere that one client's state lives.
pub trait Place {
    /// The rule that judges the state.
    type Algorithm: Algorithm;
    /// Where the time comes from.
    type Clock;

    /// The limiter's clock.
    fn clock(&self) -> &Self::Clock;

    /// Runs `operation` on the state, as one indivisible step.
    ///
    /// The time is read only once the state is in hand. A reading from before
    /// another thread's admission would make that look like use in the future, and
    /// deny falsely. A lock-free place runs `operation` again if it loses a race.
    fn visit<R>(
        &mut self,
        read: impl Fn(&Self::Clock) -> Instant,
        operation: impl Fn(Visit<'_, Self::Algorithm>) -> R,
    ) -> R;
}

/// A place whose time moves on, so that waiting for it makes sense.
pub trait Live {}

/// Whose use a state records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tenancy {
    /// This client's alone.
    Own,
    /// This client's, on top of a copy of an overflow state.
    Inherited,
    /// That of every key that found the table full.
    Overflow,
}

/// A state in hand, with its rule and the time.
#[derive(Debug)]
pub struct Visit<'a, A: Algorithm> {
    pub(super) rule: &'a A,
    pub(super) state: &'a mut A::State,
    pub(super) now: Instant,
    pub(super) tenancy: Tenancy,
}

impl<'a, A: Algorithm> Visit<'a, A> {
    #[inline]
    pub(super) fn own(rule: &'a A, state: &'a mut A::State, now: Instant) -> Self {
        Self { rule, state, now, tenancy: Tenancy::Own }
    }

    #[inline]
    pub(super) fn is_crowded(&self) -> bool {
        self.tenancy != Tenancy::Own
    }

    #[inline(always)]
    pub(super) fn peek(&self, cost: u32) -> Decision {
        self.rule.assess(self.state, self.now, cost).crowded(self.is_crowded())
    }

    /// A check whose denial does not count toward a suspension.
    #[inline(always)]
    pub(super) fn take(&mut self, cost: u32) -> Decision {
        self.rule.admit(self.state, self.now, cost).taken(self.now).crowded(self.is_crowded())
    }

    #[inline(always)]
    pub(super) fn check(&mut self, cost: u32) -> Decision {
        let decision = self.take(cost);
        if decision.is_allowed() { decision } else { self.note_denial(decision) }
    }

    #[inline]
    pub(super) fn note_denial(&mut self, denial: Decision) -> Decision {
        if denial.is_crowded() || self.is_crowded() {
            denial
        } else {
            self.rule.note_denial(self.state, self.now, denial)
        }
    }

    #[inline]
    pub(super) fn refund(&mut self, taken_at: Instant, cost: u32) {
        // In a crowded state, the units that still count may be another key's.
        if !self.is_crowded() {
            self.rule.refund(self.state, self.now, taken_at, cost);
        }
    }
}

/// A limiter, or one key of it, at a time that the caller gave. Use it through [`Limit`](super::Limit).
#[must_use = "this does nothing until a verb is called on it"]
#[derive(Debug)]
pub struct At<P> {
    pub(super) place: P,
    pub(super) now: Instant,
}

impl<P: Place> Place for At<P> {
    type Algorithm = P::Algorithm;
    type Clock = Instant;

    #[inline]
    fn clock(&self) -> &Instant {
        &self.now
    }

    #[inline(always)]
    fn visit<R>(
        &mut self,
        read: impl Fn(&Instant) -> Instant,
        operation: impl Fn(Visit<'_, P::Algorithm>) -> R,
    ) -> R {
        let now = read(&self.now);
        self.place.visit(|_| now, operation)
    }
}
