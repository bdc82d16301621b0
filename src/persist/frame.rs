//! What surrounds saved states: a label, the length, the rules' fingerprint and a checksum.

use core::cell::Cell;
use core::hash::Hasher;
use core::time::Duration;

use siphasher::sip::SipHasher13;

use super::{Decoder, Encoder, Persist, RestoreError, SaveError};
use crate::Instant;
use crate::time::saturating_nanos;

const VERSION: u8 = 1;
const WORD: usize = size_of::<u64>();

/// The label, the length, the fingerprint and the checksum.
pub(crate) const FRAME_LEN: usize = 4 * WORD;

/// What was saved.
#[derive(Clone, Copy)]
#[repr(u8)]
pub(crate) enum Kind {
    One = b'1',
    Table = b'T',
}

/// SipHash is here already for keyed tables, so it serves as the checksum too, with a key of zero.
fn checksum(bytes: &[u8]) -> u64 {
    SipHasher13::new().hash(bytes)
}

pub(crate) fn fingerprint<'a, A: Persist + 'a>(rules: impl IntoIterator<Item = &'a A>) -> u64 {
    let mut hasher = SipHasher13::new();
    for rule in rules {
        rule.describe(&mut |word| hasher.write(&word.to_le_bytes()));
    }
    hasher.finish()
}

/// Writes the head of a frame. [`seal`] fills in its length.
pub(crate) fn begin(
    buffer: &[Cell<u8>],
    kind: Kind,
    fingerprint: u64,
    now: Instant,
) -> Encoder<'_> {
    let mut out = Encoder::new(buffer, now);
    out.word(u64::from_le_bytes([b'r', b'a', b't', b'e', b'c', b'o', VERSION, kind as u8]));
    out.word(0);
    out.word(fingerprint);
    out
}

/// Completes the frame whose first `len` bytes are written.
pub(crate) fn seal(buffer: &mut [u8], len: usize) -> Result<&[u8], SaveError> {
    let needed = len.saturating_add(WORD);
    let frame = buffer.get_mut(..needed).ok_or(SaveError { needed })?;
    if let Some((content, sum)) = frame.split_last_chunk_mut::<WORD>() {
        content
            .iter_mut()
            .skip(WORD)
            .zip((needed as u64).to_le_bytes())
            .for_each(|(to, byte)| *to = byte);
        *sum = checksum(content).to_le_bytes();
    }
    Ok(frame)
}

/// Checks a frame and returns its states. Bytes after it, such as the rest of a flash page, are ignored.
pub(crate) fn open(
    saved: &[u8],
    kind: Kind,
    fingerprint: u64,
    now: Instant,
    elapsed: Option<Duration>,
) -> Result<Decoder<'_>, RestoreError> {
    let mut head = Decoder::new(saved, now, 0);
    let mut head_word = || head.word().map_err(|_| RestoreError::Truncated);
    let [b'r', b'a', b't', b'e', b'c', b'o', version, saved_kind] = head_word()?.to_le_bytes()
    else {
        return Err(RestoreError::Corrupt);
    };
    if version != VERSION {
        return Err(RestoreError::UnknownVersion);
    }
    let (len, saved_fingerprint) = (head_word()?, head_word()?);
    let frame = usize::try_from(len)
        .ok()
        .and_then(|len| saved.get(..len))
        .ok_or(RestoreError::Truncated)?;
    let (content, sum) = frame.split_last_chunk().ok_or(RestoreError::Corrupt)?;
    if checksum(content) != u64::from_le_bytes(*sum) {
        return Err(RestoreError::Corrupt);
    }
    if (saved_kind, saved_fingerprint) != (kind as u8, fingerprint) {
        return Err(RestoreError::OtherRule);
    }
    let states = content.get(FRAME_LEN - WORD..).ok_or(RestoreError::Corrupt)?;
    Ok(Decoder::new(states, now, elapsed.map_or(0, saturating_nanos)))
}
