//! One batch's round trip.

use std::time::{Duration, Instant as Local};

use ratecore::Instant;

use super::call::Call;
use super::hold::Hold;
use super::marker::Marker;
use super::slot::Slot;
use crate::store::{Batch, Reply, Store, StoreError, Transaction};
use crate::{Error, Options};

/// One refusal is usual on a key that another gateway had last, and two are bad luck.
const REFUSALS_BEFORE_HOLD: u32 = 2;
/// By now the call is waiting out a hold whose gateway has stalled, and need not spin.
const REFUSALS_BEFORE_PAUSE: u32 = 16;
/// A handshake must be able to finish even if it outlasts the calls that started it.
const LEAST_PATIENCE: Duration = Duration::from_secs(2);

/// Slots that are swapped together, and the calls that rest on them.
#[derive(Default)]
pub(super) struct Group {
    pub(super) slots: Vec<Slot>,
    pub(super) calls: Vec<Call>,
}

impl Group {
    fn transaction(&self, prefix: &str) -> Transaction<'_> {
        Transaction {
            swaps: self.slots.iter().map(|slot| slot.swap(prefix)).collect(),
            holds: self.calls.iter().any(|call| call.refusals >= REFUSALS_BEFORE_HOLD),
        }
    }
}

pub(super) struct Flight {
    pub(super) groups: Vec<Group>,
    /// When its calls were decided, by this machine's clock.
    pub(super) decided_at: Local,
    /// That moment by the store's, and which gateway this is.
    pub(super) hold: Hold,
    /// Whether the batch ends with a check of the [`Marker`].
    pub(super) checks_marker: bool,
}

impl Flight {
    /// The store's reply, and whether it got the batch within the tolerance.
    pub(super) async fn exchange(
        &self,
        store: &impl Store,
        marker: &Marker,
        options: &Options,
    ) -> Result<(Reply, bool), Error> {
        let Options { ref prefix, tolerance, timeout, .. } = *options;
        let estimate = self.hold.placed_at;
        let earliest =
            Instant::ZERO + estimate.saturating_duration_since(Instant::ZERO + tolerance);
        let check = self.checks_marker.then(|| marker.check());
        let batch = Batch {
            valid: earliest..=estimate + tolerance,
            transactions: self
                .groups
                .iter()
                .map(|group| group.transaction(prefix))
                .chain(check)
                .collect(),
            hold: &self.hold.encode(),
        };

        let reply = tokio::time::timeout(timeout.max(LEAST_PATIENCE), store.exchange(&batch))
            .await
            .map_err(|_| Error::Timeout)?
            .and_then(|reply| answering(reply, &batch))
            .map_err(|error| Error::Store(error.into()))?;
        let timely = batch.valid.contains(&reply.now);
        Ok((reply, timely))
    }

    /// Whether every call has been refused so often that the batch should wait a moment.
    pub(super) fn is_stalled(&self) -> bool {
        let mut calls = self.groups.iter().flat_map(|group| &group.calls);
        calls.all(|call| call.refusals >= REFUSALS_BEFORE_PAUSE)
    }
}

/// Checks that `reply` can be the answer to `batch`. A refusal that went unnoticed would admit its calls.
fn answering(reply: Reply, batch: &Batch<'_>) -> Result<Reply, StoreError> {
    let fits = reply.refused.is_sorted_by(|(earlier, _), (later, _)| earlier < later)
        && reply.refused.iter().all(|(index, values)| {
            batch.transactions.get(*index).is_some_and(|sent| sent.swaps.len() == values.len())
        });
    if fits { Ok(reply) } else { Err("the reply does not fit the batch".into()) }
}
