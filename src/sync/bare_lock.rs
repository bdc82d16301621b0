//! A lock without `std`: a critical section if that feature is on, else a cell that is not `Sync`.

use core::cell::RefCell;

#[cfg(feature = "critical-section")]
pub(crate) struct Lock<T>(critical_section::Mutex<RefCell<T>>);
#[cfg(not(feature = "critical-section"))]
pub(crate) struct Lock<T>(RefCell<T>);

impl<T> Lock<T> {
    pub(crate) const fn new(value: T) -> Self {
        let cell = RefCell::new(value);
        #[cfg(feature = "critical-section")]
        let cell = critical_section::Mutex::new(cell);
        Self(cell)
    }

    #[inline(always)]
    pub(crate) fn with<R>(&self, f: impl FnOnce(&mut T) -> R) -> R {
        let run = |cell: &RefCell<T>| loop {
            if let Ok(mut value) = cell.try_borrow_mut() {
                break f(&mut value);
            }
        };
        #[cfg(feature = "critical-section")]
        return critical_section::with(|token| run(self.0.borrow(token)));
        #[cfg(not(feature = "critical-section"))]
        run(&self.0)
    }

    #[inline]
    pub(crate) fn get_mut(&mut self) -> &mut T {
        let cell = &mut self.0;
        #[cfg(feature = "critical-section")]
        let cell = cell.get_mut();
        cell.get_mut()
    }
}
