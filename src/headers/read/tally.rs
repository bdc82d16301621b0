//! What the fields read so far say about one quota.

use core::ops::{Index, IndexMut};

use super::name::QuotaId;
use super::report::Unit;
use crate::headers::parse::Millis;

/// A number that may be unknown, encoded so that the more cautious of two is the greater.
///
/// Differing duplicates thus leave the smallest count and the longest wait.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Figure(u64);

impl Figure {
    pub const UNKNOWN: Self = Self(0);

    /// For a count of what is allowed, where less is more cautious.
    #[inline]
    pub fn allowance(count: u64) -> Self {
        Self((!count).max(1))
    }

    /// For a time or a count of what is spent, where more is more cautious.
    #[inline]
    pub fn burden(amount: u64) -> Self {
        Self(amount.saturating_add(1))
    }

    #[inline]
    pub fn as_allowance(self) -> Option<u64> {
        self.is_known().then_some(!self.0)
    }

    #[inline]
    pub fn as_burden(self) -> Option<u64> {
        self.0.checked_sub(1)
    }

    #[inline]
    pub fn is_known(self) -> bool {
        self != Self::UNKNOWN
    }

    #[inline]
    pub fn tighten(&mut self, other: Self) {
        self.0 = self.0.max(other.0);
    }
}

/// What a figure stands for. Times are in milliseconds.
#[derive(Clone, Copy, PartialEq)]
pub enum Fact {
    Limit,
    Remaining,
    /// The units that a bucket gains in each window.
    FillRate,
    Used,
    ResetAfter,
    /// Since the Unix epoch.
    ResetAt,
    Window,
}

impl Fact {
    #[inline]
    pub fn of_reset(reset: Millis) -> (Self, u64) {
        match reset {
            Millis::For(millis) => (Self::ResetAfter, millis),
            Millis::Until(millis) => (Self::ResetAt, millis),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Tally {
    pub id: QuotaId,
    pub unit: Unit,
    figures: [Figure; Fact::Window as usize + 1],
}

impl Tally {
    #[inline]
    pub fn new(id: QuotaId) -> Self {
        Self { id, unit: id.unit, figures: Default::default() }
    }

    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn note(&mut self, fact: Fact, number: u64) {
        self[fact].tighten(match fact {
            Fact::Limit | Fact::Remaining | Fact::FillRate => Figure::allowance(number),
            Fact::Window if number == 0 => Figure::UNKNOWN,
            _ => Figure::burden(number),
        });
    }

    #[inline]
    pub fn note_reset(&mut self, reset: Millis) {
        let (fact, millis) = Fact::of_reset(reset);
        self.note(fact, millis);
    }

    #[inline]
    pub fn merge(&mut self, other: &Self) {
        if other.unit != Unit::Requests {
            self.unit = other.unit;
        }
        self.figures
            .iter_mut()
            .zip(&other.figures)
            .for_each(|(ours, theirs)| ours.tighten(*theirs));
    }

    /// Works out what the stated numbers imply.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn complete(&mut self) {
        if let Some(used) = self[Fact::Used].as_burden() {
            match (self[Fact::Limit].as_allowance(), self[Fact::Remaining].as_allowance()) {
                (Some(limit), None) => self.note(Fact::Remaining, limit.saturating_sub(used)),
                (None, Some(left)) => self.note(Fact::Limit, left.saturating_add(used)),
                _ => {}
            }
        }
        if let Some(fill_rate) = self[Fact::FillRate].as_allowance() {
            self.stretch_window(fill_rate);
        }
    }

    /// Makes the window the time to refill the whole bucket, so that limit per window is the rate.
    #[cold]
    fn stretch_window(&mut self, fill_rate: u64) {
        let interval = core::mem::take(&mut self[Fact::Window]).as_burden();
        let limit = self[Fact::Limit].as_allowance();
        if let (Some(interval), Some(limit), 1..) = (interval, limit, fill_rate) {
            self.note(Fact::Window, interval.saturating_mul(limit).div_ceil(fill_rate));
        }
    }

    /// Greater for less left, going by what is known so far, and then for a later reset.
    #[inline(never)]
    pub fn tightness(mut self) -> [Figure; 2] {
        self.complete();
        [
            self[Fact::Remaining].max(self[Fact::Limit]),
            self[Fact::ResetAfter].max(self[Fact::ResetAt]),
        ]
    }
}

impl Index<Fact> for Tally {
    type Output = Figure;

    #[inline]
    fn index(&self, fact: Fact) -> &Figure {
        &self.figures[fact as usize]
    }
}

impl IndexMut<Fact> for Tally {
    #[inline]
    fn index_mut(&mut self, fact: Fact) -> &mut Figure {
        &mut self.figures[fact as usize]
    }
}
