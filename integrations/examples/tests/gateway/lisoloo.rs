use std::time::Duration;

use ratecore::Instant;
use serde_json::{Value, json};

use crate::start;

const SEND: &str = "POST /send";
const LIMITS: [(&str, usize); 3] = [(SEND, 60), ("GET /status/1", 120), ("GET /balance", 30)];

fn recipients(count: usize) -> Value {
    json!(vec!["+15555550100"; count])
}

#[tokio::test]
async fn each_key_and_endpoint_has_its_own_bucket_and_one_ceiling_is_raised() {
    let (gateway, _) = start().await;
    for (key, times) in [("alice", 1), ("bob", 1), ("acme", 10)] {
        for (line, limit) in LIMITS {
            let passed = gateway.count(200, limit * times + 2, key, line).await;
            assert_eq!(passed, limit * times, "{key} {line}");
        }
    }
    assert_eq!(gateway.call("alice", "GET /status/2").await.status, 429);
}

#[tokio::test]
async fn a_send_costs_one_however_many_recipients_it_has() {
    let (gateway, _) = start().await;
    let body = json!({ "to": recipients(1_000) }).to_string();
    assert_eq!(gateway.call_with("alice", SEND, &body).await.json()["recipients"], 1_000);
    assert_eq!(gateway.count(200, 60, "alice", SEND).await, 59);
}

#[tokio::test]
async fn health_needs_no_key_and_draws_on_nothing() {
    let (gateway, _) = start().await;
    assert_eq!(gateway.count(200, 700, "", "GET /health").await, 700);
    assert_eq!(gateway.call("wrong", "GET /health").await.summary(), "200 - - - -");
    assert_eq!(gateway.call("", "GET /mcp").await.summary(), "401 600 599 60 -");
}

#[tokio::test]
async fn the_window_slides() {
    let (gateway, clock) = start().await;
    for _ in 0..60 {
        assert_eq!(gateway.call("alice", SEND).await.status, 200);
        clock.advance(Duration::from_secs(1) / 60);
    }
    clock.set(Instant::from_secs(60));
    assert_eq!(gateway.count(200, 60, "alice", SEND).await, 1);
}

#[tokio::test]
async fn a_refusal_repeats_a_fresh_retry_after_and_costs_nothing() {
    let (gateway, clock) = start().await;
    assert_eq!(gateway.call("alice", SEND).await.summary(), "200 - - - -");
    assert_eq!(gateway.count(200, 59, "alice", SEND).await, 59);

    clock.set(Instant::from_secs(33));
    let refused = gateway.call("alice", SEND).await;
    assert_eq!(refused.summary(), "429 - - - 27");
    assert_eq!(refused.headers["content-type"], "application/json");
    assert_eq!(
        refused.body,
        r#"{"success":false,"status_code":429,"error_code":"1301","message":"Rate limit exceeded","retry_after":27}"#
    );

    clock.advance(Duration::from_millis(10_500));
    let early = gateway.call("alice", SEND).await;
    assert_eq!(
        (early.summary().as_str(), &early.json()["retry_after"]),
        ("429 - - - 17", &json!(17))
    );

    clock.set(Instant::from_secs(60));
    assert_eq!(gateway.count(200, 61, "alice", SEND).await, 60);
}

#[tokio::test]
async fn the_21st_refusal_suspends_the_key_on_every_endpoint_for_300_seconds() {
    let (gateway, clock) = start().await;
    assert_eq!(gateway.count(429, 60 + 10, "alice", SEND).await, 10);
    assert_eq!(gateway.count(429, 30 + 9, "alice", "GET /balance").await, 9);
    assert_eq!(gateway.call("alice", SEND).await.json()["error_code"], "1301");
    assert_eq!(gateway.call("alice", SEND).await.summary(), "429 - - - 300");

    clock.advance(Duration::from_secs(299));
    for (line, _) in LIMITS {
        let answer = gateway.call("alice", line).await;
        assert_eq!(answer.summary(), "429 - - - 1");
        assert_eq!(
            (&answer.json()["error_code"], &answer.json()["retry_after"]),
            (&json!("1302"), &json!(1))
        );
    }
    for (key, line) in [("bob", SEND), ("alice", "GET /health"), ("alice", "GET /mcp")] {
        assert_eq!(gateway.call(key, line).await.status, 200);
    }

    clock.advance(Duration::from_secs(1));
    assert_eq!(gateway.count(200, 61, "alice", SEND).await, 60);
}

#[tokio::test]
async fn refusals_a_minute_apart_do_not_add_up() {
    let (gateway, clock) = start().await;
    for _ in 0..3 {
        assert_eq!(gateway.count(200, 30 + 20, "alice", "GET /balance").await, 30);
        clock.advance(Duration::from_secs(60));
    }
}

#[tokio::test]
async fn a_send_is_capped() {
    let (gateway, _) = start().await;
    let dated =
        |dates| json!({ "to": recipients(1), "scheduled_dates": vec!["2030-01-01"; dates] });
    let recurring = |to, occurrences: u32| json!({ "to": recipients(to), "recurring_schedule": { "occurrences": occurrences } });
    for (at_cap, over_cap, field) in [
        (json!({ "to": recipients(1_000) }), json!({ "to": recipients(1_001) }), "`to`"),
        (json!({ "to": recipients(1) }), json!({ "to": [] }), "`to`"),
        (dated(20), dated(21), "`scheduled_dates`"),
        (recurring(1_000, 5), recurring(3, 1_667), "`recurring_schedule`"),
        (recurring(1, 5_000), recurring(1_000, u32::MAX), "`recurring_schedule`"),
    ] {
        assert_eq!(gateway.call_with("alice", SEND, &at_cap.to_string()).await.status, 200);
        let answer = gateway.call_with("alice", SEND, &over_cap.to_string()).await;
        assert_eq!(answer.summary(), "400 - - - -");
        assert!(answer.body.contains(field), "{}", answer.body);
    }
}

#[tokio::test]
async fn bad_json_is_a_400_that_names_the_cause() {
    let (gateway, _) = start().await;
    for (body, cause) in [
        ("\r\n", "empty"),
        (r#"{"to": ["1",]}"#, "trailing comma"),
        (r#"{"to": ["1"]} and more"#, "trailing characters"),
        (r#"{"message": "hi"}"#, "missing field `to`"),
        (r#"{"to": ["1", null]}"#, "to[1]"),
        (r#"{"to": ["1"], "recurring_schedule": {"occurrences": -1}}"#, "occurrences"),
    ] {
        let answer = gateway.call_with("alice", SEND, body).await;
        assert_eq!((answer.status, &answer.json()["success"]), (400, &json!(false)));
        assert!(answer.body.contains(cause), "{}", answer.body);
    }
    let saved_on_windows = "\u{feff}{\r\n\"to\": [\"1\"], \"scheduled_dates\": null}\r\n";
    assert_eq!(gateway.call_with("alice", SEND, saved_on_windows).await.status, 200);
}

#[tokio::test]
async fn guessing_keys_draws_on_the_address_here_too() {
    let (gateway, _) = start().await;
    for (line, _) in LIMITS {
        assert_eq!(gateway.count(401, 200, "wrong", line).await, 200);
    }
    assert_eq!(gateway.call("", SEND).await.summary(), "429 - - - 60");
    assert_eq!(gateway.call("alice", SEND).await.status, 200);
}
