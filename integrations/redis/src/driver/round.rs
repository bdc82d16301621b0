//! The states that one round trip's calls work on, and the writes that come of it.

use std::collections::HashMap;
use std::time::{Duration, Instant as Local};

use ratecore::limiter::At;
use ratecore::{Instant, Limiter};

use super::cache::{Cache, Known};
use super::hold::Hold;
use crate::entry::{self, Entry};
use crate::name::Name;
use crate::store::Swap;
use crate::{Error, Rule};

/// One key in a round.
struct Slot {
    name: Name,
    known: Option<Known>,
    /// The entry to store, and when it expires.
    write: Option<(Vec<u8>, Instant)>,
    /// A slot that must be swapped together with this one, or itself at the root of such a tree.
    tied_to: usize,
    /// Such a value is not cached, so that the next call asks whether it is still there.
    unreadable: bool,
}

impl Slot {
    fn stored(&self) -> Option<&[u8]> {
        self.known.as_ref()?.value.as_deref()
    }

    /// The entry as the round's calls have left it so far.
    fn entry(&self) -> Option<&[u8]> {
        let written = self.write.as_ref().map(|(entry, _)| entry.as_slice());
        written.or_else(|| Some(Hold::split(self.stored()?).1))
    }

    fn hold(&self) -> Option<Hold> {
        Hold::split(self.stored()?).0
    }
}

/// A key's state, in a limiter of its own until it is [closed](Round::close).
pub(crate) struct Open<A: Rule> {
    limiter: Limiter<A>,
    now: Instant,
    slot: usize,
    /// The state as it was, or `None` if it must be written even unchanged.
    before: Option<Vec<u8>>,
}

impl<A: Rule> Open<A> {
    /// The state at the time of deciding, for any of the core's verbs.
    pub(crate) fn at(&mut self) -> At<&mut Limiter<A>> {
        self.limiter.at(self.now)
    }
}

/// Calls run here one after another, each on what the last left, so that many make one write.
pub(crate) struct Round {
    cache: Cache,
    gateway: u64,
    tolerance: Duration,
    now: Instant,
    slots: Vec<Slot>,
    places: HashMap<Name, usize>,
    /// The slots of the call that is running.
    touched: Vec<usize>,
}

impl Round {
    pub(super) fn new(cache_bytes: usize, tolerance: Duration) -> Self {
        Self {
            cache: Cache::new(cache_bytes),
            gateway: fastrand::u64(..),
            tolerance,
            now: Instant::ZERO,
            slots: Vec::new(),
            places: HashMap::new(),
            touched: Vec::new(),
        }
    }

    /// The state of `name` under `rule`, as far as this gateway knows.
    pub(crate) fn open<A: Rule>(&mut self, name: Name, rule: &A) -> Result<Open<A>, Error> {
        let mut open = self.open_fresh(name, rule);
        let slot = &mut self.slots[open.slot];
        let mut must_write = slot.hold().is_some_and(|hold| hold.gateway == self.gateway);

        if let Some(bytes) = slot.entry() {
            let restored = Entry::parse(bytes).and_then(|entry| {
                // The writer's estimate may be ahead of ours. Beyond what both could
                // miss by, the store's clock was set back: count on from now.
                let set_back = entry.saved_at > open.now + self.tolerance.saturating_mul(2);
                let saved_at = if set_back { open.now } else { entry.saved_at };
                must_write |= set_back;
                open.now = open.now.max(saved_at);
                entry.restore(&mut open.limiter, saved_at)
            });
            if let Err(error) = restored {
                slot.unreadable = true;
                return Err(error.into());
            }
        }
        open.before = (!must_write).then(|| entry::save(&mut open.limiter, open.now));
        Ok(open)
    }

    /// A state that has used nothing, to replace whatever `name` holds.
    pub(crate) fn open_fresh<A: Rule>(&mut self, name: Name, rule: &A) -> Open<A> {
        let slot = *self.places.entry(name).or_insert_with(|| {
            let known = self.cache.take(name).filter(|known| known.expires_at > self.now);
            let slot = self.slots.len();
            self.slots.push(Slot { name, known, write: None, tied_to: slot, unreadable: false });
            slot
        });
        self.touched.push(slot);
        Open { limiter: Limiter::new(rule.clone()), now: self.now, slot, before: None }
    }

    /// Notes the state for writing, if it has changed.
    pub(crate) fn close<A: Rule>(&mut self, mut open: Open<A>) {
        let state = entry::save(&mut open.limiter, open.now);
        if open.before.as_ref() != Some(&state) {
            // A gateway whose estimate is behind must still find the entry.
            let expires_at = open.limiter.idle_at().max(open.now) + self.tolerance;
            let entry = Entry::encode(open.limiter, &state, open.now);
            self.slots[open.slot].write = Some((entry, expires_at));
        }
    }

    /// Starts a round at the store's time `now`. Writes that the store has not accepted are dropped.
    pub(super) fn begin(&mut self, now: Instant) {
        self.cache.trim();
        for slot in self.slots.drain(..) {
            if let Some(known) = slot.known.filter(|_| !slot.unreadable) {
                self.cache.put(slot.name, known);
            }
        }
        self.places.clear();
        self.now = now;
    }

    pub(super) fn begin_call(&mut self) {
        self.touched.clear();
    }

    /// Whether the last call saw only unchanged values, each of which was asked for at a time that `will_do`.
    pub(super) fn call_rests_on(&self, will_do: impl Fn(Local) -> bool) -> bool {
        self.touched.iter().map(|&slot| &self.slots[slot]).all(|slot| {
            slot.write.is_none() && slot.known.as_ref().is_some_and(|known| will_do(known.asked_at))
        })
    }

    /// Puts the last call's slots in one transaction, and returns them.
    pub(super) fn tie_call(&mut self) -> &[usize] {
        for index in 1..self.touched.len() {
            let (first, other) = (self.root(self.touched[0]), self.root(self.touched[index]));
            self.slots[first.max(other)].tied_to = first.min(other);
        }
        &self.touched
    }

    /// The slot that stands for the transaction of `slot`.
    pub(super) fn root(&self, mut slot: usize) -> usize {
        while self.slots[slot].tied_to != slot {
            slot = self.slots[slot].tied_to;
        }
        slot
    }

    pub(super) fn len(&self) -> usize {
        self.slots.len()
    }

    pub(super) fn hold(&self) -> Hold {
        Hold { gateway: self.gateway, placed_at: self.now }
    }

    pub(super) fn swap(&self, slot: usize, prefix: &str) -> Swap<'_> {
        let slot = &self.slots[slot];
        let gives_way = slot.write.is_some()
            && slot.hold().is_some_and(|hold| {
                hold.gateway != self.gateway && hold.stands(self.now, self.tolerance)
            });
        Swap {
            name: slot.name.stored(prefix),
            // Expecting the bare entry fails for as long as the hold is there, and reads what follows it.
            expected: slot
                .stored()
                .map(|value| if gives_way { Hold::split(value).1 } else { value }),
            write: slot.write.as_ref().map(|(entry, expires_at)| (entry.as_slice(), *expires_at)),
        }
    }

    /// The store accepted the swap of `slot`.
    pub(super) fn confirm(&mut self, slot: usize, asked_at: Local) {
        let slot = &mut self.slots[slot];
        slot.known = Some(match (slot.write.take(), slot.known.take()) {
            (Some((entry, expires_at)), _) => Known { value: Some(entry), expires_at, asked_at },
            (None, Some(known)) => Known { asked_at, ..known },
            (None, None) => Known { value: None, expires_at: Instant::MAX, asked_at },
        });
    }

    /// The store refused the swap of `slot`, and holds `value`.
    pub(super) fn correct(&mut self, slot: usize, value: Option<Vec<u8>>, asked_at: Local) {
        let slot = &mut self.slots[slot];
        slot.known = Some(Known { value, expires_at: Instant::MAX, asked_at });
        slot.unreadable = false;
    }
}
