//! Which buckets a key may live in.

use core::ops::Range;

use super::bucket::{SLOTS, Tag};

/// The most buckets that a key may try. At the rated load fewer than half are full,
/// so all of them are less than once in 10^12 tries.
pub(super) const PROBES: usize = u32::BITS as usize;

/// The most buckets in a shard: enough that chance loads none much above the others.
const LARGEST_SHARD: usize = 256;

/// How many [`Bucket`](super::Bucket)s hold `keys` live keys, in up to seven tiers.
///
/// Every further seven tiers take one more bucket in each 256.
pub const fn buckets_for(keys: usize) -> usize {
    // A key can reach every bucket of a table this small, so it may fill completely.
    if keys <= PROBES * SLOTS {
        return 1 + if keys == 0 { 1 } else { keys.div_ceil(SLOTS) };
    }
    // 5.4 keys to a bucket is the most that keeps probes short. A small table has a
    // single shard and so a higher variance, which the constant covers.
    keys / 27 * 5 + 8
}

/// How a table is cut into shards. Every shard's heads come first, then every shard's keys.
#[derive(Clone, Copy, Debug)]
pub(super) struct Layout {
    shards: u32,
    /// Each shard's buckets of overflow states, one state for each tier.
    heads: u16,
    /// Each shard's buckets of keys.
    width: u16,
    /// `shards * heads`
    all_heads: u32,
    /// `shards * width`
    all_homes: u32,
}

impl Layout {
    /// `None` if that leaves no bucket for keys.
    pub(super) fn new(buckets: usize, tiers: usize) -> Option<Self> {
        let buckets = u32::try_from(buckets).unwrap_or(u32::MAX);
        let (shards, heads) =
            (buckets.div_ceil(LARGEST_SHARD as u32), tiers.div_ceil(SLOTS) as u32);
        let width = buckets.checked_div(shards)?.checked_sub(heads)?;
        let (all_heads, all_homes) = (shards * heads, shards * width);
        (width > 0).then_some(Self {
            shards,
            heads: heads as u16,
            width: width as u16,
            all_heads,
            all_homes,
        })
    }

    /// The size of a table on the heap.
    #[cfg(feature = "alloc")]
    pub(super) fn buckets_on_heap(keys: usize, tiers: usize) -> usize {
        // A key away from home costs a second lock. Where memory is no object, keep that rare.
        let buckets = buckets_for(keys) + (keys / 8).min(1_024);
        let further_heads = tiers.div_ceil(SLOTS) - 1;
        let shards = buckets.div_ceil(LARGEST_SHARD - further_heads);
        (buckets.div_ceil(shards) + further_heads) * shards
    }

    /// The index of the bucket where a key belongs.
    #[inline]
    pub(super) fn home(self, tag: Tag) -> usize {
        self.all_heads as usize + tag.place_among(self.all_homes)
    }

    /// The number of the shard that a key's home is in.
    #[inline]
    pub(super) fn shard(self, tag: Tag) -> usize {
        tag.place_among(self.shards)
    }

    /// The index of a shard's first head, if there is such a shard.
    #[inline]
    pub(super) fn gate(self, shard: usize) -> Option<usize> {
        (shard < self.shards()).then(|| shard * usize::from(self.heads))
    }

    /// The buckets that a key may live in, numbered from its home, each with its index.
    #[inline]
    pub(super) fn probes(self, tag: Tag) -> impl Iterator<Item = (usize, usize)> {
        let width = usize::from(self.width);
        let start = self.all_heads as usize + self.shard(tag) * width;
        let home = self.home(tag) - start;
        // Triangular steps visit every place in a power of two once, and do not form clusters.
        let span = width.next_power_of_two();
        let offsets = (0..span).map(move |step| (home + step * (step + 1) / 2) & (span - 1));
        (0..PROBES)
            .zip(offsets.filter(move |&offset| offset < width).map(move |offset| start + offset))
    }

    /// The indexes of all buckets of keys.
    pub(super) fn homes(self) -> Range<usize> {
        self.all_heads as usize..(self.all_heads + self.all_homes) as usize
    }

    pub(super) fn shards(self) -> usize {
        self.shards as usize
    }

    /// How many keys there are slots for.
    pub(super) fn slots(self) -> usize {
        self.homes().len() * SLOTS
    }
}
