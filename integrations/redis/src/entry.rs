//! The bytes stored for one key. Every later release must read them: `docs/redis.md` has the layout.

use ratecore::persist::{Decoder, Encoder, Persist, RestoreError};
use ratecore::{Algorithm, Decision, Instant, Itemized, Limit, Limiter, Member};
use siphasher::sip::SipHasher13;

use crate::Rule;

const VERSION: u8 = 1;
/// The units in use, the time, the count of words, the checksum and the version.
const FIXED_LEN: usize = 4 + 8 + 1 + 8 + 1;

/// A stored state, with what is needed to read it under another rule.
pub(crate) struct Entry<'a> {
    /// The most units in use under any one limit of the rule.
    used: u32,
    pub(crate) saved_at: Instant,
    description: &'a [[u8; 8]],
    state: &'a [u8],
}

impl<'a> Entry<'a> {
    pub(crate) fn parse(bytes: &'a [u8]) -> Result<Self, RestoreError> {
        // A later format and a stranger's bytes look alike.
        let sealed = bytes.strip_suffix(&[VERSION]).ok_or(RestoreError::UnknownVersion)?;
        let (mut rest, sum) = sealed.split_last_chunk().ok_or(RestoreError::Truncated)?;
        if *sum != checksum(rest) {
            return Err(RestoreError::Corrupt);
        }
        let used = u32::from_le_bytes(take(&mut rest)?);
        let saved_at = Instant::from_nanos(u64::from_le_bytes(take(&mut rest)?));
        let [words] = take(&mut rest)?;
        let (description, state) =
            rest.split_at_checked(8 * usize::from(words)).ok_or(RestoreError::Truncated)?;
        Ok(Self { used, saved_at, description: description.as_chunks().0, state })
    }

    /// The entry for a `state` that `limiter` saved at `now`.
    pub(crate) fn encode<A: Rule>(mut limiter: Limiter<A>, state: &[u8], now: Instant) -> Vec<u8> {
        let mut words = description(limiter.rule());
        // A longer description is cut off, and so reads as that of another algorithm.
        words.truncate(u8::MAX.into());
        let whole = standing(&mut Limiter::new(limiter.rule().clone()), now);
        let left = standing(&mut limiter, now);
        let used =
            remainders(&whole).zip(remainders(&left)).map(|(all, left)| all.saturating_sub(left));

        let mut bytes = Vec::with_capacity(FIXED_LEN + 8 * words.len() + state.len());
        bytes.extend(used.max().unwrap_or(0).to_le_bytes());
        bytes.extend(now.as_nanos().to_le_bytes());
        bytes.push(words.len() as u8);
        bytes.extend(words.into_iter().flat_map(u64::to_le_bytes));
        bytes.extend(state);
        // Last, where it makes the entry's tag unlike any other's.
        bytes.extend(checksum(&bytes));
        bytes.push(VERSION);
        bytes
    }

    /// Loads the state into a new `limiter`, taking it to have been saved at `at`.
    pub(crate) fn restore<A: Rule>(
        &self,
        limiter: &mut Limiter<A>,
        at: Instant,
    ) -> Result<(), RestoreError> {
        match limiter.at(at).restore(self.state, None) {
            Err(RestoreError::OtherRule) => self.carry_over(limiter, at),
            outcome => outcome,
        }
    }

    /// Converts as of the moment of saving, so that every reader gets the same state without writing it.
    #[cold]
    fn carry_over<A: Rule>(
        &self,
        limiter: &mut Limiter<A>,
        at: Instant,
    ) -> Result<(), RestoreError> {
        let words: Vec<u64> = self.description.iter().copied().map(u64::from_le_bytes).collect();
        let mut unread = words.iter().copied();
        let Some(former) = A::from_description(&mut unread).filter(|_| unread.len() == 0) else {
            let whole = remainders(&standing(limiter, at)).max().unwrap_or(0);
            limiter.at(at).charge(self.used.min(whole));
            return Ok(());
        };
        let mut bridge = Limiter::new(Described { rule: former, words });
        bridge.at(at).restore(self.state, None)?;
        let rule = limiter.rule().clone();
        bridge.set_rule_at(at, Described { words: description(&rule), rule });
        limiter.at(at).restore(&save(&mut bridge, at), None)
    }
}

/// The core's bytes for the state of `limiter`.
pub(crate) fn save<A: Persist>(limiter: &mut Limiter<A>, now: Instant) -> Vec<u8> {
    let mut state = vec![0; A::MAX_SAVED_LEN];
    let len = limiter.at(now).save(&mut state).expect("the buffer holds any state").len();
    state.truncate(len);
    state
}

fn description(rule: &impl Persist) -> Vec<u64> {
    let mut words = Vec::new();
    rule.describe(&mut |word| words.push(word));
    words
}

/// How each limit stands. This is a check, so it can count as a denial: save the state first.
fn standing<A: Algorithm>(limiter: &mut Limiter<A>, now: Instant) -> Itemized {
    limiter.at(now).claim(0).check_itemized()
}

fn remainders(standing: &Itemized) -> impl Iterator<Item = u32> {
    standing.members().iter().map(|member| member.decision.remaining().unwrap_or(0))
}

fn checksum(bytes: &[u8]) -> [u8; 8] {
    SipHasher13::new().hash(bytes).to_le_bytes()
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N], RestoreError> {
    let (taken, rest) = bytes.split_first_chunk().ok_or(RestoreError::Truncated)?;
    *bytes = rest;
    Ok(*taken)
}

/// A rule that opens and saves states under a given description, since one that was
/// [read back](Rule::from_description) need not describe itself as the original did.
struct Described<A> {
    rule: A,
    words: Vec<u64>,
}

impl<A: Algorithm> Algorithm for Described<A> {
    type State = A::State;

    const FRESH: A::State = A::FRESH;

    fn assess(&self, state: &A::State, now: Instant, cost: u32) -> Decision {
        self.rule.assess(state, now, cost)
    }

    fn commit(&self, state: &mut A::State, now: Instant, cost: u32) {
        self.rule.commit(state, now, cost);
    }

    fn idle_at(&self, state: &A::State) -> Instant {
        self.rule.idle_at(state)
    }

    fn itemize(&self, state: &A::State, now: Instant, cost: u32, each: &mut impl FnMut(Member)) {
        self.rule.itemize(state, now, cost, each);
    }

    fn adopt(&self, state: &mut A::State, now: Instant, previous: &Self) {
        self.rule.adopt(state, now, &previous.rule);
    }
}

impl<A: Persist> Persist for Described<A> {
    const MAX_STATE_LEN: usize = A::MAX_STATE_LEN;

    fn describe(&self, word: &mut impl FnMut(u64)) {
        self.words.iter().copied().for_each(word);
    }

    fn encode(&self, state: &A::State, out: &mut Encoder<'_>) {
        self.rule.encode(state, out);
    }

    fn decode(&self, input: &mut Decoder<'_>) -> Result<A::State, RestoreError> {
        self.rule.decode(input)
    }
}
