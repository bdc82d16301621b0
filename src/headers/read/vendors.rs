//! All that the reader knows about particular vendors: how field names start, and the words
//! that follow.

use super::lexicon::Lexicon;
use super::name::{Family, Grammar, Role, Signal, Start, Word};
use super::report::Unit;

pub static STARTS: Lexicon<Start, 31> = Lexicon::new(&[
    signal("x-ratelimit-after", Signal::RetryAfter), // tower_governor
    family("x-ratelimit", Grammar::Plain),
    family("x-rate-limit", Grammar::Plain),
    family("ratelimit", Grammar::Ietf),
    family("beta-ratelimit", Grammar::Ietf), // Jira Cloud
    family("akamai-ratelimit", Grammar::Plain),
    family("anthropic-ratelimit", Grammar::Plain),
    family("anthropic-priority", Grammar::Plain),
    family("x-app-limit", Grammar::Plain),  // X
    family("x-user-limit", Grammar::Plain), // X
    family("x-hubspot-ratelimit", Grammar::Plain),
    family("x-mbx", Grammar::Plain),           // Binance
    family("x-readratelimit", Grammar::Plain), // Strava
    family("x-sentry-rate-limit", Grammar::Plain),
    family("x-ms-ratelimit", Grammar::Labelled), // Azure Resource Manager and Compute
    family("x-ms-user-quota", Grammar::Plain),   // Azure Resource Graph
    family("x-app-rate-limit", Grammar::PerWindow), // Riot
    family("x-method-rate-limit", Grammar::PerWindow), // Riot
    family("x-shopify-shop-api-call-limit", Grammar::UsedOfLimit),
    family("sforce-limit-info", Grammar::UsedOfLimit),
    family("zendesk-ratelimit", Grammar::Dictionary),
    signal("date", Signal::Date),
    signal("age", Signal::Age),
    signal("retry-after-ms", Signal::RetryAfterMs),
    signal("retry-after", Signal::RetryAfter),
    signal("x-ms-retry-after-ms", Signal::AzureRetryAfterMs),
    signal("x-sentry-rate-limits", Signal::SentryLimits),
    signal("x-should-retry", Signal::ShouldRetry),
    signal("stripe-should-retry", Signal::ShouldRetry),
    signal("grpc-retry-pushback-ms", Signal::GrpcPushback),
    signal("grpc-status", Signal::GrpcStatus),
]);

pub static WORDS: Lexicon<Word, 33> = Lexicon::new(&[
    ("limit", Word::Role(Role::Limit)),
    ("max", Word::Role(Role::Limit)),
    ("remaining", Word::Role(Role::Remaining)),
    ("used", Word::Role(Role::Used)),
    ("count", Word::Role(Role::Used)),
    ("observed", Word::Role(Role::Used)),
    ("usage", Word::Role(Role::Usage)),
    ("reset-after", Word::Role(Role::ResetAfter)),
    ("reset", Word::Role(Role::Reset)),
    ("resets-after", Word::Role(Role::ResetAfter)),
    ("resettime", Word::Role(Role::Reset)),
    ("next", Word::Role(Role::Reset)),
    ("period", Word::Role(Role::Window)),
    ("interval", Word::Role(Role::Window)),
    ("window", Word::Role(Role::Window)),
    ("fillrate", Word::Role(Role::FillRate)),
    ("policy", Word::Role(Role::Policy)),
    ("concurrentlimit", Word::Concurrent(Role::Limit)),
    ("concurrentremaining", Word::Concurrent(Role::Remaining)),
    ("requests", Word::Unit(Unit::Requests)),
    ("tokens", Word::Unit(Unit::Tokens)),
    ("input-tokens", Word::Unit(Unit::InputTokens)),
    ("output-tokens", Word::Unit(Unit::OutputTokens)),
    ("complexity", Word::Unit(Unit::Complexity)),
    ("weight", Word::Unit(Unit::Weight)),
    // A month and a year have no fixed length, so they only tell quotas apart.
    ("second", Word::Period(b's')),
    ("secondly", Word::Period(b's')),
    ("minute", Word::Period(b'm')),
    ("hour", Word::Period(b'h')),
    ("day", Word::Period(b'd')),
    ("daily", Word::Period(b'd')),
    ("seconds", Word::Seconds),
    ("milliseconds", Word::Milliseconds),
]);

/// Fields that describe quotas, named by `prefix` and then any [`WORDS`].
const fn family(prefix: &'static str, grammar: Grammar) -> (&'static str, Start) {
    (prefix, Start::Family(Family::named(prefix), grammar))
}

/// A field about the response as a whole.
const fn signal(name: &'static str, signal: Signal) -> (&'static str, Start) {
    (name, Start::Signal(signal))
}
