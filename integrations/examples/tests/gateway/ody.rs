use std::time::Duration;

use crate::start;

#[tokio::test]
async fn a_key_has_600_in_a_fixed_window_across_the_api_and_mcp() {
    let (gateway, clock) = start().await;
    assert_eq!(gateway.call("alice", "GET /v1/api/").await.summary(), "200 600 599 60 -");
    clock.advance(Duration::from_secs(37));
    assert_eq!(gateway.count(200, 299, "alice", "DELETE /v1/api/a/b?c=d").await, 299);
    assert_eq!(gateway.count(200, 310, "alice", "POST /mcp").await, 300);

    let refused = gateway.call("alice", "GET /v1/api/items").await;
    assert_eq!(refused.summary(), "429 600 0 23 23");
    assert_eq!(refused.json()["error"]["code"], "resource_exhausted");
    assert_eq!(gateway.call("bob", "GET /mcp").await.summary(), "200 600 599 60 -");
    assert_eq!(gateway.call("alice", "GET /balance").await.status, 200);

    clock.advance(Duration::from_secs(23) - Duration::from_nanos(1));
    assert_eq!(gateway.call("alice", "GET /mcp").await.summary(), "429 600 0 1 1");
    clock.advance(Duration::from_nanos(1));
    assert_eq!(gateway.call("alice", "GET /mcp").await.summary(), "200 600 599 60 -");
}

#[tokio::test]
async fn without_a_valid_key_the_address_pays() {
    let (mut gateway, _) = start().await;
    let keyless = gateway.call("", "GET /mcp").await;
    assert_eq!(keyless.summary(), "401 600 599 60 -");
    assert_eq!(keyless.headers["www-authenticate"], "Bearer");
    for guess in 1..600 {
        let answer = gateway.call(&format!("alice{guess}"), "GET /v1/api/items").await;
        assert_eq!(answer.summary(), format!("401 600 {} 60 -", 599 - guess));
    }
    assert_eq!(gateway.call("ALICE", "GET /mcp").await.summary(), "429 600 0 60 60");
    assert_eq!(gateway.call("alice", "GET /mcp").await.summary(), "200 600 599 60 -");

    let claimed = gateway.http.get(format!("{}/mcp", gateway.origin));
    let claimed = claimed.header("x-forwarded-for", "192.0.2.1").send().await.unwrap();
    assert_eq!(claimed.status(), 429);

    // Other systems have only the one loopback address.
    if cfg!(target_os = "linux") {
        let other = std::net::IpAddr::from([127, 0, 0, 2]);
        gateway.http = reqwest::Client::builder().no_proxy().local_address(other).build().unwrap();
        assert_eq!(gateway.call("", "GET /mcp").await.summary(), "401 600 599 60 -");
    }
}

#[tokio::test]
async fn errors_name_their_cause_and_carry_the_headers() {
    let (gateway, _) = start().await;
    let malformed = gateway.call_with("alice", "POST /mcp", "{\n\"id\": }").await;
    assert_eq!(malformed.summary(), "400 600 599 60 -");
    assert!(malformed.body.contains("line 2 column 7"), "{}", malformed.body);

    let padded = |len: usize| format!("{{}}{}", " ".repeat(len - 2));
    let largest = gateway.call_with("alice", "POST /mcp", &padded(256 << 10)).await;
    assert_eq!(largest.summary(), "200 600 598 60 -");
    let too_large = gateway.call_with("alice", "POST /mcp", &padded((256 << 10) + 1)).await;
    assert_eq!(too_large.summary(), "413 600 597 60 -");
}
