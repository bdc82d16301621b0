//! The gateway, over loopback.

mod lisoloo;
mod ody;
mod program;
mod redis;

use std::sync::Arc;
use std::time::Duration;

use ratecore::ManualClock;
use ratecore_examples::gateway::{self, Keys, Plan, Store};
use reqwest::header::HeaderMap;
use serde_json::Value;
use tokio::net::TcpListener;

const ONE_RECIPIENT: &str = r#"{"to":["+15555550100"]}"#;

/// A gateway that knows `alice`, `bob` and, with a raised ceiling, `acme`.
async fn start() -> (Caller, Arc<ManualClock>) {
    let mut keys = Keys::default();
    for (key, plan) in [("alice", Plan::Standard), ("bob", Plan::Standard), ("acme", Plan::Raised)]
    {
        keys.add(key, plan).unwrap();
    }
    let clock = Arc::new(ManualClock::new());
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let caller = Caller::new(format!("http://{}", listener.local_addr().unwrap()));
    let store = Store::Memory(clock.clone());
    tokio::spawn(gateway::serve(listener, keys, store, Duration::from_secs(60)));
    (caller, clock)
}

struct Caller {
    http: reqwest::Client,
    origin: String,
}

impl Caller {
    fn new(origin: String) -> Self {
        Self { http: reqwest::Client::builder().no_proxy().build().unwrap(), origin }
    }

    /// Sends a request such as `GET /balance`. An empty `key` is left out.
    async fn call_with(&self, key: &str, line: &str, body: &str) -> Answer {
        let (method, path) = line.split_once(' ').unwrap();
        let request = self.http.request(method.parse().unwrap(), format!("{}{path}", self.origin));
        let request = if key.is_empty() { request } else { request.bearer_auth(key) };
        let response = request.body(body.to_owned()).send().await.unwrap();
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        Answer { status, headers, body: response.text().await.unwrap() }
    }

    async fn call(&self, key: &str, line: &str) -> Answer {
        self.call_with(key, line, if line.starts_with("POST") { ONE_RECIPIENT } else { "" }).await
    }

    /// How many of `requests` get `status`.
    async fn count(&self, status: u16, requests: usize, key: &str, line: &str) -> usize {
        let mut count = 0;
        for _ in 0..requests {
            count += usize::from(self.call(key, line).await.status == status);
        }
        count
    }
}

struct Answer {
    status: u16,
    headers: HeaderMap,
    body: String,
}

impl Answer {
    /// The status, the three counts and `Retry-After`, with a dash for each that is absent.
    fn summary(&self) -> String {
        let names = ["ratelimit-limit", "ratelimit-remaining", "ratelimit-reset", "retry-after"];
        let values = names.map(|name| self.headers.get(name).map_or("-", |v| v.to_str().unwrap()));
        format!("{} {}", self.status, values.join(" "))
    }

    fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }
}
