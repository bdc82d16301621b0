use std::fmt;

use ratecore::Instant;
use redis::aio::MultiplexedConnection;
use redis::{
    AsyncConnectionConfig, Client, Cmd, ErrorKind, IntoConnectionInfo, RedisResult, Script,
    ServerErrorKind, Value, from_redis_value,
};

use super::{Batch, Reply, Store, StoreError};

/// A [`Store`] on one Redis or Valkey server, version 6.2 or later.
///
/// It connects when first used, and again after any failure.
///
/// ```
/// use ratecore_redis::RedisStore;
///
/// assert!(RedisStore::open("redis://:password@127.0.0.1:6379/2").is_ok());
/// assert!(RedisStore::open("http://127.0.0.1").is_err());
/// ```
pub struct RedisStore {
    client: Client,
    script: Script,
    connection: Option<MultiplexedConnection>,
}

impl RedisStore {
    /// A store at an address such as `redis://HOST:PORT`.
    ///
    /// # Errors
    ///
    /// If the address cannot be parsed.
    pub fn open(address: impl IntoConnectionInfo) -> RedisResult<Self> {
        let address = address.into_connection_info()?;
        let tcp = address.tcp_settings().clone().set_nodelay(true);
        Ok(Self {
            client: Client::open(address.set_tcp_settings(tcp))?,
            script: Script::new(include_str!("exchange.lua")),
            connection: None,
        })
    }

    async fn connect(&self) -> RedisResult<MultiplexedConnection> {
        // The caller times the whole exchange.
        let untimed =
            AsyncConnectionConfig::new().set_connection_timeout(None).set_response_timeout(None);
        self.client.get_multiplexed_async_connection_with_config(&untimed).await
    }

    /// The call that `exchange.lua` describes.
    fn command(&self, batch: &Batch<'_>) -> Cmd {
        let swaps = || batch.transactions.iter().flat_map(|transaction| &transaction.swaps);
        let mut flags = Vec::new();
        for transaction in &batch.transactions {
            flags.extend(transaction.swaps.iter().skip(1).map(|_| b'+'));
            flags.push(if transaction.holds { b'h' } else { b'.' });
        }

        // Room for the small states, so that only sliding windows make it grow.
        let mut command = Cmd::with_capacity(7 + 4 * flags.len(), 128 + 256 * flags.len());
        command.arg("EVALSHA").arg(self.script.get_hash()).arg(flags.len());
        for swap in swaps() {
            command.arg(&swap.name);
        }
        command.arg(batch.valid.start().as_nanos().div_ceil(1_000));
        command.arg(batch.valid.end().as_nanos() / 1_000);
        command.arg(batch.hold).arg(&flags);
        for swap in swaps() {
            let (value, expires_at) = swap.write.unwrap_or_default();
            command.arg(swap.expected.unwrap_or_default()).arg(value);
            command.arg(expires_at.as_nanos().div_ceil(1_000_000));
        }
        command
    }
}

impl Store for RedisStore {
    async fn exchange(&mut self, batch: &Batch<'_>) -> Result<Reply, StoreError> {
        // Put back only on success, so that a failed or abandoned exchange closes it.
        let mut connection = match self.connection.take() {
            Some(connection) => connection,
            None => self.connect().await?,
        };
        let command = self.command(batch);
        let reply = match command.query_async(&mut connection).await {
            Err(error) if error.kind() == ErrorKind::Server(ServerErrorKind::NoScript) => {
                self.script.load_async(&mut connection).await?;
                command.query_async(&mut connection).await?
            }
            reply => reply?,
        };
        let (micros, refused) = match reply {
            Value::Int(micros) => (micros.try_into()?, Vec::new()),
            reply => from_redis_value(reply)?,
        };
        self.connection = Some(connection);
        Ok(Reply { now: Instant::from_micros(micros), refused })
    }
}

/// Shows the address without its password.
impl fmt::Debug for RedisStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "RedisStore({})", self.client.get_connection_info().addr())
    }
}
