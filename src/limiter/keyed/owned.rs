use core::hash::Hash;

use super::bucket::{Bucket, Heap};
use super::table::{Table, is_live};
use super::{Key, KeyedBuilder, Secret, SharedKeyedLimiter};
use crate::{Algorithm, Clock, Decision, DefaultClock, Instant, Limit};

/// A quota for each key, in bounded memory, used through `&mut self`.
///
/// A key is anything that is `Hash`: `&str`, an [`AddressKey`](crate::AddressKey), a
/// tuple of key and endpoint. The table keeps a keyed hash of it, never the key.
///
/// A key is live until its whole quota is back. After that its slot is free, with no
/// sweep. When more keys are live than there is room for, those with slots are
/// unaffected and newcomers share overflow quotas. So nobody is ever forgiven, and
/// [`Decision::is_crowded`] shows when it happened.
///
/// ```
/// use ratecore::{FixedWindow, KeyedLimiter, Limit, Quota};
///
/// let mut limiter = KeyedLimiter::new(FixedWindow::new(Quota::per_hour(1)), 10_000);
/// assert!(limiter.check(("alice", "/send")).is_allowed());
/// assert!(!limiter.check(("alice", "/send")).is_allowed());
/// assert!(limiter.check(("alice", "/status")).is_allowed());
///
/// limiter.key(("alice", "/send")).reset();
/// assert_eq!(limiter.occupancy().live_keys, 1);
/// ```
#[derive(Debug)]
pub struct KeyedLimiter<A: Algorithm + 'static, C = DefaultClock, S = Heap<A>> {
    pub(super) table: Table<A>,
    pub(super) secret: Secret,
    pub(super) clock: C,
    pub(super) storage: S,
}

/// How full a keyed limiter is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Occupancy {
    /// Keys that hold a slot and have not got their whole quota back.
    pub live_keys: usize,
    /// All slots, which are somewhat more than the keys that the table was built for.
    pub slots: usize,
    /// Whether keys that found no room have used units that still count.
    pub is_crowded: bool,
}

impl<A: Algorithm> KeyedLimiter<A> {
    /// A limiter for `keys` live keys, with a random secret and the default clock.
    ///
    /// # Panics
    ///
    /// If that much memory is not to be had. [`KeyedBuilder::build`] returns an error instead.
    #[cfg(feature = "std")]
    pub fn new(rule: A, keys: usize) -> Self {
        Self::builder(rule, Secret::random()).build(keys).expect("the table fits in memory")
    }

    /// Starts a limiter with its own clock, tiers or storage.
    pub const fn builder(rule: A, secret: Secret) -> KeyedBuilder<A> {
        KeyedBuilder::new(rule, secret)
    }
}

impl<A: Algorithm, C, S: AsRef<[Bucket<A>]>> KeyedLimiter<A, C, S> {
    /// The same limiter, for use between threads.
    pub fn into_shared(self) -> SharedKeyedLimiter<A, C, S> {
        SharedKeyedLimiter(self)
    }

    /// How full the table is at `now`. It looks at every slot, so keep it off the request path.
    pub fn occupancy_at(&self, now: Instant) -> Occupancy {
        let is_live =
            |tier, state: &A::State| is_live(self.table.rules.get(tier).idle_at(state), now);
        let (mut live_keys, mut is_crowded) = (0, false);
        self.table.for_each_key(self.storage.as_ref(), |tag, state| {
            live_keys += usize::from(is_live(tag.tier(), state))
        });
        self.table.for_each_overflow(self.storage.as_ref(), |_, tier, state| {
            is_crowded |= is_live(tier, state)
        });
        Occupancy { live_keys, slots: self.table.layout.slots(), is_crowded }
    }

    /// How full the table is. It looks at every slot, so keep it off the request path.
    pub fn occupancy(&self) -> Occupancy
    where
        C: Clock,
    {
        self.occupancy_at(self.clock.now())
    }

    /// Changes the quota of tier 0 at `now`, going over every slot. What each key used still counts.
    pub fn set_rule_at(&mut self, now: Instant, rule: A) {
        let adopt = |tier, state: &mut A::State| {
            if tier == 0 {
                rule.adopt(state, now, &self.table.rules.first);
            }
        };
        self.table.for_each_key(self.storage.as_ref(), |tag, state| adopt(tag.tier(), state));
        self.table.for_each_overflow(self.storage.as_ref(), |_, tier, state| adopt(tier, state));
        self.table.rules.first = rule;
    }

    /// Changes the quota of tier 0 now, as [`set_rule_at`](Self::set_rule_at) does.
    pub fn set_rule(&mut self, rule: A)
    where
        C: Clock,
    {
        self.set_rule_at(self.clock.now(), rule);
    }
}

impl<A: Algorithm, C, S: AsMut<[Bucket<A>]>> KeyedLimiter<A, C, S> {
    /// One key, for any verb of [`Limit`].
    #[inline(always)]
    pub fn key(&mut self, key: impl Hash) -> Key<'_, A, C, &mut [Bucket<A>]> {
        Key::new(&self.table, &self.clock, self.storage.as_mut(), self.secret.tag(key))
    }

    /// Decides a request by `key` at `now`, and takes `cost` units if it is allowed.
    #[inline(always)]
    pub fn check_at(&mut self, key: impl Hash, now: Instant, cost: u32) -> Decision {
        self.key(key).at(now).check_n(cost)
    }

    /// Decides a batch at `now`, as [`check_batch`](Self::check_batch) does.
    #[inline]
    pub fn check_batch_at<K: Hash>(
        &mut self,
        requests: impl IntoIterator<Item = (K, u32)>,
        now: Instant,
        each: impl FnMut(Decision),
    ) {
        self.table.check_batch(self.storage.as_mut(), &self.secret, requests, now, each);
    }
}

impl<A: Algorithm, C: Clock, S: AsMut<[Bucket<A>]>> KeyedLimiter<A, C, S> {
    /// Decides a request by `key` that costs one unit.
    #[inline(always)]
    pub fn check(&mut self, key: impl Hash) -> Decision {
        self.check_n(key, 1)
    }

    /// Decides a request by `key`, and takes `cost` units if it is allowed.
    #[inline(always)]
    pub fn check_n(&mut self, key: impl Hash, cost: u32) -> Decision {
        self.key(key).check_n(cost)
    }

    /// Decides each pair of key and cost in tier 0, and hands `each` the decisions in order.
    ///
    /// The clock is read once and the memory loads overlap, which makes a large table several times as fast.
    #[inline]
    pub fn check_batch<K: Hash>(
        &mut self,
        requests: impl IntoIterator<Item = (K, u32)>,
        each: impl FnMut(Decision),
    ) {
        self.check_batch_at(requests, self.clock.now(), each);
    }
}
