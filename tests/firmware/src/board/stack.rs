//! Measures the stack by painting it, and seeing how much of the paint is gone.

use core::hint::black_box;

const PAINT: u32 = 0xa5c3_5a3c;
/// Words left unpainted for the frame that paints.
const OWN_FRAME: usize = 32;

unsafe extern "C" {
    /// The end of static data. There is no heap, so the stack may grow down to here.
    static mut __sheap: u32;
    static mut _stack_start: u32;
}

/// The most bytes of stack in use at any time during `run`, interrupt handlers included.
#[inline(never)]
pub fn peak_stack(run: fn()) -> usize {
    let (bottom, top) = (&raw mut __sheap, &raw mut _stack_start);
    let free = ((&raw const run).addr() - bottom.addr()) / 4 - OWN_FRAME;
    // SAFETY: these words lie between static data and this frame, and no interrupt is enabled yet.
    (0..free).for_each(|word| unsafe { bottom.add(word).write_volatile(PAINT) });
    black_box(run)();
    // SAFETY: the same words, which were all written above.
    let clean = (0..free).take_while(|&word| unsafe { bottom.add(word).read_volatile() } == PAINT);
    let untouched = 4 * clean.count();
    assert!(untouched > 0, "the stack overflowed");
    top.addr() - bottom.addr() - untouched
}
