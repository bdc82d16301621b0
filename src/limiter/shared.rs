use super::place::{At, Live, Place, Visit};
use super::word::Word;
use crate::sync::Lock;
use crate::{Algorithm, Clock, Decision, DefaultClock, Instant, Limit};

/// One quota shared between threads, used through `&self`.
///
/// [`Gcra`](crate::Gcra) is lock-free where 64-bit atomics are native. Anything
/// else takes a mutex under `std`. On a microcontroller, turn on the
/// `critical-section` feature: interrupt handlers may then call it too.
///
/// The verbs beyond `check` are in the [`Limit`] trait.
///
/// ```
/// use ratecore::{Gcra, Quota, SharedLimiter};
///
/// static LOGINS: SharedLimiter<Gcra> = SharedLimiter::new(Gcra::new(Quota::per_hour(3)));
///
/// let threads = [(); 8].map(|()| std::thread::spawn(|| LOGINS.check().is_allowed()));
/// let allowed = threads.map(|thread| thread.join().unwrap());
/// assert_eq!(allowed.iter().filter(|&&allowed| allowed).count(), 3);
/// ```
#[derive(Debug)]
pub struct SharedLimiter<A: Algorithm, C = DefaultClock> {
    rule: A,
    /// Holds the state if it can. Otherwise `locked` does.
    word: Word,
    locked: Lock<Locked<A>>,
    clock: C,
}

struct Locked<A: Algorithm> {
    /// Replaces the first rule, which threads read without the lock.
    rule: Option<A>,
    state: A::State,
}

impl<A: Algorithm> SharedLimiter<A> {
    /// A limiter on the [`DefaultClock`]. Without `std` it has no clock, and takes the time as an argument.
    pub const fn new(rule: A) -> Self {
        Self::with_clock(rule, DefaultClock)
    }
}

impl<A: Algorithm, C> SharedLimiter<A, C> {
    /// A limiter on `clock`.
    pub const fn with_clock(rule: A, clock: C) -> Self {
        Self {
            rule,
            word: Word::new(),
            locked: Lock::new(Locked { rule: None, state: A::FRESH }),
            clock,
        }
    }

    /// Decides a request at `now`, and takes `cost` units if it is allowed.
    #[inline(always)]
    pub fn check_at(&self, now: Instant, cost: u32) -> Decision {
        self.at(now).check_n(cost)
    }

    /// This limiter at `now`, whatever its clock says, for any verb of [`Limit`].
    #[inline]
    pub fn at(&self, now: Instant) -> At<&Self> {
        At { place: self, now }
    }

    /// Changes the quota at `now`. What was used still counts, under the new rule.
    ///
    /// A rule and its state do not fit in one word, so a lock-free limiter takes its lock from then on.
    pub fn set_rule_at(&self, now: Instant, rule: A) {
        self.locked.with(|locked| {
            if let Some(state) = self.word.retire::<A>() {
                locked.state = state;
            }
            rule.adopt(&mut locked.state, now, locked.rule.as_ref().unwrap_or(&self.rule));
            locked.rule = Some(rule);
        });
    }

    /// Out of line, to keep the lock-free path small.
    #[cold]
    #[inline(never)]
    fn visit_after_change<R>(
        &self,
        read: impl Fn(&C) -> Instant,
        operation: impl Fn(Visit<'_, A>) -> R,
    ) -> R {
        self.visit_locked(read, operation)
    }

    #[inline(always)]
    fn visit_locked<R>(
        &self,
        read: impl Fn(&C) -> Instant,
        operation: impl Fn(Visit<'_, A>) -> R,
    ) -> R {
        self.locked.with(
            #[inline(always)]
            |Locked { rule, state }| {
                operation(Visit::own(rule.as_ref().unwrap_or(&self.rule), state, read(&self.clock)))
            },
        )
    }
}

impl<A: Algorithm, C: Clock> SharedLimiter<A, C> {
    /// Decides a request that costs one unit.
    #[inline(always)]
    pub fn check(&self) -> Decision {
        self.check_n(1)
    }

    /// Decides a request, and takes `cost` units if it is allowed.
    #[inline(always)]
    pub fn check_n(&self, cost: u32) -> Decision {
        Limit::check_n(self, cost)
    }

    /// Changes the quota now, as [`set_rule_at`](Self::set_rule_at) does.
    pub fn set_rule(&self, rule: A) {
        self.set_rule_at(self.clock.now(), rule);
    }
}

impl<A: Algorithm, C> Place for &SharedLimiter<A, C> {
    type Algorithm = A;
    type Clock = C;

    #[inline]
    fn clock(&self) -> &C {
        &self.clock
    }

    #[inline(always)]
    fn visit<R>(
        &mut self,
        read: impl Fn(&C) -> Instant,
        operation: impl Fn(Visit<'_, A>) -> R,
    ) -> R {
        if !Word::holds::<A>() {
            return self.visit_locked(read, operation);
        }
        let updated = self.word.update::<A, R>(
            #[inline(always)]
            |state| operation(Visit::own(&self.rule, state, read(&self.clock))),
        );
        match updated {
            Some(output) => output,
            None => self.visit_after_change(read, operation),
        }
    }
}

impl<A: Algorithm, C> Live for &SharedLimiter<A, C> {}
