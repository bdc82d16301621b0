//! What both keyed limiters do with their buckets.

use core::hash::Hash;

use super::Secret;
use super::bucket::{Access, Tag, overflow_place};
use super::layout::Layout;
use super::search::Search;
use super::tiers::Rules;
use crate::limiter::place::Visit;
use crate::{Algorithm, Decision, Instant};

/// Keys hashed and fetched ahead in a batch: enough that the first has arrived when the last is sent for.
const LOOKAHEAD: usize = 32;

/// A table up to this size stays in a core's own cache, so fetching a bucket that
/// may not be needed would only take it from another core.
const CACHED_BYTES: usize = 1 << 20;

/// Whether a state that goes idle at `idle_at` still has to be kept. Later times
/// saturate to the last instant, so a state that names it never goes idle.
#[inline]
pub(super) fn is_live(idle_at: Instant, now: Instant) -> bool {
    now < idle_at || idle_at == Instant::MAX
}

/// All that a keyed limiter knows about its buckets.
#[derive(Debug)]
pub(super) struct Table<A: 'static> {
    pub(super) rules: Rules<A>,
    pub(super) layout: Layout,
}

impl<A: Algorithm> Table<A> {
    /// Starts loading a key's home, and in a large table the next bucket, where most displaced keys live.
    #[inline(always)]
    pub(super) fn prefetch(&self, buckets: &impl Access<A>, tag: Tag) {
        if let Some(home) = buckets.buckets().get(self.layout.home(tag)) {
            home.prefetch(0);
            if size_of_val(buckets.buckets()) > CACHED_BYTES {
                home.prefetch(1);
            }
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
        let at_home = buckets.open(
            self.layout.home(tag),
            #[inline(always)]
            |slots| {
                let state =
                    slots.find(|held| held == tag).and_then(|slot| slots.states.get_mut(slot))?;
                Some(operation(Visit::own(self.rules.get(tag.tier()), state, now())))
            },
        );
        match at_home.flatten() {
            Some(output) => output,
            None => Search { table: self, tag, now, operation }.run(buckets),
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
        let mut requests = requests.into_iter();
        loop {
            let mut fetched = heapless::Vec::<_, LOOKAHEAD>::new();
            for (key, cost) in requests.by_ref().take(LOOKAHEAD) {
                let tag = secret.tag(key);
                self.prefetch(&buckets, tag);
                let _ = fetched.push((tag, cost));
            }
            for &(tag, cost) in &fetched {
                each(self.visit(
                    buckets.reborrow(),
                    tag,
                    move || now,
                    #[inline(always)]
                    move |mut visit| visit.check(cost),
                ));
            }
            if !fetched.is_full() {
                return;
            }
        }
    }

    /// Runs `each` on every key that holds a slot.
    pub(super) fn for_each_key(
        &self,
        mut buckets: impl Access<A>,
        mut each: impl FnMut(Tag, &mut A::State),
    ) {
        for index in self.layout.homes() {
            buckets.open(index, |slots| {
                let held =
                    slots.tags.iter().zip(&mut slots.states).filter(|(tag, _)| **tag != Tag::EMPTY);
                held.for_each(|(&tag, state)| each(tag, state));
            });
        }
    }

    /// Runs `each` on every overflow state, with its shard and tier.
    pub(super) fn for_each_overflow(
        &self,
        mut buckets: impl Access<A>,
        mut each: impl FnMut(usize, usize, &mut A::State),
    ) {
        for shard in 0..self.layout.shards() {
            for tier in 0..self.rules.count() {
                self.with_overflow(&mut buckets, shard, tier, |state| each(shard, tier, state));
            }
        }
    }

    /// Runs `f` on the overflow state of `tier` in `shard`, if there is such a shard.
    pub(super) fn with_overflow(
        &self,
        buckets: &mut impl Access<A>,
        shard: usize,
        tier: usize,
        f: impl FnOnce(&mut A::State),
    ) {
        if let Some(gate) = self.layout.gate(shard) {
            let (head, slot) = overflow_place(tier);
            buckets.open(gate + head, |slots| slots.states.get_mut(slot).map(f));
        }
    }
}
