//! Finds which of a fixed set of phrases starts a field name, in any letter case.

/// Few enough to be cheap in flash, and enough that most foreign names find an empty bucket.
const BUCKETS: usize = 128;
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
    let [a, b, c, ..] = *name else { return None };
    let start = u32::from_le_bytes([a, b, c, 0]) | 0x20_2020;
    Some((start.wrapping_mul(0x9e37_79b1) >> (u32::BITS - BUCKETS.ilog2())) as usize)
}

/// Compares with a lower-case `phrase` of the same length.
#[cfg_attr(not(target_os = "none"), inline(always))]
pub fn spells(text: &[u8], phrase: &[u8]) -> bool {
    // Only letters have bit 6 set, and bit 5 is their case.
    let differing = |text: &[u8; 8], phrase: &[u8; 8]| {
        let (text, phrase) = (u64::from_ne_bytes(*text), u64::from_ne_bytes(*phrase));
        (text | (phrase & 0x4040_4040_4040_4040) >> 1) ^ phrase
    };
    match (text.last_chunk(), phrase.last_chunk()) {
        (Some(text_end), Some(phrase_end)) if usize::BITS >= 64 => {
            let mut chunks = text.as_chunks().0.iter().zip(phrase.as_chunks().0);
            differing(text_end, phrase_end) == 0
                && chunks.all(|(text, phrase)| differing(text, phrase) == 0)
        }
        _ => text.iter().zip(phrase).all(|(&text, &phrase)| text | (phrase & 0x40) >> 1 == phrase),
    }
}
