use std::error::Error;
use std::fmt;

use http::header::CONTENT_TYPE;
use http::{HeaderValue, Response, StatusCode};
use ratecore::{Decision, Verdict};

/// Why a request was not passed on. [`refuse_with`](crate::RateLimitLayer::refuse_with) turns it into a response.
///
/// Its text is fit to show a client.
#[derive(Debug)]
#[non_exhaustive]
pub enum Refusal {
    /// The quota is used up for now.
    Limited {
        /// The whole seconds in `Retry-After`.
        retry_after: u64,
    },
    /// The client is shut out by a [`Suspension`](ratecore::Suspension).
    Suspended {
        /// The whole seconds in `Retry-After`.
        retry_after: u64,
    },
    /// The cost is more than the quota can ever hold, so there is no `Retry-After`.
    TooCostly,
    /// A [pending](crate::Ruling::pending) ruling failed, with this error.
    Unavailable(Box<dyn Error + Send + Sync>),
    /// The server did not attach the peer's [address](crate::Head::address) to the request.
    NoAddress,
}

impl Refusal {
    /// 429 for a denial, 503 if the limiter is unavailable, and 500 without an address.
    pub const fn status(&self) -> StatusCode {
        match self {
            Self::Limited { .. } | Self::Suspended { .. } | Self::TooCostly => {
                StatusCode::TOO_MANY_REQUESTS
            }
            Self::Unavailable(_) => StatusCode::SERVICE_UNAVAILABLE,
            Self::NoAddress => StatusCode::INTERNAL_SERVER_ERROR,
        }
    }

    /// The number in `Retry-After`, for a body that repeats it.
    pub const fn retry_after_secs(&self) -> Option<u64> {
        match *self {
            Self::Limited { retry_after } | Self::Suspended { retry_after } => Some(retry_after),
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn of(denial: &Decision) -> Self {
        match (denial.verdict(), denial.headers().retry_after_secs()) {
            (Verdict::Suspended, Some(retry_after)) => Self::Suspended { retry_after },
            (_, Some(retry_after)) => Self::Limited { retry_after },
            (_, None) => Self::TooCostly,
        }
    }

    const fn message(&self) -> &'static str {
        match self {
            Self::Limited { .. } => "Rate limit exceeded",
            Self::Suspended { .. } => "Suspended for retrying too often",
            Self::TooCostly => "The request costs more than the whole quota",
            Self::Unavailable(_) => "The rate limiter is unavailable",
            Self::NoAddress => {
                "The rate limiter was given no peer address: serve the app with \
                 into_make_service_with_connect_info::<SocketAddr>()"
            }
        }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())
    }
}

impl Error for Refusal {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        if let Self::Unavailable(error) = self { Some(&**error) } else { None }
    }
}

/// Makes the response to a refused request: [`PlainText`], or any `Fn(&Refusal) -> Response<B>`.
pub trait Refuse<B> {
    /// The response, to which the layer adds the rate-limit headers.
    fn refuse(&self, refusal: &Refusal) -> Response<B>;
}

impl<B, F: Fn(&Refusal) -> Response<B>> Refuse<B> for F {
    #[inline]
    fn refuse(&self, refusal: &Refusal) -> Response<B> {
        self(refusal)
    }
}

/// The default refusal: one line of text.
#[derive(Clone, Copy, Debug, Default)]
pub struct PlainText;

impl<B: From<&'static str>> Refuse<B> for PlainText {
    #[inline]
    fn refuse(&self, refusal: &Refusal) -> Response<B> {
        let mut response = Response::new(refusal.message().into());
        let text = const { HeaderValue::from_static("text/plain; charset=utf-8") };
        response.headers_mut().insert(CONTENT_TYPE, text);
        response
    }
}
