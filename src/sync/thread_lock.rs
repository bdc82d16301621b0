//! A lock for threads.
//!
//! It is held for nanoseconds, and its atomic operations are half the cost of a keyed
//! check. `std`'s mutex needs two, so that it can wake sleepers. Here waiters wake
//! themselves, and unlocking is a plain store.

use core::time::Duration;

use spin::mutex::{SpinMutex, SpinMutexGuard};

use super::contention::stand_aside;

/// After this many tries, the holder has probably lost its processor.
const TRIES_SPINNING: u32 = 8;
/// After this many, it has a lower priority, so that yielding does not let it run.
const TRIES_YIELDING: u32 = 32;
/// About the shortest sleep that systems grant.
const NAP: Duration = Duration::from_micros(50);

pub(crate) struct Lock<T> {
    mutex: SpinMutex<T>,
    #[cfg(loom)]
    model: std::sync::OnceLock<loom::sync::Mutex<()>>,
}

impl<T> Lock<T> {
    pub(crate) const fn new(value: T) -> Self {
        Self {
            mutex: SpinMutex::new(value),
            #[cfg(loom)]
            model: std::sync::OnceLock::new(),
        }
    }

    #[inline(always)]
    pub(crate) fn with<R>(&self, f: impl FnOnce(&mut T) -> R) -> R {
        #[cfg(loom)]
        let _turn = self.model.get_or_init(Default::default).lock();
        f(&mut self.mutex.try_lock().unwrap_or_else(|| self.wait()))
    }

    #[cold]
    fn wait(&self) -> SpinMutexGuard<'_, T> {
        let mut tries = 0u32;
        loop {
            match tries {
                0 => core::hint::spin_loop(),
                1..TRIES_SPINNING => stand_aside(),
                TRIES_SPINNING..TRIES_YIELDING => std::thread::yield_now(),
                _ => std::thread::sleep(NAP),
            }
            if let Some(guard) = self.mutex.try_lock() {
                return guard;
            }
            tries = tries.saturating_add(1);
        }
    }

    #[inline]
    pub(crate) fn get_mut(&mut self) -> &mut T {
        self.mutex.get_mut()
    }
}
