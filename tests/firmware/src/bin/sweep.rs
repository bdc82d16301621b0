//! Runs random quotas, times and costs of every magnitude, and prints a digest of the answers.
//! A 32-bit processor must print what the host does.
#![no_std]
#![no_main]

use core::fmt::{self, Write};
use core::hash::Hasher;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};
use core::time::Duration;

use fastrand::Rng;
use firmware::{board, println};
use ratecore::client::{Backoff, Jitter};
use ratecore::headers::{Dialect, Report};
use ratecore::limiter::{Bucket, Secret, buckets_for};
use ratecore::persist::Persist;
use ratecore::{
    FixedWindow, Gcra, Instant, KeyedLimiter, Limit, Limiter, Quota, SharedLimiter, SlidingCounter,
    SlidingWindow, Suspension,
};
use siphasher::sip::SipHasher13;

firmware::program!(run, on_timer);

const ROUNDS: u64 = 150;
const REQUESTS: u32 = 40;

fn run() {
    const EDGE: Instant = Instant::from_millis(1_234);
    const SUSPENSION: Suspension<4> = Suspension::new(Quota::per_hour(4), Duration::from_secs(9));

    sweep("gcra", |rng, out| timeline(Gcra::new, rng, out));
    sweep("fixed", |rng, out| timeline(FixedWindow::new, rng, out));
    sweep("aligned", |rng, out| timeline(|q| FixedWindow::new(q).aligned_to(EDGE), rng, out));
    sweep("sliding", |rng, out| timeline(SlidingWindow::<8>::new, rng, out));
    sweep("counter", |rng, out| timeline(SlidingCounter::new, rng, out));
    sweep("tuple", |rng, out| {
        timeline(|q| (Gcra::new(q), SlidingCounter::new(q), SUSPENSION), rng, out)
    });
    sweep("keyed", keyed);
    sweep("headers", headers);
    sweep("backoff", backoff);
    race();
}

struct Digest(SipHasher13);

impl Write for Digest {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.write(text.as_bytes());
        Ok(())
    }
}

fn sweep(name: &str, round: fn(&mut Rng, &mut Digest) -> fmt::Result) {
    for seed in 0..ROUNDS {
        let mut digest = Digest(SipHasher13::new());
        round(&mut Rng::with_seed(seed), &mut digest).unwrap();
        println!("{name} {seed} {:016x}", digest.0.finish());
    }
}

/// A number up to `most`, as likely to have any number of digits as any other.
fn up_to(most: u64, rng: &mut Rng) -> u64 {
    rng.u64(..=most) >> rng.u32(..=most.max(1).ilog2())
}

fn any_quota(rng: &mut Rng) -> Quota {
    loop {
        let limit = up_to(u32::MAX.into(), rng) as u32;
        if let Ok(quota) = Quota::try_new(limit, Duration::from_nanos(up_to(1 << 59, rng))) {
            assert_eq!(heapless::format!(64; "{quota}").unwrap().parse(), Ok(quota));
            return quota;
        }
    }
}

/// Times and costs that are sometimes within `quota`, and sometimes not.
fn requests(quota: Quota, rng: &mut Rng) -> impl Iterator<Item = (Instant, u32)> + use<> {
    let mut rng = rng.fork();
    let mut now = Instant::from_nanos(up_to(u64::MAX, &mut rng));
    (0..REQUESTS).map(move |_| {
        now += Duration::from_nanos(up_to(quota.period().as_nanos() as u64, &mut rng));
        (now, (rng.u32(..=quota.limit()) >> rng.u32(..4)) + rng.u32(..2))
    })
}

fn timeline<A: Persist>(rule: fn(Quota) -> A, rng: &mut Rng, out: &mut Digest) -> fmt::Result {
    let quota = any_quota(rng);
    let mut limiter = Limiter::new(rule(quota));
    for (now, cost) in requests(quota, rng) {
        write!(out, "{:?}", limiter.check_at(now, cost))?;
        match rng.u8(..16) {
            0 => limiter.at(now).charge(cost),
            1 => limiter.at(now).refund(now, cost),
            2 => {
                let mut buffer = [0; 256];
                let saved = limiter.at(now).save(&mut buffer).unwrap();
                out.0.write(saved);
                limiter.at(now).restore(saved, None).unwrap();
            }
            _ => {}
        }
    }
    Ok(())
}

/// Has more keys than slots, so that some find the table full.
fn keyed(rng: &mut Rng, out: &mut Digest) -> fmt::Result {
    let (quota, secret) = (any_quota(rng), Secret::from_bytes(rng.u128(..).to_le_bytes()));
    let table: [_; buckets_for(8)] = Bucket::table();
    let mut limiter =
        KeyedLimiter::builder(FixedWindow::new(quota), secret).build_in(table).unwrap();
    for (now, cost) in requests(quota, rng) {
        for _ in 0..4 {
            write!(
                out,
                "{:?}",
                limiter.check_at(("sensor", usize::from(rng.u8(..24))), now, cost)
            )?;
        }
    }
    // Saved keys are their hashes, so a table saved here is one that the host can restore.
    out.0.write(limiter.save_at(Instant::ZERO, &mut [0; 512]).unwrap());
    Ok(())
}

fn headers(rng: &mut Rng, out: &mut Digest) -> fmt::Result {
    use Dialect::{Draft7, Draft12, Named, Triple, XTriple};

    let quota = any_quota(rng);
    let mut limiter = Limiter::new((Gcra::new(quota), FixedWindow::new(any_quota(rng))));
    let dialects = [Triple, XTriple, Draft7, Named, Draft12];
    for ((now, cost), dialect) in requests(quota, rng).zip(dialects) {
        let itemized = limiter.at(now).claim(cost).check_itemized();
        let mut buffer = [0; 256];
        let len = itemized.headers().dialect(dialect).write_to(&mut buffer).unwrap();
        let head = str::from_utf8(&buffer[..len]).unwrap();
        let report = Report::read(429, head.lines().filter_map(|line| line.split_once(':')));
        write!(out, "{head}{report:?}")?;
    }
    Ok(())
}

fn backoff(rng: &mut Rng, out: &mut Digest) -> fmt::Result {
    let [first, cap] = [(); 2].map(|()| Duration::from_nanos(up_to(u64::MAX, rng)));
    for jitter in [Jitter::None, Jitter::Full, Jitter::Equal, Jitter::Decorrelated] {
        let delays = Backoff::exponential(first, cap).jitter(jitter).delays_with_seed(rng.u64(..));
        delays.take(10).try_for_each(|delay| write!(out, "{delay:?}"))?;
    }
    Ok(())
}

static CONTESTED: SharedLimiter<Gcra, Instant> =
    SharedLimiter::with_clock(Gcra::new(Quota::per_day(50_000)), Instant::ZERO);
static TAKEN_BY_HANDLER: AtomicU32 = AtomicU32::new(0);

fn on_timer() {
    let taken = TAKEN_BY_HANDLER.load(Relaxed) + u32::from(CONTESTED.check().is_allowed());
    TAKEN_BY_HANDLER.store(taken, Relaxed);
}

/// Interrupts land in the middle of the main loop's checks. A lost update would admit too many.
fn race() {
    board::start_timer(1_009);
    let taken = (0..).take_while(|_| CONTESTED.check().is_allowed()).count();
    let by_handler = TAKEN_BY_HANDLER.load(Relaxed);
    assert!(by_handler > 1_000 || !cfg!(target_os = "none"), "too few interrupts to tell");
    println!("race {}", taken as u32 + by_handler);
}
