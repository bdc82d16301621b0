//! Tuples of algorithms: all or nothing.

use super::Algorithm;
use crate::persist::{Decoder, Encoder, Persist, RestoreError};
use crate::{Decision, Instant, Member};

macro_rules! all_or_nothing {
    ($($Member:ident $index:tt),+) => {
        impl<$($Member: Algorithm),+> Algorithm for ($($Member,)+) {
            type State = ($($Member::State,)+);

            const FRESH: Self::State = ($($Member::FRESH,)+);
            const MEMBERS: usize = 0 $(+ $Member::MEMBERS)+;

            #[inline]
            fn assess(&self, state: &Self::State, now: Instant, cost: u32) -> Decision {
                let each = ($(self.$index.assess(&state.$index, now, cost),)+);
                if $(each.$index.is_allowed())&&+ {
                    return Decision::UNLIMITED$(.and(each.$index))+;
                }
                // Nothing is taken, so the members that agreed report how they stand.
                Decision::UNLIMITED$(.and(
                    if each.$index.is_allowed() { self.$index.assess(&state.$index, now, 0) } else { each.$index }
                ))+
            }

            #[inline]
            fn commit(&self, state: &mut Self::State, now: Instant, cost: u32) {
                $(self.$index.commit(&mut state.$index, now, cost);)+
            }

            #[inline]
            fn idle_at(&self, state: &Self::State) -> Instant {
                Instant::ZERO$(.max(self.$index.idle_at(&state.$index)))+
            }

            fn itemize(&self, state: &Self::State, now: Instant, cost: u32, each: &mut impl FnMut(Member)) {
                $(self.$index.itemize(&state.$index, now, cost, each);)+
            }

            fn refund(&self, state: &mut Self::State, now: Instant, taken_at: Instant, cost: u32) {
                $(self.$index.refund(&mut state.$index, now, taken_at, cost);)+
            }

            #[inline]
            fn note_denial(&self, state: &mut Self::State, now: Instant, denial: Decision) -> Decision {
                $(let denial = self.$index.note_denial(&mut state.$index, now, denial);)+
                denial
            }

            fn adopt(&self, state: &mut Self::State, now: Instant, previous: &Self) {
                $(self.$index.adopt(&mut state.$index, now, &previous.$index);)+
            }
        }

        impl<$($Member: Persist),+> Persist for ($($Member,)+) {
            const MAX_STATE_LEN: usize = 0 $(+ $Member::MAX_STATE_LEN)+;

            fn describe(&self, word: &mut impl FnMut(u64)) {
                $(self.$index.describe(word);)+
            }

            fn encode(&self, state: &Self::State, out: &mut Encoder<'_>) {
                $(self.$index.encode(&state.$index, out);)+
            }

            fn decode(&self, input: &mut Decoder<'_>) -> Result<Self::State, RestoreError> {
                Ok(($(self.$index.decode(input)?,)+))
            }
        }
    };
}

all_or_nothing!(A 0, B 1);
all_or_nothing!(A 0, B 1, C 2);
all_or_nothing!(A 0, B 1, C 2, D 3);
