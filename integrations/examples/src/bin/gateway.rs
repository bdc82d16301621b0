//! Serves the rate limits of two public APIs, Ody and Lisoloo, on one port.

use std::time::Duration;

use anyhow::{Context, ensure};
use clap::Parser;
use ratecore::{Clock, DefaultClock};
use ratecore_examples::gateway::{self, Keys, Plan, Store};
use ratecore_redis::{RedisStore, Remote};
use sha2::{Digest, Sha256};
use tokio::net::TcpListener;

/// Public, like the next, so only a gateway on loopback falls back on it.
const DEMO_KEY: &str = "demo-key";
const DEMO_SECRET: &str = "demo-secret";

/// Serves the rate limits of two public APIs on one port.
///
/// Ody is /v1/api/* and /mcp. Lisoloo is /send, /status/ID, /balance and /health.
#[derive(Parser)]
#[command(name = "gateway")]
struct Args {
    /// Where to listen. Port 0 picks a free one
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:8080")]
    listen: String,
    /// A key to accept as "Authorization: Bearer KEY". Repeat it for more [default on loopback: a demo key]
    #[arg(long = "key", value_name = "KEY", allow_hyphen_values = true)]
    keys: Vec<String>,
    /// A key to accept at ten times Lisoloo's limits
    #[arg(long = "raised-key", value_name = "KEY", allow_hyphen_values = true)]
    raised_keys: Vec<String>,
    /// The span that every quota is counted over. A suspension lasts five of them
    #[arg(long, value_name = "SECONDS", default_value_t = 60)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=86_400))]
    window: u64,
    /// Share quotas with the other gateways on this Redis or Valkey server
    #[arg(long, value_name = "redis://HOST:PORT")]
    redis: Option<String>,
    /// Random text, the same on every gateway, that hides clients in Redis [default on loopback: a demo secret]
    #[arg(long, env = "GATEWAY_SECRET", hide_env_values = true, allow_hyphen_values = true)]
    secret: Option<String>,
}

impl Args {
    fn keys(&self, on_loopback: bool) -> anyhow::Result<Keys> {
        let mut keys = Keys::default();
        for (given, plan) in [(&self.keys, Plan::Standard), (&self.raised_keys, Plan::Raised)] {
            given.iter().try_for_each(|key| keys.add(key, plan))?;
        }
        if keys.count() == 0 {
            ensure!(on_loopback, "give a --key: the demo key is for loopback only");
            keys.add(DEMO_KEY, Plan::Standard)?;
            println!("demo key: {DEMO_KEY}");
        }
        Ok(keys)
    }

    fn store(&self, on_loopback: bool) -> anyhow::Result<Store<DefaultClock>> {
        let Some(address) = &self.redis else { return Ok(Store::Memory(DefaultClock)) };
        let store = RedisStore::open(address.trim()).context("--redis takes redis://HOST:PORT")?;
        if self.secret.is_none() {
            ensure!(on_loopback, "give a --secret: the demo secret is for loopback only");
            println!("sharing quotas under the demo secret");
        }
        let secret = self.secret.as_deref().unwrap_or(DEMO_SECRET).trim();
        ensure!(!secret.is_empty(), "the secret is empty");
        Ok(Store::Redis(Remote::new(store, Sha256::digest(secret)[..16].try_into()?)))
    }
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let args = Args::parse();
    let listener = TcpListener::bind(args.listen.trim()).await;
    let listener = listener.with_context(|| format!("cannot listen on {}", args.listen))?;
    let address = listener.local_addr()?;
    let on_loopback = address.ip().to_canonical().is_loopback();
    let (keys, store) = (args.keys(on_loopback)?, args.store(on_loopback)?);

    // The first reading calibrates the clock, which no request should wait for.
    DefaultClock.now();
    println!("listening on http://{address}");
    Ok(gateway::serve(listener, keys, store, Duration::from_secs(args.window)).await?)
}
