//! The one lock and the one atomic that shared state is built from.

#[cfg(not(feature = "std"))]
use core::cell::RefCell;

#[cfg(feature = "std")]
type Guarded<T> = std::sync::Mutex<T>;
#[cfg(all(not(feature = "std"), feature = "critical-section"))]
type Guarded<T> = critical_section::Mutex<RefCell<T>>;
#[cfg(all(not(feature = "std"), not(feature = "critical-section")))]
type Guarded<T> = RefCell<T>;

/// Exclusive access through `&self`: a mutex under `std`, else a critical
/// section if that feature is on, else a `RefCell`, which is not `Sync`.
///
/// As with any mutex, locking it again from inside [`Lock::with`] never returns.
pub(crate) struct Lock<T> {
    guarded: Guarded<T>,
    #[cfg(loom)]
    model: std::sync::OnceLock<loom::sync::Mutex<()>>,
}

#[cfg(feature = "std")]
impl<T> Lock<T> {
    pub(crate) const fn new(value: T) -> Self {
        Self {
            guarded: Guarded::new(value),
            #[cfg(loom)]
            model: std::sync::OnceLock::new(),
        }
    }

    // A panic in a caller's clock or algorithm must not take every later request with it.
    #[inline(always)]
    pub(crate) fn with<R>(&self, f: impl FnOnce(&mut T) -> R) -> R {
        #[cfg(loom)]
        let _turn = self.model.get_or_init(Default::default).lock();
        f(&mut self.guarded.lock().unwrap_or_else(std::sync::PoisonError::into_inner))
    }

    #[inline]
    pub(crate) fn get_mut(&mut self) -> &mut T {
        self.guarded.get_mut().unwrap_or_else(std::sync::PoisonError::into_inner)
    }
}

#[cfg(not(feature = "std"))]
impl<T> Lock<T> {
    pub(crate) const fn new(value: T) -> Self {
        let guarded = RefCell::new(value);
        #[cfg(feature = "critical-section")]
        let guarded = Guarded::new(guarded);
        Self { guarded }
    }

    #[inline(always)]
    pub(crate) fn with<R>(&self, f: impl FnOnce(&mut T) -> R) -> R {
        let run = |cell: &RefCell<T>| loop {
            if let Ok(mut value) = cell.try_borrow_mut() {
                break f(&mut value);
            }
        };
        #[cfg(feature = "critical-section")]
        return critical_section::with(|token| run(self.guarded.borrow(token)));
        #[cfg(not(feature = "critical-section"))]
        run(&self.guarded)
    }

    #[inline]
    pub(crate) fn get_mut(&mut self) -> &mut T {
        let cell = &mut self.guarded;
        #[cfg(feature = "critical-section")]
        let cell = cell.get_mut();
        cell.get_mut()
    }
}

impl<T> core::fmt::Debug for Lock<T> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Lock").finish_non_exhaustive()
    }
}

#[cfg(all(target_has_atomic = "64", not(loom)))]
pub(crate) use core::sync::atomic::AtomicU64;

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
