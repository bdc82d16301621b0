use std::fmt;
use std::sync::Arc;

use ratecore::persist::RestoreError;

/// Why there is no decision. Refuse the request, with status 503 over HTTP, or ask a local limiter.
///
/// The call may still have used quota, if it was only the store's reply that was lost.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Error {
    /// The store is down or refused the command. The next call tries it again.
    Store(Arc<dyn std::error::Error + Send + Sync>),
    /// No answer came within [`Options::timeout`](crate::Options::timeout).
    Timeout,
    /// Swaps keep arriving too late. Raise [`Options::tolerance`](crate::Options::tolerance)
    /// above the round trip to the store.
    OutOfTolerance,
    /// The key's entry is damaged or from a later release. [`reset`](crate::RemoteKey::reset) replaces it.
    Unreadable(RestoreError),
    /// Other gateways use this [prefix](crate::Options::prefix) under another secret,
    /// so this one would count apart from them. Give it their secret, or another prefix.
    OtherSecret,
    /// A claim names one key of one limiter twice, or keys of different [`Remote`](crate::Remote)s.
    InvalidClaim,
    /// The runtime on which the [`Remote`](crate::Remote) was made has shut down.
    Stopped,
}

impl From<RestoreError> for Error {
    fn from(error: RestoreError) -> Self {
        Self::Unreadable(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Store(error) => write!(f, "the store failed: {error}"),
            Self::Timeout => f.write_str("the store did not answer in time"),
            Self::OutOfTolerance => f.write_str("the store is further away than the tolerance"),
            Self::Unreadable(error) => write!(f, "the store's entry cannot be read: {error}"),
            Self::OtherSecret => f.write_str("the store's prefix is in use under another secret"),
            Self::InvalidClaim => f.write_str("the claim repeats a key or spans two stores"),
            Self::Stopped => f.write_str("the limiter's runtime has shut down"),
        }
    }
}

impl std::error::Error for Error {}
