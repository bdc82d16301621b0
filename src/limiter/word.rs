//! A state kept in one atomic word, where the algorithm and the target allow it.

#[cfg(not(target_has_atomic = "64"))]
pub(super) use absent::Word;
#[cfg(target_has_atomic = "64")]
pub(super) use native::Word;

#[cfg(target_has_atomic = "64")]
mod native {
    // The word is the whole state and guards no other memory.
    use core::sync::atomic::Ordering::Relaxed;

    use crate::Algorithm;
    use crate::sync::{AtomicU64, give_way};

    /// The state has moved behind the lock, for good.
    const RETIRED: u64 = u64::MAX;

    #[derive(Debug)]
    pub(in crate::limiter) struct Word(AtomicU64);

    impl Word {
        pub(in crate::limiter) const fn new() -> Self {
            Self(AtomicU64::new(0))
        }

        pub(in crate::limiter) const fn holds<A: Algorithm>() -> bool {
            A::PACKING.is_some()
        }

        /// Applies `change` atomically, or returns `None` if the state is not here.
        #[inline(always)]
        pub(in crate::limiter) fn update<A: Algorithm, R>(
            &self,
            change: impl Fn(&mut A::State) -> R,
        ) -> Option<R> {
            let packing = A::PACKING?;
            let mut gave_way = false;
            loop {
                let before = self.0.load(Relaxed);
                if before == RETIRED {
                    return None;
                }
                let mut state = (packing.unpack)(before);
                let output = change(&mut state);
                let after = (packing.pack)(&state);
                if after == before {
                    return Some(output);
                }
                let Err(seen) = self.0.compare_exchange(before, after, Relaxed, Relaxed) else {
                    return Some(output);
                };
                // Only once: a thread that kept giving way would always return to a cold cache, and starve.
                if !core::mem::replace(&mut gave_way, true) {
                    give_way(|| self.0.load(Relaxed) != seen);
                }
            }
        }

        /// Takes the state out, if it is here.
        pub(in crate::limiter) fn retire<A: Algorithm>(&self) -> Option<A::State> {
            let packing = A::PACKING?;
            let word = self.0.swap(RETIRED, Relaxed);
            (word != RETIRED).then(|| (packing.unpack)(word))
        }
    }
}

/// Emulated 64-bit atomics can spin forever in an interrupt handler, so these targets always lock.
#[cfg(not(target_has_atomic = "64"))]
mod absent {
    use crate::Algorithm;

    #[derive(Debug)]
    pub(in crate::limiter) struct Word;

    impl Word {
        pub(in crate::limiter) const fn new() -> Self {
            Self
        }

        #[expect(clippy::extra_unused_type_parameters, reason = "it mirrors the native word")]
        pub(in crate::limiter) const fn holds<A: Algorithm>() -> bool {
            false
        }

        #[inline(always)]
        pub(in crate::limiter) fn update<A: Algorithm, R>(
            &self,
            _: impl Fn(&mut A::State) -> R,
        ) -> Option<R> {
            None
        }

        pub(in crate::limiter) fn retire<A: Algorithm>(&self) -> Option<A::State> {
            None
        }
    }
}
