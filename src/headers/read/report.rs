//! What a response said.

use core::fmt;
use core::time::Duration;

use super::Reader;
use super::tally::Figure;

/// Kong can send six periods and Anthropic six buckets.
pub const MAX_QUOTAS: usize = 8;
const MAX_IGNORED: usize = 16;

/// What a response says about the server's limits, whoever the vendor is.
///
/// ```
/// use core::time::Duration;
/// use ratecore::headers::Report;
///
/// let report = Report::read(403, [
///     ("date", "Thu, 05 Mar 2026 14:20:00 GMT"),
///     ("x-ratelimit-limit", "60"),
///     ("x-ratelimit-remaining", "0"),
///     ("x-ratelimit-reset", "1772720490"),
/// ]);
/// assert!(report.is_refusal());
/// let quota = report.binding().unwrap();
/// assert_eq!((quota.limit(), quota.remaining()), (Some(60), Some(0)));
/// assert_eq!(quota.reset(), Some(Duration::from_secs(90)));
/// ```
#[derive(Clone, PartialEq, Eq)]
#[must_use]
pub struct Report {
    status: u16,
    pub(super) retry_after: Figure,
    pub(super) should_retry: Option<bool>,
    pub(super) grpc_exhausted: bool,
    pub(super) quotas: heapless::Vec<ServerQuota, MAX_QUOTAS, u8>,
    ignored: heapless::Vec<u16, MAX_IGNORED, u8>,
}

impl Report {
    /// Reads a response from its status and its header fields, in any order and letter case.
    ///
    /// [`Reader`] does the same with options.
    #[inline]
    pub fn read(
        status: u16,
        fields: impl IntoIterator<Item = (impl AsRef<[u8]>, impl AsRef<[u8]>)>,
    ) -> Self {
        const { &Reader::new() }.read(status, fields)
    }

    #[inline]
    pub(super) fn new(status: u16) -> Self {
        Self {
            status,
            retry_after: Figure::UNKNOWN,
            should_retry: None,
            grpc_exhausted: false,
            quotas: heapless::Vec::new(),
            ignored: heapless::Vec::new(),
        }
    }

    #[cold]
    pub(super) fn ignore(&mut self, position: usize) {
        if let Ok(position) = position.try_into() {
            let _ = self.ignored.push(position);
        }
    }

    /// The response's status code.
    #[inline]
    pub fn status(&self) -> u16 {
        self.status
    }

    /// The delay that a retry field asks for. It is never derived from an empty quota.
    ///
    /// Some servers send one with every response, so wait only after a [refusal](Self::is_refusal)
    /// or a failure.
    #[inline]
    pub fn retry_after(&self) -> Option<Duration> {
        self.retry_after.as_burden().map(Duration::from_millis)
    }

    /// The server's own advice, from `x-should-retry`, `Stripe-Should-Retry` or a gRPC pushback
    /// that forbids retrying.
    #[inline]
    pub fn should_retry(&self) -> Option<bool> {
        self.should_retry
    }

    /// Whether the server turned this request away for coming too soon.
    ///
    /// That is a 429 or gRPC's `RESOURCE_EXHAUSTED`; a 400, 403, 418 or 503 with an empty quota;
    /// or one of those with a retry delay, except a 400 that shows quota left.
    pub fn is_refusal(&self) -> bool {
        let exhausted = || self.quotas.iter().any(|quota| quota.remaining() == Some(0));
        let counted = || self.quotas.iter().any(|quota| quota.remaining.is_known());
        let delayed = self.retry_after.is_known();
        match self.status {
            429 => true,
            _ if self.grpc_exhausted => true,
            // Servers that send `Retry-After` with every response send it with bad requests too.
            400 | 403 | 418 | 503 => exhausted() || (delayed && !(self.status == 400 && counted())),
            _ => false,
        }
    }

    /// The quotas described, or the eight with least left. A response from a cache has none.
    #[inline]
    pub fn quotas(&self) -> &[ServerQuota] {
        &self.quotas
    }

    /// The quota nearest to running out, among those whose remainder is known.
    ///
    /// Within a unit that is the one with least left; between units, the one with the smallest
    /// share of its limit left. A tie goes to the later reset.
    pub fn binding(&self) -> Option<&ServerQuota> {
        let mut binding: Option<&ServerQuota> = None;
        for quota in self.quotas.iter().filter(|quota| quota.remaining.is_known()) {
            let is_least_of_its_unit = (self.quotas.iter())
                .all(|other| other.unit != quota.unit || other.urgency() <= quota.urgency());
            if is_least_of_its_unit && binding.is_none_or(|so_far| quota.has_less_share(so_far)) {
                binding = Some(quota);
            }
        }
        binding
    }

    /// The positions in the input of the first 16 fields that were malformed, in whole or in part.
    pub fn ignored(&self) -> impl ExactSizeIterator<Item = usize> {
        self.ignored.iter().map(|&position| position.into())
    }
}

impl fmt::Debug for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Report")
            .field("status", &self.status)
            .field("is_refusal", &self.is_refusal())
            .field("retry_after", &self.retry_after())
            .field("should_retry", &self.should_retry)
            .field("quotas", &self.quotas)
            .field("ignored", &self.ignored)
            .finish()
    }
}

/// One of a server's quotas. Whatever the headers left out is `None`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ServerQuota {
    pub(super) unit: Unit,
    pub(super) limit: Figure,
    pub(super) remaining: Figure,
    pub(super) reset: Figure,
    pub(super) window: Figure,
}

impl ServerQuota {
    /// What the quota counts.
    #[inline]
    pub fn unit(&self) -> Unit {
        self.unit
    }

    /// The size of the quota. Zero may only mark a refusal, so do not remember it.
    #[inline]
    pub fn limit(&self) -> Option<u64> {
        self.limit.as_allowance()
    }

    /// How much is left.
    #[inline]
    pub fn remaining(&self) -> Option<u64> {
        self.remaining.as_allowance()
    }

    /// How long the remainder has to last. The whole quota need not be back by then.
    #[inline]
    pub fn reset(&self) -> Option<Duration> {
        self.reset.as_burden().map(Duration::from_millis)
    }

    /// The period that the limit applies to, if a header states it. Never zero.
    #[inline]
    pub fn window(&self) -> Option<Duration> {
        self.window.as_burden().map(Duration::from_millis)
    }

    fn urgency(&self) -> impl Ord + use<> {
        (self.remaining, self.reset)
    }

    fn has_less_share(&self, other: &Self) -> bool {
        (self.share_in_terms_of(other), other.reset) < (other.share_in_terms_of(self), self.reset)
    }

    /// Cross-multiplied. With no limit to go by, any remainder counts as full.
    #[inline(never)]
    fn share_in_terms_of(&self, other: &Self) -> u128 {
        let whole = other.limit().or(other.remaining()).unwrap_or(0).max(1);
        u128::from(self.remaining().unwrap_or(0)) * u128::from(whole)
    }
}

impl fmt::Debug for ServerQuota {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ServerQuota")
            .field("unit", &self.unit)
            .field("limit", &self.limit())
            .field("remaining", &self.remaining())
            .field("reset", &self.reset())
            .field("window", &self.window())
            .finish()
    }
}

/// What a quota counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Unit {
    /// Requests, which is assumed when a header names no unit.
    #[default]
    Requests,
    /// A language model's tokens, in and out.
    Tokens,
    /// A language model's input tokens.
    InputTokens,
    /// A language model's output tokens.
    OutputTokens,
    /// Bytes of content.
    ContentBytes,
    /// Requests in progress at one time.
    ConcurrentRequests,
    /// A query's complexity score.
    Complexity,
    /// An endpoint's weight.
    Weight,
    /// A unit that a policy names and this crate does not know.
    Other,
}

impl Unit {
    /// The unit's name as headers spell it, such as `input-tokens`.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Requests => "requests",
            Self::Tokens => "tokens",
            Self::InputTokens => "input-tokens",
            Self::OutputTokens => "output-tokens",
            Self::ContentBytes => "content-bytes",
            Self::ConcurrentRequests => "concurrent-requests",
            Self::Complexity => "complexity",
            Self::Weight => "weight",
            Self::Other => "other",
        }
    }

    pub(super) fn named(name: &[u8]) -> Self {
        use Unit::*;
        let known = [
            Requests,
            Tokens,
            InputTokens,
            OutputTokens,
            ContentBytes,
            ConcurrentRequests,
            Complexity,
            Weight,
        ];
        // The drafts' registry and examples have spellings of their own.
        let spellings = [("request", Requests), ("bytes", ContentBytes)];
        (known.into_iter().map(|unit| (unit.as_str(), unit)).chain(spellings))
            .find(|(spelling, _)| name.eq_ignore_ascii_case(spelling.as_bytes()))
            .map_or(Other, |(_, unit)| unit)
    }
}

impl fmt::Display for Unit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}
