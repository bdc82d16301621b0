//! Finding a key that is not simply at home, or room for it.

use super::bucket::{Access, SLOTS, Slots, Tag};
use super::table::Table;
use crate::limiter::place::{Tenancy, Visit};
use crate::{Algorithm, Instant};

/// A visit to a key that is not simply at home: displaced, changing tier, crowded or new.
pub(super) struct Search<'a, A: 'static, Now, Operation> {
    pub(super) table: &'a Table<A>,
    pub(super) tag: Tag,
    pub(super) now: Now,
    pub(super) operation: Operation,
}

impl<A: Algorithm, R, Now: Fn() -> Instant, Operation: Fn(Visit<'_, A>) -> R>
    Search<'_, A, Now, Operation>
{
    #[inline(never)]
    pub(super) fn run(self, mut buckets: impl Access<A>) -> R {
        // A key never moves, so finding it needs no gate. Only its absence does.
        if let Ok(output) = self.find(&mut buckets, 0) {
            return output;
        }
        let layout = self.table.layout;
        let settled = layout.gate(layout.shard(self.tag)).and_then(|index| {
            buckets.open_with_rest(index, |gate, mut rest| match self.find(&mut rest, index + 1) {
                Ok(output) => Some(output),
                Err(displaced) => self.with_overflow(gate, rest, index + 1, displaced),
            })
        });
        settled.flatten().unwrap_or_else(|| self.without_storage())
    }

    fn rule(&self) -> &A {
        self.table.rules.get(self.tag.tier())
    }

    /// Visits the key if it has a slot. Otherwise says which of its probes hold
    /// other keys of the same home. `buckets` starts `skipped` into the table.
    fn find(&self, buckets: &mut impl Access<A>, skipped: usize) -> Result<R, u32> {
        let layout = self.table.layout;
        let (mut to_search, mut in_use) = (1u32, 0);
        for (probe, index) in layout.probes(self.tag) {
            if to_search >> probe == 0 {
                break;
            }
            if to_search >> probe & 1 == 0 {
                continue;
            }
            let found = buckets.open(index - skipped, |slots| {
                let output = self.visit_in(slots);
                if probe == 0 {
                    to_search |= slots.displaced;
                } else if output.is_none()
                    && slots
                        .find(|held| {
                            held != Tag::EMPTY && layout.home(held) == layout.home(self.tag)
                        })
                        .is_some()
                {
                    in_use |= 1 << probe;
                }
                output
            });
            if let Some(output) = found.flatten() {
                return Ok(output);
            }
        }
        Err(in_use)
    }

    /// Visits the key if it is in this bucket, first moving it to the tier that was asked for.
    fn visit_in(&self, slots: &mut Slots<A::State>) -> Option<R> {
        let slot = slots.find(|held| held.hash() == self.tag.hash())?;
        let (rule, now) = (self.rule(), (self.now)());
        let inheritance_counts = slots.inheritance_counts(now);
        let (held, state) = (slots.tags.get_mut(slot)?, slots.states.get_mut(slot)?);
        if held.tier() != self.tag.tier() {
            rule.adopt(state, now, self.table.rules.get(held.tier()));
        }
        let inherited = held.is_inherited() && inheritance_counts && now < rule.idle_at(state);
        *held = if inherited { self.tag.inherited() } else { self.tag };
        let tenancy = if inherited { Tenancy::Inherited } else { Tenancy::Own };
        Some((self.operation)(Visit { rule, state, now, tenancy }))
    }

    /// Serves a key that has no slot, from the gate of its shard.
    fn with_overflow(
        &self,
        gate: &mut Slots<A::State>,
        mut rest: impl Access<A>,
        skipped: usize,
        displaced: u32,
    ) -> Option<R> {
        // This key may have had a slot that was dropped as idle later than its reading says.
        let now = (self.now)().max(gate.floor());
        let (head, slot) = (self.tag.tier() / SLOTS, self.tag.tier() % SLOTS);
        let (output, dropped_idle_at) = match head.checked_sub(1) {
            None => self.settle(gate.states.get_mut(slot)?, &mut rest, skipped, displaced, now),
            Some(index) => rest.open_with_rest(index, |slots, mut rest| {
                Some(self.settle(
                    slots.states.get_mut(slot)?,
                    &mut rest,
                    skipped + head,
                    displaced,
                    now,
                ))
            })??,
        };
        gate.raise_floor(dropped_idle_at);
        Some(output)
    }

    /// Gives the key the first free slot among its probes, or else lets it draw on
    /// `overflow`. Also returns when the state that it displaced went idle.
    fn settle(
        &self,
        overflow: &mut A::State,
        buckets: &mut impl Access<A>,
        skipped: usize,
        displaced: u32,
        now: Instant,
    ) -> (R, Instant) {
        let layout = self.table.layout;
        let placed = layout.probes(self.tag).find_map(|(probe, index)| {
            let placed = buckets.open(index - skipped, |slots| {
                if probe == 0 {
                    slots.displaced = displaced;
                }
                self.place_in(slots, overflow, now)
            });
            Some((probe, placed??))
        });
        let Some((probe, outcome)) = placed else {
            let visit =
                Visit { rule: self.rule(), state: overflow, now, tenancy: Tenancy::Overflow };
            return ((self.operation)(visit), Instant::ZERO);
        };
        if probe != 0 {
            buckets.open(layout.home(self.tag) - skipped, |home| home.displaced |= 1 << probe);
        }
        outcome
    }

    /// Starts the key in this bucket, if a slot is empty or idle.
    fn place_in(
        &self,
        slots: &mut Slots<A::State>,
        overflow: &A::State,
        now: Instant,
    ) -> Option<(R, Instant)> {
        let (slot, dropped_idle_at) = match slots.find(|held| held == Tag::EMPTY) {
            Some(slot) => (slot, Instant::ZERO),
            None => {
                let held = slots.tags.iter().zip(&slots.states);
                let idle_times =
                    held.map(|(held, state)| self.table.rules.get(held.tier()).idle_at(state));
                idle_times
                    .enumerate()
                    .min_by_key(|&(_, idle_at)| idle_at)
                    .filter(|&(_, idle_at)| idle_at <= now)?
            }
        };
        let rule = self.rule();
        let overflow_idle_at = rule.idle_at(overflow);
        let inherited = now < overflow_idle_at;
        if inherited {
            slots.note_inheritance(overflow_idle_at);
        }
        let (held, state) = (slots.tags.get_mut(slot)?, slots.states.get_mut(slot)?);
        // The key may have drawn on the overflow state, and must not be forgiven that.
        let (tag, tenancy) = if inherited {
            state.clone_from(overflow);
            (self.tag.inherited(), Tenancy::Inherited)
        } else {
            *state = A::FRESH;
            (self.tag, Tenancy::Own)
        };
        *held = Tag::EMPTY;
        let output = (self.operation)(Visit { rule, state, now, tenancy });
        if now < rule.idle_at(state) {
            *held = tag;
        }
        Some((output, dropped_idle_at))
    }

    /// Fails closed if the storage is shorter than when the table was built, as only
    /// an `AsRef` of the caller's own can be.
    #[cold]
    #[inline(never)]
    fn without_storage(&self) -> R {
        let (rule, now, mut state) = (self.rule(), (self.now)(), A::FRESH);
        rule.commit(&mut state, now, u32::MAX);
        (self.operation)(Visit { rule, state: &mut state, now, tenancy: Tenancy::Overflow })
    }
}
