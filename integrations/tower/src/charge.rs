use std::borrow::Cow;
use std::fmt;

use ratecore::{AddressKey, Algorithm, Clock, Decision, Limit, SharedKeyedLimiter};

use crate::{Head, Refusal};

/// Whose quota a request draws on, and how much: the answer of a [`keyed`](crate::RateLimitLayer::keyed) function.
///
/// ```
/// use ratecore_tower::{Charge, Head};
///
/// fn charge(request: Head<'_>) -> Charge<'_> {
///     match request.uri().path() {
///         "/health" => Charge::EXEMPT,
///         "/search" => Charge::ADDRESS.cost(10),
///         _ => Charge::ADDRESS,
///     }
/// }
/// ```
#[must_use]
#[derive(Clone)]
pub struct Charge<'a> {
    payer: Payer<'a>,
    cost: u32,
    tier: usize,
}

#[derive(Clone)]
enum Payer<'a> {
    Nobody,
    Address,
    Key(Cow<'a, str>),
}

impl<'a> Charge<'a> {
    /// Lets the request through uncounted, with no headers.
    pub const EXEMPT: Self = Self::to(Payer::Nobody);

    /// One unit from the client's [address](Head::address).
    pub const ADDRESS: Self = Self::to(Payer::Address);

    /// One unit from `key`, which is the same client as `limiter.key(key)`.
    ///
    /// Every new key has a whole quota, so verify it first and charge the address for the rest.
    #[inline]
    pub fn key(key: impl Into<Cow<'a, str>>) -> Self {
        Self::to(Payer::Key(key.into()))
    }

    /// Takes `cost` units instead of one.
    #[inline]
    pub fn cost(self, cost: u32) -> Self {
        Self { cost, ..self }
    }

    /// Judges the client by one of the limiter's [tiers](ratecore::limiter::Key::tier).
    #[inline]
    pub fn tier(self, tier: usize) -> Self {
        Self { tier, ..self }
    }

    const fn to(payer: Payer<'a>) -> Self {
        Self { payer, cost: 1, tier: 0 }
    }

    #[inline(always)]
    pub(crate) fn check<A: Algorithm, C: Clock>(
        self,
        limiter: &SharedKeyedLimiter<A, C>,
        request: Head<'_>,
    ) -> Result<Decision, Refusal> {
        let key = match self.payer {
            Payer::Nobody => return Ok(Decision::UNLIMITED),
            // Hashing a bare IPv4 address spares several copies of the wider `IpAddr`.
            Payer::Address => match request.direct_ipv4() {
                Some(address) => limiter.key(AddressKey::new(address.into())),
                None => limiter.key(request.address()?),
            },
            Payer::Key(key) => limiter.key(key),
        };
        Ok(key.tier(self.tier).check_n(self.cost))
    }
}

/// Leaves out the key, which is usually a secret.
impl fmt::Debug for Charge<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { cost, tier, .. } = self;
        f.debug_struct("Charge").field("cost", cost).field("tier", tier).finish_non_exhaustive()
    }
}
