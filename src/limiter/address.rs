use core::hash::{Hash, Hasher};
use core::net::{IpAddr, Ipv6Addr};

/// A client's address, as a key.
///
/// One IPv6 customer usually holds a whole /64 and can send from any address in
/// it, so those share a key. An IPv4-mapped address, which is how a dual-stack
/// socket reports an IPv4 peer, is that IPv4 address.
///
/// ```
/// use ratecore::AddressKey;
///
/// let key = |text: &str| AddressKey::new(text.parse().unwrap());
/// assert_eq!(key("2001:db8::1"), key("2001:db8::ffff:2"));
/// assert_eq!(key("::ffff:192.0.2.1"), key("192.0.2.1"));
/// assert_ne!(key("::ffff:192.0.2.1"), key("::ffff:192.0.2.2"));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AddressKey(IpAddr);

impl AddressKey {
    /// Groups IPv6 addresses by /64.
    #[inline]
    pub const fn new(address: IpAddr) -> Self {
        Self::with_ipv6_prefix(address, 64)
    }

    /// Groups IPv6 addresses by their first `bits` bits, such as 48 or 56. From 128 on, each stands alone.
    #[inline]
    pub const fn with_ipv6_prefix(address: IpAddr, bits: u8) -> Self {
        Self(match address.to_canonical() {
            IpAddr::V6(address) if bits < 128 => {
                IpAddr::V6(Ipv6Addr::from_bits(address.to_bits() & !(u128::MAX >> bits)))
            }
            address => address,
        })
    }

    /// The address, or the first of its group.
    pub const fn address(self) -> IpAddr {
        self.0
    }
}

impl From<IpAddr> for AddressKey {
    #[inline]
    fn from(address: IpAddr) -> Self {
        Self::new(address)
    }
}

impl Hash for AddressKey {
    /// The first byte occurs in no UTF-8, so no text key in the same table can pose as an address.
    #[inline]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        match self.0 {
            IpAddr::V4(address) => {
                hasher.write_u8(0xfd);
                hasher.write_u32(u32::from_le_bytes(address.octets()));
            }
            IpAddr::V6(address) => {
                hasher.write_u8(0xfe);
                hasher.write_u128(u128::from_le_bytes(address.octets()));
            }
        }
    }
}
