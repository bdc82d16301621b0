//! Gateways that share a real server, which each test starts on loopback.

use std::net::TcpListener;
use std::process::Command;

use crate::Caller;
use crate::program::{Running, launch};

/// Starts `redis-server`, or the program that `RATECORE_REDIS_SERVER` names.
fn server_on(port: u16) -> Option<Running> {
    let program = std::env::var_os("RATECORE_REDIS_SERVER").unwrap_or("redis-server".into());
    let mut command = Command::new(program);
    command.args(["--bind", "127.0.0.1", "--port", &port.to_string(), "--save", ""]);
    Running::until(&mut command, "Ready to accept connections").map(|(running, _)| running)
}

fn server() -> (Running, u16) {
    // Another process can take the port between our finding it and the server binding it.
    let free_port = |_| TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    (0..5).map(free_port).find_map(|port| Some((server_on(port)?, port))).expect("it starts")
}

fn gateway(port: u16, more: &[&str]) -> (Running, Caller) {
    let url = format!("redis://127.0.0.1:{port}");
    let args = ["--redis", &url, "--window", "3600", "--key", "alice", "--raised-key", "acme"];
    let (running, caller, _) = launch(&[&args, more].concat());
    (running, caller)
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn two_gateways_share_every_quota_and_a_suspension() {
    let (_server, port) = server();
    let ((_one, one), (_two, two)) = (gateway(port, &[]), gateway(port, &["--key", "bob"]));
    for (status, key, line, limit) in [
        (200, "alice", "GET /mcp", 600),
        (401, "wrong", "GET /mcp", 600),
        (200, "alice", "GET /balance", 30),
        (200, "acme", "GET /balance", 300),
    ] {
        let each = limit / 2 + 10;
        let passed =
            tokio::join!(one.count(status, each, key, line), two.count(status, each, key, line));
        assert_eq!(passed.0 + passed.1, limit, "{key} {line}");
    }

    // Between them they have refused alice 20 times.
    assert_eq!(one.call("alice", "POST /send").await.status, 200);
    assert_eq!(one.call("alice", "GET /balance").await.json()["error_code"], "1302");
    assert_eq!(two.call("alice", "POST /send").await.json()["error_code"], "1302");

    let (_apart, apart) = gateway(port, &["--secret", "another"]);
    assert_eq!(apart.call("alice", "GET /mcp").await.status, 503);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn while_the_store_is_down_the_answer_is_503() {
    let (server, port) = server();
    let (_running, gateway) = gateway(port, &[]);
    assert_eq!(gateway.call("alice", "GET /mcp").await.status, 200);

    drop(server);
    let (ody, lisoloo) =
        (gateway.call("alice", "GET /mcp").await, gateway.call("alice", "POST /send").await);
    assert_eq!((ody.status, &ody.json()["error"]["code"]), (503, &"unavailable".into()));
    assert_eq!((lisoloo.status, &lisoloo.json()["status_code"]), (503, &503.into()));
    assert_eq!(gateway.call("wrong", "GET /mcp").await.status, 503);
    assert_eq!(gateway.call("", "GET /health").await.status, 200);

    let _server = server_on(port).expect("the port is still free");
    assert_eq!(gateway.call("alice", "GET /mcp").await.status, 200);
}
