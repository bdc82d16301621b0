//! A 32-bit counter that wraps, a periodic interrupt, and a gauge for the stack.

#[cfg_attr(all(target_os = "none", target_arch = "arm"), path = "cortex_m.rs")]
#[cfg_attr(target_arch = "riscv32", path = "riscv.rs")]
#[cfg_attr(not(target_os = "none"), path = "host.rs")]
mod chip;
#[cfg(target_os = "none")]
mod stack;

use core::num::NonZeroU32;
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub use chip::ticks;
#[cfg(target_os = "none")]
pub use stack::peak_stack;

/// How fast [`ticks`] counts. On every board it wraps within 430 seconds.
pub const HERTZ: NonZeroU32 = NonZeroU32::new(chip::MEGAHERTZ * 1_000_000).unwrap();

/// Starts [`ticks`] from zero, and an interrupt every `micros` microseconds, at most 600,000.
pub fn start_timer(micros: u32) {
    chip::start_timer(micros * chip::MEGAHERTZ);
}

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

fn interrupt() {
    on_timer();
    INTERRUPTED.store(true, Relaxed);
}

/// Spins until the next interrupt. A device would sleep, but QEMU's virtual time then skips some.
#[allow(clippy::missing_spin_loop, reason = "the hint makes QEMU leave its fast path")]
pub fn wait_for_interrupt() {
    INTERRUPTED.store(false, Relaxed);
    while !INTERRUPTED.load(Relaxed) {
        #[cfg(not(target_os = "none"))]
        chip::run_until_interrupt();
    }
}

/// The host's stack is not measured.
#[cfg(not(target_os = "none"))]
pub fn peak_stack(run: fn()) -> usize {
    run();
    0
}

unsafe extern "Rust" {
    /// Defined by [`program!`](crate::program).
    safe fn on_timer();
}
