//! A store in memory, whose clock and failures a test controls.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use ratecore::Instant;
use ratecore_redis::store::{Batch, Reply, Store, StoreError, tag};
use ratecore_redis::{Options, Remote};

use crate::{SECRET, patient};

#[derive(Clone, Copy)]
pub enum Fault {
    Down,
    Hung,
    /// Runs the batch, then fails.
    LosesReply,
    /// Its clock leaps before every batch.
    Late,
}

pub struct Contents {
    pub values: HashMap<String, (Vec<u8>, Instant)>,
    /// What goes wrong with the next exchanges, last first.
    pub faults: Vec<Fault>,
    pub round_trips: usize,
    /// The store's time at `started`. It is years from this machine's, like a badly set clock.
    pub origin: Instant,
    started: std::time::Instant,
}

#[derive(Clone)]
pub struct Memory(Arc<Mutex<Contents>>);

impl Memory {
    pub fn new() -> Self {
        Self(Arc::new(Mutex::new(Contents {
            values: HashMap::new(),
            faults: Vec::new(),
            round_trips: 0,
            origin: Instant::from_secs(86_400 * 10_000),
            started: std::time::Instant::now(),
        })))
    }

    pub fn contents(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap()
    }

    pub fn advance(&self, duration: Duration) {
        self.contents().origin += duration;
    }

    /// The round trips since this was last asked.
    pub fn round_trips(&self) -> usize {
        std::mem::take(&mut self.contents().round_trips)
    }

    /// A gateway that has learnt the store's time.
    pub async fn gateway(&self) -> Remote {
        self.gateway_with(patient()).await
    }

    pub async fn gateway_with(&self, options: Options) -> Remote {
        let remote = Remote::with_options(self.clone(), SECRET, options);
        remote.limiter("warm-up", crate::hourly(1)).key("").reset().await.unwrap();
        self.round_trips();
        remote
    }
}

impl Contents {
    fn run(&mut self, batch: &Batch<'_>) -> Reply {
        let now = self.origin + self.started.elapsed();
        self.values.retain(|_, (_, expires_at)| *expires_at >= now);
        let mut refused = Vec::new();
        for (index, transaction) in batch.transactions.iter().enumerate() {
            let swaps = &transaction.swaps;
            let held = |name| self.values.get(name).map(|(value, _)| value.as_slice());
            if batch.valid.contains(&now)
                && swaps.iter().all(|swap| held(&swap.name).map(tag) == swap.expected)
            {
                self.values.extend(swaps.iter().filter_map(|swap| {
                    swap.write.map(|(value, until)| (swap.name.clone(), (value.to_vec(), until)))
                }));
            } else {
                refused.push((
                    index,
                    swaps.iter().map(|swap| held(&swap.name).map(Vec::from)).collect(),
                ));
            }
        }
        Reply { now, refused }
    }
}

impl Store for Memory {
    async fn exchange(&self, batch: &Batch<'_>) -> Result<Reply, StoreError> {
        self.contents().round_trips += 1;
        // Lets other gateways in between deciding and swapping.
        tokio::task::yield_now().await;
        let fault = self.contents().faults.pop();
        match fault {
            None => Ok(self.contents().run(batch)),
            Some(Fault::Down) => Err("down".into()),
            Some(Fault::Hung) => std::future::pending().await,
            Some(Fault::LosesReply) => {
                self.contents().run(batch);
                Err("reply lost".into())
            }
            Some(Fault::Late) => {
                self.advance(crate::MINUTE);
                Ok(self.contents().run(batch))
            }
        }
    }
}
