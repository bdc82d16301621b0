//! The servers in the documented comparison.

use ratecore::{Instant, Quota};

use super::{Dialect, Rule, Server, Twist};

/// A server, and what the client is told about it.
#[derive(Clone, Copy, Debug)]
pub struct Scenario {
    pub name: &'static str,
    pub server: fn() -> Server,
    pub told: Option<Quota>,
}

impl Scenario {
    pub const ALL: [Self; SCENARIOS.len()] = SCENARIOS;

    pub fn named(name: &str) -> Self {
        Self::ALL.into_iter().find(|scenario| scenario.name == name).expect("a listed scenario")
    }
}

const ODY: Quota = Quota::per_minute(600);
const LISOLOO: Quota = Quota::per_minute(60);

fn ody() -> Server {
    Server::new(Rule::Fixed, ODY, Dialect::Triple)
}

fn lisoloo() -> Server {
    Server::new(Rule::Sliding, LISOLOO, Dialect::RetryAfter).suspending()
}

const fn scenario(name: &'static str, server: fn() -> Server, told: Option<Quota>) -> Scenario {
    Scenario { name, server, told }
}

const SCENARIOS: [Scenario; 16] = [
    scenario("Ody", ody, None),
    scenario("Lisoloo, told", lisoloo, Some(LISOLOO)),
    scenario("Lisoloo", lisoloo, None),
    scenario("Ody, rival", || ody().twist(Twist::Rival), None),
    scenario("Lisoloo, told, rival", || lisoloo().twist(Twist::Rival), Some(LISOLOO)),
    scenario("Ody, halved", || ody().twist(Twist::Halved(Instant::from_secs(245))), None),
    scenario("Lisoloo, told, halved", lisoloo_halved, Some(LISOLOO)),
    scenario("Lisoloo, halved", lisoloo_halved, None),
    scenario("GCRA, headers", || Server::new(Rule::Gcra, ODY, Dialect::Triple), None),
    scenario("GCRA, Retry-After", || Server::new(Rule::Gcra, ODY, Dialect::RetryAfter), None),
    scenario("Requests and tokens", requests_and_tokens, None),
    scenario("Ody, outage", || ody().twist(Twist::Outage(Instant::from_secs(125))), None),
    scenario("Lisoloo, told, outage", lisoloo_with_outage, Some(LISOLOO)),
    scenario("Lisoloo, charging", || lisoloo().twist(Twist::ChargesRefusals), None),
    scenario(
        "Lisoloo, bare 429s",
        || Server::new(Rule::Sliding, LISOLOO, Dialect::Bare).suspending(),
        None,
    ),
    scenario("No limit", || Server::new(Rule::Fixed, Quota::UNLIMITED, Dialect::Bare), None),
];

fn lisoloo_halved() -> Server {
    lisoloo().twist(Twist::Halved(Instant::from_secs(2_500)))
}

fn lisoloo_with_outage() -> Server {
    lisoloo().twist(Twist::Outage(Instant::from_secs(2_500)))
}

fn requests_and_tokens() -> Server {
    Server::new(Rule::Gcra, Quota::per_minute(500), Dialect::OpenAi)
        .tokens(Quota::per_minute(200_000))
}
