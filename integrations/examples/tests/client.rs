//! Runs the `client` program against servers on loopback.

use std::process::Output;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{AppendHeaders, IntoResponse};
use axum::routing::get;
use ratecore::{FixedWindow, Quota, SharedLimiter};
use tokio::net::TcpListener;

const QUOTA: Quota = Quota::new(20, Duration::from_secs(1));

async fn client(server: Router, args: &[&str]) -> Output {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, server).into_future());
    let mut command = tokio::process::Command::new(env!("CARGO_BIN_EXE_client"));
    command.arg(url).args(args).env("NO_PROXY", "*").output().await.unwrap()
}

/// The summary's number for `label`.
fn figure(output: &Output, label: &str) -> u64 {
    let summary = String::from_utf8_lossy(&output.stdout);
    let line = summary.lines().find_map(|line| line.strip_prefix(label));
    line.unwrap_or_else(|| panic!("no {label} in {output:?}")).trim().parse().unwrap()
}

fn limited(sends_headers: bool) -> Router {
    let limiter = Arc::new(SharedLimiter::new(FixedWindow::new(QUOTA)));
    let handler = async move || {
        let decision = limiter.check();
        let status =
            if decision.is_allowed() { StatusCode::OK } else { StatusCode::TOO_MANY_REQUESTS };
        let headers = decision.headers().into_iter().filter(|_| sends_headers);
        let headers = headers.map(|(name, value)| (name, value.to_string()));
        (status, AppendHeaders(headers)).into_response()
    };
    Router::new().route("/", get(handler))
}

#[tokio::test]
async fn headers_alone_keep_it_inside_the_limit() {
    let output = client(limited(true), &["--requests", "50", "--workers", "16"]).await;
    assert!(output.status.success());
    assert_eq!((figure(&output, "succeeded"), figure(&output, "refused")), (50, 0));
}

#[tokio::test]
async fn a_documented_quota_keeps_it_inside_the_limit() {
    let args = ["--requests", "50", "--workers", "16", "--quota", "20/1s"];
    let output = client(limited(false), &args).await;
    assert_eq!((figure(&output, "succeeded"), figure(&output, "refused")), (50, 0));
}

#[tokio::test]
async fn a_missing_key_fails_without_retries_and_a_header_supplies_it() {
    let guarded = || {
        let handler = async |headers: HeaderMap| match headers.get("authorization") {
            Some(key) if key == "Bearer a:b" => StatusCode::OK,
            _ => StatusCode::UNAUTHORIZED,
        };
        Router::new().route("/", get(handler))
    };
    let output = client(guarded(), &["--requests", "3"]).await;
    assert_eq!(output.status.code(), Some(1));
    assert_eq!((figure(&output, "failed"), figure(&output, "attempts")), (3, 3));

    let output =
        client(guarded(), &["--requests", "3", "-H", " Authorization :  Bearer a:b "]).await;
    assert_eq!(figure(&output, "succeeded"), 3);
}

#[tokio::test]
async fn a_wait_that_is_too_long_ends_the_run_after_one_attempt() {
    let handler = async || (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "3600")]);
    let output = client(Router::new().route("/", get(handler)), &["--requests", "9"]).await;
    assert_eq!((figure(&output, "failed"), figure(&output, "attempts")), (9, 1));
}
