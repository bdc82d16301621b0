use super::place::{At, Live, Place, Visit};
use crate::{Algorithm, Clock, Decision, DefaultClock, Instant, Limit};

/// One client's quota, used through `&mut self`.
///
/// The verbs beyond `check` are in the [`Limit`] trait.
///
/// ```
/// use ratecore::{Gcra, Limiter, Quota};
///
/// struct Uplink {
///     limiter: Limiter<Gcra>,
/// }
///
/// let mut uplink = Uplink { limiter: Limiter::new(Gcra::new(Quota::per_hour(2))) };
/// assert!(uplink.limiter.check_n(2).is_allowed());
/// assert!(!uplink.limiter.check().is_allowed());
/// ```
#[derive(Clone, Debug)]
pub struct Limiter<A: Algorithm, C = DefaultClock> {
    rule: A,
    state: A::State,
    clock: C,
}

impl<A: Algorithm> Limiter<A> {
    /// A limiter on the [`DefaultClock`]. Without `std` it has no clock, and takes the time as an argument.
    pub const fn new(rule: A) -> Self {
        Self::with_clock(rule, DefaultClock)
    }
}

impl<A: Algorithm, C> Limiter<A, C> {
    /// A limiter on `clock`.
    pub const fn with_clock(rule: A, clock: C) -> Self {
        Self { rule, state: A::FRESH, clock }
    }

    /// Decides a request at `now`, and takes `cost` units if it is allowed.
    #[inline(always)]
    pub fn check_at(&mut self, now: Instant, cost: u32) -> Decision {
        self.at(now).check_n(cost)
    }

    /// This limiter at `now`, whatever its clock says, for any verb of [`Limit`].
    #[inline]
    pub fn at(&mut self, now: Instant) -> At<&mut Self> {
        At { place: self, now }
    }

    /// The rule in force.
    pub const fn rule(&self) -> &A {
        &self.rule
    }

    /// The time from which this limiter is as good as new, if nothing more is taken.
    pub fn idle_at(&self) -> Instant {
        self.rule.idle_at(&self.state)
    }

    /// Changes the quota at `now`. What was used still counts, under the new rule.
    ///
    /// ```
    /// use ratecore::{Gcra, Instant, Limiter, Quota};
    ///
    /// let now = Instant::ZERO;
    /// let mut limiter = Limiter::new(Gcra::new(Quota::per_minute(10)));
    /// assert!(limiter.check_at(now, 10).is_allowed());
    ///
    /// limiter.set_rule_at(now, Gcra::new(Quota::per_minute(15)));
    /// assert_eq!(limiter.check_at(now, 1).remaining(), Some(4));
    /// ```
    pub fn set_rule_at(&mut self, now: Instant, rule: A) {
        rule.adopt(&mut self.state, now, &self.rule);
        self.rule = rule;
    }
}

impl<A: Algorithm, C: Clock> Limiter<A, C> {
    /// Decides a request that costs one unit.
    #[inline(always)]
    pub fn check(&mut self) -> Decision {
        self.check_n(1)
    }

    /// Decides a request, and takes `cost` units if it is allowed.
    #[inline(always)]
    pub fn check_n(&mut self, cost: u32) -> Decision {
        Limit::check_n(self, cost)
    }

    /// Changes the quota. What was used still counts, under the new rule.
    pub fn set_rule(&mut self, rule: A) {
        self.set_rule_at(self.clock.now(), rule);
    }
}

impl<A: Algorithm, C> Place for &mut Limiter<A, C> {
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
        operation(Visit::own(&self.rule, &mut self.state, read(&self.clock)))
    }
}

impl<A: Algorithm, C> Live for &mut Limiter<A, C> {}
