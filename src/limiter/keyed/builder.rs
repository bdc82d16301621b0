use core::fmt;

use super::bucket::{Bucket, Tag};
use super::layout::Layout;
use super::table::Table;
use super::tiers::{Rules, Tiers};
use super::{KeyedLimiter, Secret};
use crate::{Algorithm, DefaultClock};

/// Sets up a keyed limiter with its own clock, tiers or storage. [`KeyedLimiter::builder`] makes one.
///
/// ```
/// use ratecore::limiter::Secret;
/// use ratecore::{Gcra, KeyedLimiter, Limit, Quota};
///
/// const PAID: usize = 1;
/// let limiter = KeyedLimiter::builder(Gcra::new(Quota::per_hour(60)), Secret::random())
///     .tiers(vec![Gcra::new(Quota::per_hour(6_000))])
///     .build(10_000)?
///     .into_shared();
///
/// assert_eq!(limiter.check("free").remaining(), Some(59));
/// assert_eq!(limiter.key("acme").tier(PAID).check().remaining(), Some(5_999));
/// # Ok::<(), ratecore::limiter::TableError>(())
/// ```
#[must_use]
#[derive(Debug)]
pub struct KeyedBuilder<A: 'static, C = DefaultClock> {
    rules: Rules<A>,
    secret: Secret,
    clock: C,
}

impl<A> KeyedBuilder<A> {
    pub(super) const fn new(rule: A, secret: Secret) -> Self {
        Self { rules: Rules::new(rule), secret, clock: DefaultClock }
    }
}

impl<A: Algorithm, C> KeyedBuilder<A, C> {
    /// Reads the time from `clock`.
    pub fn clock<D>(self, clock: D) -> KeyedBuilder<A, D> {
        KeyedBuilder { rules: self.rules, secret: self.secret, clock }
    }

    /// Adds up to 127 rules, which a key chooses as [`tier(1)`](super::Key::tier) onward.
    pub fn tiers(mut self, rules: impl Into<Tiers<A>>) -> Self {
        self.rules.others = rules.into();
        self
    }

    /// Builds a limiter for `keys` live keys, in one allocation.
    ///
    /// # Errors
    ///
    /// If there are too many tiers, or that much memory is not to be had.
    #[cfg(feature = "alloc")]
    pub fn build(self, keys: usize) -> Result<KeyedLimiter<A, C>, TableError> {
        let count = Layout::buckets_on_heap(keys, self.tier_count()?);
        let mut buckets = alloc::vec::Vec::new();
        buckets.try_reserve_exact(count).map_err(|_| TableError::TooLarge)?;
        buckets.resize_with(count, Bucket::empty);
        self.build_in(super::Heap { buckets })
    }

    /// Builds a limiter in an array of [`Bucket`]s, or a reference to one.
    ///
    /// An owned limiter needs the array itself or `&mut`; a shared one also takes `&`.
    ///
    /// # Errors
    ///
    /// If there are too many tiers, or too few buckets.
    pub fn build_in<S: AsRef<[Bucket<A>]>>(
        self,
        storage: S,
    ) -> Result<KeyedLimiter<A, C, S>, TableError> {
        let layout =
            Layout::new(storage.as_ref().len(), self.tier_count()?).ok_or(TableError::TooSmall)?;
        Ok(KeyedLimiter {
            table: Table { rules: self.rules, layout },
            secret: self.secret,
            clock: self.clock,
            storage,
        })
    }

    fn tier_count(&self) -> Result<usize, TableError> {
        Some(self.rules.count())
            .filter(|&count| count <= Tag::TIERS)
            .ok_or(TableError::TooManyTiers)
    }
}

/// Why a keyed limiter could not be built.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TableError {
    /// The storage has no bucket left for keys. Size it with [`buckets_for`](super::buckets_for).
    TooSmall,
    /// The allocation failed. Ask for fewer keys, or a smaller state.
    TooLarge,
    /// There are more than 127 further tiers. Spread them over several limiters.
    TooManyTiers,
}

impl fmt::Display for TableError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::TooSmall => "the storage has no room for keys",
            Self::TooLarge => "there is not enough memory for that many keys",
            Self::TooManyTiers => "a table takes at most 127 further tiers",
        })
    }
}

impl core::error::Error for TableError {}
