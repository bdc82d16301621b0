use super::Decision;
use crate::Quota;

/// One limit of a combined check, and what it said.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Member {
    /// The limit's quota.
    pub quota: Quota,
    /// Its own decision. It can be allowing when another member denied the request.
    pub decision: Decision,
}

/// A decision together with each limit behind it, for headers that name them all.
///
/// ```
/// use ratecore::{FixedWindow, Limit, Limiter, Quota};
///
/// let rules = (FixedWindow::new(Quota::per_second(10)), FixedWindow::new(Quota::per_minute(600)));
/// let mut limiter = Limiter::new(rules);
///
/// let itemized = limiter.claim(1).check_itemized();
/// assert_eq!(itemized.decision().remaining(), Some(9));
/// assert_eq!(itemized.members()[1].decision.remaining(), Some(599));
/// ```
#[must_use = "the request is limited only if you act on the decision"]
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Itemized {
    decision: Decision,
    members: heapless::Vec<Member, { Self::MAX_MEMBERS }>,
}

impl Itemized {
    /// Itemizing more limits than this is a compile error.
    // As many as the header reader keeps.
    pub const MAX_MEMBERS: usize = 8;

    pub(crate) const fn new(decision: Decision) -> Self {
        Self { decision, members: heapless::Vec::new() }
    }

    pub(crate) fn push(&mut self, member: Member) {
        // Callers check the count at compile time.
        let _ = self.members.push(member);
    }

    /// The combined decision.
    pub const fn decision(&self) -> Decision {
        self.decision
    }

    /// The limits, in the order in which they were combined. A suspension is not one.
    pub fn members(&self) -> &[Member] {
        &self.members
    }
}
