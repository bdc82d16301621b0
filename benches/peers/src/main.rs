//! Times ratecore beside its peers: `cargo peers [--tsv] [FILTER]...`.

mod backoff;
mod harness;
mod headers;
mod keyed;
mod outcome;
mod owned;
mod rough;
mod shared;
mod tails;
mod tower;

use clap::Parser;

fn main() {
    let bench = harness::Bench::parse();
    if bench.tails {
        return tails::run();
    }
    owned::run(&bench);
    shared::run(&bench);
    keyed::run(&bench);
    rough::run(&bench);
    headers::run(&bench);
    backoff::run(&bench);
    tower::run(&bench);
}
