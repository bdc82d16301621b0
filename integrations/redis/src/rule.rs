//! Reading back the rule that another gateway wrote under, so that its usage can be carried over.

use std::time::Duration;

use ratecore::persist::Persist;
use ratecore::{FixedWindow, Gcra, Quota, SlidingCounter, SlidingWindow, Suspension};

/// An algorithm that can be shared through a store: every built-in one, and tuples of up to eight limits.
///
/// For an algorithm of your own, `impl Rule for Mine {}` is enough. A change of its quota
/// is then treated like a change of algorithm: the units in use are charged afresh.
pub trait Rule: Persist + Clone + Send + Sync + 'static {
    /// The rule that [described](Persist::describe) itself with the next of these words,
    /// or one that reads its states alike. `None` if it was another algorithm.
    fn from_description(_words: &mut impl Iterator<Item = u64>) -> Option<Self> {
        None
    }
}

/// The words that start every built-in rule's description. They are part of the saved format.
fn quota(letter: u8, words: &mut impl Iterator<Item = u64>) -> Option<Quota> {
    words.next().filter(|&word| word == u64::from(letter))?;
    match (words.next()?, words.next()?) {
        (u64::MAX, _) => Some(Quota::UNLIMITED),
        (limit, period) => {
            Quota::try_new(limit.try_into().ok()?, Duration::from_nanos(period)).ok()
        }
    }
}

impl Rule for FixedWindow {
    fn from_description(words: &mut impl Iterator<Item = u64>) -> Option<Self> {
        quota(b'F', words).map(Self::new)
    }
}

impl<const N: usize> Rule for SlidingWindow<N> {
    fn from_description(words: &mut impl Iterator<Item = u64>) -> Option<Self> {
        quota(b'W', words).map(Self::new)
    }
}

impl Rule for SlidingCounter {
    fn from_description(words: &mut impl Iterator<Item = u64>) -> Option<Self> {
        quota(b'C', words).map(Self::new)
    }
}

impl Rule for Gcra {
    fn from_description(words: &mut impl Iterator<Item = u64>) -> Option<Self> {
        quota(b'G', words)?.try_with_burst(words.next()?.try_into().ok()?).ok().map(Self::new)
    }
}

impl Rule for Gcra<true> {
    fn from_description(words: &mut impl Iterator<Item = u64>) -> Option<Self> {
        Gcra::<false>::from_description(words).map(Gcra::with_queue)
    }
}

impl<const N: usize> Rule for Suspension<N> {
    fn from_description(words: &mut impl Iterator<Item = u64>) -> Option<Self> {
        // The writer may have tolerated more than `N` denials. Only its period bears on the state.
        let tolerated = Quota::try_new(0, quota(b'S', words)?.period()).ok()?;
        Self::try_new(tolerated, Duration::from_nanos(words.next()?)).ok()
    }
}

macro_rules! member_by_member {
    ($($Member:ident),+) => {
        impl<$($Member: Rule),+> Rule for ($($Member,)+) {
            fn from_description(words: &mut impl Iterator<Item = u64>) -> Option<Self> {
                Some(($($Member::from_description(words)?,)+))
            }
        }
    };
}

member_by_member!(A, B);
member_by_member!(A, B, C);
member_by_member!(A, B, C, D);
