use std::fmt;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use http::header::AUTHORIZATION;
use http::{Extensions, HeaderMap, Method, Request, Uri};
use ratecore::AddressKey;

use crate::{Proxies, Refusal};

/// A request without its body: what a limit is chosen from.
#[derive(Clone, Copy)]
pub struct Head<'a> {
    method: &'a Method,
    uri: &'a Uri,
    headers: &'a HeaderMap,
    extensions: &'a Extensions,
    proxies: Option<&'a Proxies>,
}

impl<'a> Head<'a> {
    #[inline]
    pub(crate) fn new<B>(request: &'a Request<B>, proxies: Option<&'a Proxies>) -> Self {
        let (headers, extensions) = (request.headers(), request.extensions());
        Self { method: request.method(), uri: request.uri(), headers, extensions, proxies }
    }

    /// The request's method.
    #[inline]
    pub fn method(&self) -> &'a Method {
        self.method
    }

    /// The request's target.
    #[inline]
    pub fn uri(&self) -> &'a Uri {
        self.uri
    }

    /// The request's headers.
    #[inline]
    pub fn headers(&self) -> &'a HeaderMap {
        self.headers
    }

    /// What outer layers have attached, such as an authenticated account.
    #[inline]
    pub fn extensions(&self) -> &'a Extensions {
        self.extensions
    }

    /// The token of `Authorization: Bearer TOKEN`, not yet verified.
    #[inline]
    pub fn bearer(&self) -> Option<&'a str> {
        bearer(self.headers)
    }

    /// The client's address: the peer's, unless that is one of the layer's [`Proxies`].
    ///
    /// The peer is read from the extensions: axum's `ConnectInfo<SocketAddr>`, or a plain [`SocketAddr`].
    ///
    /// # Errors
    ///
    /// [`Refusal::NoAddress`] if the server attached neither.
    #[inline]
    pub fn address(&self) -> Result<AddressKey, Refusal> {
        self.ip().map(AddressKey::new)
    }

    /// As [`address`](Self::address), before IPv6 addresses are grouped by /64.
    #[inline]
    pub fn ip(&self) -> Result<IpAddr, Refusal> {
        let Some(peer) = self.peer() else { return Err(Refusal::NoAddress) };
        let peer = peer.ip().to_canonical();
        Ok(self.proxies.map_or(peer, |proxies| proxies.client(peer, self.headers)))
    }

    /// The client's address, if it is the peer's and IPv4.
    #[inline]
    pub(crate) fn direct_ipv4(&self) -> Option<Ipv4Addr> {
        match self.proxies.is_none().then(|| self.peer())?? {
            SocketAddr::V4(peer) => Some(*peer.ip()),
            SocketAddr::V6(_) => None,
        }
    }

    #[inline]
    fn peer(&self) -> Option<&'a SocketAddr> {
        #[cfg(feature = "axum")]
        {
            use axum::extract::connect_info::{ConnectInfo, MockConnectInfo};
            let real = self.extensions.get().map(|ConnectInfo(peer)| peer);
            real.or_else(|| self.extensions.get())
                .or_else(|| self.extensions.get().map(|MockConnectInfo(peer)| peer))
        }
        #[cfg(not(feature = "axum"))]
        self.extensions.get()
    }
}

/// The token of `Authorization: Bearer TOKEN`, whatever the scheme's letter case and the spacing.
///
/// ```
/// let mut headers = http::HeaderMap::new();
/// headers.insert("authorization", "bearer  s3cret".parse().unwrap());
/// assert_eq!(ratecore_tower::bearer(&headers), Some("s3cret"));
/// ```
#[inline]
pub fn bearer(headers: &HeaderMap) -> Option<&str> {
    let credentials = headers.get(AUTHORIZATION)?.to_str().ok()?.trim_ascii();
    let (scheme, token) = credentials.split_at_checked("Bearer".len())?;
    (scheme.eq_ignore_ascii_case("Bearer") && token.starts_with([' ', '\t']))
        .then(|| token.trim_ascii_start())
}

/// Leaves out the headers and the query, which hold credentials.
impl fmt::Debug for Head<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut head = f.debug_struct("Head");
        head.field("method", self.method).field("path", &self.uri.path()).finish_non_exhaustive()
    }
}
