//! From a client's key to the name of its entry in the store.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasherDefault, Hasher};
use std::net::IpAddr;

use ratecore::AddressKey;
use siphasher::sip128::{Hasher128, SipHasher24};

/// A key whose bytes are the same on every machine and in every release, which `Hash` does not promise.
///
/// | Key | Bytes |
/// |---|---|
/// | Text or bytes | `s`, the length as a `u64`, the bytes |
/// | `u32`, `u64`, `u128` | `n`, the value as a `u128` |
/// | [`AddressKey`] | `a`, the 16 octets, with IPv4 mapped into IPv6 |
/// | A pair | `p`, the first, the second |
///
/// Integers are little-endian. For a type of your own, write its fields:
///
/// ```
/// use ratecore_redis::KeyBytes;
///
/// struct Merchant { region: String, id: u64 }
///
/// impl KeyBytes for Merchant {
///     fn write(&self, out: &mut impl FnMut(&[u8])) {
///         (&self.region, self.id).write(out);
///     }
/// }
/// ```
pub trait KeyBytes {
    /// Writes the key. No key's bytes may be the start of another's.
    fn write(&self, out: &mut impl FnMut(&[u8]));
}

impl KeyBytes for [u8] {
    fn write(&self, out: &mut impl FnMut(&[u8])) {
        out(b"s");
        out(&(self.len() as u64).to_le_bytes());
        out(self);
    }
}

impl KeyBytes for u128 {
    fn write(&self, out: &mut impl FnMut(&[u8])) {
        out(b"n");
        out(&self.to_le_bytes());
    }
}

impl KeyBytes for AddressKey {
    fn write(&self, out: &mut impl FnMut(&[u8])) {
        out(b"a");
        out(&match self.address() {
            IpAddr::V4(address) => address.to_ipv6_mapped().octets(),
            IpAddr::V6(address) => address.octets(),
        });
    }
}

impl<A: KeyBytes, B: KeyBytes> KeyBytes for (A, B) {
    fn write(&self, out: &mut impl FnMut(&[u8])) {
        out(b"p");
        self.0.write(out);
        self.1.write(out);
    }
}

impl<K: KeyBytes + ?Sized> KeyBytes for &K {
    fn write(&self, out: &mut impl FnMut(&[u8])) {
        K::write(self, out);
    }
}

macro_rules! written_as {
    ($($Key:ty => $convert:expr),+ $(,)?) => {$(
        impl KeyBytes for $Key {
            fn write(&self, out: &mut impl FnMut(&[u8])) {
                $convert(self).write(out);
            }
        }
    )+};
}

written_as! {
    str => str::as_bytes,
    String => String::as_bytes,
    Vec<u8> => Vec::as_slice,
    u32 => |&key| u128::from(key),
    u64 => |&key| u128::from(key),
}

/// A keyed hash of a limiter's name and a client's key. It is wide enough that no two ever meet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Name(u128);

impl Name {
    /// The name under which the store holds the entry.
    pub(crate) fn stored(self, prefix: &str) -> String {
        let mut stored = String::with_capacity(prefix.len() + 33);
        std::fmt::write(&mut stored, format_args!("{prefix}:{:032x}", self.0))
            .expect("a string takes any text");
        stored
    }
}

pub(crate) type NameMap<V> = HashMap<Name, V, BuildHasherDefault<LowBits>>;
pub(crate) type NameSet = HashSet<Name, BuildHasherDefault<LowBits>>;

/// A [`Name`] is a keyed hash already, so tables use its bits as they are.
#[derive(Default)]
pub(crate) struct LowBits(u64);

impl Hasher for LowBits {
    fn finish(&self) -> u64 {
        self.0
    }

    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.first_chunk().copied().map_or(0, u64::from_ne_bytes);
    }
}

/// SipHash-2-4 under the caller's secret, part of the way through a name.
#[derive(Clone, Copy)]
pub(crate) struct Namer(SipHasher24);

impl Namer {
    pub(crate) fn new(secret: [u8; 16]) -> Self {
        Self(SipHasher24::new_with_key(&secret))
    }

    pub(crate) fn and(mut self, key: impl KeyBytes) -> Self {
        key.write(&mut |bytes| self.0.write(bytes));
        self
    }

    pub(crate) fn finish(&self) -> Name {
        Name(u128::from_be_bytes(self.digest()))
    }

    pub(crate) fn digest(&self) -> [u8; 16] {
        self.0.finish128().as_bytes()
    }
}

impl std::fmt::Debug for Namer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Namer(..)")
    }
}
