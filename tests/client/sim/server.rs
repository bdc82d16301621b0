//! A server made of this crate's limiters.

use std::time::Duration;

use ratecore::headers::Report;
use ratecore::{
    Algorithm, Decision, FixedWindow, Gcra, Instant, Limit, Limiter, Quota, SlidingCounter,
    SlidingWindow, Suspension, Verdict,
};

/// Enough for every sliding window here to be exact.
const SLOTS: usize = 1_024;
const OUTAGE: Duration = Duration::from_secs(60);

/// How requests are counted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rule {
    Fixed,
    Sliding,
    Counter,
    Gcra,
}

/// What responses say.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialect {
    /// `RateLimit-Limit`, `-Remaining` and `-Reset` always, and `Retry-After` on a refusal.
    Triple,
    /// Only `Retry-After` on a refusal.
    RetryAfter,
    /// Nothing but the status.
    Bare,
    /// Requests and tokens, with resets in milliseconds and no `Retry-After`.
    OpenAi,
}

/// What makes a server harder to live with.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Twist {
    None,
    /// Another client sends evenly at half the quota, and obeys `Retry-After`.
    Rival,
    /// The quota halves at this time.
    Halved(Instant),
    /// A minute of 503s from this time.
    Outage(Instant),
    ChargesRefusals,
}

/// One algorithm with the quota, and the others unlimited.
type Rules = (FixedWindow, SlidingWindow<SLOTS>, SlidingCounter, Gcra);

fn rules(rule: Rule, quota: Quota) -> Rules {
    let of = |member| if member == rule { quota } else { Quota::UNLIMITED };
    (
        FixedWindow::new(of(Rule::Fixed)),
        SlidingWindow::new(of(Rule::Sliding)),
        SlidingCounter::new(of(Rule::Counter)),
        Gcra::new(of(Rule::Gcra)),
    )
}

#[derive(Clone, Debug)]
pub struct Server {
    rule: Rule,
    quota: Quota,
    dialect: Dialect,
    twist: Twist,
    requests: Limiter<Rules>,
    tokens: Limiter<Gcra>,
    suspension: Suspension<20>,
    strikes: <Suspension<20> as Algorithm>::State,
    has_suspended: bool,
    rival_at: Instant,
}

impl Server {
    pub fn new(rule: Rule, quota: Quota, dialect: Dialect) -> Self {
        Self {
            rule,
            quota,
            dialect,
            twist: Twist::None,
            requests: Limiter::new(rules(rule, quota)),
            tokens: Limiter::new(Gcra::new(Quota::UNLIMITED)),
            suspension: Suspension::new(Quota::UNLIMITED, Duration::from_secs(300)),
            strikes: Suspension::FRESH,
            has_suspended: false,
            rival_at: Instant::ZERO,
        }
    }

    pub fn twist(self, twist: Twist) -> Self {
        Self { twist, ..self }
    }

    pub fn tokens(self, quota: Quota) -> Self {
        Self { tokens: Limiter::new(Gcra::new(quota)), ..self }
    }

    /// More than 20 refusals in a minute suspend the key for five.
    pub fn suspending(self) -> Self {
        Self {
            suspension: Suspension::new(Quota::per_minute(20), Duration::from_secs(300)),
            ..self
        }
    }

    pub fn has_suspended(&self) -> bool {
        self.has_suspended
    }

    /// How long until a request would be accepted, if it would not be now.
    pub fn wait(&mut self, now: Instant, tokens: u32) -> Option<Duration> {
        self.catch_up(now);
        self.outage_left(now).or(self.peek(now, tokens).retry_after())
    }

    pub fn handle(&mut self, now: Instant, tokens: u32) -> Report {
        self.catch_up(now);
        if self.outage_left(now).is_some() {
            return Report::read(503, [("", ""); 0]);
        }
        let decision = self.decide(now, tokens);
        let status = if decision.is_allowed() { 200 } else { 429 };
        let fields = decision.headers().into_iter().map(|(name, value)| (name, value.to_string()));
        match self.dialect {
            Dialect::Triple => Report::read(status, fields),
            Dialect::RetryAfter => Report::read(
                status,
                fields.filter(|(name, _)| name.eq_ignore_ascii_case("retry-after")),
            ),
            Dialect::Bare => Report::read(status, fields.take(0)),
            Dialect::OpenAi => {
                let requests = openai_fields("requests", self.requests.at(now).peek(0));
                let tokens = openai_fields("tokens", self.tokens.at(now).peek(0));
                Report::read(status, requests.into_iter().chain(tokens))
            }
        }
    }

    fn peek(&mut self, now: Instant, tokens: u32) -> Decision {
        let standing = self.suspension.assess(&self.strikes, now, 1);
        self.requests.at(now).peek(1).and(self.tokens.at(now).peek(tokens)).and(standing)
    }

    fn decide(&mut self, now: Instant, tokens: u32) -> Decision {
        let mut decision = self.peek(now, tokens);
        if decision.is_allowed() || self.twist == Twist::ChargesRefusals {
            self.requests.at(now).charge(1);
            self.tokens.at(now).charge(tokens);
        }
        if !decision.is_allowed() {
            decision = self.suspension.note_denial(&mut self.strikes, now, decision);
            self.has_suspended |= decision.verdict() == Verdict::Suspended;
        }
        decision
    }

    fn outage_left(&self, now: Instant) -> Option<Duration> {
        let Twist::Outage(start) = self.twist else { return None };
        let end = start + OUTAGE;
        (start..end).contains(&now).then(|| end.saturating_duration_since(now))
    }

    /// Plays out what happened on the server's side before `now`.
    fn catch_up(&mut self, now: Instant) {
        match self.twist {
            Twist::Halved(at) if at <= now => {
                let half = Quota::new(self.quota.limit() / 2, self.quota.period());
                self.requests.set_rule_at(now, rules(self.rule, half));
                self.twist = Twist::None;
            }
            Twist::Rival => {
                let interval = self.quota.period() * 2 / self.quota.limit();
                while self.rival_at < now {
                    let wait = self.decide(self.rival_at, 0).retry_after().unwrap_or_default();
                    let whole_seconds = wait.as_secs() + u64::from(wait.subsec_nanos() > 0);
                    self.rival_at += interval.max(Duration::from_secs(whole_seconds));
                }
            }
            _ => {}
        }
    }
}

fn openai_fields(unit: &str, standing: Decision) -> [(String, String); 3] {
    [
        ("limit", standing.limit().expect("the unit is limited").to_string()),
        ("remaining", standing.remaining().expect("the unit is limited").to_string()),
        ("reset", format!("{}ms", standing.reset().as_nanos().div_ceil(1_000_000))),
    ]
    .map(|(role, value)| (format!("x-ratelimit-{role}-{unit}"), value))
}
