use std::borrow::Borrow;
use std::fmt;
use std::sync::Arc;

use http::Response;
use ratecore::headers::Dialect;
use ratecore::{Algorithm, Clock, SharedKeyedLimiter};
use tower_layer::Layer;

use crate::stamp::Style;
use crate::{Charge, Head, PlainText, Proxies, RateLimit, Refusal, Ruling};

/// Refuses requests that are over their limit, and writes the rate-limit headers on every response.
///
/// Clones, and all the services that they wrap, draw on the same quotas.
///
/// ```
/// use axum::{Router, routing::get};
/// use ratecore::{FixedWindow, Quota, SharedKeyedLimiter};
/// use ratecore_tower::{Charge, RateLimitLayer};
///
/// # fn is_valid(_: &str) -> bool { true }
/// let limiter = SharedKeyedLimiter::new(FixedWindow::new(Quota::per_minute(600)), 100_000);
/// let layer = RateLimitLayer::keyed(limiter, |request| match request.bearer() {
///     Some(key) if is_valid(key) => Charge::key(key),
///     _ => Charge::ADDRESS,
/// });
/// let app: Router = Router::new().route("/", get(async || "hello")).layer(layer);
/// ```
#[must_use]
pub struct RateLimitLayer<R = PlainText>(pub(crate) Arc<Config<R>>);

/// Behind one `Arc`, because axum clones a service for every request.
pub(crate) struct Config<R> {
    pub(crate) policy: Policy,
    pub(crate) refuse: Arc<R>,
}

#[derive(Clone)]
pub(crate) struct Policy {
    pub(crate) judge: Arc<dyn Fn(Head<'_>) -> Ruling + Send + Sync>,
    pub(crate) proxies: Option<Proxies>,
    pub(crate) style: Style,
}

impl RateLimitLayer {
    /// Takes one unit from the client's [address](Head::address) for each request.
    ///
    /// Pass the limiter itself, or an `Arc` of it to keep using it elsewhere.
    pub fn new<A: Algorithm + 'static, C: Clock>(
        limiter: impl Borrow<SharedKeyedLimiter<A, C>> + Send + Sync + 'static,
    ) -> Self {
        Self::keyed(limiter, |_| Charge::ADDRESS)
    }

    /// Takes from `limiter` what `charge` names for each request.
    pub fn keyed<A: Algorithm + 'static, C: Clock>(
        limiter: impl Borrow<SharedKeyedLimiter<A, C>> + Send + Sync + 'static,
        charge: impl Fn(Head<'_>) -> Charge<'_> + Send + Sync + 'static,
    ) -> Self {
        Self::from_fn(move |request| charge(request).check(limiter.borrow(), request))
    }

    /// Leaves the check to `judge`: any key, any number of limiters, here or [remote](Ruling::pending).
    ///
    /// [`Decision::UNLIMITED`](ratecore::Decision::UNLIMITED) exempts a request.
    ///
    /// ```
    /// use ratecore::{Gcra, Limit, Quota, SharedKeyedLimiter, SharedLimiter};
    /// use ratecore_tower::RateLimitLayer;
    ///
    /// let each = SharedKeyedLimiter::new(Gcra::new(Quota::per_second(10)), 100_000);
    /// let all = SharedLimiter::new(Gcra::new(Quota::per_second(5_000)));
    /// let layer = RateLimitLayer::from_fn(move |request| {
    ///     Ok(each.key(request.address()?).claim(1).and(all.claim(1)).check())
    /// });
    /// ```
    pub fn from_fn<T: Into<Ruling>>(
        judge: impl Fn(Head<'_>) -> Result<T, Refusal> + Send + Sync + 'static,
    ) -> Self {
        let judge = Arc::new(move |request: Head<'_>| Ruling::of(judge(request)));
        let policy = Policy { judge, proxies: None, style: Style::default() };
        Self(Arc::new(Config { policy, refuse: Arc::new(PlainText) }))
    }
}

impl<R> RateLimitLayer<R> {
    /// Chooses the headers. [`Dialect::RetryAfterOnly`] leaves successful responses untouched.
    pub fn dialect(self, dialect: Dialect) -> Self {
        self.with(|policy| policy.style.dialect = dialect)
    }

    /// [Names](ratecore::headers::Headers::names) the limits, for a dialect that lists them.
    pub fn names(self, names: &'static [&'static str]) -> Self {
        self.with(|policy| policy.style.names = names)
    }

    /// Believes these proxies about a client's address. By default, no forwarding header counts.
    pub fn behind(self, proxies: Proxies) -> Self {
        self.with(|policy| policy.proxies = Some(proxies))
    }

    /// Shapes the response to a refused request.
    ///
    /// The layer adds its headers, and replaces a status of 200 with the [refusal's](Refusal::status).
    ///
    /// ```
    /// use axum::response::IntoResponse;
    /// # use ratecore::{Gcra, Quota, SharedKeyedLimiter};
    /// use ratecore_tower::RateLimitLayer;
    ///
    /// # let limiter = SharedKeyedLimiter::new(Gcra::new(Quota::per_second(10)), 100);
    /// let layer = RateLimitLayer::new(limiter).refuse_with(|refusal| match refusal.retry_after_secs() {
    ///     Some(seconds) => format!("Come back in {seconds} s").into_response(),
    ///     None => refusal.to_string().into_response(),
    /// });
    /// ```
    pub fn refuse_with<F: Fn(&Refusal) -> Response<B>, B>(self, refuse: F) -> RateLimitLayer<F> {
        RateLimitLayer(Arc::new(Config { policy: self.0.policy.clone(), refuse: Arc::new(refuse) }))
    }

    fn with(self, change: impl FnOnce(&mut Policy)) -> Self {
        let mut policy = self.0.policy.clone();
        change(&mut policy);
        Self(Arc::new(Config { policy, refuse: self.0.refuse.clone() }))
    }
}

impl<S, R> Layer<S> for RateLimitLayer<R> {
    type Service = RateLimit<S, R>;

    fn layer(&self, inner: S) -> Self::Service {
        RateLimit { inner, layer: self.clone() }
    }
}

impl<R> Clone for RateLimitLayer<R> {
    #[inline]
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<R> fmt::Debug for RateLimitLayer<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Policy { proxies, style, .. } = &self.0.policy;
        let mut layer = f.debug_struct("RateLimitLayer");
        layer.field("dialect", &style.dialect).field("proxies", proxies).finish_non_exhaustive()
    }
}
