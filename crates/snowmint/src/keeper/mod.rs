//! The background work that keeps sources supplied. A namespace has a task only while it needs one.

mod backoff;
mod chores;
mod directory;
mod heartbeat;
mod legacy;

use std::{
    sync::{Arc, Weak},
    time::Duration,
};

use backoff::Backoff;
pub(crate) use backoff::while_starting;
use directory::{Directory, Lookup};
use futures_util::{StreamExt, TryStreamExt, future::join5, stream};
use heartbeat::Presence;
use snowmint_core::{Error, ErrorKind, Result, error};
use tokio::{
    sync::mpsc::{UnboundedReceiver, unbounded_channel},
    task::{AbortHandle, JoinSet},
    time::sleep,
};

use crate::{
    Snapshot, StoreHealth,
    generator::{Bells, Source},
    ledger::Ledger,
    node::Node,
};

/// Each second, this many namespaces are looked at, in case one is idle and due for renewal.
const SWEEP_LOOKS: usize = 1000;
/// Only this many are renewed, so that idle namespaces cost the store little however many exist.
const SWEEP_RENEWALS: usize = 8;
/// Enough for a busy store or a stale connection, and few enough not to hold up an exit.
const CLOSE_TRIES: u32 = 3;

pub(crate) struct Keeper {
    pub node: Arc<Node>,
    pub ledger: Ledger,
    pub bells: Bells,
    pub directory: Directory,
    presence: Presence,
}

impl Keeper {
    /// Starts the work on the current runtime, for a store that was opened at `revision`.
    pub fn start(node: Arc<Node>, ledger: Ledger, revision: u64) -> (Arc<Self>, AbortHandle) {
        let (bell, calls) = unbounded_channel();
        let (ask, lookups) = unbounded_channel();
        let keeper = Arc::new(Self {
            node,
            ledger,
            bells: Bells { keeper: bell, ticker: Arc::default() },
            directory: Directory::new(ask),
            presence: Presence::new(revision),
        });
        let work = tokio::spawn(keeper.clone().run(calls, lookups));
        (keeper, work.abort_handle())
    }

    async fn run(
        self: Arc<Self>,
        calls: UnboundedReceiver<Weak<Source>>,
        lookups: UnboundedReceiver<Lookup>,
    ) {
        let answering = self.directory.answer(&self.ledger, lookups);
        let others = self.keep_up_with_others();
        join5(self.answer_calls(calls), answering, self.keep_beating(), self.sweep(), others).await;
    }

    async fn answer_calls(self: &Arc<Self>, mut calls: UnboundedReceiver<Weak<Source>>) {
        let mut tasks = JoinSet::new();
        while let Some(source) = calls.recv().await {
            while tasks.try_join_next().is_some() {}
            if let Some(source) = source.upgrade() {
                tasks.spawn(self.clone().tend(source));
            }
        }
    }

    /// A busy source calls for the keeper itself. This is for the idle ones.
    async fn sweep(&self) {
        let mut next = 0;
        loop {
            sleep(Duration::from_secs(1)).await;
            let mut renewals = 0;
            for source in self.directory.sources_from(next, SWEEP_LOOKS) {
                next += 1;
                if source.is_running() && source.with_hand(|hand| hand.call_keeper_if_due()) {
                    renewals += 1;
                }
                if renewals == SWEEP_RENEWALS {
                    break;
                }
            }
        }
    }

    /// Ends every source, releases every slot and takes the node out of the store.
    pub async fn close(&self) -> Result<()> {
        let (mut backoff, mut tries_left) = (Backoff::default(), CLOSE_TRIES);
        while let Err(cause) = self.release_all().await {
            tries_left -= 1;
            if cause.kind() != ErrorKind::StoreUnavailable || tries_left == 0 {
                let message =
                    format!("slots were not released, and are free again in 10s: {cause}");
                return Err(Error::new(cause.kind(), message));
            }
            backoff.pause(&self.node).await;
        }
        // A heartbeat that stays behind holds nothing, and is tidied away.
        self.leave().await.ok();
        Ok(())
    }

    async fn release_all(&self) -> Result<()> {
        let mut leaving = Vec::new();
        for source in self.directory.end(closed()) {
            leaving.extend(source.end(closed()).into_iter().map(|grant| (source.clone(), grant)));
        }
        let release =
            |(source, grant): (Arc<Source>, _)| async move { self.release(&source, &grant).await };
        stream::iter(leaving).map(Ok).try_for_each_concurrent(2, release).await
    }

    pub fn snapshot(&self) -> Snapshot {
        let outage = self.presence.outage();
        let sources = self.directory.sources_from(0, usize::MAX);
        Snapshot {
            node: self.node.label.clone(),
            namespaces: sources
                .iter()
                .filter_map(|source| source.health(outage.as_ref()))
                .collect(),
            store: StoreHealth { problem: outage.map(|e| e.to_string()), ..self.ledger.health() },
            events: self.node.events(usize::MAX),
            event_counts: self.node.event_counts(),
        }
    }
}

fn closed() -> Error {
    error!(Closed, "this Mint was closed; open another")
}
