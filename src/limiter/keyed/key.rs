use core::fmt;

use super::bucket::{Access, Tag};
use super::table::Table;
use crate::limiter::place::{At, Live, Place, Visit};
use crate::{Algorithm, Instant};

/// One key of a keyed limiter. Use it through [`Limit`](crate::Limit).
#[must_use = "this does nothing until a verb is called on it"]
pub struct Key<'a, A: 'static, C, B> {
    table: &'a Table<A>,
    clock: &'a C,
    buckets: B,
    tag: Tag,
}

impl<'a, A: Algorithm, C, B: Access<A>> Key<'a, A, C, B> {
    #[inline(always)]
    pub(super) fn new(table: &'a Table<A>, clock: &'a C, buckets: B, tag: Tag) -> Self {
        table.prefetch(&buckets, tag);
        Self { table, clock, buckets, tag }
    }

    /// Judges the key by one of the table's [tiers](super::KeyedBuilder::tiers), counted
    /// from 1. Tier 0 is the table's own rule, which also serves any tier that it lacks.
    ///
    /// Name the tier in every call, since a table forgets idle keys. A key that
    /// changes tier keeps what it has used.
    #[inline]
    pub fn tier(self, tier: usize) -> Self {
        Self {
            tag: self.tag.in_tier(if tier < self.table.rules.count() { tier } else { 0 }),
            ..self
        }
    }

    /// This key at `now`, whatever the limiter's clock says.
    #[inline]
    pub fn at(self, now: Instant) -> At<Self> {
        At { place: self, now }
    }
}

impl<A: Algorithm, C, B: Access<A>> Place for Key<'_, A, C, B> {
    type Algorithm = A;
    type Clock = C;

    #[inline]
    fn clock(&self) -> &C {
        self.clock
    }

    #[inline(always)]
    fn visit<R>(
        &mut self,
        read: impl Fn(&C) -> Instant,
        operation: impl Fn(Visit<'_, A>) -> R,
    ) -> R {
        let clock = self.clock;
        self.table.visit(self.buckets.reborrow(), self.tag, move || read(clock), operation)
    }
}

impl<A, C, B> Live for Key<'_, A, C, B> {}

impl<A, C, B> fmt::Debug for Key<'_, A, C, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Key").field("tier", &self.tag.tier()).finish_non_exhaustive()
    }
}
