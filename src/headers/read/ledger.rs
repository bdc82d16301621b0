//! The tallies of one response, and how those that describe one quota are joined.

use super::name::{Family, QuotaId};
use super::report::MAX_QUOTAS;
use super::tally::Fact::{Limit, Remaining, ResetAfter, Used, Window};
use super::tally::Tally;

/// Twice what is reported, since a quota may appear in two dialects until they are joined.
const CAPACITY: usize = 2 * MAX_QUOTAS;

pub struct Ledger(heapless::Vec<Tally, CAPACITY>);

impl Ledger {
    #[inline]
    pub const fn new() -> Self {
        Self(heapless::Vec::new())
    }

    /// The tally for `id`. A new one may displace the loosest.
    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn entry(&mut self, id: QuotaId) -> &mut Tally {
        // A quota's fields mostly come together, so search from the end.
        let index = self.0.iter().rposition(|tally| tally.id == id).unwrap_or_else(|| {
            if self.0.is_full() {
                self.drop_loosest();
            }
            // There is room by now.
            let _ = self.0.push(Tally::new(id));
            self.0.len() - 1
        });
        &mut self.0[index]
    }

    /// One tally for each quota, at most [`MAX_QUOTAS`] of them.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn settle(&mut self) -> &[Tally] {
        let mut may_overlap = false;
        if let [first, others @ ..] = self.0.as_slice() {
            let stands_apart = |other: &Tally| {
                other.id.family == first.id.family && other.id.column | first.id.column == 0
            };
            may_overlap = !others.iter().all(stands_apart);
        }
        if may_overlap {
            self.join(is_repeated_limit);
        }
        self.0.iter_mut().for_each(Tally::complete);
        if may_overlap {
            self.join(is_restatement);
            self.join(is_policy_of);
        }
        while self.0.len() > MAX_QUOTAS {
            self.drop_loosest();
        }
        &self.0
    }

    /// Merges into each tally another that `belongs` to it, until none does.
    #[inline(never)]
    fn join(&mut self, belongs: fn(part: &Tally, whole: &Tally) -> bool) {
        let mut index = 0;
        while let Some(whole) = self.0.get(index) {
            // Of several windows, the shortest that can hold the reset is the one meant.
            let misfit = |part: &Tally| (part[Window] < whole[ResetAfter], part[Window]);
            let others = self.0.iter().enumerate().filter(|(other, _)| *other != index);
            let mut best: Option<(usize, &Tally)> = None;
            for (other, part) in others.filter(|(_, part)| belongs(part, whole)) {
                if best.is_none_or(|(_, best)| misfit(part) < misfit(best)) {
                    best = Some((other, part));
                }
            }
            if let Some((other, &part)) = best {
                self.0[index].merge(&part);
                self.remove(other);
                index -= usize::from(other < index);
            } else {
                index += 1;
            }
        }
    }

    #[cold]
    fn drop_loosest(&mut self) {
        let mut loosest = 0;
        for (index, tally) in self.0.iter().enumerate() {
            if tally.tightness() <= self.0[loosest].tightness() {
                loosest = index;
            }
        }
        self.remove(loosest);
    }

    /// Keeps the order, and spares firmware the 768 bytes of `memmove`.
    #[inline(never)]
    fn remove(&mut self, index: usize) {
        (index + 1..self.0.len()).for_each(|next| self.0.swap(next - 1, next));
        self.0.pop();
    }
}

/// `Limit: 200, 2000` is two quotas only if a usage field has two columns as well.
fn is_repeated_limit(part: &Tally, whole: &Tally) -> bool {
    let unmatched = !part[Used].is_known() && whole.id.column == 0;
    part.id.column > whole.id.column
        && part.id.in_column(whole.id.column) == whole.id
        && (unmatched || (part[Used], part[Limit]) == (whole[Used], whole[Limit]))
}

/// One quota, sent in two dialects.
fn is_restatement(part: &Tally, whole: &Tally) -> bool {
    part.id.family != whole.id.family
        && part.id.family != Family::POLICIES
        && whole.id.family != Family::POLICIES
        && part[Remaining] == whole[Remaining]
        && (part[Limit].is_known() || part[Remaining].is_known())
        && has_limit_of(part, whole)
}

/// A policy without a name, and the live quota with its limit.
fn is_policy_of(part: &Tally, whole: &Tally) -> bool {
    part.id.family == Family::POLICIES && has_limit_of(part, whole)
}

/// Only `whole` may lack the window, so that it is the one to choose among several.
fn has_limit_of(part: &Tally, whole: &Tally) -> bool {
    (part.unit, part[Limit]) == (whole.unit, whole[Limit])
        && (!whole[Window].is_known() || part[Window] == whole[Window])
}
