//! Rate-limit headers, in both directions.
//!
//! A server turns a [`Decision`](crate::Decision) into [`Headers`]. A client turns any vendor's
//! response into a [`Report`]. Neither allocates.
//!
//! ```
//! use ratecore::headers::Report;
//! use ratecore::{FixedWindow, Instant, Limiter, Quota};
//!
//! let mut limiter = Limiter::new(FixedWindow::new(Quota::per_minute(600)));
//! let decision = limiter.check_at(Instant::ZERO, 1);
//! let sent = decision.headers().into_iter().map(|(name, value)| (name, value.to_string()));
//!
//! let report = Report::read(200, sent);
//! assert_eq!(report.binding().unwrap().remaining(), Some(599));
//! ```

#[cfg(feature = "http")]
mod http;
pub mod parse;
mod read;
mod write;

pub use read::{Reader, Report, ServerQuota, TimeUnit, Unit};
pub use write::{BufferTooSmall, Dialect, Fields, Headers, Value};
