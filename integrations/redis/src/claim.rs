use ratecore::{Decision, Itemized, Limit};

use crate::driver::{Effect, Round};
use crate::name::Name;
use crate::{Error, RemoteKey, Rule};

/// Costs to take from up to four keys, all or nothing. [`RemoteKey::claim`] makes one.
///
/// The store swaps all the keys' entries in one step, so no other gateway ever sees a part.
///
/// ```no_run
/// use std::time::Duration;
/// use ratecore::{Quota, SlidingWindow, Suspension};
///
/// # async fn serve(remote: ratecore_redis::Remote) -> Result<(), ratecore_redis::Error> {
/// let sends = remote.limiter("send", SlidingWindow::<60>::new(Quota::per_minute(60)));
/// let rule = Suspension::<20>::new(Quota::per_minute(20), Duration::from_secs(300));
/// let suspensions = remote.limiter("suspension", rule);
///
/// let claim = sends.key("alice").claim(1).and(suspensions.key("alice").claim(0));
/// assert!(claim.check().await?.is_allowed());
/// # Ok(())
/// # }
/// ```
#[must_use = "a claim takes nothing until it is checked"]
#[derive(Clone, Debug)]
pub struct RemoteClaim<P>(pub(crate) P);

/// A key and its cost.
type Part<A> = (RemoteKey<A>, u32);

fn repeats(names: &[Name]) -> bool {
    (1..names.len()).any(|index| names[..index].contains(&names[index]))
}

/// Runs a verb of the core's `Claim`, whose type differs with the number of parts.
macro_rules! run {
    ($parts:expr, $verb:ident, $($index:tt)*) => {{
        let parts = $parts;
        let names = [parts.0.0.name, $(parts.$index.0.name),*];
        let remote = parts.0.0.remote.clone();
        if repeats(&names) $(|| !parts.$index.0.remote.is(&remote))* {
            return Err(Error::InvalidClaim);
        }
        let work = move |round: &mut Round| {
            let mut open = (
                round.open(parts.0.0.name, &parts.0.0.rule)?,
                $(round.open(parts.$index.0.name, &parts.$index.0.rule)?),*
            );
            let claim = open.0.at().claim(parts.0.1)$(.and(open.$index.at().claim(parts.$index.1)))*;
            let answer = claim.$verb();
            round.close(open.0);
            $(round.close(open.$index);)*
            Ok(answer)
        };
        remote.call(&names, Effect::Asks, work).await
    }};
}

macro_rules! claim_of {
    ($($Other:ident $index:tt),* $(=> $Next:ident)?) => {
        impl<A: Rule, $($Other: Rule),*> RemoteClaim<(Part<A>, $(Part<$Other>),*)> {
            /// Takes every cost, or none. Each suspension in the claim hears of a denial.
            pub async fn check(self) -> Result<Decision, Error> {
                run!(self.0, check, $($index)*)
            }

            /// What `check` would decide, with nothing taken.
            pub async fn peek(self) -> Result<Decision, Error> {
                run!(self.0, peek, $($index)*)
            }

            /// Checks, then lists how each limit stands.
            pub async fn check_itemized(self) -> Result<Itemized, Error> {
                run!(self.0, check_itemized, $($index)*)
            }

            claim_of!(@and [$($Other $index),*] $($Next)?);
        }
    };
    (@and [$($Other:ident $index:tt),*]) => {};
    (@and [$($Other:ident $index:tt),*] $Next:ident) => {
        /// Adds the claim on one more key, of any limiter on the same [`Remote`](crate::Remote).
        pub fn and<$Next: Rule>(
            self,
            next: RemoteClaim<(Part<$Next>,)>,
        ) -> RemoteClaim<(Part<A>, $(Part<$Other>,)* Part<$Next>)> {
            RemoteClaim((self.0.0, $(self.0.$index,)* next.0.0))
        }
    };
}

claim_of!(=> B);
claim_of!(B 1 => C);
claim_of!(B 1, C 2 => D);
claim_of!(B 1, C 2, D 3);
