//! Where the bytes are kept. Implement [`Store`] to keep them somewhere other than Redis.

mod redis;

use std::ops::RangeInclusive;

use ratecore::Instant;

pub use self::redis::RedisStore;

/// The end of a value, which tells it from any other: its last 17 bytes, or all of a shorter one.
///
/// A store compares tags, so that a swap does not have to send the old value back.
pub fn tag(value: &[u8]) -> &[u8] {
    // The length of a hold, and more than an entry's checksum. `exchange.lua` has it too.
    &value[value.len().saturating_sub(17)..]
}

/// What went wrong in a store.
pub type StoreError = Box<dyn std::error::Error + Send + Sync>;

/// Named bytes that can be compared and set, with an expiry. It knows nothing of limits.
///
/// Every time is on the store's own clock, which counts from the Unix epoch.
pub trait Store: Send + Sync + 'static {
    /// Runs each transaction of the batch atomically, and at most once.
    ///
    /// Several exchanges can be under way at once, on different names, and may finish in any order.
    /// The future is dropped if it takes too long. After that, or an error, the next
    /// call should connect afresh.
    fn exchange(&self, batch: &Batch<'_>)
    -> impl Future<Output = Result<Reply, StoreError>> + Send;
}

/// The work of one round trip. No name occurs in it twice.
#[derive(Debug)]
#[non_exhaustive]
pub struct Batch<'a> {
    /// Unless the store's time is in this range, it refuses every transaction and changes nothing.
    pub valid: RangeInclusive<Instant>,
    /// Transactions that do not depend on each other.
    pub transactions: Vec<Transaction<'a>>,
    /// Bytes that ask other gateways to give way: see [`Transaction::holds`].
    pub hold: &'a [u8],
}

/// Swaps that are all made if every name holds what is expected, and otherwise all refused.
#[derive(Debug)]
#[non_exhaustive]
pub struct Transaction<'a> {
    /// At least one.
    pub swaps: Vec<Swap<'a>>,
    /// Whether a refusal appends [`Batch::hold`] to each value that is longer than it and does
    /// not already end in its last byte. The expiry stays as it was.
    pub holds: bool,
}

/// One comparison and, unless it only reads, one write.
#[derive(Debug)]
#[non_exhaustive]
pub struct Swap<'a> {
    /// The name of the value.
    pub name: String,
    /// The [`tag`] of what it must hold, or `None` if it must not exist.
    pub expected: Option<&'a [u8]>,
    /// The new value, which is never empty, and the time until which it must be kept.
    pub write: Option<(&'a [u8], Instant)>,
}

/// What became of a [`Batch`].
#[derive(Debug)]
pub struct Reply {
    /// The store's time when it ran the batch.
    pub now: Instant,
    /// The refused transactions, in order: the index of each, and what each of its names now holds.
    pub refused: Vec<(usize, Vec<Option<Vec<u8>>>)>,
}
