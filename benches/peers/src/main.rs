//! Times ratecore beside its peers: `cargo peers [--tsv] [FILTER]...`.

mod backoff;
mod harness;
mod headers;

use clap::Parser;

fn main() {
    let bench = harness::Bench::parse();
    headers::run(&bench);
    backoff::run(&bench);
}
