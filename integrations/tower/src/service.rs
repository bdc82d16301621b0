use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::{fmt, mem};

use http::{Request, Response, StatusCode};
use pin_project_lite::pin_project;
use tower_service::Service;

use crate::ruling::{Kind, Pending};
use crate::stamp::Stamp;
use crate::{Head, PlainText, RateLimitLayer, Refusal, Refuse, Ruling};

/// A service behind a [`RateLimitLayer`].
///
/// An `Err` from the service has no headers to write on, so put the layer outside whatever
/// turns errors into responses.
pub struct RateLimit<S, R = PlainText> {
    pub(crate) inner: S,
    pub(crate) layer: RateLimitLayer<R>,
}

impl<S, R> RateLimit<S, R> {
    /// Acts on a ruling. The inner service is ready.
    #[inline(always)]
    fn follow<In, Out>(&mut self, ruling: Ruling, request: Request<In>) -> State<S, R, In>
    where
        S: Service<Request<In>, Response = Response<Out>> + Clone,
        R: Refuse<Out>,
    {
        let style = self.layer.0.policy.style;
        match ruling.0 {
            Kind::Decided(decided) if decided.decision.is_allowed() => {
                State::Called { future: self.inner.call(request), stamp: Stamp { decided, style } }
            }
            Kind::Decided(decided) => {
                let mut response = self.refuse(&Refusal::of(&decided.decision));
                Stamp { decided, style }.headers().insert_into(response.headers_mut());
                State::Refused { response: Some(response) }
            }
            Kind::Failed(refusal) => State::Refused { response: Some(self.refuse(&refusal)) },
            Kind::Pending(ruling) => State::Waiting { ruling, held: Some(self.hold(request)) },
        }
    }

    #[cold]
    fn hold<In>(&mut self, request: Request<In>) -> Held<S, R, In>
    where
        S: Clone,
    {
        // It is this instance that was polled ready, so it goes and the clone stays.
        Box::new((mem::replace(self, self.clone()), request))
    }

    #[inline]
    fn refuse<Out>(&self, refusal: &Refusal) -> Response<Out>
    where
        R: Refuse<Out>,
    {
        let mut response = self.layer.0.refuse.refuse(refusal);
        if response.status() == StatusCode::OK {
            *response.status_mut() = refusal.status();
        }
        response
    }
}

impl<S, R, In, Out> Service<Request<In>> for RateLimit<S, R>
where
    S: Service<Request<In>, Response = Response<Out>> + Clone,
    R: Refuse<Out>,
{
    type Response = Response<Out>;
    type Error = S::Error;
    type Future = ResponseFuture<S, R, In>;

    #[inline]
    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.inner.poll_ready(cx)
    }

    #[inline]
    fn call(&mut self, request: Request<In>) -> Self::Future {
        let policy = &self.layer.0.policy;
        let ruling = (policy.judge)(Head::new(&request, policy.proxies.as_ref()));
        ResponseFuture { state: self.follow(ruling, request) }
    }
}

pin_project! {
    /// The response of a [`RateLimit`] service.
    pub struct ResponseFuture<S, R, In>
    where
        S: Service<Request<In>>,
    {
        #[pin]
        state: State<S, R, In>,
    }
}

/// A ready service, and the request that it may be given.
type Held<S, R, In> = Box<(RateLimit<S, R>, Request<In>)>;

pin_project! {
    #[project = Projection]
    enum State<S, R, In>
    where
        S: Service<Request<In>>,
    {
        Waiting { ruling: Pending, held: Option<Held<S, R, In>> },
        Called { #[pin] future: S::Future, stamp: Stamp },
        Refused { response: Option<S::Response> },
    }
}

impl<S, R, In, Out> Future for ResponseFuture<S, R, In>
where
    S: Service<Request<In>, Response = Response<Out>> + Clone,
    R: Refuse<Out>,
{
    type Output = Result<Response<Out>, S::Error>;

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        const FINISHED: &str = "a future is not polled after it has finished";
        let mut state = self.project().state;
        loop {
            match state.as_mut().project() {
                Projection::Called { future, stamp } => {
                    let mut polled = future.poll(cx);
                    if let Poll::Ready(Ok(response)) = &mut polled {
                        stamp.apply(response);
                    }
                    return polled;
                }
                Projection::Refused { response } => {
                    return Poll::Ready(Ok(response.take().expect(FINISHED)));
                }
                Projection::Waiting { ruling, held } => {
                    let ruling = ready!(ruling.as_mut().poll(cx));
                    let (mut service, request) = *held.take().expect(FINISHED);
                    state.set(service.follow(ruling, request));
                }
            }
        }
    }
}

impl<S: Clone, R> Clone for RateLimit<S, R> {
    #[inline]
    fn clone(&self) -> Self {
        Self { inner: self.inner.clone(), layer: self.layer.clone() }
    }
}

impl<S: fmt::Debug, R> fmt::Debug for RateLimit<S, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RateLimit").field("inner", &self.inner).field("layer", &self.layer).finish()
    }
}

impl<S: Service<Request<In>>, R, In> fmt::Debug for ResponseFuture<S, R, In> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ResponseFuture").finish_non_exhaustive()
    }
}
