/// About two microseconds on a server. Moving a cache line between cores takes as long as a
/// dozen decisions, so threads that collide again and again get more done by taking turns.
const TURN: u32 = 10_000;

/// Lets other threads get on for a moment.
#[cold]
pub(crate) fn stand_aside() {
    // Not `spin_loop`: a hypervisor takes a long run of those as a cue to deschedule the core.
    (0..TURN).for_each(|spin| _ = core::hint::black_box(spin));
}
