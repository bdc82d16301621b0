//! The time that a layer adds to a request: a thousand addresses, headers on.
//!
//! The service hands each request back for the next call, so that little but the layer is timed.
//! A refused request is dropped, so that case also times making one.

use std::cell::Cell;
use std::convert::Infallible;
use std::future::{Ready, ready};
use std::hint::black_box;
use std::net::{Ipv4Addr, SocketAddr};
use std::pin::pin;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use axum::body::Body;
use axum::extract::ConnectInfo;
use http::{HeaderName, HeaderValue, Request, Response};
use ratecore::{AddressKey, Gcra, Quota, SharedKeyedLimiter};
use ratecore_tower::RateLimitLayer;
use tower::layer::util::Identity;
use tower::util::{MapRequestLayer, MapResponseLayer};
use tower::{Layer, Service};
use tower_governor::GovernorLayer;
use tower_governor::governor::GovernorConfigBuilder;

use crate::harness::{Bench, Contestant};
use crate::outcome::Outcome;
use crate::shared::PLENTY;

const CLIENTS: usize = 1_000;

type Spare = Cell<Option<Request<()>>>;

#[derive(Clone)]
struct App<'a>(&'a Spare);

impl Service<Request<()>> for App<'_> {
    type Response = Response<Body>;
    type Error = Infallible;
    type Future = Ready<Result<Response<Body>, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<()>) -> Self::Future {
        self.0.set(Some(request));
        ready(Ok(Response::new(Body::empty())))
    }
}

/// Gives a request its peer, in the form that one layer looks for.
type Attach = fn(&mut Request<()>, SocketAddr);

fn attach<T: Clone + Send + Sync + 'static>(request: &mut Request<()>, peer: T) {
    match request.extensions_mut().get_mut() {
        Some(previous) => *previous = peer,
        None => _ = request.extensions_mut().insert(peer),
    }
}

fn drive<'a, L>(
    name: &'static str,
    (layer, attach): (L, Attach),
    spare: &'a Spare,
    outcome: Outcome,
    least_headers: usize,
) -> Contestant<'a>
where
    L: Layer<App<'a>, Service: Service<Request<()>, Response = Response<Body>> + 'a>,
{
    let mut service = layer.layer(App(spare));
    let mut is_allowed = move |peer| {
        let mut request = spare.take().unwrap_or_default();
        attach(&mut request, peer);
        let mut cx = Context::from_waker(Waker::noop());
        assert!(service.poll_ready(&mut cx).is_ready());
        let response = pin!(service.call(request)).poll(&mut cx);
        let Poll::Ready(Ok(response)) = black_box(&response) else { panic!("{name} failed") };
        assert!(response.headers().len() >= least_headers, "{name} wrote too few headers");
        response.status().is_success()
    };

    let mut random = fastrand::Rng::with_seed(0);
    let mut address = || SocketAddr::from((Ipv4Addr::from_bits(random.u32(..)), 50_000));
    let clients: Vec<_> = (0..CLIENTS).map(|_| address()).collect();
    let order: Vec<_> = (0..1 << 16).map(|_| random.usize(..CLIENTS) as u16).collect();
    clients.iter().for_each(|&peer| _ = is_allowed(peer));
    Contestant::new(name, move |calls| {
        let peers = order.iter().cycle().take(calls as usize).map(|&i| clients[usize::from(i)]);
        outcome.assert(name, peers.filter(|&peer| is_allowed(peer)).count() as u64, calls);
    })
}

/// What `HeaderMap` asks of any layer that writes the three counts, with nothing decided.
fn insert_constants(mut response: Response<Body>) -> Response<Body> {
    let (headers, one) = (response.headers_mut(), || const { HeaderValue::from_static("1") });
    headers.insert(const { HeaderName::from_static("ratelimit-limit") }, one());
    headers.insert(const { HeaderName::from_static("ratelimit-remaining") }, one());
    headers.insert(const { HeaderName::from_static("ratelimit-reset") }, one());
    response
}

fn layers(bench: &Bench, case: &str, quota: Quota, outcome: Outcome) {
    if !bench.wants(case) {
        return;
    }
    let quota = black_box(quota);
    let ours = RateLimitLayer::new(SharedKeyedLimiter::new(Gcra::new(quota), CLIENTS));
    let mut governor = GovernorConfigBuilder::default();
    governor.period(quota.period() / quota.limit()).burst_size(quota.limit());
    let governor = GovernorLayer::new(governor.use_headers().finish().unwrap());
    let rate_net = rate_net::Quota::rate(quota.limit(), quota.period()).unwrap();
    let rate_net = rate_net::RateLimiter::with_quota(rate_net);
    let rate_net =
        rate_net::tower::RateLimitLayer::new(rate_net, rate_net::tower::PeerIp::default());
    let rate_net = rate_net.with_headers_on_success(true);

    let table = SharedKeyedLimiter::new(Gcra::new(quota), CLIENTS);
    let decide = MapRequestLayer::new(|request: Request<()>| {
        let ConnectInfo::<SocketAddr>(peer) = request.extensions().get().unwrap();
        _ = black_box(table.check(AddressKey::new(peer.ip())));
        request
    });
    let insert = MapResponseLayer::new(insert_constants);

    let connect_info: Attach = |request, peer| attach(request, ConnectInfo(peer));
    let plain: Attach = |request, peer| attach(request, peer.ip());
    let spares: [Spare; 6] = Default::default();
    bench.compare_beside(
        case,
        drive("ratecore", (ours, connect_info), &spares[0], outcome, 3),
        vec![
            drive("tower_governor", (governor, connect_info), &spares[1], outcome, 2),
            drive("rate-net", (rate_net, plain), &spares[2], outcome, 3),
        ],
        vec![
            drive("no layer", (Identity::new(), connect_info), &spares[3], Outcome::Allowed, 0),
            drive(
                "floor: three inserts",
                (insert.clone(), connect_info),
                &spares[4],
                Outcome::Allowed,
                3,
            ),
            drive(
                "floor: a check and three inserts",
                ((decide, insert), connect_info),
                &spares[5],
                Outcome::Allowed,
                3,
            ),
        ],
    );
}

pub fn run(bench: &Bench) {
    // A unit a nanosecond each time, but counts of three digits or of ten.
    layers(bench, "tower-layer", Quota::new(600, Duration::from_nanos(600)), Outcome::Allowed);
    layers(bench, "tower-layer-large-counts", Quota::per_second(PLENTY), Outcome::Allowed);
    layers(bench, "tower-layer-denied", Quota::per_hour(1), Outcome::Denied);
}
