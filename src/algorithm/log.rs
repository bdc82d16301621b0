//! The sliding window's record of admissions.

use heapless::Deque;

/// More units than any limit, and few enough that differences of totals never wrap.
const MOST_UNITS: u64 = u64::MAX >> 1;

#[derive(Clone, Copy, Debug)]
struct Entry {
    expires_at: u64,
    /// The units in this entry and all before it, wrapping. Totals make any run
    /// of entries one subtraction, so nothing has to be summed.
    total: u64,
}

/// What a [`SlidingWindow`](super::SlidingWindow) remembers: up to `N` admissions, oldest first.
#[derive(Clone, Debug)]
pub struct SlidingWindowState<const N: usize> {
    /// None is empty.
    entries: Deque<Entry, N>,
    /// The total before the first entry.
    base: u64,
    /// The latest time at which expired entries were dropped.
    pub(super) latest: u64,
    /// Units that expire before this time join the last entry.
    pub(super) slice_ends_at: u64,
}

impl<const N: usize> SlidingWindowState<N> {
    pub(super) const EMPTY: Self =
        Self { entries: Deque::new(), base: 0, latest: 0, slice_ends_at: 0 };

    /// When the newest units expire, or 0 if there are none.
    #[inline]
    pub(super) fn last_expiry(&self) -> u64 {
        self.entries.back().map_or(0, |entry| entry.expires_at)
    }

    /// How many entries have expired at `now`.
    #[inline]
    pub(super) fn expired(&self, now: u64) -> usize {
        self.count_while(0, |entry| entry.expires_at <= now)
    }

    /// The units in the entries from `first` on.
    #[inline]
    pub(super) fn units_from(&self, first: usize) -> u64 {
        self.total().wrapping_sub(self.total_before(first))
    }

    /// When the entries from `first` on are down to `units` or fewer.
    #[inline]
    pub(super) fn down_to(&self, first: usize, units: u64) -> u64 {
        let total = self.total();
        let index = self.count_while(first, |entry| total.wrapping_sub(entry.total) > units);
        self.entries.get(index).map_or(0, |entry| entry.expires_at)
    }

    /// The expiry and the units of each entry from `first` on.
    pub(super) fn entries_from(&self, first: usize) -> impl ExactSizeIterator<Item = (u64, u64)> {
        (first..self.entries.len()).map(|index| {
            let expires_at = self.entries.get(index).map_or(0, |entry| entry.expires_at);
            (expires_at, self.units_in(index))
        })
    }

    /// Drops the oldest `count` entries.
    #[inline]
    pub(super) fn forget(&mut self, count: usize) {
        self.base = self.total_before(count);
        match count {
            0 => {}
            1 => drop(self.entries.pop_front()),
            _ => self.entries.retain_back(self.entries.len().saturating_sub(count)),
        }
    }

    /// Drops every entry.
    pub(super) fn clear(&mut self) {
        self.entries.clear();
    }

    /// Records units that expire no sooner than any before them. They join the last entry,
    /// which takes the later time, if that is less than `slice` past its first or there is no room.
    #[inline]
    pub(super) fn record(&mut self, expires_at: u64, units: u64, slice: u64) {
        let units = units.min(MOST_UNITS - self.units_from(0));
        let entry = Entry { expires_at, total: self.total().wrapping_add(units) };
        let joins = expires_at < self.slice_ends_at || self.entries.is_full();
        match self.entries.back_mut() {
            Some(last) if joins => *last = entry,
            _ if units == 0 => {}
            _ => {
                let _ = self.entries.push_back(entry);
                self.slice_ends_at = expires_at + slice;
            }
        }
    }

    /// Removes up to `cost` units from the entry that holds those due to expire at `expires_at`.
    pub(super) fn remove(&mut self, expires_at: u64, cost: u32) {
        let index = self.count_while(0, |entry| entry.expires_at < expires_at);
        if index == self.entries.len() {
            return;
        }
        let held = self.units_in(index);
        let removed = held.min(cost.into());
        let emptied = usize::from(removed == held);

        // Later entries lose the units from their totals, and close any gap.
        for from in index + emptied..self.entries.len() {
            if let (Some(entry), Some(to)) =
                (self.entries.get(from).copied(), self.entries.get_mut(from - emptied))
            {
                *to = Entry { total: entry.total.wrapping_sub(removed), ..entry };
            }
        }
        if emptied == 1 {
            self.entries.pop_back();
            if index == self.entries.len() {
                self.slice_ends_at = self.last_expiry() + 1;
            }
        }
    }

    /// Moves every expiry from one period after its admission to another.
    pub(super) fn change_period(&mut self, from: u64, to: u64) {
        for entry in &mut self.entries {
            entry.expires_at = (entry.expires_at + to).saturating_sub(from);
        }
        self.slice_ends_at = self.last_expiry() + 1;
    }

    #[inline]
    fn total(&self) -> u64 {
        self.entries.back().map_or(self.base, |entry| entry.total)
    }

    #[inline]
    fn total_before(&self, index: usize) -> u64 {
        self.entries.get(index.wrapping_sub(1)).map_or(self.base, |entry| entry.total)
    }

    fn units_in(&self, index: usize) -> u64 {
        self.total_before(index + 1).wrapping_sub(self.total_before(index))
    }

    /// The first index from `first` on whose entry fails `holds`, which must hold for a prefix.
    #[inline]
    fn count_while(&self, first: usize, holds: impl Fn(&Entry) -> bool) -> usize {
        let holds_at = |index| self.entries.get(index).is_some_and(&holds);
        // In steady traffic the answer is one of the first two.
        if !holds_at(first) {
            return first;
        }
        if !holds_at(first + 1) {
            return first + 1;
        }
        let (mut low, mut high) = (first + 2, self.entries.len());
        while low < high {
            let middle = low.midpoint(high);
            if holds_at(middle) { low = middle + 1 } else { high = middle }
        }
        low
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_saturate_without_wrapping_or_taking_a_slot() {
        let mut log = SlidingWindowState::<4>::EMPTY;
        (1..=3).for_each(|expires_at| log.record(expires_at, u64::MAX, 1));
        assert_eq!((log.units_from(0), log.entries.len()), (u64::MAX / 2, 1));
    }
}
