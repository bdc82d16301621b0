//! Runs the peers through the client simulation of the tests, and times the pacer.

mod plot;
mod rivals;
#[allow(dead_code, unused_imports, reason = "the tests use more of it")]
#[path = "../../../../../tests/client/sim/mod.rs"]
mod sim;
mod timing;

use std::path::PathBuf;

use clap::Parser;
use ratecore::Quota;
use sim::{Load, Run, Scenario};

const SEEDS: u64 = 10;
const POOLS: [usize; 2] = [8, 64];

/// Runs the peers through the client simulation, and times the pacer
#[derive(Parser)]
enum Command {
    /// Print every client's worst run on every server, as Markdown
    Table,
    /// Draw the first minutes against Lisoloo, as SVG
    Plot { file: PathBuf },
    /// Time asking and telling the pacer
    Time,
}

fn main() -> std::io::Result<()> {
    match Command::parse() {
        Command::Table => table(),
        Command::Plot { file } => std::fs::write(file, plot::draw())?,
        Command::Time => timing::run(),
    }
    Ok(())
}

fn table() {
    println!(
        "| Server | ratecore | backon | Sleeping on `Retry-After` | governor | governor, tuned |"
    );
    println!("|---|---|---|---|---|---|");
    for scenario in &Scenario::ALL {
        let server = (scenario.server)();
        let governor = |quota: Option<Quota>| {
            let run = |quota| cell(scenario, |load| rivals::governor(&server, quota, load));
            quota.map(run).unwrap_or_default()
        };
        let cells = [
            cell(scenario, |load| sim::ours(&server, scenario.told, load)),
            cell(scenario, |load| rivals::backon(&server, load)),
            cell(scenario, |load| rivals::sleeper(&server, load)),
            governor(scenario.told),
            governor(scenario.told.map(tuned)),
        ];
        println!("| {} | {} |", scenario.name, cells.join(" | "));
    }
}

/// No burst, and a margin of 0.1% for uneven latency.
fn tuned(quota: Quota) -> Quota {
    Quota::new(quota.limit(), quota.period() + quota.period() / 1_000).with_burst(1)
}

/// The worst of the seeds: failed attempts for each pool, then lateness, losses and suspension.
fn cell(scenario: &Scenario, client: impl Fn(&Load) -> Run) -> String {
    let (mut late, mut lost, mut suspended) = (f64::MIN, 0, false);
    let [few, many] = POOLS.map(|workers| {
        let failures = (0..SEEDS).map(|seed| {
            let load = Load::standard(workers, seed);
            let (run, ideal) = (client(&load), sim::ideal(&(scenario.server)(), &load));
            late = late.max(run.finish().div_duration_f64(ideal.finish()) - 1.0);
            (lost, suspended) = (lost.max(run.lost), suspended || run.suspended);
            run.responses.len() - run.count(200)
        });
        failures.max().unwrap_or_default()
    });
    let lost = if lost > 0 { format!(", **{lost} lost**") } else { String::new() };
    let suspended = if suspended { ", **suspended**" } else { "" };
    format!("{few} / {many}, {:+.1}%{lost}{suspended}", late * 100.0)
}
