//! What is wrong with a request, before either API puts it in its own words.

use std::borrow::Cow;

use axum::Json;
use axum::body::Bytes;
use axum::extract::{FromRequest, Request};
use axum::http::StatusCode;
use axum::http::header::WWW_AUTHENTICATE;
use axum::response::{IntoResponse, Response};
use ratecore_tower::Refusal;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub(super) struct Problem {
    pub(super) status: StatusCode,
    pub(super) message: Cow<'static, str>,
}

impl Problem {
    pub(super) fn new(status: StatusCode, message: impl Into<Cow<'static, str>>) -> Self {
        Self { status, message: message.into() }
    }

    pub(super) fn respond(&self, body: impl Serialize) -> Response {
        let challenge = self.status == StatusCode::UNAUTHORIZED;
        let challenge = challenge.then_some([(WWW_AUTHENTICATE, "Bearer")]);
        (self.status, challenge, Json(body)).into_response()
    }
}

impl From<&Refusal> for Problem {
    fn from(refusal: &Refusal) -> Self {
        Self::new(refusal.status(), refusal.to_string())
    }
}

/// The body as JSON, whatever its `Content-Type`, or `None` if it is blank.
pub(super) async fn read_json<T: DeserializeOwned>(request: Request) -> Result<Option<T>, Problem> {
    let body = Bytes::from_request(request, &()).await;
    let body = body.map_err(|error| Problem::new(error.status(), error.body_text()))?;
    // Some editors start a file with a byte order mark.
    let text = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&body);
    if text.trim_ascii().is_empty() {
        return Ok(None);
    }
    match Json::from_bytes(text) {
        Ok(Json(value)) => Ok(Some(value)),
        Err(error) => Err(Problem::new(StatusCode::BAD_REQUEST, error.body_text())),
    }
}
