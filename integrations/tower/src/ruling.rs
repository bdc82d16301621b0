use std::error::Error;
use std::fmt;
use std::pin::Pin;

use ratecore::{Decision, Itemized};

use crate::Refusal;

/// The answer of a [`from_fn`](crate::RateLimitLayer::from_fn) function: a [`Decision`], an
/// [`Itemized`] one, or one that is still [pending](Self::pending).
#[must_use]
pub struct Ruling(pub(crate) Kind);

pub(crate) type Pending = Pin<Box<dyn Future<Output = Ruling> + Send>>;

pub(crate) enum Kind {
    Decided(Decided),
    Pending(Pending),
    Failed(Refusal),
}

pub(crate) struct Decided {
    pub(crate) decision: Decision,
    /// Boxed, or every response future would be many times the size.
    pub(crate) itemized: Option<Box<Itemized>>,
}

impl Ruling {
    /// A decision to wait for, such as a remote limiter's. An error refuses the request with 503.
    ///
    /// The layer sets no timeout: the future must have its own.
    ///
    /// ```
    /// use ratecore_tower::{RateLimitLayer, Ruling};
    ///
    /// # async fn ask_store(_: ratecore::AddressKey) -> std::io::Result<ratecore::Decision> {
    /// #     Ok(ratecore::Decision::UNLIMITED)
    /// # }
    /// let layer = RateLimitLayer::from_fn(|request| Ok(Ruling::pending(ask_store(request.address()?))));
    /// ```
    pub fn pending<T, E>(answer: impl Future<Output = Result<T, E>> + Send + 'static) -> Self
    where
        T: Into<Self>,
        E: Into<Box<dyn Error + Send + Sync>>,
    {
        Self(Kind::Pending(Box::pin(async {
            Self::of(answer.await.map_err(|error| Refusal::Unavailable(error.into())))
        })))
    }

    #[inline]
    pub(crate) fn of(answer: Result<impl Into<Self>, Refusal>) -> Self {
        answer.map_or_else(|refusal| Self(Kind::Failed(refusal)), Into::into)
    }
}

impl From<Decision> for Ruling {
    #[inline]
    fn from(decision: Decision) -> Self {
        Self(Kind::Decided(Decided { decision, itemized: None }))
    }
}

impl From<Itemized> for Ruling {
    fn from(itemized: Itemized) -> Self {
        let decision = itemized.decision();
        Self(Kind::Decided(Decided { decision, itemized: Some(Box::new(itemized)) }))
    }
}

impl fmt::Debug for Ruling {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Kind::Decided(decided) => decided.decision.fmt(f),
            Kind::Pending(_) => f.write_str("Pending"),
            Kind::Failed(refusal) => refusal.fmt(f),
        }
    }
}
