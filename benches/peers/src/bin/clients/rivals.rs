//! The peers as clients. Each retries without limit, so that none loses a request.

use std::cell::Cell;
use std::num::NonZeroU32;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use governor::clock::Reference;
use governor::middleware::NoOpMiddleware;
use governor::nanos::Nanos;
use governor::state::{InMemoryState, NotKeyed};
use ratecore::headers::Report;
use ratecore::{Clock, Quota};

use crate::sim::{Client, Executor, Load, Run, Server, World, simulate};

/// Sleeps for `Retry-After`, or a second without one, unless the request was accepted.
async fn accepted_or_slept(world: &World<'_>, report: Report) -> bool {
    if report.status() != 200 {
        world.time.sleep(report.retry_after().unwrap_or(Duration::from_secs(1))).await;
    }
    report.status() == 200
}

struct Sleeper;

impl Client for Sleeper {
    async fn deliver(&self, world: &World<'_>, tokens: u32) -> bool {
        while !accepted_or_slept(world, world.send(tokens).await).await {}
        true
    }
}

pub fn sleeper(server: &Server, load: &Load) -> Run {
    simulate(&Executor::default(), server, load, Sleeper)
}

struct Backon {
    seed: Cell<u64>,
}

impl Client for Backon {
    async fn deliver(&self, world: &World<'_>, tokens: u32) -> bool {
        let seed = self.seed.replace(self.seed.get() + 1);
        let builder = ExponentialBuilder::new().with_jitter().with_jitter_seed(seed);
        for delay in builder.without_max_times().build() {
            if world.send(tokens).await.status() == 200 {
                return true;
            }
            world.time.sleep(delay).await;
        }
        false
    }
}

/// backon's default exponential backoff, with jitter.
pub fn backon(server: &Server, load: &Load) -> Run {
    simulate(&Executor::default(), server, load, Backon { seed: Cell::new(load.seed << 32) })
}

struct GovernorClock<'a>(&'a Executor);

impl governor::clock::Clock for GovernorClock<'_> {
    type Instant = Nanos;

    fn now(&self) -> Nanos {
        self.0.now().as_nanos().into()
    }
}

struct Governor<'a>(
    governor::RateLimiter<NotKeyed, InMemoryState, GovernorClock<'a>, NoOpMiddleware<Nanos>>,
);

impl Client for Governor<'_> {
    async fn deliver(&self, world: &World<'_>, tokens: u32) -> bool {
        loop {
            while let Err(denial) = self.0.check() {
                let now = Nanos::from(world.time.now().as_nanos());
                world.time.sleep(denial.earliest_possible().duration_since(now).into()).await;
            }
            if accepted_or_slept(world, world.send(tokens).await).await {
                return true;
            }
        }
    }
}

/// governor with the documented quota, sleeping on `Retry-After` when refused all the same.
pub fn governor(server: &Server, quota: Quota, load: &Load) -> Run {
    let burst = NonZeroU32::new(quota.burst()).expect("the quota is not zero");
    let quota = governor::Quota::with_period(quota.period() / quota.limit());
    let quota = quota.expect("the period is not zero").allow_burst(burst);
    let time = &Executor::default();
    let limiter = governor::RateLimiter::direct_with_clock(quota, GovernorClock(time));
    simulate(time, server, load, Governor(limiter))
}
