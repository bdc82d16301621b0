//! Which buckets a key may live in.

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

/// How a table is cut into shards.
#[derive(Clone, Copy, Debug)]
pub(super) struct Layout {
    shards: u32,
    /// The buckets at the start of each shard that hold an overflow state for each tier.
    heads: u16,
    /// The buckets after those, which hold keys.
    width: u16,
}

/// Where a key belongs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Home {
    /// The index of its shard's first bucket.
    pub(super) gate: usize,
    /// Its place among the shard's buckets of keys.
    offset: usize,
}

impl Layout {
    /// `None` if that leaves no bucket for keys.
    pub(super) fn new(buckets: usize, tiers: usize) -> Option<Self> {
        let shards = u32::try_from(buckets.div_ceil(LARGEST_SHARD)).ok()?;
        let heads = tiers.div_ceil(SLOTS);
        let width = buckets.checked_div(shards as usize)?.checked_sub(heads)?;
        (width > 0).then_some(Self { shards, heads: heads as u16, width: width as u16 })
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

    #[inline]
    pub(super) fn home(self, tag: Tag) -> Home {
        let (high, low) = (tag.hash() >> 32, tag.hash() as u32 >> 16);
        let shard = (high * u64::from(self.shards)) >> 32;
        Home {
            gate: shard as usize * self.shard_len(),
            offset: ((low * u32::from(self.width)) >> 16) as usize,
        }
    }

    /// The index of the home bucket itself.
    #[inline]
    pub(super) fn first_probe(self, home: Home) -> usize {
        home.gate + usize::from(self.heads) + home.offset
    }

    /// The indexes of the buckets that a key may live in, home first.
    #[inline]
    pub(super) fn probes(self, home: Home) -> impl Iterator<Item = usize> {
        let (start, width) = (home.gate + usize::from(self.heads), usize::from(self.width));
        // Triangular steps visit every place in a power of two once, and do not form clusters.
        let span = width.next_power_of_two();
        let offsets = (0..span).map(move |step| (home.offset + step * (step + 1) / 2) & (span - 1));
        offsets.filter(move |&offset| offset < width).take(PROBES).map(move |offset| start + offset)
    }

    /// The index of every bucket in use, with the first tier whose overflow state it holds, if it is a head.
    pub(super) fn buckets(self) -> impl Iterator<Item = (usize, Option<usize>)> {
        let places = (0..self.shards).flat_map(move |_| 0..self.shard_len());
        places.map(move |place| (place < self.heads.into()).then_some(place * SLOTS)).enumerate()
    }

    pub(super) fn shards(self) -> usize {
        self.shards as usize
    }

    /// The number of the shard that the bucket at `index` is in.
    pub(super) fn shard_of(self, index: usize) -> usize {
        index.checked_div(self.shard_len()).unwrap_or(0)
    }

    /// The index of the first bucket of the shard with this number.
    pub(super) fn gate_of(self, shard: usize) -> Option<usize> {
        (shard < self.shards()).then(|| shard * self.shard_len())
    }

    /// How many keys there are slots for.
    pub(super) fn slots(self) -> usize {
        self.shards as usize * usize::from(self.width) * SLOTS
    }

    #[inline]
    fn shard_len(self) -> usize {
        usize::from(self.heads) + usize::from(self.width)
    }
}
