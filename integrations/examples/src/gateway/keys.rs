//! Who a request is from.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use anyhow::ensure;
use axum::extract::{Request, State};
use axum::http::{Extensions, StatusCode};
use sha2::{Digest, Sha256};

use super::problem::Problem;

/// Which of a table's rules judges a merchant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Plan {
    /// The published limits.
    Standard,
    /// Ten times Lisoloo's limits.
    Raised,
}

/// The valid API keys.
///
/// Only their SHA-256 digests are kept and compared, so the time that a comparison takes
/// says nothing of how near a guess was.
#[derive(Default)]
pub struct Keys(HashMap<[u8; 32], Plan>);

impl Keys {
    /// Accepts `key` from now on. The error, for one that no header could carry, does not repeat it.
    pub fn add(&mut self, key: &str, plan: Plan) -> anyhow::Result<()> {
        let key = key.trim();
        ensure!(!key.is_empty(), "a key is empty");
        let printable = key.bytes().all(|byte| byte.is_ascii_graphic());
        ensure!(printable, "a key has a space or a character outside printable ASCII");
        self.0.insert(Sha256::digest(key).into(), plan);
        Ok(())
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        self.0.len()
    }

    fn merchant(&self, key: &str) -> Option<Merchant> {
        let digest = Sha256::digest(key).into();
        self.0.get(&digest).map(|&plan| Merchant { digest, plan })
    }
}

impl fmt::Debug for Keys {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Keys").field("count", &self.count()).finish()
    }
}

/// The holder of a valid key.
#[derive(Clone, Copy)]
pub(super) struct Merchant {
    pub(super) digest: [u8; 32],
    pub(super) plan: Plan,
}

impl Merchant {
    /// The merchant that [`identify`] found, or a 401.
    pub(super) fn of(extensions: &Extensions) -> Result<&Self, Problem> {
        let advice = "Send a valid key as Authorization: Bearer KEY";
        extensions.get().ok_or_else(|| Problem::new(StatusCode::UNAUTHORIZED, advice))
    }
}

/// Attaches the [`Merchant`] to a request with a valid key.
pub(super) async fn identify(State(keys): State<Arc<Keys>>, mut request: Request) -> Request {
    let key = ratecore_tower::bearer(request.headers());
    if let Some(merchant) = key.and_then(|key| keys.merchant(key)) {
        request.extensions_mut().insert(merchant);
    }
    request
}
