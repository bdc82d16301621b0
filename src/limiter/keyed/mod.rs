//! A quota for each key, in bounded memory.
//!
//! A table is a run of [`Bucket`]s with a lock each, grouped into shards. A key's
//! hash picks its home bucket, where nearly every key lives, so most calls take one
//! lock. A key whose home is full lives elsewhere in the same shard. A shard's heads
//! hold its overflow states instead of keys, and the first head is its gate: a key
//! gets a slot only under that lock, so it can never get two.

mod bucket;
mod builder;
mod key;
mod layout;
mod owned;
mod saving;
mod search;
mod secret;
mod shared;
mod table;
mod tiers;

pub use bucket::{Bucket, Heap};
pub use builder::{KeyedBuilder, TableError};
pub use key::Key;
pub use layout::buckets_for;
pub use owned::{KeyedLimiter, Occupancy};
pub use secret::Secret;
pub use shared::SharedKeyedLimiter;
pub use tiers::Tiers;
