//! Finding the client behind trusted proxies.

use std::net::{IpAddr, SocketAddr};

use http::header::FORWARDED;
use http::{HeaderMap, HeaderName};
use ipnet::IpNet;

/// The proxies whose word on a client's address counts, and the one header they give it in.
///
/// The header is read from its end, where proxies append, back to the first address that is
/// not a proxy's. What a client wrote itself lies before that, and is never reached. A request
/// with a missing or unreadable entry is charged to the proxy that should have written it.
///
/// ```
/// use ratecore_tower::{IpNet, Proxies};
///
/// let balancers: IpNet = "10.0.0.0/8".parse()?;
/// let appending = Proxies::new([balancers]);
/// let standard = Proxies::new([balancers]).header(http::header::FORWARDED);
/// let sidecar = Proxies::new([std::net::IpAddr::from([127, 0, 0, 1])]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use]
#[derive(Clone, Debug)]
pub struct Proxies {
    networks: Vec<IpNet>,
    header: HeaderName,
}

impl Proxies {
    /// Proxies at these addresses or in these networks, which append to `X-Forwarded-For`.
    pub fn new(networks: impl IntoIterator<Item: Into<IpNet>>) -> Self {
        let networks = networks.into_iter().map(Into::into).collect();
        Self { networks, header: HeaderName::from_static("x-forwarded-for") }
    }

    /// Reads `Forwarded` (RFC 7239) instead, or a header of plain addresses such as `X-Real-IP`.
    ///
    /// Name the one that your proxies write: they pass the others on as the client sent them.
    pub fn header(self, header: HeaderName) -> Self {
        Self { header, ..self }
    }

    pub(crate) fn client(&self, peer: IpAddr, headers: &HeaderMap) -> IpAddr {
        let lines = headers.get_all(&self.header).into_iter().rev();
        let mut hops = lines.flat_map(|line| items_from_end(line.as_bytes(), b','));
        let mut client = peer;
        while self.include(client)
            && let Some(hop) = hops.next().and_then(|hop| self.address_in(hop))
        {
            client = hop.to_canonical();
        }
        client
    }

    fn include(&self, address: IpAddr) -> bool {
        // Logs of a dual-stack socket show IPv4 peers in mapped form, and people copy from logs.
        let mapped = match address {
            IpAddr::V4(address) => address.to_ipv6_mapped().into(),
            IpAddr::V6(_) => address,
        };
        let holds_mapped =
            |network: &IpNet| network.prefix_len() >= 96 && network.contains(&mapped);
        self.networks.iter().any(|network| network.contains(&address) || holds_mapped(network))
    }

    fn address_in(&self, hop: &[u8]) -> Option<IpAddr> {
        let node = if self.header == FORWARDED { forwarded_for(hop)? } else { hop };
        let node = str::from_utf8(node).ok()?.trim_matches('"');
        let bare = node.trim_start_matches('[').trim_end_matches(']').parse();
        bare.or_else(|_| node.parse().map(|with_port: SocketAddr| with_port.ip())).ok()
    }
}

/// The `for` parameter of one element of `Forwarded`.
fn forwarded_for(element: &[u8]) -> Option<&[u8]> {
    // After an escaped quote, text from the client in `host` could pass for a parameter.
    if element.contains(&b'\\') {
        return None;
    }
    items_from_end(element, b';').find_map(|parameter| {
        let (name, value) = parameter.split_at_checked("for=".len())?;
        name.eq_ignore_ascii_case(b"for=").then_some(value)
    })
}

/// The trimmed items of a list, last first. Separators between quotes are text.
fn items_from_end(list: &[u8], separator: u8) -> impl Iterator<Item = &[u8]> {
    let mut quoted = false;
    let separates = move |&byte: &u8| {
        quoted ^= byte == b'"';
        byte == separator && !quoted
    };
    list.rsplit(separates).map(<[u8]>::trim_ascii).filter(|item| !item.is_empty())
}
