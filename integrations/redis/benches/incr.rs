//! Times remote limiters beside the usual INCR-and-EXPIRE script, on a server of its own.
//!
//! `cargo bench -p ratecore-redis [-- FILTER...]` runs the cases whose names contain a filter.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/remote/server.rs"]
mod server;

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use ratecore::{FixedWindow, Gcra, Quota, SlidingWindow, Suspension};
use ratecore_redis::{Options, RedisStore, Remote, RemoteLease, RemoteLimiter, Rule};
use redis::aio::MultiplexedConnection;
use redis::io::tcp::TcpSettings;
use redis::{Client, IntoConnectionInfo, Script};
use server::Server;
use tokio::task::JoinSet;

const INCR: &str = "local count = redis.call('INCR', KEYS[1])
if count == 1 then redis.call('EXPIRE', KEYS[1], ARGV[1]) end
return count";

/// Odd, so that the median is a measured round.
const ROUNDS: usize = 15;
const TURN: Duration = Duration::from_millis(25);
const DISTANCE: Duration = Duration::from_micros(500);
const SIXTY: Quota = Quota::per_hour(60);
const PLENTY: Quota = Quota::per_hour(u32::MAX);
const MILLION: u64 = 1_000_000;

/// Which key a caller's `n`th request is for, and which of two gateways takes it.
#[derive(Clone, Copy, PartialEq)]
enum Traffic {
    /// Each key makes 60 requests through one gateway.
    Own,
    New,
    /// Each key makes 60 requests, through each gateway in turn.
    Alternating,
    Hot,
    /// One key that has used its quota.
    Denied,
    /// A million live keys in turn.
    Million,
}

impl Traffic {
    fn request(self, callers: u64, caller: u64, n: u64) -> (usize, u64) {
        match self {
            Self::Own => (0, n / 60 * callers + caller),
            Self::New => (0, n * callers + caller),
            Self::Alternating => (n as usize % 2, n / 60 * callers + caller),
            Self::Hot | Self::Denied => (0, 0),
            Self::Million => (0, (n * callers + caller) % MILLION),
        }
    }
}

/// Decides a request through a gateway, and tells whether it is allowed.
trait Contestant: Send + Sync + 'static {
    fn check(&self, gateway: usize, key: u64) -> impl Future<Output = bool> + Send;
}

struct Incr {
    connections: [MultiplexedConnection; 2],
    script: Script,
    limit: u64,
}

impl Contestant for Incr {
    async fn check(&self, gateway: usize, key: u64) -> bool {
        let mut command = redis::cmd("EVALSHA");
        command.arg(self.script.get_hash()).arg(1).arg(format!("incr:{key}")).arg(3_600);
        let count: u64 = command.query_async(&mut self.connections[gateway].clone()).await.unwrap();
        count <= self.limit
    }
}

impl<A: Rule> Contestant for [RemoteLimiter<A>; 2] {
    async fn check(&self, gateway: usize, key: u64) -> bool {
        self[gateway].check(key).await.unwrap().is_allowed()
    }
}

impl<A: Rule> Contestant for RemoteLease<A> {
    async fn check(&self, _: usize, _: u64) -> bool {
        self.spend(1).await.unwrap().is_allowed()
    }
}

/// A limiter, claimed together with a suspension.
struct Watched(RemoteLimiter<FixedWindow>, RemoteLimiter<Suspension<20>>);

impl Contestant for Watched {
    async fn check(&self, _: usize, key: u64) -> bool {
        let claim = self.0.key(key).claim(1).and(self.1.key(key).claim(0));
        claim.check().await.unwrap().is_allowed()
    }
}

/// A contestant, and how many requests each of its callers has made.
struct Load<C> {
    contestant: Arc<C>,
    traffic: Traffic,
    callers: u64,
    made: AtomicU64,
}

impl<C: Contestant> Load<C> {
    /// Has every caller make `each` requests, one after another.
    async fn run(&self, each: u64) -> Duration {
        let (traffic, callers, from) =
            (self.traffic, self.callers, self.made.fetch_add(each, Relaxed));
        let (start, mut tasks) = (Instant::now(), JoinSet::new());
        for caller in 0..callers {
            let contestant = self.contestant.clone();
            tasks.spawn(async move {
                for n in from..from + each {
                    let (gateway, key) = traffic.request(callers, caller, n);
                    assert_eq!(contestant.check(gateway, key).await, traffic != Traffic::Denied);
                }
            });
        }
        tasks.join_all().await;
        start.elapsed()
    }

    /// Warms up, and returns the load with how many requests of each caller fill a turn.
    async fn warm(contestant: C, traffic: Traffic, callers: u64) -> (Self, u64) {
        let load = Self { contestant: Arc::new(contestant), traffic, callers, made: 0.into() };
        if traffic == Traffic::Denied {
            while load.contestant.check(0, 0).await {}
        }
        load.run(if traffic == Traffic::Million { MILLION / callers } else { 1 }).await;
        let mut each = 60;
        while load.run(each).await < TURN {
            each *= 2;
        }
        (load, each)
    }
}

struct Bench {
    server: Server,
    /// Where the contestants connect.
    url: String,
    filters: Vec<String>,
}

impl Bench {
    fn gateway(&self, options: Options) -> Remote {
        Remote::with_options(RedisStore::open(self.url.as_str()).unwrap(), [7; 16], options)
    }

    fn limiters<A: Rule>(&self, rule: A) -> [RemoteLimiter<A>; 2] {
        [(); 2].map(|()| self.gateway(Options::default()).limiter("bench", rule.clone()))
    }

    async fn incr(&self, traffic: Traffic) -> Incr {
        let address = self.url.as_str().into_connection_info().unwrap();
        let client =
            Client::open(address.set_tcp_settings(TcpSettings::default().set_nodelay(true)))
                .unwrap();
        let connect = async || client.get_multiplexed_async_connection().await.unwrap();
        self.server.query::<String>(&["SCRIPT", "LOAD", INCR]);
        let limit = if traffic == Traffic::Hot { PLENTY } else { SIXTY }.limit().into();
        Incr { connections: [connect().await, connect().await], script: Script::new(INCR), limit }
    }

    fn wants(&self, case: &str) -> bool {
        self.filters.is_empty() || self.filters.iter().any(|filter| case.contains(filter))
    }

    async fn compare(&self, name: &str, traffic: Traffic, callers: u64, ours: impl Contestant) {
        let case = format!("{name}/{callers}");
        if !self.wants(&case) {
            return;
        }
        self.server.query::<()>(&["FLUSHALL"]);
        let (ours, our_turn) = Load::warm(ours, traffic, callers).await;
        let (theirs, their_turn) = Load::warm(self.incr(traffic).await, traffic, callers).await;

        let micros = |time: Duration, each| time.as_secs_f64() * 1e6 / (each * callers) as f64;
        let mut rounds = Vec::new();
        for _ in 0..ROUNDS {
            let ours = micros(ours.run(our_turn).await, our_turn);
            let theirs = micros(theirs.run(their_turn).await, their_turn);
            rounds.push([ours, theirs, theirs / ours]);
        }
        let [ours, theirs, ratio] = [0, 1, 2].map(|column| {
            rounds.sort_by(|a, b| a[column].total_cmp(&b[column]));
            rounds[ROUNDS / 2][column]
        });
        println!("{case:<24}{ours:>9.3} µs{ratio:>9.2}x  INCR {theirs:.2} µs");
    }

    /// Prints the server's memory for each of `keys` keys that have made `requests` requests.
    async fn size(&self, name: &str, rule: impl Rule, keys: u64, requests: u64) {
        if !self.wants(name) {
            return;
        }
        let used =
            || self.server.query::<redis::InfoDict>(&["INFO"]).get::<u64>("used_memory").unwrap();
        self.server.query::<()>(&["FLUSHALL"]);
        let (before, contestant) = (used(), Arc::new(self.limiters(rule)));
        for _ in 0..requests {
            let load = Load {
                contestant: contestant.clone(),
                traffic: Traffic::New,
                callers: 125,
                made: 0.into(),
            };
            load.run(keys / 125).await;
        }
        println!("{name:<24}{:>9} bytes a key, over {keys} keys", (used() - before) / keys);
    }
}

/// The address of a proxy that delays each request as a network between zones would.
fn distant_proxy(port: u16) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("redis://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for client in listener.incoming().map(Result::unwrap) {
            let server = TcpStream::connect(("127.0.0.1", port)).unwrap();
            relay(client.try_clone().unwrap(), server.try_clone().unwrap(), DISTANCE);
            relay(server, client, Duration::ZERO);
        }
    });
    url
}

fn relay(mut from: TcpStream, mut to: TcpStream, delay: Duration) {
    to.set_nodelay(true).unwrap();
    let (sender, chunks) = std::sync::mpsc::channel();
    thread::spawn(move || {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(len @ 1..) = from.read(&mut buffer) {
            let _ = sender.send((Instant::now() + delay, buffer[..len].to_vec()));
        }
    });
    thread::spawn(move || {
        chunks.into_iter().try_for_each(|(due, chunk): (Instant, Vec<u8>)| {
            thread::sleep(due.duration_since(Instant::now()));
            to.write_all(&chunk)
        })
    });
}

#[tokio::main]
async fn main() {
    let filters = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let server = Server::start();
    let mut bench = Bench { url: server.url(), server, filters };
    let (fixed, sliding) = (FixedWindow::new(SIXTY), SlidingWindow::<60>::new(SIXTY));

    for callers in [1, 64] {
        bench.compare("own-fixed", Traffic::Own, callers, bench.limiters(fixed)).await;
        bench.compare("own-gcra", Traffic::Own, callers, bench.limiters(Gcra::new(SIXTY))).await;
        bench.compare("own-sliding", Traffic::Own, callers, bench.limiters(sliding)).await;

        let remote = bench.gateway(Options::default());
        let suspension = Suspension::new(Quota::per_minute(20), Duration::from_secs(300));
        let watched =
            Watched(remote.limiter("bench", fixed), remote.limiter("suspension", suspension));
        bench.compare("own-claim", Traffic::Own, callers, watched).await;

        bench.compare("new", Traffic::New, callers, bench.limiters(fixed)).await;
        bench.compare("alternating", Traffic::Alternating, callers, bench.limiters(fixed)).await;
        bench.compare("denied", Traffic::Denied, callers, bench.limiters(fixed)).await;

        let hot = || bench.limiters(FixedWindow::new(PLENTY));
        bench.compare("hot", Traffic::Hot, callers, hot()).await;
        bench.compare("hot-lease", Traffic::Hot, callers, hot()[0].key(0_u64).lease(1_000)).await;
    }

    bench.compare("million-default", Traffic::Million, 64, bench.limiters(fixed)).await;
    let roomy = bench.gateway(Options { cache_bytes: 512 << 20, ..Options::default() });
    let roomy = [(); 2].map(|()| roomy.limiter("bench", fixed));
    bench.compare("million-cached", Traffic::Million, 64, roomy).await;

    bench.size("size-fixed", fixed, MILLION, 1).await;
    bench.size("size-sliding", sliding, 10_000, 60).await;

    bench.url = distant_proxy(bench.server.port());
    for callers in [4, 64] {
        bench.compare("distant-fixed", Traffic::Own, callers, bench.limiters(fixed)).await;
        bench.compare("distant-sliding", Traffic::Own, callers, bench.limiters(sliding)).await;
    }
}
