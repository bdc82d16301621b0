//! Links the parts of ratecore that `--cfg part="…"` names, to be weighed and inspected, not run.
//!
//! Each part is a set of functions whose arguments the optimiser cannot see, so every path stays.
#![no_std]
#![no_main]

use core::hint::black_box;
use core::time::Duration;

use better_bucket::BucketCore;
use firmware as _;
use ratecore::client::{
    Backoff, Cost, Delays, GiveUp, Idempotency, Outcome, Pacer, Retries, RetryPolicy, Turn,
};
use ratecore::headers::{BufferTooSmall, Headers, Reader, Report};
use ratecore::limiter::{Bucket, Secret, TableError};
use ratecore::persist::{RestoreError, SaveError};
use ratecore::time::TickClock;
use ratecore::{
    Algorithm, Clock, Decision, DefaultClock, FixedWindow, Gcra, Instant, Itemized, KeyedLimiter,
    Limit, Limiter, Quota, SharedKeyedLimiter, SharedLimiter, SlidingCounter, SlidingWindow,
    Suspension,
};

type Sliding = SlidingWindow<32>;
type Windows = (FixedWindow, Sliding, SlidingCounter, Suspension<4>);
type Combined = (Gcra, Windows);
type Table<A> = KeyedLimiter<A, DefaultClock, &'static mut [Bucket<A>]>;
type SharedTable<A> = SharedKeyedLimiter<A, DefaultClock, &'static [Bucket<A>]>;

macro_rules! parts {
    ($($name:literal: $($function:expr),+;)+) => {
        $(if cfg!(part = $name) {
            $(black_box($function as *const ());)+
        })+
    };
}

#[unsafe(no_mangle)]
extern "C" fn main() -> ! {
    parts! {
        "gcra-verdict": is_allowed::<Gcra>;
        "gcra-four-calls": four_calls::<Gcra>;
        "gcra": check::<Gcra>;
        "fixed": check::<FixedWindow>;
        "sliding": check::<Sliding>;
        "counter": check::<SlidingCounter>;
        "combined": check::<Combined>, itemize::<Combined>;
        "verbs": verbs::<Combined>, Limiter::<Combined>::idle_at;
        "shared": check_shared::<Gcra>;
        "keyed": check_key::<Gcra>;
        "keyed-windows": check_key::<Windows>;
        "keyed-shared": check_shared_key::<Combined>;
        "keyed-setup": build_table;
        "clock": <TickClock as Clock>::now;
        "accessors": Decision::remaining, Decision::retry_after, Decision::reset;
        "gcra-setup": Gcra::new;
        "windows-setup": FixedWindow::new, Sliding::new, SlidingCounter::new;
        "quota-text": str::parse::<Quota>;
        "saving": save, restore;
        "headers-write": Decision::headers, write_headers;
        "headers-itemized": Itemized::headers, write_fields;
        "headers-read": read_headers;
        "backoff": Backoff::delay, <Delays as Iterator>::next;
        "retry": start_retries, retry;
        "pacer": pace;
        "better-bucket": BucketCore::acquire_at;
        "better-bucket-verdict": BucketCore::try_acquire_at;
        "planted-division": check::<Planted<true>>;
        "planted-panic": check::<Planted<false>>;
    }
    halt()
}

fn is_allowed<A: Algorithm>(limiter: &mut Limiter<A>, now: Instant, cost: u32) -> bool {
    limiter.check_at(now, cost).is_allowed()
}

fn four_calls<A: Algorithm>(limiter: &mut Limiter<A>, now: Instant, cost: u32) {
    black_box(&black_box(&mut *limiter).check_at(black_box(now), black_box(cost)));
    black_box(&black_box(&mut *limiter).check_at(black_box(now), black_box(cost)));
    black_box(&black_box(&mut *limiter).check_at(black_box(now), black_box(cost)));
    black_box(&black_box(&mut *limiter).check_at(black_box(now), black_box(cost)));
}

fn check<A: Algorithm>(limiter: &mut Limiter<A>, now: Instant, cost: u32) -> Decision {
    limiter.check_at(now, cost)
}

fn itemize<A: Algorithm>(limiter: &mut Limiter<A>, now: Instant, cost: u32) -> Itemized {
    limiter.at(now).claim(cost).check_itemized()
}

fn verbs<A: Algorithm>(
    limiter: &mut Limiter<A>,
    now: Instant,
    then: Instant,
    cost: u32,
) -> Decision {
    limiter.at(now).charge(cost);
    black_box(&mut *limiter).at(now).refund(then, cost);
    black_box(limiter).at(now).peek(cost)
}

fn check_shared<A: Algorithm>(limiter: &SharedLimiter<A>, now: Instant, cost: u32) -> Decision {
    limiter.check_at(now, cost)
}

fn check_key<A: Algorithm>(table: &mut Table<A>, key: &[u8], now: Instant, cost: u32) -> Decision {
    table.check_at(key, now, cost)
}

fn check_shared_key<A: Algorithm>(
    table: &SharedTable<A>,
    (key, tier): ((&str, u32), usize),
    now: Instant,
    cost: u32,
) -> Decision {
    table.key(key).tier(tier).at(now).check_n(cost)
}

fn build_table(
    rule: Gcra,
    secret: Secret,
    storage: &'static mut [Bucket<Gcra>],
) -> Result<Table<Gcra>, TableError> {
    KeyedLimiter::builder(rule, secret).build_in(storage)
}

fn save<'a>(it: &mut Limiter<Gcra>, now: Instant, to: &'a mut [u8]) -> Result<&'a [u8], SaveError> {
    it.at(now).save(to)
}

fn restore(
    limiter: &mut Limiter<Gcra>,
    now: Instant,
    saved: &[u8],
    elapsed: Option<Duration>,
) -> Result<(), RestoreError> {
    limiter.at(now).restore(saved, elapsed)
}

fn write_headers(headers: &Headers<'_>, buffer: &mut [u8]) -> Result<usize, BufferTooSmall> {
    headers.write_to(buffer)
}

fn write_fields(headers: Headers<'_>, buffer: &mut [u8]) {
    for (name, value) in headers {
        black_box((name, value.write_to(buffer).ok()));
    }
}

fn read_headers(reader: &Reader, status: u16, fields: &[(&[u8], &[u8])]) -> Report {
    reader.read(status, fields.iter().copied())
}

fn start_retries(policy: &RetryPolicy, idempotency: Idempotency, seed: u64) -> Retries<'static> {
    policy.start_with_seed(idempotency, seed)
}

fn retry(it: &mut Retries<'_>, outcome: Outcome<'_>, spent: Duration) -> Result<Duration, GiveUp> {
    it.after(outcome, spent)
}

fn pace(pacer: &Pacer<1, fn() -> Instant>, cost: Cost, outcome: Outcome<'_>) {
    if let Turn::Go(ticket) = black_box(pacer.ask(cost)) {
        ticket.tell(outcome);
    }
}

/// GCRA with a fault on a path that is seldom taken, to show that the proofs can fail.
struct Planted<const DIVIDES: bool>(Gcra);

impl<const DIVIDES: bool> Algorithm for Planted<DIVIDES> {
    type State = <Gcra as Algorithm>::State;

    const FRESH: Self::State = <Gcra>::FRESH;

    fn assess(&self, state: &Self::State, now: Instant, cost: u32) -> Decision {
        self.0.assess(state, now, cost)
    }

    fn commit(&self, state: &mut Self::State, now: Instant, cost: u32) {
        let cost = match cost {
            ..1_000 => cost,
            _ if DIVIDES => self.0.quota().limit() / cost,
            _ => [1, 2][cost as usize % 4],
        };
        self.0.commit(state, now, cost);
    }

    fn idle_at(&self, state: &Self::State) -> Instant {
        self.0.idle_at(state)
    }

    fn itemize(&self, _: &Self::State, _: Instant, _: u32, _: &mut impl FnMut(ratecore::Member)) {}
}

fn halt() -> ! {
    loop {
        core::hint::spin_loop();
    }
}

#[unsafe(no_mangle)]
fn on_timer() {}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    unsafe extern "C" {
        /// Defined nowhere, so the link fails unless nothing can reach this handler.
        safe fn a_path_to_a_panic_remains() -> !;
    }
    if cfg!(forbid_panics) { a_path_to_a_panic_remains() } else { halt() }
}
