use std::time::Instant as Local;

use ratecore::Instant;

use super::cache::Known;
use super::hold::Hold;
use crate::name::Name;
use crate::store::{Swap, tag};

/// One key, from when a call opens it until the store has answered. It is out of the cache meanwhile.
pub(super) struct Slot {
    pub(super) name: Name,
    pub(super) known: Option<Known>,
    /// The entry to store, and when it expires.
    pub(super) write: Option<(Vec<u8>, Instant)>,
    /// Whether another gateway's hold stands on the value.
    pub(super) gives_way: bool,
    /// Such a value is not cached, so that the next call asks whether it is still there.
    pub(super) unreadable: bool,
}

impl Slot {
    pub(super) fn new(name: Name, known: Option<Known>) -> Self {
        Self { name, known, write: None, gives_way: false, unreadable: false }
    }

    fn stored(&self) -> Option<&[u8]> {
        self.known.as_ref()?.value.as_deref()
    }

    /// The entry as the round's calls have left it so far.
    pub(super) fn entry(&self) -> Option<&[u8]> {
        let written = self.write.as_ref().map(|(entry, _)| entry.as_slice());
        written.or_else(|| Some(Hold::split(self.stored()?).1))
    }

    pub(super) fn hold(&self) -> Option<Hold> {
        Hold::split(self.stored()?).0
    }

    pub(super) fn swap(&self, prefix: &str) -> Swap<'_> {
        // Expecting the bare entry fails for as long as the hold is there, and reads what follows it.
        let bare = self.gives_way && self.write.is_some();
        let expected = self.stored().map(|value| if bare { Hold::split(value).1 } else { value });
        Swap {
            name: self.name.stored(prefix),
            expected: expected.map(tag),
            write: self.write.as_ref().map(|(entry, expires_at)| (entry.as_slice(), *expires_at)),
        }
    }

    /// What the store holds, now that it has accepted the swap.
    pub(super) fn accepted(self, asked_at: Local) -> Known {
        match (self.write, self.known) {
            (Some((entry, expires_at)), _) => Known { value: Some(entry), expires_at, asked_at },
            (None, Some(known)) => Known { asked_at, ..known },
            (None, None) => Known::read(None, asked_at),
        }
    }

    /// What was known before, for a slot whose swap was not sent or not answered.
    pub(super) fn unchanged(self) -> Option<Known> {
        self.known.filter(|_| !self.unreadable)
    }
}
