//! Saving state as bytes, so that a reboot or a deploy does not hand out fresh quota.
//!
//! Times are saved relative to the moment of saving, so the clock may start again
//! from zero. One client's state goes through [`Limit::save`](crate::Limit::save) and
//! [`Limit::restore`](crate::Limit::restore), and a whole table through
//! [`KeyedLimiter::save`](crate::KeyedLimiter::save) and its `restore`.
//!
//! ```
//! use core::time::Duration;
//! use ratecore::persist::Persist;
//! use ratecore::{Gcra, Instant, Limit, Limiter, Quota};
//!
//! const RULE: Gcra = Gcra::new(Quota::per_minute(60));
//! let mut flash = [0; Gcra::<false>::MAX_SAVED_LEN];
//!
//! let mut before = Limiter::new(RULE);
//! before.at(Instant::from_secs(500)).charge(60);
//! before.at(Instant::from_secs(500)).save(&mut flash)?;
//!
//! // The reboot took ten seconds, and the clock starts again.
//! let mut after = Limiter::new(RULE);
//! after.at(Instant::ZERO).restore(&flash, Some(Duration::from_secs(10)))?;
//! assert_eq!(after.at(Instant::ZERO).peek(0).remaining(), Some(10));
//! # Ok::<(), Box<dyn core::error::Error>>(())
//! ```

mod codec;
mod error;
mod frame;

use core::cell::Cell;
use core::time::Duration;

pub use codec::{Decoder, Encoder};
pub use error::{RestoreError, SaveError};
pub(crate) use frame::{FRAME_LEN, Kind, begin, fingerprint, open, seal};

use crate::{Algorithm, Instant, Quota};

/// An algorithm whose state can be saved.
pub trait Persist: Algorithm {
    /// The most bytes that [`encode`](Self::encode) writes.
    const MAX_STATE_LEN: usize;

    /// A buffer of this length always holds one saved state.
    const MAX_SAVED_LEN: usize = FRAME_LEN + Self::MAX_STATE_LEN;

    /// Lists the words that identify this rule. A state is restored only under a rule that lists the same.
    fn describe(&self, word: &mut impl FnMut(u64));

    /// Writes `state`.
    fn encode(&self, state: &Self::State, out: &mut Encoder<'_>);

    /// Reads what [`encode`](Self::encode) wrote.
    ///
    /// # Errors
    ///
    /// [`RestoreError::Corrupt`] if the words describe no state. No words may cause a panic, now or later.
    fn decode(&self, input: &mut Decoder<'_>) -> Result<Self::State, RestoreError>;
}

/// The words that identify a built-in rule.
pub(crate) fn describe(letter: u8, quota: Quota, word: &mut impl FnMut(u64)) {
    word(letter.into());
    word(if quota.is_unlimited() { u64::MAX } else { quota.limit().into() });
    word(quota.period_nanos());
}

/// Writes one state, and returns the length to [`seal`].
pub(crate) fn encode_one<A: Persist>(
    rule: &A,
    state: &A::State,
    now: Instant,
    buffer: &[Cell<u8>],
) -> usize {
    let mut out = begin(buffer, Kind::One, fingerprint([rule]), now);
    rule.encode(state, &mut out);
    out.len()
}

pub(crate) fn decode_one<A: Persist>(
    rule: &A,
    saved: &[u8],
    now: Instant,
    elapsed: Option<Duration>,
) -> Result<A::State, RestoreError> {
    let mut input = open(saved, Kind::One, fingerprint([rule]), now, elapsed)?;
    let state = rule.decode(&mut input)?;
    if input.is_empty() { Ok(state) } else { Err(RestoreError::Corrupt) }
}
