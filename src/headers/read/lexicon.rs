//! Finds which of a fixed set of phrases starts a field name, in any letter case.

/// With many, nearly every foreign name finds an empty one. Firmware would rather have the flash.
const BUCKETS: usize = if cfg!(feature = "std") { 1024 } else { 32 };
/// Any odd number works. This one keeps everyday names such as `content-type` in empty buckets.
const MULTIPLIER: u32 = 0x6f33_8441;
const END: u8 = u8::MAX;

/// Lower-case phrases of three bytes or more, each with a meaning, hashed by how they start.
pub struct Lexicon<T: 'static, const N: usize> {
    rows: &'static [(&'static str, T); N],
    first: [u8; BUCKETS],
    next: [u8; N],
}

impl<T, const N: usize> Lexicon<T, N> {
    /// Where one phrase starts another, the earlier row wins.
    pub const fn new(rows: &'static [(&'static str, T); N]) -> Self {
        assert!(N < END as usize);
        let (mut first, mut next) = ([END; BUCKETS], [END; N]);
        let mut row = N;
        while row > 0 {
            row -= 1;
            let bucket = bucket(rows[row].0.as_bytes()).expect("a phrase has three bytes");
            next[row] = first[bucket];
            first[bucket] = row as u8;
        }
        Self { rows, first, next }
    }

    /// A quick test that most names fail, and every name that [`Self::strip`] knows passes.
    #[inline]
    pub fn may_start(&self, name: &[u8]) -> bool {
        bucket(name).is_some_and(|bucket| self.first[bucket] != END)
    }

    /// The meaning of the whole words that start `name`, and the words after them.
    #[inline]
    pub fn strip<'a>(&self, name: &'a [u8]) -> Option<(&T, &'a [u8])> {
        let mut row = usize::from(self.first[bucket(name)?]);
        loop {
            let (phrase, meaning) = self.rows.get(row)?;
            if let Some((start, rest)) = name.split_at_checked(phrase.len())
                && let Some(rest) = next_word(rest)
                && spells(start, phrase.as_bytes())
            {
                return Some((meaning, rest));
            }
            row = usize::from(self.next[row]);
        }
    }
}

/// Steps over the break between two words. `None` in the middle of a word.
#[inline]
pub fn next_word(rest: &[u8]) -> Option<&[u8]> {
    match rest {
        [] => Some(rest),
        [b'-' | b'_', rest @ ..] => Some(rest),
        _ => None,
    }
}

#[inline]
const fn bucket(name: &[u8]) -> Option<usize> {
    let start = match (name.first_chunk(), name) {
        (Some(start), _) => u32::from_le_bytes(*start),
        (None, &[a, b, c]) => three_letter_word([a, b, c]),
        _ => return None,
    } | 0x2020_2020;
    Some((start.wrapping_mul(MULTIPLIER) >> (u32::BITS - BUCKETS.ilog2())) as usize)
}

/// Apart and cold, or the compiler loads every name a byte at a time to share this code.
#[cold]
#[inline(never)]
const fn three_letter_word([a, b, c]: [u8; 3]) -> u32 {
    u32::from_le_bytes([a, b, c, b'-'])
}

/// Compares with a lower-case `phrase` of the same length.
#[cfg_attr(not(target_os = "none"), inline(always))]
pub fn spells(text: &[u8], phrase: &[u8]) -> bool {
    match text.len() {
        16..=48 if usize::BITS >= 64 => spells_by::<16>(text, phrase),
        8..16 if usize::BITS >= 64 => spells_by::<8>(text, phrase),
        _ => text.iter().zip(phrase).all(|(&text, &phrase)| difference(text, phrase) == 0),
    }
}

/// Covers a text of `N` to `3 * N` bytes with three overlapping blocks, each a vector operation.
#[inline(always)]
fn spells_by<const N: usize>(text: &[u8], phrase: &[u8]) -> bool {
    same_block::<N>(text, phrase, 0)
        && same_block::<N>(text, phrase, text.len() - N)
        && (text.len() <= 2 * N || same_block::<N>(text, phrase, N))
}

#[inline(always)]
fn same_block<const N: usize>(text: &[u8], phrase: &[u8], start: usize) -> bool {
    let place = start..start + N;
    let (Some(text), Some(phrase)) = (text.get(place.clone()), phrase.get(place)) else {
        return false;
    };
    let mut differences = [0; N];
    for place in 0..N {
        differences[place] = difference(text[place], phrase[place]);
    }
    differences == [0; N]
}

#[inline(always)]
fn difference(text: u8, phrase: u8) -> u8 {
    // Only letters have bit 6 set, and bit 5 is their case.
    (text | (phrase & 0x40) >> 1) ^ phrase
}
