//! What a thread does when it collides with another.

/// About two microseconds on a server. Moving a cache line between cores takes as long as a
/// dozen decisions, so threads that collide again and again get more done by taking turns.
const TURN: u32 = 10_000;

/// About as long as a cache line takes to go to a distant core and be written there.
#[cfg(target_has_atomic = "64")]
const GLANCE: u32 = 600;

/// Lets other threads get on for a moment.
#[cold]
pub(crate) fn stand_aside() {
    spin(TURN);
}

/// After a lost race, stands aside only if the others are `still_busy` a moment later.
/// A collision by chance then costs little.
#[cfg(target_has_atomic = "64")]
#[cold]
pub(crate) fn give_way(still_busy: impl FnOnce() -> bool) {
    spin(GLANCE);
    if still_busy() {
        stand_aside();
    }
}

/// Not `spin_loop`: a hypervisor takes a long run of those as a cue to deschedule the core.
fn spin(rounds: u32) {
    (0..rounds).for_each(|round| _ = core::hint::black_box(round));
}
