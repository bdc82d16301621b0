//! QEMU's `virt`, with its machine timer.

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use riscv::interrupt::Interrupt;

pub const MEGAHERTZ: u32 = 10;

const TIME: *mut u32 = 0x0200_bff8 as _;
const DEADLINE: *mut u64 = 0x0200_4000 as _;

static PERIOD: AtomicU32 = AtomicU32::new(0);

/// The low half of the timer.
pub fn ticks() -> u32 {
    // SAFETY: this is the timer's register.
    unsafe { TIME.read_volatile() }
}

pub fn start_timer(period: u32) {
    PERIOD.store(period, Relaxed);
    // SAFETY: these are the timer's registers, and no critical section is open.
    unsafe {
        TIME.write_volatile(0);
        DEADLINE.write_volatile(period.into());
        riscv::interrupt::enable_interrupt(Interrupt::MachineTimer);
        riscv::interrupt::enable();
    }
}

#[riscv_rt::core_interrupt(Interrupt::MachineTimer)]
fn machine_timer() {
    // SAFETY: once the timer runs, only this handler uses the register.
    unsafe { DEADLINE.write_volatile(DEADLINE.read_volatile() + u64::from(PERIOD.load(Relaxed))) };
    super::interrupt();
}
