//! What both keyed limiters do with their buckets.

use core::hash::Hash;

use super::Secret;
use super::bucket::{Access, SLOTS, Tag};
use super::layout::Layout;
use super::search::Search;
use super::tiers::Rules;
use crate::limiter::place::Visit;
use crate::{Algorithm, Decision, Instant};

/// Keys hashed and fetched ahead in a batch: enough that the first has arrived when the last is sent for.
const LOOKAHEAD: usize = 32;

/// Whose a state is.
#[derive(Clone, Copy)]
pub(super) enum Holder {
    Key(Tag),
    /// It is the overflow state of the shard with this number.
    Shard(usize),
}

/// All that a keyed limiter knows about its buckets.
#[derive(Debug)]
pub(super) struct Table<A: 'static> {
    pub(super) rules: Rules<A>,
    pub(super) layout: Layout,
}

impl<A: Algorithm> Table<A> {
    #[inline(always)]
    pub(super) fn prefetch(&self, buckets: &impl Access<A>, tag: Tag) {
        if let Some(bucket) = buckets.buckets().get(self.layout.first_probe(self.layout.home(tag)))
        {
            bucket.prefetch();
        }
    }

    /// Runs `operation` on the state of the key with `tag`.
    #[inline(always)]
    pub(super) fn visit<R>(
        &self,
        mut buckets: impl Access<A>,
        tag: Tag,
        now: impl Fn() -> Instant,
        operation: impl Fn(Visit<'_, A>) -> R,
    ) -> R {
        let at_home = buckets.open(self.layout.first_probe(self.layout.home(tag)), #[inline(always)] |slots| {
            let state =
                slots.find(|held| held == tag).and_then(|slot| slots.states.get_mut(slot))?;
            Some(operation(Visit::own(self.rules.get(tag.tier()), state, now())))
        });
        match at_home.flatten() {
            Some(output) => output,
            None => Search { table: self, tag, home: self.layout.home(tag), now, operation }
                .run(buckets),
        }
    }

    /// Checks each request in order, fetching the buckets of the next ones meanwhile.
    #[inline]
    pub(super) fn check_batch<K: Hash>(
        &self,
        mut buckets: impl Access<A>,
        secret: &Secret,
        requests: impl IntoIterator<Item = (K, u32)>,
        now: Instant,
        mut each: impl FnMut(Decision),
    ) {
        let mut requests = requests.into_iter().map(|(key, cost)| (secret.tag(key), cost));
        loop {
            let mut fetched = heapless::Vec::<_, LOOKAHEAD>::new();
            for request in requests.by_ref().take(LOOKAHEAD) {
                self.prefetch(&buckets, request.0);
                let _ = fetched.push(request);
            }
            for &(tag, cost) in &fetched {
                each(self.visit(buckets.reborrow(), tag, || now, #[inline(always)] move |mut visit| visit.check(cost)));
            }
            if !fetched.is_full() {
                return;
            }
        }
    }

    /// Replaces the overflow state of `tier` in `shard`, if there is such a shard.
    pub(super) fn set_overflow(
        &self,
        mut buckets: impl Access<A>,
        shard: usize,
        tier: usize,
        state: A::State,
    ) {
        if let Some(gate) = self.layout.gate_of(shard) {
            buckets.open(gate + tier / SLOTS, |slots| slots.states[tier % SLOTS] = state);
        }
    }

    /// Runs `each` on every state in use, with its tier and whose it is.
    pub(super) fn for_each_state(
        &self,
        mut buckets: impl Access<A>,
        mut each: impl FnMut(usize, Holder, &mut A::State),
    ) {
        for (index, first_tier) in self.layout.buckets() {
            buckets.open(index, |slots| {
                for (slot, (tag, state)) in slots.tags.iter().zip(&mut slots.states).enumerate() {
                    match first_tier {
                        Some(first) if first + slot < self.rules.count() => {
                            each(first + slot, Holder::Shard(self.layout.shard_of(index)), state)
                        }
                        None if *tag != Tag::EMPTY => each(tag.tier(), Holder::Key(*tag), state),
                        _ => {}
                    }
                }
            });
        }
    }
}
