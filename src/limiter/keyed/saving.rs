//! Saving and restoring a whole table.

use core::cell::Cell;
use core::time::Duration;

use super::KeyedLimiter;
use super::bucket::{Bucket, Tag};
use super::table::is_live;
use crate::limiter::place::Tenancy;
use crate::persist::{self, Decoder, FRAME_LEN, Kind, Persist, RestoreError, SaveError};
use crate::{Clock, Instant};

/// Its hash is saved. It differs under another secret, and if Rust ever changes how
/// it hashes these types, either of which would lose every key.
const CANARY: (&str, &[u8]) = ("key", b"key");

/// In a record's label, the low bits are the tier. This one marks an overflow state,
/// and the bits above it are then a shard's number instead of a key's hash.
const OVERFLOW: u64 = Tag::TIERS as u64;

/// Whose a saved state is.
enum Holder {
    Key(Tag),
    /// It is the overflow state of the shard with this number.
    Shard(usize),
}

impl<A: Persist, C, S: AsRef<[Bucket<A>]>> KeyedLimiter<A, C, S> {
    /// A buffer of this length always holds the saved table.
    pub fn max_saved_len(&self) -> usize {
        let states =
            self.table.layout.slots() + self.table.layout.shards() * self.table.rules.count();
        states.saturating_mul(8 + A::MAX_STATE_LEN).saturating_add(FRAME_LEN + 16)
    }

    /// Saves the table at `now`, as [`save`](Self::save) does.
    ///
    /// # Errors
    ///
    /// If `buffer` is too short.
    pub fn save_at<'b>(&self, now: Instant, buffer: &'b mut [u8]) -> Result<&'b [u8], SaveError> {
        let mut out = persist::begin(
            Cell::from_mut(&mut *buffer).as_slice_of_cells(),
            Kind::Table,
            self.fingerprint(),
            now,
        );
        out.word(self.secret.tag(CANARY).hash());
        out.word(self.table.layout.shards() as u64);
        let mut record = |label: u64, tier: usize, state: &A::State| {
            let rule = self.table.rules.get(tier);
            if is_live(rule.idle_at(state), now) {
                out.word(label | tier as u64);
                rule.encode(state, &mut out);
            }
        };
        self.table.for_each_key(self.storage.as_ref(), |tag, state| {
            record(tag.hash(), tag.tier(), state)
        });
        self.table.for_each_overflow(self.storage.as_ref(), |shard, tier, state| {
            record((shard as u64) << 8 | OVERFLOW, tier, state)
        });
        let len = out.len();
        persist::seal(buffer, len)
    }

    /// Writes every live key's state to the start of `buffer`, and returns those bytes.
    ///
    /// Restoring needs the same [`Secret`](super::Secret), so build the limiter with one that you keep.
    ///
    /// # Errors
    ///
    /// If `buffer` is too short, which [`max_saved_len`](Self::max_saved_len) bytes never are.
    ///
    /// ```
    /// use ratecore::limiter::Secret;
    /// use ratecore::{Gcra, KeyedLimiter, Quota};
    ///
    /// let secret = Secret::from_bytes(*b"from your vault.");
    /// let build = |keys| KeyedLimiter::builder(Gcra::new(Quota::per_hour(1)), secret).build(keys);
    ///
    /// let mut before = build(100)?;
    /// assert!(before.check("alice").is_allowed());
    /// let mut buffer = vec![0; before.max_saved_len()];
    /// let saved = before.save(&mut buffer)?;
    ///
    /// let mut after = build(5_000)?;
    /// after.restore(saved, None)?;
    /// assert!(!after.check("alice").is_allowed());
    /// # Ok::<(), Box<dyn core::error::Error>>(())
    /// ```
    pub fn save<'b>(&self, buffer: &'b mut [u8]) -> Result<&'b [u8], SaveError>
    where
        C: Clock,
    {
        self.save_at(self.clock.now(), buffer)
    }

    /// Restores a table at `now`, as [`restore`](Self::restore) does.
    ///
    /// # Errors
    ///
    /// If the bytes are damaged, or were saved under other rules or another secret.
    pub fn restore_at(
        &mut self,
        now: Instant,
        saved: &[u8],
        elapsed: Option<Duration>,
    ) -> Result<(), RestoreError> {
        let mut records = persist::open(saved, Kind::Table, self.fingerprint(), now, elapsed)?;
        if records.word()? != self.secret.tag(CANARY).hash() {
            return Err(RestoreError::OtherSecret);
        }
        let same_shards = records.word()? == self.table.layout.shards() as u64;

        // Read everything before changing anything.
        self.each_record(records.clone(), |_, _, _| {})?;

        // Keys go first, or they would inherit the overflow states. Those that find no
        // slot, or whose shard is gone, must not be forgiven: their tier's overflow starts spent.
        let mut spent_tiers = 0u128;
        self.each_record(records.clone(), |tier, holder, state| {
            let kept = match holder {
                _ if !is_live(self.table.rules.get(tier).idle_at(&state), now) => true,
                Holder::Shard(_) => same_shards,
                Holder::Key(tag) => self.table.visit(
                    self.storage.as_ref(),
                    tag,
                    || now,
                    |visit| {
                        let has_slot = visit.tenancy != Tenancy::Overflow;
                        if has_slot {
                            visit.state.clone_from(&state);
                        }
                        has_slot
                    },
                ),
            };
            spent_tiers |= u128::from(!kept) << tier;
        })?;
        self.each_record(records, |tier, holder, state| match holder {
            Holder::Shard(shard) if same_shards => {
                self.table.with_overflow(&mut self.storage.as_ref(), shard, tier, |overflow| {
                    *overflow = state
                });
            }
            _ => {}
        })?;
        self.table.for_each_overflow(self.storage.as_ref(), |_, tier, state| {
            if spent_tiers >> tier & 1 == 1 {
                let rule = self.table.rules.get(tier);
                rule.commit(state, now, rule.assess(state, now, 0).remaining().unwrap_or(0));
            }
        });
        Ok(())
    }

    /// Takes in a table that was saved `elapsed` ago, and may have had another size.
    /// If the time is unknown, pass `None`, and none is credited.
    ///
    /// If not every key finds a slot, the table starts [crowded](super::Occupancy::is_crowded),
    /// with nothing left for keys that have none.
    ///
    /// # Errors
    ///
    /// If the bytes are damaged, or were saved under other rules or another secret. The table is then unchanged.
    pub fn restore(&mut self, saved: &[u8], elapsed: Option<Duration>) -> Result<(), RestoreError>
    where
        C: Clock,
    {
        self.restore_at(self.clock.now(), saved, elapsed)
    }

    fn fingerprint(&self) -> u64 {
        persist::fingerprint((0..self.table.rules.count()).map(|tier| self.table.rules.get(tier)))
    }

    fn each_record(
        &self,
        mut records: Decoder<'_>,
        mut each: impl FnMut(usize, Holder, A::State),
    ) -> Result<(), RestoreError> {
        while !records.is_empty() {
            let label = records.word()?;
            let tier = (label % OVERFLOW) as usize;
            if tier >= self.table.rules.count() {
                return Err(RestoreError::Corrupt);
            }
            let holder = if label & OVERFLOW == 0 {
                Holder::Key(Tag::new(label).in_tier(tier))
            } else {
                Holder::Shard((label >> 8) as usize)
            };
            each(tier, holder, self.table.rules.get(tier).decode(&mut records)?);
        }
        Ok(())
    }
}
