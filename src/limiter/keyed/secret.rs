use core::fmt;
use core::hash::{Hash, Hasher};

use siphasher::sip::SipHasher13;

use super::bucket::Tag;

/// The key under which a table hashes its keys, with SipHash-1-3.
///
/// A table keeps only hashes. Anyone who knows the secret can forge keys that share
/// a victim's quota or crowd its bucket, so it must be random and differ between devices.
#[derive(Clone, Copy)]
pub struct Secret([u64; 2]);

impl Secret {
    /// A secret from 16 random bytes, such as a hardware generator's.
    pub const fn from_bytes(bytes: [u8; 16]) -> Self {
        let bits = u128::from_le_bytes(bytes);
        Self([bits as u64, (bits >> 64) as u64])
    }

    /// A secret from the operating system's random source.
    ///
    /// # Panics
    ///
    /// If the system has none.
    #[cfg(feature = "std")]
    pub fn random() -> Self {
        Self([crate::entropy(), crate::entropy()])
    }

    #[inline]
    pub(super) fn tag(&self, key: impl Hash) -> Tag {
        let mut hasher = SipHasher13::new_with_keys(self.0[0], self.0[1]);
        key.hash(&mut hasher);
        Tag::new(hasher.finish())
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(..)")
    }
}
