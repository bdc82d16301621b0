//! The tallies of one response, and how those that describe one quota are joined.

use super::name::{Family, QuotaId};
use super::report::MAX_QUOTAS;
use super::tally::Tally;

/// Twice what is reported, since a quota may appear in two dialects until they are joined.
const CAPACITY: usize = 2 * MAX_QUOTAS;

#[derive(Default)]
pub struct Ledger(heapless::Vec<Tally, CAPACITY>);

impl Ledger {
    /// The tally for `id`. A new one may displace the loosest.
    #[inline]
    pub fn entry(&mut self, id: QuotaId) -> &mut Tally {
        let index = self.0.iter().position(|tally| tally.id == id).unwrap_or_else(|| self.open(id));
        &mut self.0[index]
    }

    #[inline]
    fn open(&mut self, id: QuotaId) -> usize {
        if self.0.is_full() {
            self.drop_loosest();
        }
        let index = self.0.len();
        // There is room by now.
        let _ = self.0.push(Tally::new(id));
        index
    }

    /// One tally for each quota, at most [`MAX_QUOTAS`] of them.
    #[inline]
    pub fn settle(&mut self) -> &[Tally] {
        if let [only] = self.0.as_mut_slice() {
            only.complete();
        } else if !self.0.is_empty() {
            self.settle_several();
        }
        &self.0
    }

    fn settle_several(&mut self) {
        let plain = |tally: &Tally| tally.id.column == 0 && tally.id.family == self.0[0].id.family;
        let may_overlap = !self.0.iter().all(plain);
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
    }

    /// Merges into each tally another that `belongs` to it, until none does.
    fn join(&mut self, belongs: fn(part: &Tally, whole: &Tally) -> bool) {
        let mut index = 0;
        while let Some(whole) = self.0.get(index) {
            // Of several windows, the shortest that can hold the reset is the one meant.
            let misfit = |part: &Tally| (part.window < whole.reset.relative, part.window);
            let mut best: Option<(usize, &Tally)> = None;
            for (other, part) in self.0.iter().enumerate() {
                if other != index
                    && belongs(part, whole)
                    && best.is_none_or(|(_, best)| misfit(part) < misfit(best))
                {
                    best = Some((other, part));
                }
            }
            match best {
                Some((other, &part)) => {
                    self.0[index].merge(&part);
                    self.0.remove(other);
                    index -= usize::from(other < index);
                }
                None => index += 1,
            }
        }
    }

    #[cold]
    fn drop_loosest(&mut self) {
        // Of two that are equally tight, the one that resets sooner matters less.
        let looseness = |tally: &Tally| {
            (tally.headroom(), core::cmp::Reverse(tally.reset.relative.max(tally.reset.absolute)))
        };
        if let Some((index, _)) = self.0.iter().enumerate().max_by_key(|(_, t)| looseness(t)) {
            self.0.remove(index);
        }
    }
}

/// `Limit: 200, 2000` is two quotas only if a usage field has two columns as well.
fn is_repeated_limit(part: &Tally, whole: &Tally) -> bool {
    let unmatched = part.used.get().is_none() && whole.id.column == 0;
    part.id.column > whole.id.column
        && part.id.in_column(whole.id.column) == whole.id
        && (unmatched || (part.used, part.limit) == (whole.used, whole.limit))
}

/// One quota, sent in two dialects.
fn is_restatement(part: &Tally, whole: &Tally) -> bool {
    let windows = (part.window.get(), whole.window.get());
    part.id.family != whole.id.family
        && ![part.id.family, whole.id.family].contains(&Family::POLICIES)
        && (part.unit, part.limit, part.remaining) == (whole.unit, whole.limit, whole.remaining)
        && part.limit.min(part.remaining).get().is_some()
        // The one without a window does the choosing.
        && (windows.1.is_none() || windows.0 == windows.1)
}

/// A policy without a name, and the live quota with its limit.
fn is_policy_of(part: &Tally, whole: &Tally) -> bool {
    part.id.family == Family::POLICIES
        && (part.unit, part.limit) == (whole.unit, whole.limit)
        && (whole.window.get().is_none() || part.window == whole.window)
}
