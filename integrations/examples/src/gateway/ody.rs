//! Ody: one fixed window for each key, and headers on every response.

use axum::extract::Request;
use axum::http::StatusCode;
use axum::response::Response;
use axum::routing::any;
use axum::{Json, Router};
use ratecore::FixedWindow;
use ratecore_tower::RateLimitLayer;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::keys::Merchant;
use super::problem::{Problem, read_json};
use super::{Site, StoreClock};

pub(super) fn routes(site: &Site<impl StoreClock>) -> Router {
    let budget = site.per_merchant("ody", &[FixedWindow::new(site.per_window(600))]);
    let strangers = site.strangers.clone();
    let limit = RateLimitLayer::from_fn(move |request| match Merchant::of(request.extensions()) {
        Ok(merchant) => Ok(budget.check(merchant)),
        Err(_) => Ok(strangers.check(&request.address()?)),
    });
    Router::new()
        .route("/v1/api/", any(answer))
        .route("/v1/api/{*path}", any(answer))
        .route("/mcp", any(answer))
        .route_layer(limit.refuse_with(|refusal| error(refusal.into())))
}

async fn answer(request: Request) -> Result<Json<Value>, Response> {
    Merchant::of(request.extensions()).map_err(error)?;
    read_json::<IgnoredAny>(request).await.map_err(error)?;
    Ok(Json(json!({ "ok": true })))
}

fn error(problem: Problem) -> Response {
    let code = match problem.status {
        StatusCode::TOO_MANY_REQUESTS => "resource_exhausted",
        StatusCode::UNAUTHORIZED => "unauthenticated",
        status if status.is_client_error() => "invalid_argument",
        _ => "unavailable",
    };
    problem.respond(json!({ "error": { "code": code, "message": problem.message } }))
}
