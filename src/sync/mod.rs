//! The one lock and the one atomic that shared state is built from.
//!
//! [`Lock`] gives exclusive access through `&self`: between threads under `std`, else in
//! a critical section if that feature is on, else within one thread. As with any
//! mutex, locking it again from inside `with` never returns.

#[cfg(not(feature = "std"))]
mod bare_lock;
#[cfg(any(feature = "std", target_has_atomic = "64"))]
mod contention;
#[cfg(feature = "std")]
mod thread_lock;

#[cfg(all(target_has_atomic = "64", not(loom)))]
pub(crate) use core::sync::atomic::AtomicU64;

#[cfg(not(feature = "std"))]
pub(crate) use bare_lock::Lock;
#[cfg(target_has_atomic = "64")]
pub(crate) use contention::give_way;
#[cfg(feature = "std")]
pub(crate) use thread_lock::Lock;

impl<T> core::fmt::Debug for Lock<T> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Lock").finish_non_exhaustive()
    }
}

/// loom's atomics have no `const` constructor, so this one appears on first use.
#[cfg(loom)]
#[derive(Debug)]
pub(crate) struct AtomicU64(u64, std::sync::OnceLock<loom::sync::atomic::AtomicU64>);

#[cfg(loom)]
impl AtomicU64 {
    pub(crate) const fn new(value: u64) -> Self {
        Self(value, std::sync::OnceLock::new())
    }
}

#[cfg(loom)]
impl core::ops::Deref for AtomicU64 {
    type Target = loom::sync::atomic::AtomicU64;

    fn deref(&self) -> &Self::Target {
        self.1.get_or_init(|| self.0.into())
    }
}
