use ratecore::Instant;

use crate::Error;
use crate::name::Namer;
use crate::store::{Swap, Transaction};

/// A value that tells whose secret a prefix is under. Without it, a gateway with a
/// mistyped secret would find no entries, and hand out a second quota.
pub(crate) struct Marker {
    name: String,
    digest: [u8; 16],
}

impl Marker {
    pub(crate) fn new(prefix: &str, namer: &Namer) -> Self {
        Self { name: format!("{prefix}:secret"), digest: namer.digest() }
    }

    /// A transaction that sets the marker, or else reads it.
    pub(super) fn check(&self) -> Transaction<'_> {
        let write = Some((self.digest.as_slice(), Instant::MAX));
        let swap = Swap { name: self.name.clone(), expected: None, write };
        Transaction { swaps: vec![swap], holds: false }
    }

    /// Whether the marker is now known to be ours, given what that transaction read if it was refused.
    pub(super) fn verify(&self, read: Option<&[Option<Vec<u8>>]>) -> Result<bool, Error> {
        match read {
            Some([Some(digest)]) if *digest != self.digest => Err(Error::OtherSecret),
            Some([Some(_)]) | None => Ok(true),
            // The batch was out of time, and nothing was set.
            Some(_) => Ok(false),
        }
    }
}
