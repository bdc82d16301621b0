//! The states that one batch's calls work on, and the writes that come of it.

use std::time::{Duration, Instant as Local};

use ratecore::limiter::At;
use ratecore::{Instant, Limiter};

use super::cache::Cache;
use super::slot::Slot;
use crate::entry::{self, Entry};
use crate::name::{Name, NameMap};
use crate::{Error, Rule};

/// The server does nothing else while it runs a batch. This many keys take it about a millisecond.
const MOST_KEYS: usize = 512;

/// A key's state, in a limiter of its own until it is [closed](Round::close).
pub(crate) struct Open<A: Rule> {
    limiter: Limiter<A>,
    now: Instant,
    slot: usize,
    /// The state as it was, or `None` if it must be written even unchanged.
    before: Option<Limiter<A>>,
}

impl<A: Rule> Open<A> {
    /// The state at the time of deciding, for any of the core's verbs.
    pub(crate) fn at(&mut self) -> At<&mut Limiter<A>> {
        self.limiter.at(self.now)
    }
}

/// Calls run here one after another, each on what the last left, so that many make one write.
pub(crate) struct Round {
    pub(super) cache: Cache,
    pub(super) gateway: u64,
    /// The estimate of the store's time.
    pub(super) now: Instant,
    tolerance: Duration,
    slots: Vec<Slot>,
    places: NameMap<usize>,
    /// For each slot, an earlier one that must be swapped together with it, or else itself.
    ties: Vec<usize>,
}

impl Round {
    pub(super) fn new(cache_bytes: usize, tolerance: Duration) -> Self {
        Self {
            cache: Cache::new(cache_bytes),
            gateway: fastrand::u64(..),
            now: Instant::ZERO,
            tolerance,
            slots: Vec::new(),
            places: NameMap::default(),
            ties: Vec::new(),
        }
    }

    /// The state of `name` under `rule`, as far as this gateway knows.
    pub(crate) fn open<A: Rule>(&mut self, name: Name, rule: &A) -> Result<Open<A>, Error> {
        let mut open = self.open_fresh(name, rule);
        let slot = &mut self.slots[open.slot];
        let mut must_write =
            slot.write.is_some() || slot.hold().is_some_and(|hold| hold.gateway == self.gateway);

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
            slot.unreadable |= restored.is_err();
            restored?;
        }
        open.before = (!must_write).then(|| open.limiter.clone());
        Ok(open)
    }

    /// A state that has used nothing, to replace whatever `name` holds.
    pub(crate) fn open_fresh<A: Rule>(&mut self, name: Name, rule: &A) -> Open<A> {
        let slot = *self.places.entry(name).or_insert_with(|| {
            let known = self.cache.take(name).filter(|known| known.expires_at > self.now);
            let mut slot = Slot::new(name, known);
            slot.gives_way = slot.hold().is_some_and(|hold| {
                hold.gateway != self.gateway && hold.stands(self.now, self.tolerance)
            });
            self.ties.push(self.slots.len());
            self.slots.push(slot);
            self.slots.len() - 1
        });
        Open { limiter: Limiter::new(rule.clone()), now: self.now, slot, before: None }
    }

    /// Notes the state for writing, if it has changed.
    pub(crate) fn close<A: Rule>(&mut self, mut open: Open<A>) {
        let state = entry::save(&mut open.limiter, open.now);
        // Comparing the times first spares most admissions a second save.
        let unchanged = open.before.as_mut().is_some_and(|before| {
            before.idle_at() == open.limiter.idle_at() && entry::save(before, open.now) == state
        });
        if !unchanged {
            // A gateway whose estimate is behind must still find the entry.
            let expires_at = open.limiter.idle_at().max(open.now) + self.tolerance;
            let entry = Entry::encode(open.limiter, &state, open.now);
            self.slots[open.slot].write = Some((entry, expires_at));
        }
    }

    pub(super) fn is_full(&self) -> bool {
        self.slots.len() >= MOST_KEYS
    }

    /// Whether the opened `names` are unchanged, and each was asked for at a time that `will_do`.
    pub(super) fn rests_on(&self, names: &[Name], will_do: impl Fn(Local) -> bool) -> bool {
        names.iter().map(|name| &self.slots[self.places[name]]).all(|slot| {
            slot.write.is_none() && slot.known.as_ref().is_some_and(|known| will_do(known.asked_at))
        })
    }

    /// Puts the opened `names` in one transaction, and returns the place of one.
    pub(super) fn tie(&mut self, names: &[Name]) -> usize {
        let first = self.places[&names[0]];
        for name in &names[1..] {
            let (ours, theirs) = (self.root(first), self.root(self.places[name]));
            self.ties[ours.max(theirs)] = ours.min(theirs);
        }
        first
    }

    /// The first place in the transaction of `place`.
    pub(super) fn root(&self, mut place: usize) -> usize {
        while self.ties[place] != place {
            place = self.ties[place];
        }
        place
    }

    /// Ends the round, and returns each slot with its [root](Self::root).
    pub(super) fn finish(&mut self) -> Vec<(usize, Slot)> {
        let mut slots = std::mem::take(&mut self.slots);
        let rooted =
            slots.drain(..).enumerate().map(|(place, slot)| (self.root(place), slot)).collect();
        self.slots = slots;
        self.places.clear();
        self.ties.clear();
        rooted
    }
}
