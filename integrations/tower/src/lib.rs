//! A rate-limiting layer for tower, axum and hyper, with exact headers.
//!
//! ```no_run
//! use std::net::SocketAddr;
//! use axum::{Router, routing::get};
//! use ratecore::{Gcra, Quota, SharedKeyedLimiter};
//! use ratecore_tower::RateLimitLayer;
//!
//! # async fn serve(listener: tokio::net::TcpListener) -> std::io::Result<()> {
//! let limiter = SharedKeyedLimiter::new(Gcra::new(Quota::per_minute(600)), 100_000);
//! let app = Router::new().route("/", get(async || "hello")).layer(RateLimitLayer::new(limiter));
//! axum::serve(listener, app.into_make_service_with_connect_info::<SocketAddr>()).await
//! # }
//! ```
//!
//! | To limit | Use |
//! |---|---|
//! | Each client address | [`RateLimitLayer::new`] |
//! | Each key, with a cost and a tier | [`RateLimitLayer::keyed`] |
//! | By several limiters at once, or a remote one | [`RateLimitLayer::from_fn`] |

mod charge;
mod head;
mod layer;
mod proxies;
mod refusal;
mod ruling;
mod service;
mod stamp;

pub use charge::Charge;
pub use head::{Head, bearer};
pub use ipnet::IpNet;
pub use layer::RateLimitLayer;
pub use proxies::Proxies;
pub use refusal::{PlainText, Refusal, Refuse};
pub use ruling::Ruling;
pub use service::{RateLimit, ResponseFuture};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/gateway.md")]
struct GatewayPage;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/recipes.md")]
struct RecipesPage;
