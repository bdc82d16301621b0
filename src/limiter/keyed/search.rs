//! Finding a key that is not simply at home, or room for it.

use core::hint::select_unpredictable;
use core::time::Duration;

use super::bucket::{Access, Notes, Slots, Tag, overflow_place};
use super::table::{Table, is_live};
use crate::limiter::place::{Tenancy, Visit};
use crate::{Algorithm, Instant};

/// The longest that a shard which had no room is not searched again. Searching for
/// every key of a flood would make a full table the slowest one.
const LONGEST_FULL: Duration = Duration::from_millis(10);

/// A visit to a key that is displaced, changing tier, crowded or new.
///
/// Each method's `buckets` are those after the last one that is held, and `skipped`
/// is how many come before them.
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
    pub(super) fn run(self, buckets: impl Access<A>) -> R {
        let layout = self.table.layout;
        let output = layout.gate(layout.shard(self.tag)).and_then(|index| {
            buckets.open_with_rest(index, |gate, mut buckets| {
                self.find(&mut buckets, index + 1)
                    .or_else(|| self.admit_newcomer(gate, buckets, index + 1))
            })
        });
        output.flatten().unwrap_or_else(|| self.without_storage())
    }

    fn rule(&self) -> &A {
        self.table.rules.get(self.tag.tier())
    }

    /// Visits the key if it has a slot. Otherwise forgets the probes that no longer hold a key of its home.
    fn find(&self, buckets: &mut impl Access<A>, skipped: usize) -> Option<R> {
        let (layout, home) = (self.table.layout, self.table.layout.home(self.tag));
        let displaced = match buckets
            .open(home - skipped, |slots| self.visit_in(slots).ok_or(slots.displaced))?
        {
            Ok(output) => return Some(output),
            Err(displaced) => displaced,
        };
        let mut in_use = displaced;
        for (probe, index) in
            layout.probes(self.tag).take_while(|&(probe, _)| displaced >> probe != 0)
        {
            if displaced >> probe & 1 == 0 {
                continue;
            }
            let found = buckets.open(index - skipped, |slots| {
                if slots.find(|held| held != Tag::EMPTY && layout.home(held) == home).is_none() {
                    in_use &= !(1 << probe);
                }
                self.visit_in(slots)
            });
            if let Some(output) = found.flatten() {
                return Some(output);
            }
        }
        if in_use != displaced {
            buckets.open(home - skipped, |slots| slots.displaced = in_use);
        }
        None
    }

    /// Visits the key if it is in this bucket, first moving it to the tier that was asked for.
    #[inline]
    fn visit_in(&self, slots: &mut Slots<A::State>) -> Option<R> {
        let slot = slots.find(|held| held.hash() == self.tag.hash())?;
        let (rule, now) = (self.rule(), (self.now)());
        let inheritance_counts = slots.inheritance_counts(now);
        let (held, state) = (slots.tags.get_mut(slot)?, slots.states.get_mut(slot)?);
        if held.tier() != self.tag.tier() {
            rule.adopt(state, now, self.table.rules.get(held.tier()));
        }
        let inherited =
            held.is_inherited() && inheritance_counts && is_live(rule.idle_at(state), now);
        *held = if inherited { self.tag.inherited() } else { self.tag };
        Some(self.operate(state, now, if inherited { Tenancy::Inherited } else { Tenancy::Own }))
    }

    /// Serves a key that has no slot, with the overflow state of its tier in hand.
    fn admit_newcomer(
        &self,
        gate: &mut Slots<A::State>,
        buckets: impl Access<A>,
        skipped: usize,
    ) -> Option<R> {
        let (head, slot) = overflow_place(self.tag.tier());
        let mut notes = gate.notes();
        let output = match head.checked_sub(1) {
            None => self.settle(&mut notes, gate.states.get_mut(slot)?, buckets, skipped),
            Some(index) => buckets.open_with_rest(index, |slots, buckets| {
                Some(self.settle(&mut notes, slots.states.get_mut(slot)?, buckets, skipped + head))
            })??,
        };
        gate.set_notes(notes);
        Some(output)
    }

    /// Gives the key the first free slot among its probes, or else lets it draw on `overflow`.
    fn settle(
        &self,
        notes: &mut Notes,
        overflow: &mut A::State,
        mut buckets: impl Access<A>,
        skipped: usize,
    ) -> R {
        // This key may have had a slot that was dropped as idle later than its reading says.
        let now = (self.now)().max(notes.floor);
        if now < notes.full_until {
            return self.operate(overflow, now, Tenancy::Overflow);
        }
        let layout = self.table.layout;
        let mut soonest_idle = Instant::MAX;
        for (probe, index) in layout.probes(self.tag) {
            let placed = buckets.open(index - skipped, |slots| {
                let (slot, idle_at) = self.longest_idle(slots);
                if is_live(idle_at, now) {
                    soonest_idle = soonest_idle.min(idle_at);
                    return None;
                }
                notes.floor = notes.floor.max(idle_at);
                self.start_in(slots, slot, overflow, now)
            });
            if let Some(output) = placed.flatten() {
                if probe != 0 {
                    buckets
                        .open(layout.home(self.tag) - skipped, |home| home.displaced |= 1 << probe);
                }
                return output;
            }
        }
        notes.full_until = soonest_idle.min(now + LONGEST_FULL);
        self.operate(overflow, now, Tenancy::Overflow)
    }

    /// The slot that goes idle first, and when. An empty one always has.
    #[inline]
    fn longest_idle(&self, slots: &Slots<A::State>) -> (usize, Instant) {
        if let Some(slot) = slots.find(|held| held == Tag::EMPTY) {
            return (slot, Instant::ZERO);
        }
        let held = slots.tags.iter().zip(&slots.states);
        let idle_times = held.map(|(held, state)| self.table.rules.get(held.tier()).idle_at(state));
        idle_times.enumerate().fold((0, Instant::MAX), |first, next| {
            select_unpredictable(next.1 < first.1, next, first)
        })
    }

    /// Starts the key in a free slot, which stays free if the key then has nothing to remember.
    fn start_in(
        &self,
        slots: &mut Slots<A::State>,
        slot: usize,
        overflow: &A::State,
        now: Instant,
    ) -> Option<R> {
        let overflow_idle_at = self.rule().idle_at(overflow);
        let inherited = is_live(overflow_idle_at, now);
        if inherited {
            slots.note_inheritance(overflow_idle_at);
        }
        let (held, state) = (slots.tags.get_mut(slot)?, slots.states.get_mut(slot)?);
        *held = Tag::EMPTY;
        // The key may have drawn on the overflow state, and must not be forgiven that.
        let (tag, tenancy) = if inherited {
            state.clone_from(overflow);
            (self.tag.inherited(), Tenancy::Inherited)
        } else {
            *state = A::FRESH;
            (self.tag, Tenancy::Own)
        };
        let output = self.operate(state, now, tenancy);
        if is_live(self.rule().idle_at(state), now) {
            *held = tag;
        }
        Some(output)
    }

    /// Fails closed if the storage is shorter than when the table was built, as only
    /// an `AsRef` of the caller's own can be.
    #[cold]
    #[inline(never)]
    fn without_storage(&self) -> R {
        let (now, mut state) = ((self.now)(), A::FRESH);
        self.rule().commit(&mut state, now, u32::MAX);
        self.operate(&mut state, now, Tenancy::Overflow)
    }

    /// One copy of the operation serves every path here.
    #[inline(never)]
    fn operate(&self, state: &mut A::State, now: Instant, tenancy: Tenancy) -> R {
        (self.operation)(Visit { rule: self.rule(), state, now, tenancy })
    }
}
