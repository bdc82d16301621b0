//! Rate-limit headers: from a response to a [`Report`] of the server's quotas.

pub mod parse;
mod read;

pub use read::{Reader, Report, ServerQuota, TimeUnit, Unit};
