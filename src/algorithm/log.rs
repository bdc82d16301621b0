//! The sliding window's record of admissions.

use heapless::Deque;

/// More units than any limit, and few enough that differences of totals never wrap.
const MOST_UNITS: u64 = u64::MAX >> 1;

#[derive(Clone, Copy, Debug)]
struct Entry {
    at: u64,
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
    /// The latest time of any admission, which outlasts its refund.
    latest: u64,
    /// Admissions before this time join the last entry.
    slice_ends_at: u64,
}

impl<const N: usize> SlidingWindowState<N> {
    pub(super) const EMPTY: Self =
        Self { entries: Deque::new(), base: 0, latest: 0, slice_ends_at: 0 };

    /// The time to decide at. Expired entries are gone, so it cannot go back.
    #[inline]
    pub(super) fn no_earlier_than_latest(&self, now: u64) -> u64 {
        now.max(self.latest)
    }

    /// When the newest units were taken.
    #[inline]
    pub(super) fn newest(&self) -> Option<u64> {
        self.entries.back().map(|entry| entry.at)
    }

    /// How many entries are at least `period` old at `now`.
    #[inline]
    pub(super) fn expired(&self, now: u64, period: u64) -> usize {
        self.count_while(0, |entry| entry.at + period <= now)
    }

    /// The units in the entries from `first` on.
    #[inline]
    pub(super) fn units_from(&self, first: usize) -> u64 {
        self.total().wrapping_sub(self.total_before(first))
    }

    /// The time of the entry, from `first` on, after which at most `units` remain.
    #[inline]
    pub(super) fn last_to_expire(&self, first: usize, units: u64) -> u64 {
        let total = self.total();
        let index = self.count_while(first, |entry| total.wrapping_sub(entry.total) > units);
        self.entries.get(index).map_or(self.latest, |entry| entry.at)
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

    /// Records `cost` units at `now`. They join the last entry, which takes the
    /// later time, if that was opened less than `slice` ago or there is no room.
    #[inline]
    pub(super) fn record(&mut self, now: u64, cost: u32, slice: u64) {
        let cost = u64::from(cost).min(MOST_UNITS - self.units_from(0));
        let entry = Entry { at: now, total: self.total().wrapping_add(cost) };
        self.latest = now;
        let joins = now < self.slice_ends_at || self.entries.is_full();
        match self.entries.back_mut() {
            Some(last) if joins => *last = entry,
            _ => {
                let _ = self.entries.push_back(entry);
                self.slice_ends_at = now + slice;
            }
        }
    }

    /// Removes up to `cost` units from the entry that holds those taken at `taken_at`.
    pub(super) fn remove(&mut self, taken_at: u64, cost: u32) {
        let index = self.count_while(0, |entry| entry.at < taken_at);
        let Some(entry) = self.entries.get(index) else { return };
        let held = entry.total.wrapping_sub(self.total_before(index));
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
                self.slice_ends_at = 0;
            }
        }
    }

    /// Moves on to `now`, where the next admission starts an entry of its own.
    pub(super) fn advance(&mut self, now: u64) {
        self.slice_ends_at = self.slice_ends_at.min(self.latest + 1);
        self.latest = self.no_earlier_than_latest(now);
    }

    #[inline]
    fn total(&self) -> u64 {
        self.entries.back().map_or(self.base, |entry| entry.total)
    }

    #[inline]
    fn total_before(&self, index: usize) -> u64 {
        self.entries.get(index.wrapping_sub(1)).map_or(self.base, |entry| entry.total)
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
