//! The algorithms and limiters against models, the contract and timelines.

mod allocation;
mod claims;
mod clocks;
mod contract;
mod keyed;
mod model;
mod models;
mod quotas;
mod saving;
mod strategies;
mod suspension;
mod threads;
mod timelines;
mod waiting;

use core::time::Duration;

use ratecore::Instant;

const NANO: Duration = Duration::from_nanos(1);

fn at(secs: u64) -> Instant {
    Instant::from_secs(secs)
}

fn secs(secs: u64) -> Duration {
    Duration::from_secs(secs)
}

/// Runs the generic function `$test` with each algorithm's constructor.
macro_rules! each_algorithm {
    ($test:ident $(, $argument:expr)*) => {{
        $test(ratecore::FixedWindow::new $(, $argument)*);
        $test(ratecore::SlidingWindow::<64>::new $(, $argument)*);
        $test(ratecore::SlidingCounter::new $(, $argument)*);
        $test(ratecore::Gcra::new $(, $argument)*);
    }};
}
use each_algorithm;
