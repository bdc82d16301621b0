use std::sync::Arc;
use std::time::Duration;

use http::{Request, Response};
use ratecore::headers::Dialect;
use ratecore::{FixedWindow, Limit, Quota, Suspension};
use ratecore_tower::{Charge, RateLimitLayer};
use tower::{Layer, ServiceExt, service_fn};

use crate::{app, from, limiter, send, summary};

const PEER: &str = "192.0.2.1";

fn per_minute(limit: u32) -> FixedWindow {
    FixedWindow::new(Quota::per_minute(limit))
}

#[test]
fn successes_errors_and_refusals_all_carry_the_headers() {
    let (limiter, clock) = limiter(per_minute(2), []);
    let layer = RateLimitLayer::new(limiter);
    assert_eq!(summary(&send(&layer, from(PEER))), "200 2 1 60 -");
    assert_eq!(summary(&send(&layer, from(PEER).uri("/fail"))), "500 2 0 60 -");

    clock.advance(Duration::from_millis(37_500));
    let refused = send(&layer, from(PEER));
    assert_eq!(summary(&refused), "429 2 0 23 23");
    assert_eq!(refused.body(), "Rate limit exceeded");
    assert_eq!(summary(&send(&layer, from("192.0.2.2"))), "200 2 1 60 -");

    clock.advance(Duration::from_secs(23));
    assert_eq!(summary(&send(&layer, from(PEER))), "200 2 1 60 -");
}

#[test]
fn a_charge_names_key_cost_and_tier_or_exempts() {
    let limiter = Arc::new(limiter(per_minute(10), [per_minute(100)]).0);
    let layer = RateLimitLayer::keyed(limiter.clone(), |request| {
        match (request.uri().path(), request.bearer()) {
            ("/health", _) => Charge::EXEMPT,
            ("/huge", _) => Charge::ADDRESS.cost(11),
            (_, Some("paid")) => Charge::key("paid").tier(1),
            (_, Some(key)) => Charge::key(key).cost(4),
            (_, None) => Charge::ADDRESS,
        }
    });
    let with = |credentials: &str| {
        summary(&send(&layer, from(PEER).header("authorization", credentials.as_bytes())))
    };
    assert_eq!(with("Bearer alice"), "200 10 6 60 -");
    assert_eq!(with(" bEARER \t alice "), "200 10 2 60 -");
    assert_eq!(with("Bearer alice"), "429 10 2 60 60");
    assert_eq!(with("Bearer paid"), "200 100 99 60 -");
    limiter.key("alice").reset();
    assert_eq!(with("Bearer alice"), "200 10 6 60 -");

    for (used, no_token) in (1..).zip(["Beareralice", "Bearer ", "Basic alice", "Bearé x", ""]) {
        assert_eq!(with(no_token), format!("200 10 {} 60 -", 10 - used));
    }
    assert_eq!(summary(&send(&layer, from(PEER).uri("/huge"))), "429 10 5 60 -");
    assert_eq!(summary(&send(&layer, Request::get("/health"))), "200 - - - -");
}

#[test]
fn the_hook_gets_the_seconds_that_retry_after_has() {
    let suspension = Suspension::<1>::new(Quota::per_minute(1), Duration::from_secs(300));
    let (limiter, clock) = limiter((per_minute(1), suspension), []);
    let layer = RateLimitLayer::new(limiter)
        .refuse_with(|refusal| Response::new(format!("{refusal:?}")))
        .dialect(Dialect::RetryAfterOnly);
    assert!(send(&layer, from(PEER)).headers().is_empty());

    clock.advance(Duration::from_millis(33_999));
    let [limited, suspended] = [(); 2].map(|()| send(&layer, from(PEER)));
    assert_eq!(summary(&limited), "429 - - - 27");
    assert_eq!(limited.body(), "Limited { retry_after: 27 }");
    assert_eq!(summary(&suspended), "429 - - - 300");
    assert_eq!(suspended.body(), "Suspended { retry_after: 300 }");
}

#[test]
fn the_hook_may_choose_another_status() {
    let layer = RateLimitLayer::new(limiter(per_minute(0), []).0)
        .refuse_with(|_| Response::builder().status(403).body(String::new()).unwrap());
    assert_eq!(send(&layer, from(PEER)).status(), 403);
}

#[test]
fn an_itemized_decision_lists_each_limit() {
    let (limiter, _) = limiter((FixedWindow::new(Quota::per_second(5)), per_minute(60)), []);
    let layer = RateLimitLayer::from_fn(move |_| Ok(limiter.key("all").claim(1).check_itemized()));
    let response = send(&layer.dialect(Dialect::Named).names(&["burst", "long"]), from(PEER));
    assert_eq!(response.headers()["ratelimit"], r#""burst";r=4;t=1, "long";r=59;t=60"#);
    assert_eq!(response.headers()["ratelimit-policy"], r#""burst";q=5;w=1, "long";q=60;w=60"#);
}

#[test]
fn of_stacked_layers_the_tighter_is_reported() {
    for limits in [[1, 100], [100, 1]] {
        let [outer, inner] =
            limits.map(|limit| RateLimitLayer::new(limiter(per_minute(limit), []).0));
        let service = outer.layer(inner.layer(service_fn(app)));
        let call = || pollster::block_on(service.clone().oneshot(from(PEER).body(()).unwrap()));
        let responses = [(); 2].map(|()| call().unwrap());
        assert_eq!(responses.each_ref().map(summary), ["200 1 0 60 -", "429 1 0 60 60"]);
        assert_eq!(responses[0].headers().len(), 3);
    }
}
