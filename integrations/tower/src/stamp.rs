//! Putting a decision's headers on a response.

use http::{HeaderMap, HeaderName, Response, StatusCode};
use ratecore::headers::{Dialect, Headers, Report};

use crate::ruling::Decided;

/// How a layer writes its headers.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Style {
    pub(crate) dialect: Dialect,
    pub(crate) names: &'static [&'static str],
}

/// The headers that a response is due.
pub(crate) struct Stamp {
    pub(crate) decided: Decided,
    pub(crate) style: Style,
}

impl Stamp {
    #[inline(always)]
    pub(crate) fn headers(&self) -> Headers<'_> {
        let headers = match &self.decided.itemized {
            Some(itemized) => itemized.headers(),
            None => self.decided.decision.headers(),
        };
        headers.dialect(self.style.dialect).names(self.style.names)
    }

    /// Writes the headers on the inner service's response, unless it reports a tighter limit.
    #[inline]
    pub(crate) fn apply<B>(&self, response: &mut Response<B>) {
        let (status, map) = (response.status(), response.headers_mut());
        if map.keys().any(reports_a_limit) {
            self.merge(status, map);
        } else {
            self.headers().insert_into(map);
        }
    }

    /// Another layer, or an upstream server, has had its say. The client must hear whichever binds.
    #[cold]
    fn merge(&self, status: StatusCode, map: &mut HeaderMap) {
        let report = Report::read(status.as_u16(), &*map);
        let theirs = report.binding().and_then(|quota| quota.remaining());
        let ours = self.decided.decision.remaining().map(u64::from);
        let theirs_binds = report.is_refusal() || theirs.zip(ours).is_some_and(|(a, b)| a < b);
        let kept = theirs_binds.then(|| map.clone());
        self.headers().insert_into(map);
        map.extend(kept.unwrap_or_default());
    }
}

#[inline]
fn reports_a_limit(name: &HeaderName) -> bool {
    let name = name.as_str();
    name.starts_with("ratelimit") || name.starts_with("x-ratelimit")
}
