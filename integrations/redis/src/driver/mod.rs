//! The task that talks to the store.
//!
//! It takes every waiting call, decides them all on the values it last saw, and sends the
//! outcome as one batch. Calls whose swaps were accepted get their answers. The rest are
//! decided again, on the values that came back.

mod cache;
mod call;
mod clock;
mod hold;
mod marker;
mod round;

use std::time::{Duration, Instant as Local};

use ratecore::Instant;
use tokio::sync::mpsc;

pub(crate) use self::call::{Answer, Call, Effect, Work};
use self::clock::StoreClock;
use self::marker::Marker;
pub(crate) use self::round::Round;
use crate::name::Namer;
use crate::store::{Batch, Reply, Store, Transaction};
use crate::{Error, Options};

/// The server does nothing else while it runs a batch. This many take it about a millisecond.
const MOST_CALLS: usize = 512;
/// One refusal is usual on a key that another gateway had last, and two are bad luck.
const REFUSALS_BEFORE_HOLD: u32 = 3;
/// By now the call is waiting out a hold whose gateway has stalled, and need not spin.
const REFUSALS_BEFORE_PAUSE: u32 = 16;
/// One miss corrects the clock, and a pause of the process explains a few more.
const MOST_MISSES: u32 = 5;
/// A handshake must be able to finish even if it outlasts the calls that started it.
const LEAST_PATIENCE: Duration = Duration::from_secs(2);

/// Slots that are swapped together, and the calls that rest on them.
#[derive(Default)]
struct Group {
    slots: Vec<usize>,
    calls: Vec<Call>,
}

pub(crate) struct Driver<S> {
    store: S,
    options: Options,
    clock: StoreClock,
    marker: Marker,
    round: Round,
    waiting: Vec<Call>,
}

impl<S: Store> Driver<S> {
    pub(crate) fn new(store: S, namer: &Namer, options: Options) -> Self {
        Self {
            store,
            clock: StoreClock::new(),
            marker: Marker::new(&options.prefix, namer),
            round: Round::new(options.cache_bytes, options.tolerance),
            waiting: Vec::new(),
            options,
        }
    }

    /// Serves calls until every sender is gone and the last has been answered.
    pub(crate) async fn run(mut self, mut calls: mpsc::Receiver<Call>) {
        while !self.waiting.is_empty() || calls.recv_many(&mut self.waiting, MOST_CALLS).await > 0 {
            let room = MOST_CALLS - self.waiting.len();
            self.waiting.extend(std::iter::from_fn(|| calls.try_recv().ok()).take(room));

            let started_at = Local::now();
            let groups = self.decide(started_at);
            if groups.is_empty() {
                continue;
            }
            let stalled = |call: &Call| call.refusals >= REFUSALS_BEFORE_PAUSE;
            let all_stalled = groups.iter().flat_map(|group| &group.calls).all(stalled);
            match self.exchange(&groups, started_at).await {
                Ok((reply, timely)) => self.settle(groups, reply, timely, started_at),
                Err(error) => self.fail(groups, &error),
            }
            if all_stalled && !self.waiting.is_empty() {
                tokio::time::sleep(Duration::from_millis(1)).await;
            }
        }
    }

    /// Runs the waiting calls, answers those that need no round trip, and groups the rest.
    fn decide(&mut self, now: Local) -> Vec<Group> {
        self.round.begin(self.clock.at(now));
        let (mut calls, mut slots) = (Vec::new(), Vec::new());
        for mut call in self.waiting.drain(..).filter(|call| !call.job.is_abandoned()) {
            if now.duration_since(call.made_at) >= self.options.timeout {
                call.job.finish(Err(Error::Timeout));
                continue;
            }
            self.round.begin_call();
            let outcome = call.job.attempt(&mut self.round);
            let memory = match outcome {
                Ok(true) => self.options.denial_memory,
                _ => Duration::ZERO,
            };
            let will_do = |asked_at| asked_at > call.made_at || now - asked_at < memory;
            if outcome.is_err() || self.round.call_rests_on(will_do) {
                call.job.finish(outcome.map(drop));
            } else {
                let touched = self.round.tie_call();
                slots.extend_from_slice(touched);
                calls.push((touched[0], call));
            }
        }

        let mut groups: Vec<Group> = (0..self.round.len()).map(|_| Group::default()).collect();
        slots.sort_unstable();
        slots.dedup();
        for slot in slots {
            groups[self.round.root(slot)].slots.push(slot);
        }
        for (slot, call) in calls {
            groups[self.round.root(slot)].calls.push(call);
        }
        groups.retain(|group| !group.calls.is_empty());
        groups
    }

    /// The store's reply for `groups`, and whether it got them within the tolerance.
    async fn exchange(&mut self, groups: &[Group], now: Local) -> Result<(Reply, bool), Error> {
        let Options { ref prefix, tolerance, timeout, .. } = self.options;
        let transaction = |group: &Group| Transaction {
            swaps: group.slots.iter().map(|&slot| self.round.swap(slot, prefix)).collect(),
            holds: group.calls.iter().any(|call| call.refusals + 1 >= REFUSALS_BEFORE_HOLD),
        };
        let estimate = self.clock.at(now);
        let earliest =
            Instant::ZERO + estimate.saturating_duration_since(Instant::ZERO + tolerance);
        let batch = Batch {
            valid: earliest..=estimate + tolerance,
            transactions: groups.iter().map(transaction).chain(self.marker.check(now)).collect(),
            hold: &self.round.hold().encode(),
        };

        let mut reply =
            tokio::time::timeout(timeout.max(LEAST_PATIENCE), self.store.exchange(&batch))
                .await
                .map_err(|_| Error::Timeout)?
                .map_err(|error| Error::Store(error.into()))?;
        if !describes(&reply, &batch) {
            return Err(Error::Store(crate::store::StoreError::from("a malformed reply").into()));
        }
        let timely = batch.valid.contains(&reply.now);
        self.clock.observe(reply.now, now);
        if batch.transactions.len() > groups.len() {
            let read = reply.refused.pop_if(|(index, _)| *index == groups.len());
            self.marker.verify(read.as_ref().map(|(_, values)| values.as_slice()))?;
        }
        Ok((reply, timely))
    }

    fn settle(&mut self, groups: Vec<Group>, reply: Reply, timely: bool, asked_at: Local) {
        let mut refused = reply.refused.into_iter().peekable();
        for (index, Group { slots, calls }) in groups.into_iter().enumerate() {
            let Some((_, values)) = refused.next_if(|(refused, _)| *refused == index) else {
                slots.into_iter().for_each(|slot| self.round.confirm(slot, asked_at));
                calls.into_iter().for_each(|call| call.job.finish(Ok(())));
                continue;
            };
            for (slot, value) in slots.into_iter().zip(values) {
                self.round.correct(slot, value, asked_at);
            }
            for mut call in calls {
                call.refusals += 1;
                call.misses += u32::from(!timely);
                if call.misses < MOST_MISSES {
                    self.waiting.push(call);
                } else {
                    call.job.finish(Err(Error::OutOfTolerance));
                }
            }
        }
    }

    /// The batch may or may not have been stored. A call that is safe to repeat gets one
    /// more try, since a connection that was closed while idle fails only when it is used.
    fn fail(&mut self, groups: Vec<Group>, error: &Error) {
        self.marker.doubt();
        for mut call in groups.into_iter().flat_map(|group| group.calls) {
            if std::mem::take(&mut call.repeatable) && matches!(error, Error::Store(_)) {
                self.waiting.push(call);
            } else {
                call.job.finish(Err(error.clone()));
            }
        }
    }
}

/// Whether `reply` can be the answer to `batch`. A refusal that went unnoticed would admit its calls.
fn describes(reply: &Reply, batch: &Batch<'_>) -> bool {
    reply.refused.is_sorted_by(|(earlier, _), (later, _)| earlier < later)
        && reply.refused.iter().all(|(index, values)| {
            batch.transactions.get(*index).is_some_and(|sent| sent.swaps.len() == values.len())
        })
}
