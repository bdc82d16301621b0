//! Times ratecore beside its peers: `cargo peers [--tsv] [FILTER]...`.

mod backoff;
mod harness;
mod headers;
mod keyed;
mod outcome;
mod owned;
mod shared;

use clap::Parser;

fn main() {
    let bench = harness::Bench::parse();
    owned::run(&bench);
    shared::run(&bench);
    keyed::run(&bench);
    headers::run(&bench);
    backoff::run(&bench);
}
