//! Shared tables, on each limiter's default clock and hasher.
//!
//! Keys are asked for in a random order that is too long for a branch predictor to learn.

use std::hash::{Hash, Hasher};
use std::hint::black_box;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use ratecore::{
    Algorithm, Clock, DefaultClock, FixedWindow, Gcra, Quota, SharedKeyedLimiter, SlidingCounter,
    SlidingWindow,
};

use crate::harness::{Bench, Contestant};
use crate::outcome::Outcome;
use crate::shared::{on_threads, quotas};

const BATCH: usize = 32;

/// Keys, and an order in which to ask for them.
pub struct Traffic<K> {
    pub keys: Vec<K>,
    /// Each request has its own copy of the key, as if just read from the network.
    pub requests: Vec<K>,
    /// Contestants carry on where the last turn stopped, so that none meets only keys it has cached.
    next: AtomicUsize,
}

impl<K: Clone + Sync> Traffic<K> {
    /// `pick` chooses the index of each request's key.
    pub fn new(
        count: usize,
        key: fn(u64) -> K,
        mut pick: impl FnMut(&mut fastrand::Rng) -> usize,
    ) -> Self {
        let mut random = fastrand::Rng::with_seed(count as u64);
        let keys: Vec<K> = (0..count).map(|_| key(random.u64(..))).collect();
        let requests = (0..(2 * count).max(1 << 16).next_power_of_two())
            .map(|_| keys[pick(&mut random)].clone())
            .collect();
        Self { keys, requests, next: AtomicUsize::new(0) }
    }

    pub fn uniform(count: usize, key: fn(u64) -> K) -> Self {
        Self::new(count, key, |random| random.usize(..count))
    }

    /// Shows `decide` every key once, which also spends a quota of one, then times it.
    pub fn drive<'a>(
        &'a self,
        name: &'static str,
        threads: u64,
        outcome: Outcome,
        decide: impl Fn(&K) -> bool + Copy + Sync + 'a,
    ) -> Contestant<'a> {
        self.keys.iter().for_each(|key| _ = decide(key));
        on_threads(name, threads, outcome, move |_| {
            let (requests, start) = (self.requests.as_slice(), self.advance());
            move |call| decide(&requests[(start + call as usize) & (requests.len() - 1)])
        })
    }

    fn advance(&self) -> usize {
        self.next.fetch_add(self.requests.len() / 3 / BATCH * BATCH, Relaxed)
    }
}

pub fn text_key(number: u64) -> String {
    format!("sk_live_{number:024x}")
}

/// A cache line.
#[derive(Default)]
#[repr(align(64))]
struct Line(AtomicU64);

/// What no table with this hash can do without: the hash, the clock, and one
/// atomic write to a random line of as much memory as 24 bytes a key.
fn floor<'a, K: Hash + Clone + Sync>(
    traffic: &'a Traffic<K>,
    lines: &'a [Line],
    threads: u64,
) -> Contestant<'a> {
    let secret = black_box((1, 2));
    traffic.drive("floor", threads, Outcome::Allowed, move |key| {
        let mut hasher = siphasher::sip::SipHasher13::new_with_keys(secret.0, secret.1);
        key.hash(&mut hasher);
        let line = ((hasher.finish() >> 32) as usize * lines.len()) >> 32;
        lines[line].0.swap(DefaultClock.now().as_nanos(), Relaxed) < u64::MAX
    })
}

pub fn gcra<K: Hash + Eq + Clone + Send + Sync>(
    bench: &Bench,
    case: &str,
    traffic: impl FnOnce() -> Traffic<K>,
    threads: u64,
    outcome: Outcome,
) {
    if !bench.wants(case) {
        return;
    }
    let (traffic, (quota, governor)) = (traffic(), live_quotas(outcome));
    let (ours, governor) = (
        SharedKeyedLimiter::new(Gcra::new(quota), traffic.keys.len()),
        governor::RateLimiter::keyed(governor),
    );
    let lines: Vec<Line> = (0..traffic.keys.len() * 24 / 64).map(|_| Line::default()).collect();
    bench.compare_beside(
        case,
        traffic.drive("ratecore", threads, outcome, |key| ours.check(key).is_allowed()),
        vec![traffic.drive("governor", threads, outcome, |key| governor.check_key(key).is_ok())],
        vec![floor(&traffic, &lines, threads)],
    );
}

/// Quotas under which every key stays live, so that ours cannot gain by forgetting any.
pub fn live_quotas(outcome: Outcome) -> (Quota, governor::Quota) {
    if outcome == Outcome::Denied {
        let (ours, governor, _) = quotas(outcome);
        return (ours, governor);
    }
    let burst = black_box(std::num::NonZeroU32::new(80_000_000).unwrap());
    (
        Quota::per_minute(6).with_burst(burst.get()),
        governor::Quota::per_minute(6.try_into().unwrap()).allow_burst(burst),
    )
}

fn batch(bench: &Bench, case: &str, count: usize) {
    if !bench.wants(case) {
        return;
    }
    let (traffic, (quota, governor)) =
        (Traffic::uniform(count, |key| key), live_quotas(Outcome::Allowed));
    let (ours, governor) =
        (SharedKeyedLimiter::new(Gcra::new(quota), count), governor::RateLimiter::keyed(governor));
    traffic.keys.iter().for_each(|key| assert!(ours.check(key).is_allowed()));
    let batches = Contestant::new("ratecore", |calls| {
        let mut allowed = 0;
        let skipped = traffic.advance() % traffic.requests.len() / BATCH;
        for keys in
            traffic.requests.chunks(BATCH).cycle().skip(skipped).take(calls as usize / BATCH)
        {
            ours.check_batch(keys.iter().map(|key| (key, 1)), |decision| {
                allowed += u64::from(decision.is_allowed())
            });
        }
        Outcome::Allowed.assert("ratecore", allowed, calls);
    });
    bench.compare(
        case,
        batches,
        vec![traffic.drive("governor", 1, Outcome::Allowed, |key| governor.check_key(key).is_ok())],
    );
}

fn window<A: Algorithm<State: Send> + Sync + 'static>(
    bench: &Bench,
    name: &str,
    rule: fn(Quota) -> A,
    theirs: rate_net::Algorithm,
) {
    for (size, count) in [("1k", 1_000), ("1m", 1_000_000)] {
        let case = format!("{name}-keyed-{size}");
        if !bench.wants(&case) {
            continue;
        }
        // As many as rate-net's log takes, and more than any key asks for in a second.
        let (traffic, limit) = (Traffic::uniform(count, |key| key), black_box(65_536));
        let ours = SharedKeyedLimiter::new(rule(Quota::per_second(limit)), count);
        let eviction = rate_net::Eviction::capacity(2 * count);
        let rate_net = rate_net::RateLimiter::builder()
            .algorithm(theirs)
            .per_second(limit)
            .eviction(eviction)
            .build();
        let peer =
            traffic.drive("rate-net", 1, Outcome::Allowed, |&key| rate_net.check(key).is_allow());
        bench.compare(
            &case,
            traffic.drive("ratecore", 1, Outcome::Allowed, |key| ours.check(key).is_allowed()),
            vec![peer],
        );
    }
}

pub fn run(bench: &Bench) {
    for (size, count) in [("1k", 1_000), ("1m", 1_000_000)] {
        gcra(
            bench,
            &format!("keyed-{size}"),
            || Traffic::uniform(count, |key| key),
            1,
            Outcome::Allowed,
        );
        gcra(
            bench,
            &format!("keyed-{size}-denied"),
            || Traffic::uniform(count, |key| key),
            1,
            Outcome::Denied,
        );
        gcra(
            bench,
            &format!("keyed-{size}-contended"),
            || Traffic::uniform(count, |key| key),
            2,
            Outcome::Allowed,
        );
        gcra(
            bench,
            &format!("keyed-str-{size}"),
            || Traffic::uniform(count, text_key),
            1,
            Outcome::Allowed,
        );
        batch(bench, &format!("keyed-batch-{size}"), count);
    }
    gcra(bench, "keyed-10m", || Traffic::uniform(10_000_000, |key| key), 1, Outcome::Allowed);
    window(bench, "fixed", FixedWindow::new, rate_net::Algorithm::FixedWindow);
    window(bench, "sliding", SlidingWindow::<8>::new, rate_net::Algorithm::SlidingWindowLog);
    window(bench, "counter", SlidingCounter::new, rate_net::Algorithm::SlidingWindowCounter);
}
