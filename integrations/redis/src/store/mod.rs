//! Where the bytes are kept. Implement [`Store`] to keep them somewhere other than Redis.

mod redis;

use std::ops::RangeInclusive;

use ratecore::Instant;

pub use self::redis::RedisStore;

/// What went wrong in a store.
pub type StoreError = Box<dyn std::error::Error + Send + Sync>;

/// Named bytes that can be compared and set, with an expiry. It knows nothing of limits.
///
/// Every time is on the store's own clock, which counts from the Unix epoch.
pub trait Store: Send + 'static {
    /// Runs each transaction of the batch atomically, and at most once.
    ///
    /// The future is dropped if it takes too long. After that, or an error, the next
    /// call should connect afresh.
    fn exchange(
        &mut self,
        batch: &Batch<'_>,
    ) -> impl Future<Output = Result<Reply, StoreError>> + Send;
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
    /// Whether a refusal puts [`Batch::hold`] in front of each value that exists and does not
    /// already start with its first byte. The expiry stays as it was.
    pub holds: bool,
}

/// One comparison and, unless it only reads, one write.
#[derive(Debug)]
#[non_exhaustive]
pub struct Swap<'a> {
    /// The name of the value.
    pub name: String,
    /// What it must hold, or `None` if it must not exist.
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
