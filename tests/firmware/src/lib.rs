//! What the programs in `bin/` need from a board. Each runs unchanged on the host, too.
#![no_std]

#[cfg(not(target_os = "none"))]
extern crate std;

pub mod board;

#[cfg(target_os = "none")]
pub use semihosting::{eprintln, println, process::exit};
#[cfg(not(target_os = "none"))]
pub use std::{eprintln, println, process::exit};

/// Makes `$run` the program, and `$on_timer` the handler of [`board::start_timer`]'s interrupt.
#[macro_export]
macro_rules! program {
    ($run:expr, $on_timer:expr) => {
        #[unsafe(export_name = "main")]
        extern "C" fn start() -> ! {
            $run();
            $crate::exit(0)
        }

        #[unsafe(export_name = "on_timer")]
        fn timer_handler() {
            $on_timer();
        }

        #[cfg(target_os = "none")]
        #[panic_handler]
        fn panic(panic: &core::panic::PanicInfo) -> ! {
            $crate::eprintln!("{panic}");
            $crate::exit(1)
        }
    };
}
