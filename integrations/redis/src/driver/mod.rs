//! The task that talks to the store.
//!
//! It takes the waiting calls, decides them on the values it last saw, and sends the outcome
//! as one batch. Calls whose swaps were accepted get their answers. The rest are decided
//! again, on the values that came back. Many batches can be in flight, but a key is in at
//! most one: its later calls wait, and then make one swap between them.

mod cache;
mod call;
mod clock;
mod flight;
mod hold;
mod marker;
mod round;
mod slot;

use std::collections::VecDeque;
use std::future::poll_fn;
use std::task::Poll;
use std::time::{Duration, Instant as Local};

use futures_util::stream::{FuturesUnordered, StreamExt};
use tokio::sync::mpsc;

use self::cache::Known;
pub(crate) use self::call::{Answer, Call, Effect, Work};
use self::clock::StoreClock;
use self::flight::{Flight, Group};
use self::hold::Hold;
pub(crate) use self::marker::Marker;
pub(crate) use self::round::Round;
use crate::name::NameSet;
use crate::store::{Reply, Store};
use crate::{Error, Options};

/// With this many in flight the store is saturated or hung, and calls are better left to their timeouts.
const MOST_FLIGHTS: usize = 64;
/// Bounds the calls that are looked over each time a batch lands.
const MOST_WAITING: usize = 4_096;
/// One miss corrects the clock, and a pause of the process explains a few more.
const MOST_MISSES: u32 = 5;
/// Soon enough to put the marker back after a flush, and too seldom to cost anything.
const MARKER_INTERVAL: Duration = Duration::from_secs(10);

/// Serves calls until every sender is gone and the last has been answered.
pub(crate) async fn run(
    store: impl Store,
    marker: Marker,
    options: Options,
    mut calls: mpsc::Receiver<Call>,
) {
    let (store, marker, options) = (&store, &marker, &options);
    let fly = async |flight: Flight| {
        let outcome = flight.exchange(store, marker, options).await;
        if flight.is_stalled() {
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
        (flight, outcome)
    };
    let (mut driver, mut flights, mut arrived) =
        (Driver::new(marker, options), FuturesUnordered::new(), Vec::new());

    poll_fn(|context| {
        loop {
            while let Poll::Ready(Some((flight, outcome))) = flights.poll_next_unpin(context) {
                driver.land(flight, outcome);
            }
            if flights.len() >= MOST_FLIGHTS {
                return Poll::Pending;
            }
            if driver.ready.is_empty() {
                // Only now, or a refused call might lose the value that it is to be decided on.
                driver.round.cache.trim();
                let room = MOST_WAITING.saturating_sub(driver.parked.len());
                match calls.poll_recv_many(context, &mut arrived, room) {
                    Poll::Ready(0) if flights.is_empty() => return Poll::Ready(()),
                    Poll::Ready(0) | Poll::Pending => return Poll::Pending,
                    Poll::Ready(_) => driver.ready.extend(arrived.drain(..)),
                }
            }
            flights.extend(driver.decide().map(&fly));
        }
    })
    .await;
}

/// Everything about serving calls but the waiting.
struct Driver<'a> {
    marker: &'a Marker,
    options: &'a Options,
    clock: StoreClock,
    round: Round,
    marker_verified_at: Option<Local>,
    /// Calls to decide, oldest first.
    ready: VecDeque<Call>,
    /// Calls that wait for a batch to land.
    parked: Vec<Call>,
    in_flight: NameSet,
    /// The keys of parked calls. Later calls queue behind them, or a claim might never find all its keys free.
    awaited: NameSet,
}

impl<'a> Driver<'a> {
    fn new(marker: &'a Marker, options: &'a Options) -> Self {
        Self {
            marker,
            options,
            clock: StoreClock::new(),
            round: Round::new(options.cache_bytes, options.tolerance),
            marker_verified_at: None,
            ready: VecDeque::new(),
            parked: Vec::new(),
            in_flight: NameSet::default(),
            awaited: NameSet::default(),
        }
    }

    /// Runs a batch's worth of calls, and answers those that need no round trip.
    fn decide(&mut self) -> Option<Flight> {
        let now = Local::now();
        self.round.now = self.clock.at(now);

        let mut pending = Vec::new();
        while !self.round.is_full()
            && let Some(call) = self.ready.pop_front()
        {
            pending
                .extend(self.attempt(call, now).map(|call| (self.round.tie(call.names()), call)));
        }
        let groups = self.group(pending);
        (!groups.is_empty()).then(|| Flight {
            groups,
            decided_at: now,
            hold: Hold { gateway: self.round.gateway, placed_at: self.round.now },
            checks_marker: self.marker_verified_at.is_none_or(|at| now - at >= MARKER_INTERVAL),
        })
    }

    /// Runs the call, and returns it if the store must confirm its answer.
    fn attempt(&mut self, mut call: Call, now: Local) -> Option<Call> {
        if call.job.is_abandoned() || now.duration_since(call.made_at) >= self.options.timeout {
            call.job.finish(Err(Error::Timeout));
            return None;
        }
        if call
            .names()
            .iter()
            .any(|name| self.in_flight.contains(name) || self.awaited.contains(name))
        {
            self.awaited.extend(call.names());
            self.parked.push(call);
            return None;
        }
        let outcome = call.job.attempt(&mut self.round);
        let memory =
            if matches!(outcome, Ok(true)) { self.options.denial_memory } else { Duration::ZERO };
        let will_do = |asked_at| asked_at > call.made_at || now - asked_at < memory;
        if outcome.is_err() || self.round.rests_on(call.names(), will_do) {
            call.job.finish(outcome.map(drop));
            return None;
        }
        Some(call)
    }

    /// Ends the round, and sorts its slots and `pending` calls into transactions.
    fn group(&mut self, mut pending: Vec<(usize, Call)>) -> Vec<Group> {
        pending.iter_mut().for_each(|(place, _)| *place = self.round.root(*place));
        let slots = self.round.finish();
        let mut groups: Vec<Group> = slots.iter().map(|_| Group::default()).collect();
        for (root, call) in pending {
            groups[root].calls.push(call);
        }
        for (root, slot) in slots {
            if groups[root].calls.is_empty() {
                self.round.cache.put(slot.name, slot.unchanged());
            } else {
                self.in_flight.insert(slot.name);
                groups[root].slots.push(slot);
            }
        }
        groups.retain(|group| !group.calls.is_empty());
        groups
    }

    fn land(&mut self, flight: Flight, outcome: Result<(Reply, bool), Error>) {
        for slot in flight.groups.iter().flat_map(|group| &group.slots) {
            self.in_flight.remove(&slot.name);
        }
        let again =
            match outcome.and_then(|(reply, timely)| Ok((self.hear(reply, &flight)?, timely))) {
                Ok((reply, timely)) => self.settle(flight, reply, timely),
                Err(error) => self.fail(flight, &error),
            };
        self.awaited.clear();
        for call in again.into_iter().chain(self.parked.drain(..)).rev() {
            self.ready.push_front(call);
        }
    }

    /// Takes the time and the marker from a reply.
    fn hear(&mut self, mut reply: Reply, flight: &Flight) -> Result<Reply, Error> {
        self.clock.observe(reply.now, flight.decided_at);
        if flight.checks_marker {
            let read = reply.refused.pop_if(|(index, _)| *index == flight.groups.len());
            let verified =
                self.marker.verify(read.as_ref().map(|(_, values)| values.as_slice()))?;
            self.marker_verified_at = verified.then_some(flight.decided_at);
        }
        Ok(reply)
    }

    /// Answers the calls whose swaps were accepted, and returns those to decide again.
    fn settle(&mut self, flight: Flight, reply: Reply, timely: bool) -> Vec<Call> {
        let (mut refused, mut again) = (reply.refused.into_iter().peekable(), Vec::new());
        for (index, Group { slots, calls }) in flight.groups.into_iter().enumerate() {
            let Some((_, values)) = refused.next_if(|(refused, _)| *refused == index) else {
                for slot in slots {
                    self.round.cache.put(slot.name, Some(slot.accepted(flight.decided_at)));
                }
                calls.into_iter().for_each(|call| call.job.finish(Ok(())));
                continue;
            };
            for (slot, value) in slots.into_iter().zip(values) {
                self.round.cache.put(slot.name, Some(Known::read(value, flight.decided_at)));
            }
            for mut call in calls {
                call.refusals += 1;
                call.misses += u32::from(!timely);
                if call.misses < MOST_MISSES {
                    again.push(call);
                } else {
                    call.job.finish(Err(Error::OutOfTolerance));
                }
            }
        }
        again
    }

    /// The batch may or may not have been stored. A call that is safe to repeat is returned for
    /// one more try, since a connection that was closed while idle fails only when it is used.
    fn fail(&mut self, flight: Flight, error: &Error) -> Vec<Call> {
        // The next connection may reach a server that has restarted.
        self.marker_verified_at = None;
        let mut again = Vec::new();
        for Group { slots, calls } in flight.groups {
            slots.into_iter().for_each(|slot| self.round.cache.put(slot.name, slot.unchanged()));
            for mut call in calls {
                if std::mem::take(&mut call.repeatable) && matches!(error, Error::Store(_)) {
                    again.push(call);
                } else {
                    call.job.finish(Err(error.clone()));
                }
            }
        }
        again
    }
}
