//! The `gateway` program, on the real clock.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use crate::Caller;

/// A process that lives as long as its test.
pub struct Running(Child);

impl Running {
    /// Starts `command`, and returns its output up to the line that holds `ready`.
    pub fn until(command: &mut Command, ready: &str) -> Option<(Self, String)> {
        let mut running = Self(command.stdout(Stdio::piped()).spawn().expect("it is installed"));
        let mut reader = BufReader::new(running.0.stdout.as_mut().unwrap());
        let mut output = String::new();
        while !output.contains(ready) {
            if reader.read_line(&mut output).unwrap() == 0 {
                return None;
            }
        }
        Some((running, output))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn command(args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gateway"));
    command.args(["--listen", "127.0.0.1:0"]).args(args).env_remove("GATEWAY_SECRET");
    command
}

pub fn launch(args: &[&str]) -> (Running, Caller, String) {
    let (running, output) = Running::until(&mut command(args), "listening on").unwrap();
    let caller = Caller::new(output.split_whitespace().last().unwrap().to_owned());
    (running, caller, output)
}

#[tokio::test]
async fn the_demo_key_is_printed_and_works_only_when_no_key_is_given() {
    let (_running, gateway, output) = launch(&[]);
    let demo = output.lines().find_map(|line| line.strip_prefix("demo key: ")).unwrap();
    assert_eq!(gateway.call(demo, "GET /mcp").await.status, 200);

    let (_running, gateway, output) = launch(&["--key", " s3cret\r\n", "--key", "-other"]);
    assert!(!output.contains("s3cret"));
    for (key, status) in [(demo, 401), ("s3cret", 200), ("-other", 200)] {
        assert_eq!(gateway.call(key, "GET /mcp").await.status, status);
    }
}

#[test]
fn bad_arguments_are_named_and_secrets_not_repeated() {
    for (args, cause) in [
        (["--key", ""], "empty"),
        (["--key", "Bearer s3cret"], "space"),
        (["--window", "0"], "--window"),
        (["--redis", "http://:s3cret@127.0.0.1"], "--redis"),
    ] {
        let output = command(&args).output().unwrap();
        let complaint = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success());
        assert!(complaint.contains(cause) && !complaint.contains("s3cret"), "{complaint}");
    }
}

#[test]
fn our_client_is_never_refused() {
    let (_running, gateway, _) = launch(&["--key", "alice", "--window", "1"]);
    // Ody's headers are enough. Lisoloo sends none, so the client is told its documented quota.
    for (path, requests, quota) in
        [("/v1/api/items", "1500", "unlimited"), ("/balance", "75", "30/1s")]
    {
        let output = Command::new(env!("CARGO_BIN_EXE_client"))
            .args([&format!("{}{path}", gateway.origin), "-H", "Authorization: Bearer alice"])
            .args(["--requests", requests, "--workers", "16", "--quota", quota])
            .env("NO_PROXY", "*")
            .output()
            .unwrap();
        let summary = String::from_utf8_lossy(&output.stdout);
        let figure =
            |label| summary.lines().find_map(|line| line.strip_prefix(label)).map(str::trim);
        assert_eq!(
            (figure("succeeded"), figure("refused")),
            (Some(requests), Some("0")),
            "{output:?}"
        );
    }
}
