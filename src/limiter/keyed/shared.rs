use core::hash::Hash;
use core::ops::{Deref, DerefMut};

use super::bucket::{Bucket, Heap};
use super::{Key, KeyedLimiter};
use crate::{Algorithm, Clock, Decision, DefaultClock, Instant, Limit};

/// A [`KeyedLimiter`] shared between threads, used through `&self`.
///
/// Every seven slots have a lock of their own, so threads seldom meet. With the
/// `critical-section` feature, interrupt handlers may call it too. For another clock,
/// tiers or static storage, [build](KeyedLimiter::builder) an owned limiter and call
/// [`into_shared`](KeyedLimiter::into_shared).
///
/// ```
/// use ratecore::{Gcra, Quota, SharedKeyedLimiter};
///
/// let limiter = SharedKeyedLimiter::new(Gcra::new(Quota::per_hour(2)), 100_000);
/// std::thread::scope(|threads| {
///     threads.spawn(|| assert!(limiter.check("alice").is_allowed()));
///     threads.spawn(|| assert!(limiter.check("alice").is_allowed()));
/// });
///
/// let mut allowed = Vec::new();
/// limiter.check_batch([("alice", 1), ("bob", 1)], |decision| allowed.push(decision.is_allowed()));
/// assert_eq!(allowed, [false, true]);
/// ```
#[derive(Debug)]
pub struct SharedKeyedLimiter<A: Algorithm + 'static, C = DefaultClock, S = Heap<A>>(
    pub(super) KeyedLimiter<A, C, S>,
);

#[cfg(feature = "std")]
impl<A: Algorithm> SharedKeyedLimiter<A> {
    /// A limiter for `keys` live keys, with a random secret and the default clock.
    ///
    /// # Panics
    ///
    /// If that much memory is not to be had. [`KeyedBuilder::build`](super::KeyedBuilder::build) returns an error instead.
    pub fn new(rule: A, keys: usize) -> Self {
        KeyedLimiter::new(rule, keys).into_shared()
    }
}

impl<A: Algorithm, C, S: AsRef<[Bucket<A>]>> SharedKeyedLimiter<A, C, S> {
    /// One key, for any verb of [`Limit`].
    #[inline(always)]
    pub fn key(&self, key: impl Hash) -> Key<'_, A, C, &[Bucket<A>]> {
        Key::new(&self.0.table, &self.0.clock, self.0.storage.as_ref(), self.0.secret.tag(key))
    }

    /// Decides a request by `key` at `now`, and takes `cost` units if it is allowed.
    #[inline(always)]
    pub fn check_at(&self, key: impl Hash, now: Instant, cost: u32) -> Decision {
        self.key(key).at(now).check_n(cost)
    }

    /// Decides a batch at `now`, as [`KeyedLimiter::check_batch`] does.
    #[inline]
    pub fn check_batch_at<K: Hash>(
        &self,
        requests: impl IntoIterator<Item = (K, u32)>,
        now: Instant,
        each: impl FnMut(Decision),
    ) {
        self.0.table.check_batch(self.0.storage.as_ref(), &self.0.secret, requests, now, each);
    }
}

impl<A: Algorithm, C: Clock, S: AsRef<[Bucket<A>]>> SharedKeyedLimiter<A, C, S> {
    /// Decides a request by `key` that costs one unit.
    #[inline(always)]
    pub fn check(&self, key: impl Hash) -> Decision {
        self.check_n(key, 1)
    }

    /// Decides a request by `key`, and takes `cost` units if it is allowed.
    #[inline(always)]
    pub fn check_n(&self, key: impl Hash, cost: u32) -> Decision {
        self.key(key).check_n(cost)
    }

    /// Decides each pair of key and cost, as [`KeyedLimiter::check_batch`] does.
    #[inline]
    pub fn check_batch<K: Hash>(
        &self,
        requests: impl IntoIterator<Item = (K, u32)>,
        each: impl FnMut(Decision),
    ) {
        self.check_batch_at(requests, self.0.clock.now(), each);
    }
}

/// Lends the owned limiter's `&self` methods: `occupancy` and `save`. They lock each
/// bucket in turn, so other threads carry on meanwhile.
impl<A: Algorithm, C, S> Deref for SharedKeyedLimiter<A, C, S> {
    type Target = KeyedLimiter<A, C, S>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

/// Lends `restore` and `set_rule`, which need the table to themselves. To change
/// quotas while threads are calling, move keys to another tier.
impl<A: Algorithm, C, S> DerefMut for SharedKeyedLimiter<A, C, S> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}
