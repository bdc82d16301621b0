//! A table's storage.

use core::fmt;

use crate::sync::Lock;
use crate::{Algorithm, Instant};

/// With their tags, seven GCRA states and a lock fill two cache lines.
pub(super) const SLOTS: usize = 7;

/// The head and the slot of a tier's overflow state: `tier / SLOTS` and `tier % SLOTS`.
#[inline]
pub(super) fn overflow_place(tier: usize) -> (usize, usize) {
    // A Cortex-M0 would call a routine even for a constant divisor. This is exact below 13,000.
    const RECIPROCAL: usize = (1usize << 16).div_ceil(SLOTS);
    let head = (tier * RECIPROCAL) >> 16;
    (head, tier - head * SLOTS)
}

/// Whose a slot is: 56 bits of the key's hash, a flag, and 7 bits of tier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Tag(u64);

impl Tag {
    pub(super) const EMPTY: Self = Self(0);
    pub(super) const TIERS: usize = 1 << 7;
    /// The state began as a copy of an overflow state.
    const INHERITED: u64 = 1 << 7;
    const LOW_BYTE: u64 = 0xff;

    /// The tag of a key in tier 0, which is never [`Self::EMPTY`].
    #[inline]
    pub(super) fn new(hash: u64) -> Self {
        Self((hash & !Self::LOW_BYTE).max(Self::LOW_BYTE + 1))
    }

    #[inline]
    pub(super) fn hash(self) -> u64 {
        self.0 & !Self::LOW_BYTE
    }

    /// One of `count` places, evenly by hash. Places among a multiple of `count` nest in these.
    #[inline]
    pub(super) fn place_among(self, count: u32) -> usize {
        (((self.0 >> 32) * u64::from(count)) >> 32) as usize
    }

    #[inline]
    pub(super) fn tier(self) -> usize {
        self.0 as usize % Self::TIERS
    }

    #[inline]
    pub(super) fn in_tier(self, tier: usize) -> Self {
        Self(self.hash() | (tier % Self::TIERS) as u64)
    }

    #[inline]
    pub(super) fn is_inherited(self) -> bool {
        self.0 & Self::INHERITED != 0
    }

    #[inline]
    pub(super) fn inherited(self) -> Self {
        Self(self.0 | Self::INHERITED)
    }
}

/// The inside of a bucket.
#[derive(Debug)]
#[repr(C)]
pub struct Slots<S> {
    pub(super) tags: [Tag; SLOTS],
    /// Bit `n` is set if a key whose home this is may live at its `n`th probe.
    pub(super) displaced: u32,
    /// When every copied overflow state here has gone idle, in units of 2^31 ns.
    inherited_until: u32,
    pub(super) states: [S; SLOTS],
}

impl<S> Slots<S> {
    /// The slot whose tag passes `test`. It looks at all of them, since a branch
    /// on where a random key happens to be is mispredicted nearly every time.
    #[inline]
    pub(super) fn find(&self, test: impl Fn(Tag) -> bool) -> Option<usize> {
        let slot = (0..SLOTS).fold(SLOTS, |found, slot| {
            core::hint::select_unpredictable(test(self.tags[slot]), slot, found)
        });
        (slot < SLOTS).then_some(slot)
    }

    #[inline]
    pub(super) fn note_inheritance(&mut self, idle_at: Instant) {
        self.inherited_until = self.inherited_until.max((idle_at.as_nanos() >> 31) as u32);
    }

    /// Whether other keys' units may still count in a copied state here. It errs by up to 2 s.
    #[inline]
    pub(super) fn inheritance_counts(&self, now: Instant) -> bool {
        now.as_nanos() >> 31 <= u64::from(self.inherited_until)
    }

    /// A gate's notes. It holds no keys, so they live in place of its tags.
    #[inline]
    pub(super) fn notes(&self) -> Notes {
        let [floor, full_until, ..] = self.tags.map(|tag| Instant::from_nanos(tag.0));
        Notes { floor, full_until }
    }

    #[inline]
    pub(super) fn set_notes(&mut self, notes: Notes) {
        self.tags[0] = Tag(notes.floor.as_nanos());
        self.tags[1] = Tag(notes.full_until.as_nanos());
    }
}

/// What a gate remembers about its shard.
pub(super) struct Notes {
    /// The latest time at which a state that the shard dropped went idle.
    pub(super) floor: Instant,
    /// A newcomer found no room, and until this time others need not look.
    pub(super) full_until: Instant,
}

/// Room for seven keys. An array of them is a table that needs no allocator.
///
/// Give each array to one limiter only. An empty table is all zeros, so a `static`
/// one takes no flash and is never copied through the stack.
///
/// ```
/// use ratecore::limiter::{Bucket, Secret, buckets_for};
/// use ratecore::{Gcra, Instant, KeyedLimiter, Quota};
///
/// static TABLE: [Bucket<Gcra>; buckets_for(100)] = Bucket::table();
///
/// # let random_bytes = [7; 16];
/// let builder = KeyedLimiter::builder(Gcra::new(Quota::per_second(5)), Secret::from_bytes(random_bytes));
/// let limiter = builder.build_in(&TABLE)?.into_shared();
/// assert!(limiter.check_at("sensor-7", Instant::ZERO, 1).is_allowed());
/// # Ok::<(), ratecore::limiter::TableError>(())
/// ```
#[repr(C)]
#[cfg_attr(feature = "std", repr(align(64)))]
pub struct Bucket<A: Algorithm> {
    /// The bucket's address, for prefetching without the lock.
    start: [u8; 0],
    slots: Lock<Slots<A::State>>,
}

impl<A: Algorithm> Bucket<A> {
    /// An empty table of `N` buckets. [`buckets_for`](super::buckets_for) says how many to take.
    pub const fn table<const N: usize>() -> [Self; N] {
        [const { Self::empty() }; N]
    }

    pub(super) const fn empty() -> Self {
        let slots = Slots {
            tags: [Tag::EMPTY; SLOTS],
            displaced: 0,
            inherited_until: 0,
            states: [A::FRESH; SLOTS],
        };
        Self { start: [], slots: Lock::new(slots) }
    }

    /// Starts loading the bucket `ahead` of this one, so that its cache lines arrive together.
    #[inline]
    #[cfg_attr(not(feature = "std"), expect(unused_variables, reason = "only hosts prefetch"))]
    pub(super) fn prefetch(&self, ahead: usize) {
        // Three lines cover seven 16-byte states. Of larger ones, most would be wasted.
        #[cfg(feature = "std")]
        for line in (0..size_of::<Self>().min(192)).step_by(64) {
            // A prefetch past the end of the table does nothing.
            prefetch_index::prefetch_index(self.start.as_slice(), ahead * size_of::<Self>() + line);
        }
    }
}

impl<A: Algorithm> fmt::Debug for Bucket<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Bucket").finish_non_exhaustive()
    }
}

/// A table in one allocation, which needs the `alloc` feature.
pub struct Heap<A: Algorithm> {
    #[cfg(feature = "alloc")]
    pub(super) buckets: alloc::vec::Vec<Bucket<A>>,
    #[cfg(not(feature = "alloc"))]
    buckets: [Bucket<A>; 0],
}

impl<A: Algorithm> AsRef<[Bucket<A>]> for Heap<A> {
    #[inline]
    fn as_ref(&self) -> &[Bucket<A>] {
        &self.buckets
    }
}

impl<A: Algorithm> AsMut<[Bucket<A>]> for Heap<A> {
    #[inline]
    fn as_mut(&mut self) -> &mut [Bucket<A>] {
        &mut self.buckets
    }
}

impl<A: Algorithm> fmt::Debug for Heap<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Heap").field("buckets", &self.buckets.len()).finish()
    }
}

/// A run of buckets, opened by locking each or through `&mut`. This is all that
/// differs between an owned table and a shared one.
pub trait Access<A: Algorithm>: Sized {
    /// The buckets, unopened.
    fn buckets(&self) -> &[Bucket<A>];

    /// The same run, for a shorter time.
    fn reborrow(&mut self) -> impl Access<A>;

    /// Opens the bucket at `index`, if there is one, and hands `f` the buckets after it.
    /// Nested locks are thus taken in order, and cannot deadlock.
    fn open_with_rest<R>(
        self,
        index: usize,
        f: impl FnOnce(&mut Slots<A::State>, Self) -> R,
    ) -> Option<R>;

    /// Opens the bucket at `index`, if there is one.
    #[inline(always)]
    fn open<R>(&mut self, index: usize, f: impl FnOnce(&mut Slots<A::State>) -> R) -> Option<R> {
        self.reborrow().open_with_rest(
            index,
            #[inline(always)]
            |slots, _| f(slots),
        )
    }
}

impl<A: Algorithm> Access<A> for &[Bucket<A>] {
    #[inline]
    fn buckets(&self) -> &[Bucket<A>] {
        self
    }

    #[inline]
    fn reborrow(&mut self) -> impl Access<A> {
        &**self
    }

    #[inline(always)]
    fn open_with_rest<R>(
        self,
        index: usize,
        f: impl FnOnce(&mut Slots<A::State>, Self) -> R,
    ) -> Option<R> {
        let (bucket, rest) = self.get(index..)?.split_first()?;
        Some(bucket.slots.with(
            #[inline(always)]
            |slots| f(slots, rest),
        ))
    }
}

impl<A: Algorithm> Access<A> for &mut [Bucket<A>] {
    #[inline]
    fn buckets(&self) -> &[Bucket<A>] {
        self
    }

    #[inline]
    fn reborrow(&mut self) -> impl Access<A> {
        &mut **self
    }

    #[inline(always)]
    fn open_with_rest<R>(
        self,
        index: usize,
        f: impl FnOnce(&mut Slots<A::State>, Self) -> R,
    ) -> Option<R> {
        let (bucket, rest) = self.get_mut(index..)?.split_first_mut()?;
        Some(f(bucket.slots.get_mut(), rest))
    }
}
