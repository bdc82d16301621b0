use std::time::{Duration, Instant as Local};

use ratecore::Instant;

use crate::Error;
use crate::name::Namer;
use crate::store::{Swap, Transaction};

/// Soon enough to put the marker back after a flush, and too seldom to cost anything.
const RECHECK: Duration = Duration::from_secs(10);

/// A value that tells whose secret a prefix is under. Without it, a gateway with a
/// mistyped secret would find no entries, and hand out a second quota.
pub(super) struct Marker {
    name: String,
    digest: [u8; 16],
    verified_at: Option<Local>,
}

impl Marker {
    pub(super) fn new(prefix: &str, namer: &Namer) -> Self {
        Self { name: format!("{prefix}:secret"), digest: namer.digest(), verified_at: None }
    }

    /// If a check is due, a transaction that sets the marker or else reads it.
    pub(super) fn check(&self, now: Local) -> Option<Transaction<'_>> {
        self.verified_at.is_none_or(|at| now.duration_since(at) >= RECHECK).then(|| {
            let write = Some((self.digest.as_slice(), Instant::MAX));
            let swap = Swap { name: self.name.clone(), expected: None, write };
            Transaction { swaps: vec![swap], holds: false }
        })
    }

    /// Takes the outcome of that transaction: `None` if it was accepted, or else what it read.
    pub(super) fn verify(&mut self, read: Option<&[Option<Vec<u8>>]>) -> Result<(), Error> {
        match read {
            Some([Some(digest)]) if *digest != self.digest => return Err(Error::OtherSecret),
            Some([Some(_)]) | None => self.verified_at = Some(Local::now()),
            // The batch was out of time, and nothing was set.
            Some(_) => {}
        }
        Ok(())
    }

    /// The next connection may reach a server that has restarted.
    pub(super) fn doubt(&mut self) {
        self.verified_at = None;
    }
}
