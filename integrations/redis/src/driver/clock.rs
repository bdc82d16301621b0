use std::time::{Instant as Local, SystemTime};

use ratecore::Instant;

/// The store's time, estimated from its replies and this machine's monotonic clock.
///
/// A reply is already old when it arrives, so the estimate runs a little behind.
pub(super) struct StoreClock {
    reading: Instant,
    read_at: Local,
}

impl StoreClock {
    /// Starts from the wall clock. If that is wrong, the first reply corrects it.
    pub(super) fn new() -> Self {
        let since_epoch = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        Self { reading: Instant::ZERO + since_epoch, read_at: Local::now() }
    }

    pub(super) fn at(&self, local: Local) -> Instant {
        self.reading + local.duration_since(self.read_at)
    }

    /// Learns that the store's time was `reading` at some moment since `sent_at`.
    pub(super) fn observe(&mut self, reading: Instant, sent_at: Local) {
        let read_at = Local::now();
        // An estimate that fits the reading is at least as good, and keeping it keeps time monotonic.
        if !(self.at(sent_at)..=self.at(read_at)).contains(&reading) {
            *self = Self { reading, read_at };
        }
    }
}
