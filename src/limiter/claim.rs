//! One all-or-nothing check across limiters.

use super::Limit;
use super::place::Visit;
use crate::{Algorithm, Clock, Decision, Instant, Itemized, Member};

/// Costs to take from one or more limiters, all or nothing. [`Limit::claim`] makes one.
///
/// Nothing is taken unless every limiter agrees. If another thread takes the last
/// units of one between the asking and the taking, the rest are refunded: others
/// may be denied for that moment, and no limiter ever admits too much.
///
/// ```
/// use ratecore::{Gcra, Limit, Quota, SharedLimiter};
///
/// let requests = SharedLimiter::new(Gcra::new(Quota::per_hour(100)));
/// let tokens = SharedLimiter::new(Gcra::new(Quota::per_hour(10_000)));
/// let check = |size| requests.claim(1).and(tokens.claim(size)).check();
///
/// assert!(check(8_000).is_allowed());
/// assert!(!check(8_000).is_allowed());
/// assert_eq!(requests.peek(0).remaining(), Some(99));
/// ```
#[must_use = "a claim takes nothing until it is checked"]
#[derive(Debug)]
pub struct Claim<P>(P);

impl<L: Limit> Claim<Single<L>> {
    #[inline(always)]
    pub(super) fn new(limit: L, cost: u32) -> Self {
        Self(Single { limit, cost, read_at: None, taken_at: None })
    }
}

impl<P: Parts> Claim<P> {
    /// Adds another claim, on a different limiter or key. The combined decision follows [`Decision::and`].
    #[inline(always)]
    pub fn and<Q: Parts>(self, other: Claim<Q>) -> Claim<(P, Q)> {
        Claim((self.0, other.0))
    }

    /// Takes every cost, or none. Each [`Suspension`](crate::Suspension) in the claim hears of a denial.
    #[inline(always)]
    pub fn check(mut self) -> Decision {
        self.decide()
    }

    /// What [`check`](Self::check) would decide, with nothing taken.
    #[inline(always)]
    pub fn peek(mut self) -> Decision {
        self.0.peek()
    }

    /// Checks, then lists how each limit stands.
    pub fn check_itemized(mut self) -> Itemized {
        const { assert!(P::MEMBERS <= Itemized::MAX_MEMBERS, "too many limits to itemize") };
        let mut itemized = Itemized::new(self.decide());
        self.0.itemize(&mut itemized);
        itemized
    }

    #[inline(always)]
    fn decide(&mut self) -> Decision {
        let decision = self.0.take();
        if decision.is_allowed() { decision } else { self.0.note_denial(decision) }
    }
}

/// The limiters in a claim.
pub trait Parts {
    /// How many limits they hold.
    const MEMBERS: usize;

    /// The decision, with nothing taken.
    fn peek(&mut self) -> Decision;
    /// How things stand, whatever the cost.
    fn standing(&mut self) -> Decision;
    /// Takes every cost, or none.
    fn take(&mut self) -> Decision;
    /// Gives back what `take` took.
    fn undo(&mut self);
    /// Tells each rule of a denial.
    fn note_denial(&mut self, denial: Decision) -> Decision;
    /// Lists each limit.
    fn itemize(&mut self, itemized: &mut Itemized);
}

/// One limiter and its cost.
#[derive(Debug)]
pub struct Single<L> {
    limit: L,
    cost: u32,
    /// The clock is read once, however often the state is visited.
    read_at: Option<Instant>,
    taken_at: Option<Instant>,
}

impl<L: Limit> Single<L> {
    #[inline(always)]
    fn visit<R>(&mut self, operation: impl Fn(Visit<'_, L::Algorithm>) -> R) -> R {
        let read_at = self.read_at;
        let read = |clock: &L::Clock| read_at.unwrap_or_else(|| clock.now());
        let (now, output) = self.limit.visit(
            read,
            #[inline(always)]
            |visit| (visit.now, operation(visit)),
        );
        self.read_at = Some(now);
        output
    }
}

impl<L: Limit> Parts for Single<L> {
    const MEMBERS: usize = L::Algorithm::MEMBERS;

    #[inline(always)]
    fn peek(&mut self) -> Decision {
        let cost = self.cost;
        self.visit(
            #[inline(always)]
            move |visit| visit.peek(cost),
        )
    }

    #[inline]
    fn standing(&mut self) -> Decision {
        self.visit(|visit| visit.peek(0))
    }

    #[inline(always)]
    fn take(&mut self) -> Decision {
        let cost = self.cost;
        let decision = self.visit(
            #[inline(always)]
            move |mut visit| visit.take(cost),
        );
        self.taken_at = decision.taken_at();
        decision
    }

    fn undo(&mut self) {
        if let Some(taken_at) = self.taken_at.take() {
            // GCRA's refund must know what has refilled by now, not by the first reading.
            self.limit.visit(Clock::now, |mut visit| visit.refund(taken_at, self.cost));
        }
    }

    #[inline]
    fn note_denial(&mut self, denial: Decision) -> Decision {
        self.visit(|mut visit| visit.note_denial(denial))
    }

    fn itemize(&mut self, itemized: &mut Itemized) {
        let (cost, taken_at) = (self.cost, self.taken_at);
        let list = |visit: &Visit<'_, L::Algorithm>, cost| {
            let mut list = Itemized::new(Decision::UNLIMITED);
            visit.rule.itemize(visit.state, visit.now, cost, &mut |member| list.push(member));
            list
        };
        let (standing, asked) =
            self.visit(|visit| (list(&visit, 0), taken_at.is_none().then(|| list(&visit, cost))));

        for (index, &member) in standing.members().iter().enumerate() {
            let denial = asked
                .as_ref()
                .and_then(|asked| asked.members().get(index))
                .filter(|asked| !asked.decision.is_allowed());
            let decision = taken_at.map_or(member.decision, |at| member.decision.taken(at));
            itemized.push(denial.copied().unwrap_or(Member { decision, ..member }));
        }
    }
}

/// The denial of a pair, given what each part said if it was asked. A part that
/// agreed reports how it stands, since nothing is taken from it.
#[inline(never)]
fn denial(
    pair: &mut (impl Parts, impl Parts),
    first: Option<Decision>,
    second: Decision,
) -> Decision {
    let first = first.unwrap_or_else(|| pair.0.peek());
    let first = if first.is_allowed() { pair.0.standing() } else { first };
    first.and(if second.is_allowed() { pair.1.standing() } else { second })
}

impl<P: Parts, Q: Parts> Parts for (P, Q) {
    const MEMBERS: usize = P::MEMBERS + Q::MEMBERS;

    #[inline(always)]
    fn peek(&mut self) -> Decision {
        let (first, second) = (self.0.peek(), self.1.peek());
        if first.is_allowed() && second.is_allowed() {
            first.and(second)
        } else {
            denial(self, Some(first), second)
        }
    }

    #[inline]
    fn standing(&mut self) -> Decision {
        self.0.standing().and(self.1.standing())
    }

    #[inline(always)]
    fn take(&mut self) -> Decision {
        // Asking the second first means that only a lost race has anything to undo.
        let asked = self.1.peek();
        if !asked.is_allowed() {
            return denial(self, None, asked);
        }
        let first = self.0.take();
        if !first.is_allowed() {
            return denial(self, Some(first), Decision::UNLIMITED);
        }
        let second = self.1.take();
        if !second.is_allowed() {
            self.0.undo();
            return denial(self, Some(Decision::UNLIMITED), second);
        }
        first.and(second)
    }

    fn undo(&mut self) {
        self.0.undo();
        self.1.undo();
    }

    #[inline]
    fn note_denial(&mut self, denial: Decision) -> Decision {
        self.1.note_denial(self.0.note_denial(denial))
    }

    fn itemize(&mut self, itemized: &mut Itemized) {
        self.0.itemize(itemized);
        self.1.itemize(itemized);
    }
}
