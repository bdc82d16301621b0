//! States as runs of little-endian 64-bit words.

use core::cell::Cell;

use super::RestoreError;
use crate::{Instant, Quota};

/// No rule looks further ahead than two periods from the last instant.
const LATEST_TIME: u64 = Instant::MAX.as_nanos() + 2 * Quota::MAX_PERIOD.as_nanos() as u64;

/// Where [`Persist::encode`](super::Persist::encode) writes.
#[derive(Debug)]
pub struct Encoder<'a> {
    /// Cells, because a lock-free limiter may run an operation more than once.
    buffer: &'a [Cell<u8>],
    /// It counts on past the end of the buffer, to tell how much was needed.
    len: usize,
    now: Instant,
}

impl<'a> Encoder<'a> {
    pub(super) fn new(buffer: &'a [Cell<u8>], now: Instant) -> Self {
        Self { buffer, len: 0, now }
    }

    /// The moment of saving.
    pub fn now(&self) -> Instant {
        self.now
    }

    /// Writes a word.
    pub fn word(&mut self, word: u64) {
        let cells = self.buffer.get(self.len..).unwrap_or_default();
        cells.iter().zip(word.to_le_bytes()).for_each(|(cell, byte)| cell.set(byte));
        self.len = self.len.saturating_add(size_of::<u64>());
    }

    /// Writes a time, in nanoseconds from the clock's origin. One in the past reads back as the moment of saving.
    pub fn time(&mut self, nanos: u64) {
        self.word(nanos.saturating_sub(self.now.as_nanos()));
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }
}

/// Where [`Persist::decode`](super::Persist::decode) reads.
#[derive(Clone, Debug)]
pub struct Decoder<'a> {
    rest: &'a [u8],
    now: u64,
    elapsed: u64,
}

impl<'a> Decoder<'a> {
    pub(super) fn new(bytes: &'a [u8], now: Instant, elapsed: u64) -> Self {
        Self { rest: bytes, now: now.as_nanos(), elapsed }
    }

    /// Reads a word.
    ///
    /// # Errors
    ///
    /// [`RestoreError::Corrupt`] if there is none left.
    pub fn word(&mut self) -> Result<u64, RestoreError> {
        let (word, rest) = self.rest.split_first_chunk().ok_or(RestoreError::Corrupt)?;
        self.rest = rest;
        Ok(u64::from_le_bytes(*word))
    }

    /// Reads a time, in nanoseconds from the new clock's origin. One before that origin is 0.
    ///
    /// # Errors
    ///
    /// [`RestoreError::Corrupt`] if there is no word left.
    pub fn time(&mut self) -> Result<u64, RestoreError> {
        let (saved_at, before_origin) = self.saved_at();
        Ok(saved_at.saturating_add(self.word()?.saturating_sub(before_origin)).min(LATEST_TIME))
    }

    /// How far after the new clock's origin the state was saved, and how far before it. One is zero.
    pub(crate) fn saved_at(&self) -> (u64, u64) {
        (self.now.saturating_sub(self.elapsed), self.elapsed.saturating_sub(self.now))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }
}
