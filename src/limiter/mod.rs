//! Where state lives.
//!
//! | | One client | Many keys |
//! |---|---|---|
//! | `&mut self` | [`Limiter`] | [`KeyedLimiter`] |
//! | `&self`, between threads | [`SharedLimiter`] | [`SharedKeyedLimiter`] |
//!
//! Each has `check`, `check_n` and `check_at`. Every other verb is written once,
//! in the [`Limit`] trait, and works on them all.

mod address;
mod claim;
mod keyed;
mod lease;
mod owned;
mod place;
mod shared;
mod verbs;
mod waiting;
mod word;

pub use address::AddressKey;
pub use claim::Claim;
pub use keyed::{
    Bucket, Heap, Key, KeyedBuilder, KeyedLimiter, Occupancy, Secret, SharedKeyedLimiter,
    TableError, Tiers, buckets_for,
};
pub use lease::Lease;
pub use owned::Limiter;
pub use place::At;
pub use shared::SharedLimiter;
pub use verbs::{Limit, Reservation};
