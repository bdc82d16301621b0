//! The layer, called in process.

mod addresses;
mod limits;
mod pending;

use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::Arc;

use http::request::Builder;
use http::{Request, Response};
use ratecore::limiter::Secret;
use ratecore::{Algorithm, KeyedLimiter, ManualClock, SharedKeyedLimiter};
use ratecore_tower::{RateLimitLayer, Refuse};
use tower::{Layer, ServiceExt, service_fn};

fn limiter<A: Algorithm, const N: usize>(
    rule: A,
    tiers: [A; N],
) -> (SharedKeyedLimiter<A, Arc<ManualClock>>, Arc<ManualClock>) {
    let clock = Arc::new(ManualClock::new());
    let builder = KeyedLimiter::builder(rule, Secret::random()).tiers(Vec::from(tiers));
    (builder.clock(clock.clone()).build(100).unwrap().into_shared(), clock)
}

fn from(peer: &str) -> Builder {
    Request::builder().extension(SocketAddr::new(peer.parse().unwrap(), 50_000))
}

/// Answers `/fail` with 500, and all else with 200.
async fn app(request: Request<()>) -> Result<Response<String>, Infallible> {
    let status = if request.uri() == "/fail" { 500 } else { 200 };
    Ok(Response::builder().status(status).body("app".to_owned()).unwrap())
}

fn send(layer: &RateLimitLayer<impl Refuse<String>>, request: Builder) -> Response<String> {
    pollster::block_on(layer.layer(service_fn(app)).oneshot(request.body(()).unwrap())).unwrap()
}

/// The status, the three counts and `Retry-After`, with a dash for each that is absent.
fn summary<B>(response: &Response<B>) -> String {
    let names = ["ratelimit-limit", "ratelimit-remaining", "ratelimit-reset", "retry-after"];
    let values =
        names.map(|name| response.headers().get(name).map_or("-", |v| v.to_str().unwrap()));
    format!("{} {}", response.status().as_u16(), values.join(" "))
}
