//! A cap on the share of traffic that is retries.

use crate::sync::Lock;

/// The balance is in hundredths of a retry, so that a percentage is a whole deposit.
const RETRY: u32 = 100;

/// Retries shared between requests, so that an outage does not multiply the load.
///
/// Each new request earns a fraction of a retry, up to a reserve that starts full.
///
/// ```
/// use ratecore::client::RetryBudget;
///
/// let budget = RetryBudget::new(1, 50);
/// assert!(budget.withdraw());
/// assert!(!budget.withdraw());
/// budget.deposit();
/// budget.deposit();
/// assert!(budget.withdraw());
/// ```
#[derive(Debug)]
pub struct RetryBudget {
    balance: Lock<u32>,
    reserve: u32,
    percent: u32,
}

impl RetryBudget {
    /// Allows `reserve` retries at once, and `percent` more for every hundred requests.
    pub const fn new(reserve: u16, percent: u16) -> Self {
        let full = reserve as u32 * RETRY;
        // Even with no reserve, deposits must be able to add up to one retry.
        let reserve = if reserve == 0 { RETRY } else { full };
        Self { balance: Lock::new(full), reserve, percent: percent as u32 }
    }

    /// Enough for a blip that fails every request of a large pool; then a fifth more load at most.
    pub(super) const fn standard() -> Self {
        Self::new(200, 20)
    }

    /// Notes a new request. Retries earn nothing.
    pub fn deposit(&self) {
        self.balance.with(|balance| *balance = self.reserve.min(*balance + self.percent));
    }

    /// Takes one retry, if there is one.
    #[must_use]
    pub fn withdraw(&self) -> bool {
        self.balance
            .with(|balance| balance.checked_sub(RETRY).map(|left| *balance = left).is_some())
    }
}

impl Default for RetryBudget {
    /// 200 retries at once, and 20 more for every hundred requests.
    fn default() -> Self {
        Self::standard()
    }
}
