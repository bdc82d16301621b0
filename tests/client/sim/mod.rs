//! A pool of workers, a network and a rate-limited server, in simulated time.
//!
//! The peer comparison under `benches/peers` runs this same source.

mod clients;
mod executor;
mod scenarios;
mod server;

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::time::Duration;

use fastrand::Rng;
use ratecore::headers::Report;
use ratecore::{Clock, Instant};

pub use clients::{Client, ideal, ours};
pub use executor::Executor;
pub use scenarios::Scenario;
pub use server::{Dialect, Rule, Server, Twist};

/// The work to do, and the network to do it over.
#[derive(Clone, Debug)]
pub struct Load {
    pub requests: usize,
    pub workers: usize,
    /// Each way, in milliseconds.
    pub latency: Range<u64>,
    /// How long the server works on a request that it accepted.
    pub service: Duration,
    pub seed: u64,
}

impl Load {
    pub fn standard(workers: usize, seed: u64) -> Self {
        Self { requests: 5_000, workers, latency: 20..60, service: Duration::ZERO, seed }
    }
}

/// What happened in one run.
#[derive(Clone, Debug, Default)]
pub struct Run {
    /// When each response reached its worker, with its status.
    pub responses: Vec<(Duration, u16)>,
    /// Requests that the client gave up on.
    pub lost: usize,
    pub suspended: bool,
}

impl Run {
    pub fn count(&self, status: u16) -> usize {
        self.responses.iter().filter(|response| response.1 == status).count()
    }

    pub fn finish(&self) -> Duration {
        self.responses.last().expect("a run has responses").0
    }
}

/// Everything that a client can touch.
pub struct World<'a> {
    pub time: &'a Executor,
    pub load: &'a Load,
    server: RefCell<Server>,
    rng: RefCell<Rng>,
    run: RefCell<Run>,
}

impl World<'_> {
    /// One attempt, there and back.
    pub async fn send(&self, tokens: u32) -> Report {
        self.travel().await;
        self.arrive(tokens).await
    }

    async fn travel(&self) {
        let Range { start, end } = self.load.latency;
        let micros = self.rng.borrow_mut().u64(start * 1_000..end * 1_000);
        self.time.sleep(Duration::from_micros(micros)).await;
    }

    async fn arrive(&self, tokens: u32) -> Report {
        let report = self.server.borrow_mut().handle(self.time.now(), tokens);
        if report.status() == 200 {
            self.time.sleep(self.load.service).await;
        }
        self.travel().await;
        let at = self.time.now().saturating_duration_since(Instant::ZERO);
        self.run.borrow_mut().responses.push((at, report.status()));
        report
    }
}

/// Has the workers share one `client` until every request has succeeded or been given up.
pub fn simulate(time: &Executor, server: &Server, load: &Load, client: impl Client) -> Run {
    let world = World {
        time,
        load,
        server: RefCell::new(server.clone()),
        rng: RefCell::new(Rng::with_seed(load.seed)),
        run: RefCell::default(),
    };
    // Apart from the network's, so that every client gets the same requests.
    let sizes = RefCell::new(Rng::with_seed(!load.seed));
    let taken = Cell::new(0);
    time.run((0..load.workers).map(|_| async {
        while taken.replace(taken.get() + 1) < load.requests {
            let tokens = sizes.borrow_mut().u32(100..2_000);
            if !client.deliver(&world, tokens).await {
                world.run.borrow_mut().lost += 1;
            }
        }
    }));
    Run { suspended: world.server.borrow().has_suspended(), ..world.run.take() }
}
