//! Exact, allocation-free rate limiting.
#![no_std]

#[cfg(feature = "alloc")]
extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

pub mod algorithm;
pub mod client;
mod decision;
pub mod headers;
pub mod limiter;
mod math;
pub mod persist;
mod quota;
mod sync;
pub mod time;

pub use algorithm::{Algorithm, FixedWindow, Gcra, SlidingCounter, SlidingWindow, Suspension};
pub use decision::{Decision, Itemized, Member, Verdict};
pub use limiter::{AddressKey, KeyedLimiter, Limit, Limiter, SharedKeyedLimiter, SharedLimiter};
pub use quota::{ParseQuotaError, Quota, QuotaError};
pub use time::{Clock, DefaultClock, Instant, ManualClock};

/// 64 bits from the operating system's random source.
///
/// Panics if there is none, as `HashMap::new` does: a guessable stand-in would be worse.
#[cfg(feature = "std")]
fn entropy() -> u64 {
    getrandom::u64().expect("the operating system provides random numbers")
}
