//! One rate limit across many gateways, on Redis or Valkey.
//!
//! Every decision is made here, by [`ratecore`]'s algorithms. The [`Store`] only holds
//! their states as bytes, and swaps them if nobody else has in the meantime.
//!
//! ```no_run
//! use ratecore::{FixedWindow, Quota};
//! use ratecore_redis::{RedisStore, Remote};
//!
//! # async fn serve(secret: [u8; 16]) -> Result<(), Box<dyn std::error::Error>> {
//! let remote = Remote::new(RedisStore::open("redis://127.0.0.1:6379")?, secret);
//! let requests = remote.limiter("requests", FixedWindow::new(Quota::per_minute(600)));
//!
//! let status = match requests.check("an API key").await {
//!     Ok(decision) if decision.is_allowed() => 200,
//!     Ok(_) => 429,
//!     Err(_) => 503,
//! };
//! # Ok(())
//! # }
//! ```

mod claim;
mod driver;
mod entry;
mod error;
mod lease;
mod limiter;
mod name;
mod remote;
mod rule;
pub mod store;

pub use claim::RemoteClaim;
pub use error::Error;
pub use lease::RemoteLease;
pub use limiter::{RemoteKey, RemoteLimiter};
pub use name::KeyBytes;
pub use remote::{Options, Remote};
pub use rule::Rule;
pub use store::{RedisStore, Store};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/redis.md")]
struct Manual;
