//! A simulated board, whose time passes only while it waits.

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use critical_section as _;

pub const MEGAHERTZ: u32 = 48;

static TICKS: AtomicU32 = AtomicU32::new(0);
static PERIOD: AtomicU32 = AtomicU32::new(0);

pub fn ticks() -> u32 {
    TICKS.load(Relaxed)
}

pub fn start_timer(period: u32) {
    PERIOD.store(period, Relaxed);
}

pub fn run_until_interrupt() {
    TICKS.fetch_add(PERIOD.load(Relaxed), Relaxed);
    super::interrupt();
}
