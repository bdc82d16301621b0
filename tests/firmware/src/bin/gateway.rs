//! The example to copy: a gateway that limits its sensors, and paces its own uploads.
//!
//! It has no allocator. Its time comes from a hardware counter, which wraps during the run.
#![no_std]
#![no_main]

use core::time::Duration;

use firmware::{board, eprintln, println};
use ratecore::client::{Backoff, Cost, Delays, Outcome, Pacer, Turn};
use ratecore::headers::Report;
use ratecore::limiter::{Bucket, Secret, buckets_for};
use ratecore::time::TickClock;
use ratecore::{
    Clock, Decision, FixedWindow, Gcra, Instant, KeyedLimiter, Limiter, Quota, SharedLimiter,
    SlidingCounter, SlidingWindow,
};

firmware::program!(|| eprintln!("stack {}", board::peak_stack(run)), on_timer);

const BEAT_MICROS: u32 = 500_000;
const RUN_UNTIL: Instant = Instant::from_secs(450);
const SENSORS: usize = 20;
const RECONNECT: Backoff = Backoff::exponential(Duration::from_secs(1), Duration::from_secs(20));

static CLOCK: TickClock = TickClock::new(board::HERTZ, board::ticks);

/// Airtime, which the interrupt handler's beacons and the main loop's replies both use.
static RADIO: SharedLimiter<Gcra, Beats> =
    SharedLimiter::with_clock(Gcra::new(Quota::per_minute(190).with_burst(8)), Beats);

/// Each sensor's state. It is empty until `run` supplies the secret.
static TABLE: [Bucket<FixedWindow>; buckets_for(SENSORS)] = Bucket::table();

static PACER: Pacer<0, Beats> = Pacer::with_clock([], Beats);

/// `CLOCK`, rounded so that fast and slow boards print the same. Yours would pass `&CLOCK`.
struct Beats;

impl Clock for Beats {
    fn now(&self) -> Instant {
        let beat = u64::from(BEAT_MICROS) * 1_000;
        Instant::from_nanos((CLOCK.now().as_nanos() + beat / 2) / beat * beat)
    }
}

fn on_timer() {
    println!("beacon: {:?}", RADIO.check().verdict());
}

fn run() {
    // On a device, take both from its random number generator.
    let (secret, seed) = (Secret::from_bytes(*b"not random bytes"), 7);

    let sensors = KeyedLimiter::builder(FixedWindow::new(Quota::per_minute(5)), secret)
        .clock(Beats)
        .build_in(&TABLE)
        .expect("the table was sized by `buckets_for`")
        .into_shared();
    let mut uplink = Uplink::new(seed);
    let mut traffic = fastrand::Rng::with_seed(seed);

    board::start_timer(BEAT_MICROS);
    let (mut last_ticks, mut wrapped) = (0, false);
    while Beats.now() < RUN_UNTIL {
        board::wait_for_interrupt();
        wrapped |= board::ticks() < last_ticks;
        last_ticks = board::ticks();

        let sensor = traffic.u8(..SENSORS as u8);
        let decision = sensors.check(sensor);
        if RADIO.check().is_allowed() {
            println!("sensor {sensor}: {}", head(&decision, &mut [0; 128]).escape_debug());
        }
        if decision.is_allowed() {
            uplink.upload();
        }
    }
    assert!(wrapped, "the run is meant to outlast the counter");
}

/// The header lines that tell a client about `decision`.
fn head<'a>(decision: &Decision, buffer: &'a mut [u8; 128]) -> &'a str {
    let len = decision.headers().write_to(buffer).expect("128 bytes hold the default dialect");
    str::from_utf8(&buffer[..len]).expect("headers are ASCII")
}

/// The gateway as a client of a server, whose limits it learns from the responses.
struct Uplink {
    server: Server,
    delays: Delays,
}

impl Uplink {
    fn new(seed: u64) -> Self {
        Self { server: Server::new(), delays: RECONNECT.delays_with_seed(seed) }
    }

    fn upload(&mut self) {
        let ticket = match PACER.ask(Cost::ONE) {
            Turn::Go(ticket) => ticket,
            Turn::Wait(wait) => return println!("upload: held for {wait:?}"),
            Turn::Never => return println!("upload: too large"),
        };
        let mut buffer = [0; 128];
        let Some((status, head)) = self.server.answer(&mut buffer) else {
            ticket.tell(Outcome::NotSent);
            let delay = self.delays.next().expect("delays are endless");
            PACER.pause(delay);
            return println!("upload: no link, backing off for {delay:?}");
        };
        let report = Report::read(status, head.lines().filter_map(|line| line.split_once(':')));
        ticket.tell(Outcome::Answered(&report));
        self.delays = RECONNECT.delays_with_seed(Beats.now().as_nanos());
        println!(
            "upload: {status}, {:?} left",
            report.binding().and_then(|quota| quota.remaining())
        );
    }
}

/// Stands in for the far end, with two limits that must both agree and an outage.
struct Server(Limiter<(SlidingWindow<8>, SlidingCounter), Beats>);

impl Server {
    const OUTAGE: core::ops::Range<Instant> = Instant::from_secs(100)..Instant::from_secs(160);

    const fn new() -> Self {
        let rules = const {
            let short = SlidingWindow::new(Quota::new(8, Duration::from_secs(10)));
            (short, SlidingCounter::new(Quota::per_minute(30)))
        };
        Self(Limiter::with_clock(rules, Beats))
    }

    fn answer<'a>(&mut self, buffer: &'a mut [u8; 128]) -> Option<(u16, &'a str)> {
        if Self::OUTAGE.contains(&Beats.now()) {
            return None;
        }
        let decision = self.0.check();
        Some((if decision.is_allowed() { 200 } else { 429 }, head(&decision, buffer)))
    }
}
