use std::time::Instant as Local;

use ratecore::{Decision, Itemized};
use tokio::sync::oneshot;

use super::Round;
use crate::Error;
use crate::name::Name;

/// The most keys in a claim.
const MOST_NAMES: usize = 4;

/// What a call does to its keys.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effect {
    /// It takes quota or only reads, so doing it twice can never admit too much.
    Asks,
    /// It adjusts the count, and must not be repeated once it may have been done.
    Adjusts,
}

/// What a call returns.
pub(crate) trait Answer: Send + Sync + 'static {
    fn is_denial(&self) -> bool;
}

impl Answer for () {
    fn is_denial(&self) -> bool {
        false
    }
}

impl Answer for Decision {
    fn is_denial(&self) -> bool {
        !self.is_allowed()
    }
}

impl Answer for Itemized {
    fn is_denial(&self) -> bool {
        self.decision().is_denial()
    }
}

/// A call's work on the states, which may run many times until the store accepts its writes.
pub(crate) trait Work<T>:
    FnMut(&mut Round) -> Result<T, Error> + Send + Sync + 'static
{
}

impl<T, F: FnMut(&mut Round) -> Result<T, Error> + Send + Sync + 'static> Work<T> for F {}

pub(super) trait Job: Send + Sync {
    /// Runs the work, keeps its answer, and tells whether that is a denial.
    fn attempt(&mut self, round: &mut Round) -> Result<bool, Error>;
    fn is_abandoned(&self) -> bool;
    /// Sends the answer of the last attempt, or the error.
    fn finish(self: Box<Self>, outcome: Result<(), Error>);
}

struct Typed<T, W> {
    work: W,
    answer: Option<T>,
    caller: Option<oneshot::Sender<Result<T, Error>>>,
}

impl<T: Answer, W: Work<T>> Job for Typed<T, W> {
    fn attempt(&mut self, round: &mut Round) -> Result<bool, Error> {
        Ok(self.answer.insert((self.work)(round)?).is_denial())
    }

    fn is_abandoned(&self) -> bool {
        self.caller.as_ref().is_some_and(oneshot::Sender::is_closed)
    }

    fn finish(self: Box<Self>, outcome: Result<(), Error>) {
        let Self { answer, caller, .. } = *self;
        if let Some((caller, result)) = caller.zip(outcome.map(|()| answer).transpose()) {
            // The caller may have just stopped waiting.
            let _ = caller.send(result);
        }
    }
}

/// One call, on its way to an answer.
pub(crate) struct Call {
    pub(super) job: Box<dyn Job>,
    names: heapless::Vec<Name, MOST_NAMES>,
    pub(super) made_at: Local,
    /// Whether it may be tried again after the store fails.
    pub(super) repeatable: bool,
    /// How often the store has refused its transaction.
    pub(super) refusals: u32,
    /// How many of those were for arriving outside the tolerance.
    pub(super) misses: u32,
}

impl Call {
    /// A call whose `work` opens each of `names`, and no others.
    pub(crate) fn new<T: Answer>(
        names: &[Name],
        effect: Effect,
        work: impl Work<T>,
        caller: Option<oneshot::Sender<Result<T, Error>>>,
    ) -> Self {
        Self {
            job: Box::new(Typed { work, answer: None, caller }),
            names: names.iter().copied().collect(),
            made_at: Local::now(),
            repeatable: effect == Effect::Asks,
            refusals: 0,
            misses: 0,
        }
    }

    pub(super) fn names(&self) -> &[Name] {
        &self.names
    }
}
