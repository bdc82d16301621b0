//! Lisoloo: a sliding window for each key and endpoint, and suspension for looping on refusals.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use axum::extract::Request;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use ratecore::headers::Dialect;
use ratecore::{SlidingWindow, Suspension};
use ratecore_tower::{RateLimitLayer, Refusal};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::keys::Merchant;
use super::problem::{Problem, read_json};
use super::{Site, StoreClock};

/// Enough slots to be exact at every published limit.
type Window = SlidingWindow<120>;

pub(super) fn routes(site: &Site<impl StoreClock>) -> Router {
    let suspension = Suspension::<20>::new(site.per_window(20), 5 * site.window);
    let suspensions = site.per_merchant("suspension", &[suspension]);
    let limit = |endpoint, limit| {
        let plans = [limit, 10 * limit].map(|limit| Window::new(site.per_window(limit)));
        let bucket = site.per_merchant(endpoint, &plans);
        let (suspensions, strangers) = (suspensions.clone(), site.strangers.clone());
        RateLimitLayer::from_fn(move |request| match Merchant::of(request.extensions()) {
            Ok(merchant) => Ok(bucket.check_under(&suspensions, merchant)),
            Err(_) => Ok(strangers.check(&request.address()?)),
        })
        .dialect(Dialect::RetryAfterOnly)
        .refuse_with(refuse)
    };

    Router::new()
        .route("/send", post(send).route_layer(limit("send", 60)))
        .route("/status/{message_id}", get(status).route_layer(limit("status", 120)))
        .route("/balance", get(balance).route_layer(limit("balance", 30)))
        .route("/health", get(async || Json(json!({ "success": true }))))
}

#[derive(Deserialize)]
#[serde(expecting = "an object with a list of recipients in `to`")]
struct Order {
    to: Vec<String>,
    scheduled_dates: Option<Vec<String>>,
    recurring_schedule: Option<Schedule>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with `occurrences`")]
struct Schedule {
    occurrences: u32,
}

impl Order {
    fn check_caps(&self) -> Result<(), String> {
        let recipients = self.to.len() as u64;
        let dates = self.scheduled_dates.as_ref().map_or(0, Vec::len) as u64;
        let occurrences = self.recurring_schedule.as_ref().map_or(0, |every| every.occurrences);
        let caps = [
            (recipients, 1_000, "entries in `to`"),
            (dates, 20, "entries in `scheduled_dates`"),
            (recipients * u64::from(occurrences), 5_000, "messages through `recurring_schedule`"),
        ];
        match caps.into_iter().find(|(count, cap, _)| count > cap) {
            Some((count, cap, what)) => Err(format!("{count} {what}: the most is {cap}")),
            None if recipients == 0 => Err("No entries in `to`".to_owned()),
            None => Ok(()),
        }
    }
}

async fn send(request: Request) -> Result<Json<Value>, Error> {
    static SENDS: AtomicU64 = AtomicU64::new(1);
    let invalid = |message| Problem::new(StatusCode::BAD_REQUEST, message);

    Merchant::of(request.extensions())?;
    let order = read_json::<Order>(request).await?;
    let order =
        order.ok_or_else(|| invalid("The body is empty: send JSON with `to`".to_owned()))?;
    order.check_caps().map_err(invalid)?;
    let id = SENDS.fetch_add(1, Relaxed).to_string();
    Ok(Json(json!({ "success": true, "message_id": id, "recipients": order.to.len() })))
}

async fn status(request: Request) -> Result<Json<Value>, Error> {
    Merchant::of(request.extensions())?;
    Ok(Json(json!({ "success": true, "status": "unknown" })))
}

async fn balance(request: Request) -> Result<Json<Value>, Error> {
    Merchant::of(request.extensions())?;
    Ok(Json(json!({ "success": true, "balance": 0 })))
}

fn refuse(refusal: &Refusal) -> Response {
    let code = match refusal {
        Refusal::Limited { .. } => Some("1301"),
        Refusal::Suspended { .. } => Some("1302"),
        _ => None,
    };
    Error { problem: refusal.into(), code, retry_after: refusal.retry_after_secs() }.into_response()
}

struct Error {
    problem: Problem,
    code: Option<&'static str>,
    retry_after: Option<u64>,
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        Self { problem, code: None, retry_after: None }
    }
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        /// A struct, to keep the fields in their published order.
        #[derive(Serialize)]
        struct Body<'a> {
            success: bool,
            status_code: u16,
            #[serde(skip_serializing_if = "Option::is_none")]
            error_code: Option<&'a str>,
            message: &'a str,
            #[serde(skip_serializing_if = "Option::is_none")]
            retry_after: Option<u64>,
        }
        self.problem.respond(Body {
            success: false,
            status_code: self.problem.status.as_u16(),
            error_code: self.code,
            message: &self.problem.message,
            retry_after: self.retry_after,
        })
    }
}
