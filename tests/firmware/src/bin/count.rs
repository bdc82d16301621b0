//! Makes each call that `run` counts, and prints its name.
#![no_std]
#![no_main]

use core::hint::black_box;
use core::time::Duration;

use better_bucket::{BucketConfig, BucketCore};
use firmware::{board, println};
use ratecore::client::{Backoff, Cost, Outcome, Pacer, Turn};
use ratecore::headers::Report;
use ratecore::limiter::{Bucket, Secret, buckets_for};
use ratecore::time::TickClock;
use ratecore::{
    Algorithm, Clock, FixedWindow, Gcra, Instant, KeyedLimiter, Limiter, Quota, SharedLimiter,
    SlidingCounter, SlidingWindow,
};

firmware::program!(run, || ());

const QUOTA: Quota = Quota::per_minute(600);
/// Its interval, 99,833,610.6 ns, is not a whole number of nanoseconds.
const FRACTIONAL: Quota = Quota::per_minute(601);
/// Whole decisions are counted in a build of their own. In one program, a function that both
/// forms call would work out every figure even for a bare verdict.
const KEPT: bool = cfg!(keep_decisions);
const COST: u32 = 40;
const START: Instant = Instant::from_secs(3 * 86_400);

/// The trace names the function of every instruction. Those between this one's two halves count.
#[unsafe(no_mangle)]
#[inline(never)]
fn counted_call(call: &mut dyn FnMut()) {
    black_box(call)();
    black_box(());
}

/// Counts `call` as a function of its own, which loads its input and stores its output.
fn counted<I, O>(input: I, call: impl Fn(&mut I) -> O) -> O {
    let mut frame = (input, None);
    let both = &mut frame;
    counted_call(&mut move || both.1 = Some(call(&mut both.0)));
    frame.1.expect("the call was made")
}

/// Sends twice the quota for over two periods, so windows end and some requests are denied.
fn drive(name: &str, mut is_allowed: impl FnMut(Instant) -> bool) {
    let form = if KEPT { "-kept" } else { "" };
    let mut denials = 0;
    for request in 0..64 {
        let allowed = is_allowed(START + request * Duration::from_millis(2_100));
        denials += u32::from(!allowed);
        println!("{name}{form}{}", if allowed { "" } else { "-denied" });
    }
    assert!((10..40).contains(&denials), "{name} denied {denials}");
}

fn owned<A: Algorithm + Copy>(name: &str, rule: A) {
    let mut limiter = Limiter::new(rule);
    drive(name, |now| {
        let input = (&mut limiter, now, COST);
        if KEPT {
            counted(input, |(it, now, cost)| it.check_at(*now, *cost)).is_allowed()
        } else {
            counted(input, |(it, now, cost)| it.check_at(*now, *cost).is_allowed())
        }
    });
}

/// It takes a `Duration`, which is made outside the count as an `Instant` is.
fn better_bucket(name: &str, quota: Quota) {
    let since_boot = |now: Instant| Duration::from_nanos(now.as_nanos());
    let config = BucketConfig::new(quota.burst(), quota.limit(), quota.period(), quota.burst());
    let config = config.unwrap();

    let bucket = BucketCore::new(config, Duration::ZERO);
    drive(name, |now| {
        let input = (&bucket, since_boot(now), COST);
        if KEPT {
            let decision = counted(input, |(it, now, cost)| it.acquire_at(*cost, *now));
            decision == better_bucket::Decision::Allowed
        } else {
            counted(input, |(it, now, cost)| it.try_acquire_at(*cost, *now))
        }
    });
}

fn shared_and_keyed() {
    let shared = SharedLimiter::new(Gcra::new(QUOTA));
    drive("gcra-shared", |now| {
        counted((&shared, now, COST), |(it, now, cost)| it.check_at(*now, *cost).is_allowed())
    });

    let table: [_; buckets_for(20)] = Bucket::table();
    let builder = KeyedLimiter::builder(Gcra::new(QUOTA), Secret::from_bytes([7; 16]));
    let mut keyed = builder.build_in(table).unwrap();
    // A key's first request also has to find it a slot.
    let mut check = |key: u32, now, cost| {
        counted((&mut keyed, key, now, cost), |(it, key, now, cost)| {
            it.check_at(*key, *now, *cost).is_allowed()
        })
    };
    for key in 0..10 {
        assert!(check(key, START, 1));
        println!("gcra-keyed-new");
    }
    drive("gcra-keyed", |now| check(0, now, COST));
}

fn client() {
    let decision = Limiter::new(Gcra::new(QUOTA)).check_at(START, COST);
    let mut buffer = [0; 128];
    let len = counted((decision, &mut buffer), |(it, buffer)| it.headers().write_to(*buffer));
    println!("headers-write");

    let mut lines = str::from_utf8(&buffer[..len.unwrap()]).unwrap().lines();
    let fields = [(); 3].map(|()| lines.next().and_then(|line| line.split_once(": ")).unwrap());
    let report = counted(fields, |fields| Report::read(200, *fields));
    assert_eq!(report.binding().and_then(|quota| quota.remaining()), Some(560));
    println!("headers-read");

    let backoff = Backoff::exponential(Duration::from_secs(1), Duration::from_secs(60));
    assert!(counted(backoff.delays_with_seed(7), Iterator::next).is_some());
    println!("backoff");

    let pacer = Pacer::with_clock([], START);
    for _ in 0..4 {
        counted((&pacer, &report), |(pacer, report)| match pacer.ask(Cost::ONE) {
            Turn::Go(ticket) => ticket.tell(Outcome::Answered(report)),
            Turn::Wait(_) | Turn::Never => panic!("the quota has room"),
        });
        println!("pacer-round-trip");
    }
}

fn run() {
    owned("gcra", Gcra::new(QUOTA));
    owned("gcra-fractional", Gcra::new(FRACTIONAL));
    owned("fixed", FixedWindow::new(QUOTA));
    owned("fixed-aligned", FixedWindow::new(QUOTA).aligned_to(Instant::ZERO));
    owned("sliding", SlidingWindow::<32>::new(QUOTA));
    owned("counter", SlidingCounter::new(QUOTA));
    better_bucket("better-bucket", QUOTA);
    better_bucket("better-bucket-fractional", FRACTIONAL);
    if KEPT {
        return;
    }
    shared_and_keyed();
    client();

    let clock: TickClock = TickClock::new(board::HERTZ, || 1 << 31);
    assert!(counted(&clock, |clock| clock.now()) > Instant::ZERO);
    println!("tick-clock");
}
