//! Our client, and the ideal that it is measured against.

use std::convert::Infallible;

use ratecore::client::{Call, Cost, Driver, Failure, Pacer, RetryPolicy};
use ratecore::headers::Unit;
use ratecore::{Clock, Quota};

use super::{Executor, Load, Run, Server, World, simulate};

/// What all the workers share.
pub trait Client {
    /// Gets one request accepted, or gives up and returns `false`.
    async fn deliver(&self, world: &World<'_>, tokens: u32) -> bool;
}

struct Paced<'a>(Driver, Pacer<1, &'a Executor>);

impl Client for Paced<'_> {
    async fn deliver(&self, world: &World<'_>, tokens: u32) -> bool {
        let call = Call::IDEMPOTENT.cost(Cost::ONE.with(Unit::Tokens, tokens));
        let attempt = || async { Ok::<_, Failure<Infallible>>(((), world.send(tokens).await)) };
        self.0.run(&self.1, call, |wait| world.time.sleep(wait), attempt).await.is_ok()
    }
}

/// The default policy, and a pacer that may be `told` a quota.
pub fn ours(server: &Server, told: Option<Quota>, load: &Load) -> Run {
    let time = &Executor::default();
    let pacer = Pacer::with_clock([(Unit::Requests, told.unwrap_or(Quota::UNLIMITED))], time);
    simulate(time, server, load, Paced(Driver::with_seed(RetryPolicy::new(), load.seed), pacer))
}

struct Clairvoyant;

impl Client for Clairvoyant {
    async fn deliver(&self, world: &World<'_>, tokens: u32) -> bool {
        world.travel().await;
        let wait = || world.server.borrow_mut().wait(world.time.now(), tokens);
        while let Some(wait) = wait() {
            world.time.sleep(wait).await;
        }
        world.arrive(tokens).await.status() == 200
    }
}

/// A client that sees the server's state: each request arrives just as it can be accepted.
pub fn ideal(server: &Server, load: &Load) -> Run {
    simulate(&Executor::default(), server, load, Clairvoyant)
}
