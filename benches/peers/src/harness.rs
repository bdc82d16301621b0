//! Interleaves contestants and reports the median ratio.

use std::time::{Duration, Instant};

/// Odd, so that the median is a measured round.
const ROUNDS: usize = 21;
/// Long enough to dwarf a clock read and a thread start, short enough that
/// all contestants meet the same machine noise.
const TURN: Duration = Duration::from_millis(8);

/// One side of a comparison.
pub struct Contestant<'a> {
    name: &'static str,
    run: Box<dyn FnMut(u64) + 'a>,
}

impl<'a> Contestant<'a> {
    /// `run(n)` does `n` operations and asserts their outcome.
    pub fn new(name: &'static str, run: impl FnMut(u64) + 'a) -> Self {
        Self { name, run: Box::new(run) }
    }

    fn time(&mut self, operations: u64) -> Duration {
        let start = Instant::now();
        (self.run)(operations);
        start.elapsed()
    }

    /// Warms up, and finds how many operations fill a turn.
    fn operations_per_turn(&mut self) -> u64 {
        let mut operations = 1024;
        while self.time(operations).min(self.time(operations)) < TURN {
            operations *= 2;
        }
        operations
    }
}

/// Runs the chosen cases and prints a row for each.
#[derive(clap::Parser)]
#[command(name = "cargo peers", about = "Times ratecore beside its peers")]
pub struct Bench {
    /// Print tab-separated rows: case, our ns, fastest peer, its ns, ratio
    #[arg(long)]
    tsv: bool,
    /// Print the slowest calls and a flood of keys, instead of the cases
    #[arg(long)]
    pub tails: bool,
    /// Run only the cases whose names contain one of these
    filters: Vec<String>,
}

impl Bench {
    /// Whether `case` was asked for. Test this before costly set-up.
    pub fn wants(&self, case: &str) -> bool {
        self.filters.is_empty() || self.filters.iter().any(|filter| case.contains(filter))
    }

    /// Times `ours` against the fastest of `peers`.
    pub fn compare<'a>(&self, case: &str, ours: Contestant<'a>, peers: Vec<Contestant<'a>>) {
        self.compare_beside(case, ours, peers, Vec::new());
    }

    /// Also times `references`, such as a hardware floor, which do other work
    /// and so never count as the fastest peer.
    pub fn compare_beside<'a>(
        &self,
        case: &str,
        ours: Contestant<'a>,
        peers: Vec<Contestant<'a>>,
        references: Vec<Contestant<'a>>,
    ) {
        if !self.wants(case) {
            return;
        }
        let peer_count = peers.len();
        let mut field: Vec<_> = [ours].into_iter().chain(peers).chain(references).collect();
        let rounds = interleave(&mut field);
        let nanos: Vec<f64> = rounds.iter().map(|turns| median(turns.clone())).collect();
        let fastest = (1..=peer_count)
            .min_by(|&a, &b| nanos[a].total_cmp(&nanos[b]))
            .expect("a case names a peer");
        let ratios = rounds[fastest].iter().zip(&rounds[0]).map(|(peer, ours)| peer / ours);
        let (ours, ratio) = (nanos[0], median(ratios.collect()));
        let (peer, theirs) = (field[fastest].name, nanos[fastest]);

        if self.tsv {
            println!("{case}\t{ours:.2}\t{peer}\t{theirs:.2}\t{ratio:.2}");
            return;
        }
        print!("{case:<30}{ours:>8.2} ns {ratio:>7.2}x  {peer} {theirs:.2}");
        for other in (1..field.len()).filter(|&other| other != fastest) {
            print!("; {} {:.2}", field[other].name, nanos[other]);
        }
        println!();
    }
}

/// Each contestant's nanoseconds per operation, round by round.
fn interleave(field: &mut [Contestant<'_>]) -> Vec<Vec<f64>> {
    let operations: Vec<u64> = field.iter_mut().map(Contestant::operations_per_turn).collect();
    let mut rounds = vec![Vec::new(); field.len()];
    for round in 0..ROUNDS {
        // Rotate, so that nobody always goes first.
        for index in
            (0..field.len()).map(|place| (place + round) % rounds.len()).collect::<Vec<_>>()
        {
            let elapsed = field[index].time(operations[index]);
            rounds[index].push(elapsed.as_nanos() as f64 / operations[index] as f64);
        }
    }
    rounds
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
