//! What became of an attempt, and what that says about the server.

use core::time::Duration;

use crate::headers::Report;

/// What became of one attempt.
#[derive(Clone, Copy, Debug)]
pub enum Outcome<'a> {
    /// The server answered, with any status.
    Answered(&'a Report),
    /// The request never left: the name did not resolve, or the connection failed.
    NotSent,
    /// The request may have arrived, but no answer did.
    Unanswered,
}

/// Whether the server is up and says that this client is too fast. A refusal with a 5xx status
/// speaks of the server's health instead.
pub(super) fn is_throttled(report: &Report) -> bool {
    report.is_refusal() && report.status() < 500
}

/// The wait the server named: `Retry-After`, else the last reset among its exhausted quotas.
pub(super) fn named_wait(report: &Report) -> Option<Duration> {
    let exhausted = report.quotas().iter().filter(|quota| quota.remaining() == Some(0));
    report.retry_after().or_else(|| exhausted.filter_map(|quota| quota.reset()).max())
}
