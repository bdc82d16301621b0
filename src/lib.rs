//! Exact rate limiting with no allocator, from gateways down to microcontrollers.
//!
//! ```
//! use ratecore::{FixedWindow, Limiter, Quota};
//!
//! let mut limiter = Limiter::new(FixedWindow::new(Quota::per_minute(600)));
//! let decision = limiter.check();
//! assert_eq!(decision.remaining(), Some(599));
//! for (name, value) in decision.headers() {
//!     println!("{name}: {value}");
//! }
//! ```
//!
//! A [`Quota`] says what is allowed, an [`algorithm`] how it is counted, and a [`limiter`]
//! keeps the count: for one client or many keys, on one thread or many. Each check gives a
//! [`Decision`], which [`headers`] can write into a response.
//!
//! On the other side, [`headers`] reads any vendor's response, and [`client`] says when to
//! send and when to retry. [`persist`] carries state across a restart.
//!
//! | Feature | Adds |
//! |---|---|
//! | `std` (default) | The default clock, random secrets and seeds, sharing between threads, blocking waits |
//! | `alloc` | Tables sized at run time |
//! | `critical-section` | Sharing without `std`, interrupt handlers included |
//! | `http` | Writing headers into an `http::HeaderMap` |
//! | `embassy-time` | A clock and a sleep for embassy |
//! | `defmt` | Logging on microcontrollers |
//! | `serde` | Quotas and policies from configuration |
#![no_std]
#![cfg_attr(docsrs, feature(doc_cfg))]

#[cfg(feature = "alloc")]
extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

pub mod algorithm;
pub mod client;
#[cfg(feature = "serde")]
mod config;
mod decision;
pub mod headers;
pub mod limiter;
#[cfg(feature = "defmt")]
mod logging;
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

/// Compiles and runs the Rust in the manual.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../README.md")]
    struct Readme;
    #[doc = include_str!("../docs/algorithms.md")]
    struct Algorithms;
    #[doc = include_str!("../docs/limiters.md")]
    struct Limiters;
    #[doc = include_str!("../docs/saved-state.md")]
    struct SavedState;
    #[doc = include_str!("../docs/headers.md")]
    struct Headers;
    #[doc = include_str!("../docs/client.md")]
    struct Client;
    #[doc = include_str!("../docs/embedded.md")]
    struct Embedded;
}
