use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ratecore::Instant;
use redis::aio::MultiplexedConnection;
use redis::{
    AsyncConnectionConfig, Client, Cmd, ErrorKind, IntoConnectionInfo, RedisResult, Script,
    ServerErrorKind, Value, from_redis_value,
};
use tokio::sync::OnceCell;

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
    connection: Mutex<Connection>,
}

/// One connection, which the first exchange to need it opens.
type Connection = Arc<OnceCell<MultiplexedConnection>>;

/// An exchange's use of the connection. Unless that ends well, later exchanges get another.
struct Use<'a> {
    store: &'a RedisStore,
    connection: Connection,
    ended_well: bool,
}

impl Drop for Use<'_> {
    fn drop(&mut self) {
        if !self.ended_well {
            let mut current = self.store.connection();
            if Arc::ptr_eq(&current, &self.connection) {
                *current = Connection::default();
            }
        }
    }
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
            connection: Mutex::default(),
        })
    }

    fn connection(&self) -> MutexGuard<'_, Connection> {
        self.connection.lock().unwrap_or_else(PoisonError::into_inner)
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
            flags.extend(transaction.swaps.iter().skip(1).map(|_| 0));
            flags.push(1 + u8::from(transaction.holds));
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
    async fn exchange(&self, batch: &Batch<'_>) -> Result<Reply, StoreError> {
        let mut used =
            Use { store: self, connection: self.connection().clone(), ended_well: false };
        let mut connection = used.connection.get_or_try_init(|| self.connect()).await?.clone();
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
        used.ended_well = true;
        Ok(Reply { now: Instant::from_micros(micros), refused })
    }
}

/// Shows the address without its password.
impl fmt::Debug for RedisStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "RedisStore({})", self.client.get_connection_info().addr())
    }
}
