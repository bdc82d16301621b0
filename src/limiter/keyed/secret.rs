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

    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(super) fn tag(&self, key: impl Hash) -> Tag {
        let mut hasher = Portable(SipHasher13::new_with_keys(self.0[0], self.0[1]));
        key.hash(&mut hasher);
        Tag::new(hasher.finish())
    }
}

/// Hashes integers as little-endian bytes and `usize` as `u64`, so that a table
/// saved on one target finds its keys on another.
struct Portable(SipHasher13);

impl Hasher for Portable {
    #[inline]
    fn finish(&self) -> u64 {
        self.0.finish()
    }

    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.0.write(bytes);
    }

    #[inline]
    fn write_u8(&mut self, value: u8) {
        self.0.write_u8(value);
    }

    #[inline]
    fn write_u16(&mut self, value: u16) {
        self.0.write_u16(value.to_le());
    }

    #[inline]
    fn write_u32(&mut self, value: u32) {
        self.0.write_u32(value.to_le());
    }

    #[inline]
    fn write_u64(&mut self, value: u64) {
        self.0.write_u64(value.to_le());
    }

    #[inline]
    fn write_u128(&mut self, value: u128) {
        self.write_u64(value as u64);
        self.write_u64((value >> 64) as u64);
    }

    #[inline]
    fn write_usize(&mut self, value: usize) {
        self.write_u64(value as u64);
    }

    #[inline]
    fn write_isize(&mut self, value: isize) {
        self.write_u64(value as u64);
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(..)")
    }
}
