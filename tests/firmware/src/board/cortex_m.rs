//! QEMU's `microbit` (Cortex-M0) and `mps2-an386` (Cortex-M4F).

use cortex_m::peripheral::syst::SystClkSource;

pub use counter::{MEGAHERTZ, ticks};

/// The nRF51's TIMER0.
#[cfg(not(target_abi = "eabihf"))]
mod counter {
    pub const MEGAHERTZ: u32 = 16;

    const START: *mut u32 = 0x4000_8000 as _;
    const CAPTURE: *mut u32 = 0x4000_8040 as _;
    const BIT_MODE: *mut u32 = 0x4000_8508 as _;
    const PRESCALER: *mut u32 = 0x4000_8510 as _;
    const CAPTURED: *mut u32 = 0x4000_8540 as _;
    const THIRTY_TWO_BITS: u32 = 3;

    pub fn start() {
        // SAFETY: these are the timer's registers, and nothing else uses it.
        unsafe {
            BIT_MODE.write_volatile(THIRTY_TWO_BITS);
            PRESCALER.write_volatile(0);
            START.write_volatile(1);
        }
    }

    pub fn ticks() -> u32 {
        // SAFETY: as in `start`.
        unsafe {
            CAPTURE.write_volatile(1);
            CAPTURED.read_volatile()
        }
    }
}

/// The cycle counter in the MPS2's FPGA.
#[cfg(target_abi = "eabihf")]
mod counter {
    pub const MEGAHERTZ: u32 = 25;

    const COUNTER: *mut u32 = 0x4002_8018 as _;

    pub fn start() {
        // SAFETY: this is the counter's register, and nothing else uses it.
        unsafe { COUNTER.write_volatile(0) }
    }

    pub fn ticks() -> u32 {
        // SAFETY: as in `start`.
        unsafe { COUNTER.read_volatile() }
    }
}

pub fn start_timer(period: u32) {
    counter::start();
    let mut systick = cortex_m::Peripherals::take().expect("the timer starts once").SYST;
    systick.set_clock_source(SystClkSource::Core);
    systick.set_reload(period - 1);
    systick.clear_current();
    systick.enable_interrupt();
    systick.enable_counter();
}

#[cortex_m_rt::exception]
fn SysTick() {
    super::interrupt();
}

#[cortex_m_rt::exception]
unsafe fn HardFault(_: &cortex_m_rt::ExceptionFrame) -> ! {
    crate::exit(2)
}
