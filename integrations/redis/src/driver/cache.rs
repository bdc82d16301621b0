use std::time::Instant as Local;

use ratecore::Instant;

use crate::name::{Name, NameMap};

/// What the store held under a name when last heard from.
pub(super) struct Known {
    pub(super) value: Option<Vec<u8>>,
    /// When the value expires, or [`Instant::MAX`] if another gateway wrote it.
    pub(super) expires_at: Instant,
    /// When the exchange that told us so was sent.
    pub(super) asked_at: Local,
}

impl Known {
    pub(super) fn read(value: Option<Vec<u8>>, asked_at: Local) -> Self {
        Self { value, expires_at: Instant::MAX, asked_at }
    }

    /// A hash table may be half empty, so its slot counts twice.
    fn weight(&self) -> usize {
        2 * size_of::<(Name, Self)>() + self.value.as_ref().map_or(0, Vec::capacity)
    }
}

/// Recently used values, in two generations. A wrong or missing one costs a round trip, no more.
pub(super) struct Cache {
    young: NameMap<Known>,
    old: NameMap<Known>,
    young_bytes: usize,
    most_bytes: usize,
}

impl Cache {
    pub(super) fn new(most_bytes: usize) -> Self {
        Self { young: NameMap::default(), old: NameMap::default(), young_bytes: 0, most_bytes }
    }

    pub(super) fn take(&mut self, name: Name) -> Option<Known> {
        let young = self.young.remove(&name).inspect(|known| self.young_bytes -= known.weight());
        young.or_else(|| self.old.remove(&name))
    }

    /// Keeps a value whose name has been [taken](Self::take).
    pub(super) fn put(&mut self, name: Name, known: Option<Known>) {
        if let Some(known) = known {
            self.young_bytes += known.weight();
            self.young.insert(name, known);
        }
    }

    /// Drops the old generation if the young one is full. What was put since the last call survives.
    pub(super) fn trim(&mut self) {
        if self.young_bytes > self.most_bytes / 2 {
            self.old = std::mem::take(&mut self.young);
            self.young_bytes = 0;
        }
    }
}
