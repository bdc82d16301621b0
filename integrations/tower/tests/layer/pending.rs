use std::convert::Infallible;
use std::error::Error;
use std::future::{Ready, poll_fn, ready};
use std::sync::Arc;
use std::task::{Context, Poll};

use http::{Request, Response};
use ratecore::{Decision, FixedWindow, Quota};
use ratecore_tower::{RateLimitLayer, Ruling};
use tower::{Layer, Service, ServiceExt};

use crate::{from, limiter, send, summary};

/// Gives its answer on the second poll.
fn later(answer: Result<Decision, &'static str>) -> Ruling {
    let mut polled = false;
    Ruling::pending(poll_fn(move |cx| {
        cx.waker().wake_by_ref();
        if std::mem::replace(&mut polled, true) { Poll::Ready(answer) } else { Poll::Pending }
    }))
}

#[test]
fn a_pending_decision_is_followed_like_any_other() {
    let limiter = Arc::new(limiter(FixedWindow::new(Quota::per_minute(1)), []).0);
    let layer =
        RateLimitLayer::from_fn(move |request| Ok(later(Ok(limiter.check(request.address()?)))));
    assert_eq!(summary(&send(&layer, from("192.0.2.1"))), "200 1 0 60 -");
    assert_eq!(summary(&send(&layer, from("192.0.2.1"))), "429 1 0 60 60");
}

#[test]
fn a_failure_is_a_503_whose_cause_only_the_hook_sees() {
    let layer = RateLimitLayer::from_fn(|_| Ok(later(Err("no route to the store"))));
    let response = send(&layer, Request::builder());
    assert_eq!(summary(&response), "503 - - - -");
    assert!(!response.body().contains("store"));

    let layer = layer.refuse_with(|refusal| Response::new(refusal.source().unwrap().to_string()));
    assert_eq!(send(&layer, Request::builder()).body(), "no route to the store");
}

/// Like a concurrency limit, whose clones hold no permit.
struct MustBeReady(bool);

impl Clone for MustBeReady {
    fn clone(&self) -> Self {
        Self(false)
    }
}

impl Service<Request<()>> for MustBeReady {
    type Response = Response<String>;
    type Error = Infallible;
    type Future = Ready<Result<Response<String>, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        self.0 = true;
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, _: Request<()>) -> Self::Future {
        ready(Ok(Response::new(format!("ready: {}", self.0))))
    }
}

#[test]
fn the_service_that_was_polled_ready_is_the_one_called() {
    let layer = RateLimitLayer::from_fn(|_| Ok(later(Ok(Decision::UNLIMITED))));
    let response = pollster::block_on(layer.layer(MustBeReady(false)).oneshot(Request::new(())));
    assert_eq!(response.unwrap().body(), "ready: true");
}
