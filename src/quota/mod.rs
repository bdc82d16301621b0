//! What is allowed.

pub(crate) mod text;

use core::fmt;
use core::time::Duration;

pub use text::ParseQuotaError;

const SECOND: u64 = 1_000_000_000;

/// How many units may be used in a period.
///
/// A unit is whatever a request's cost counts: requests, tokens, kibibytes.
/// Every algorithm accepts every quota.
///
/// ```
/// use core::time::Duration;
/// use ratecore::Quota;
///
/// const API: Quota = Quota::per_minute(600);
/// const UPLOADS: Quota = Quota::new(10, Duration::from_millis(1_500)).with_burst(3);
///
/// // Values that arrive at run time go through the `try_` forms.
/// assert!(Quota::try_new(10, Duration::ZERO).is_err());
/// ```
///
/// An invalid constant does not compile:
///
/// ```compile_fail,E0080
/// const BROKEN: ratecore::Quota = ratecore::Quota::new(10, core::time::Duration::ZERO);
/// let _ = BROKEN;
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Quota {
    period: u64,
    limit: u32,
    burst: u32,
    unlimited: bool,
}

impl Quota {
    /// Denies everything.
    pub const ZERO: Self = Self::per_second(0);

    /// Allows everything, and counts nothing.
    pub const UNLIMITED: Self = Self { unlimited: true, ..Self::per_second(u32::MAX) };

    /// The longest period, and the longest that a burst may take to refill: 10,000 days.
    // Below 2^60 ns, which leaves room to add several periods to any instant.
    pub const MAX_PERIOD: Duration = Duration::from_secs(10_000 * 86_400);

    /// `limit` units in each `period`.
    ///
    /// # Panics
    ///
    /// Where [`Quota::try_new`] fails. In a `const`, that is a compile error.
    pub const fn new(limit: u32, period: Duration) -> Self {
        match Self::try_new(limit, period) {
            Ok(quota) => quota,
            Err(error) => error.panic(),
        }
    }

    /// `limit` units in each `period`.
    ///
    /// # Errors
    ///
    /// If the period is zero or over [`Quota::MAX_PERIOD`], or the rate is over `u32::MAX` a second.
    pub const fn try_new(limit: u32, period: Duration) -> Result<Self, QuotaError> {
        let nanos = period.as_nanos();
        if nanos == 0 {
            Err(QuotaError::ZeroPeriod)
        } else if nanos > Self::MAX_PERIOD.as_nanos() {
            Err(QuotaError::PeriodTooLong)
        } else if limit as u128 * SECOND as u128 > u32::MAX as u128 * nanos {
            Err(QuotaError::RateTooHigh)
        } else {
            Ok(Self::per_nanos(limit, nanos as u64))
        }
    }

    /// `limit` units a second.
    pub const fn per_second(limit: u32) -> Self {
        Self::per_nanos(limit, SECOND)
    }

    /// `limit` units a minute.
    pub const fn per_minute(limit: u32) -> Self {
        Self::per_nanos(limit, 60 * SECOND)
    }

    /// `limit` units an hour.
    pub const fn per_hour(limit: u32) -> Self {
        Self::per_nanos(limit, 3_600 * SECOND)
    }

    /// `limit` units in 24 hours.
    pub const fn per_day(limit: u32) -> Self {
        Self::per_nanos(limit, 86_400 * SECOND)
    }

    const fn per_nanos(limit: u32, period: u64) -> Self {
        Self { period, limit, burst: limit, unlimited: false }
    }

    /// Sets how many units an idle [`Gcra`](crate::Gcra) admits at once, which is
    /// otherwise the limit. The window algorithms have no burst apart from their limit.
    ///
    /// # Panics
    ///
    /// Where [`Quota::try_with_burst`] fails. In a `const`, that is a compile error.
    #[must_use]
    pub const fn with_burst(self, burst: u32) -> Self {
        match self.try_with_burst(burst) {
            Ok(quota) => quota,
            Err(error) => error.panic(),
        }
    }

    /// Sets the burst, as [`Quota::with_burst`] does. A zero or unlimited quota stays as it is.
    ///
    /// # Errors
    ///
    /// If the burst would take longer than [`Quota::MAX_PERIOD`] to refill.
    pub const fn try_with_burst(self, burst: u32) -> Result<Self, QuotaError> {
        if self.unlimited || self.limit == 0 {
            Ok(self)
        } else if burst as u128 * self.period as u128
            > self.limit as u128 * Self::MAX_PERIOD.as_nanos()
        {
            Err(QuotaError::BurstTooLarge)
        } else {
            Ok(Self { burst, ..self })
        }
    }

    /// The units allowed in a period; `u32::MAX` if unlimited.
    #[inline]
    pub const fn limit(self) -> u32 {
        self.limit
    }

    /// The span that the limit applies to; one second if unlimited.
    #[inline]
    pub const fn period(self) -> Duration {
        Duration::from_nanos(self.period)
    }

    /// The units that an idle [`Gcra`](crate::Gcra) admits at once.
    #[inline]
    pub const fn burst(self) -> u32 {
        self.burst
    }

    /// Whether this is [`Quota::UNLIMITED`].
    #[inline]
    pub const fn is_unlimited(self) -> bool {
        self.unlimited
    }

    #[inline]
    pub(crate) const fn period_nanos(self) -> u64 {
        self.period
    }
}

/// Why a rule is invalid. Correct the value that it names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum QuotaError {
    /// The period is zero. To allow everything, use [`Quota::UNLIMITED`].
    ZeroPeriod,
    /// A period or a suspension is longer than [`Quota::MAX_PERIOD`].
    PeriodTooLong,
    /// The rate is over `u32::MAX` a second. Count in larger units.
    RateTooHigh,
    /// The burst would take longer than [`Quota::MAX_PERIOD`] to refill.
    BurstTooLarge,
    /// A [`Suspension`](crate::Suspension) tolerates more denials than it has slots for. Raise its `N`.
    TooFewSlots,
}

impl QuotaError {
    const fn message(self) -> &'static str {
        match self {
            Self::ZeroPeriod => "the period is zero",
            Self::PeriodTooLong => "the period is longer than 10,000 days",
            Self::RateTooHigh => "the rate is over 4,294,967,295 a second",
            Self::BurstTooLarge => "the burst would take longer than 10,000 days to refill",
            Self::TooFewSlots => "the suspension tolerates more denials than it has slots",
        }
    }

    #[track_caller]
    pub(crate) const fn panic(self) -> ! {
        panic!("{}", self.message())
    }
}

impl fmt::Display for QuotaError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())
    }
}

impl core::error::Error for QuotaError {}
