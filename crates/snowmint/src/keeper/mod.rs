//! What the store's thread does in the background, from a `Mint`'s opening to its closing.

mod directory;
mod heartbeat;
mod sources;

use std::{
    sync::{Arc, Weak},
    time::Duration,
};

use directory::{Directory, Lookup};
use futures_util::{
    StreamExt, TryStreamExt,
    future::{join, join5},
    stream,
};
use heartbeat::Heartbeats;
use snowmint_core::{Error, ErrorKind, Result};
use tokio::{
    sync::mpsc::{UnboundedReceiver, unbounded_channel},
    task::AbortHandle,
    time::sleep,
};

use crate::{
    Snapshot, StoreHealth,
    backoff::Backoff,
    issuer::{Background, Issuer, refill},
    ledger::{Generations, Ledger},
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
    pub ledger: Arc<Ledger>,
    pub generations: Arc<Generations>,
    pub background: Background,
    pub directory: Arc<Directory>,
    heartbeats: Heartbeats,
}

impl Keeper {
    /// Starts the work on the current runtime, for a store that was opened at `revision`.
    pub fn start(
        ledger: Arc<Ledger>,
        generations: Arc<Generations>,
        revision: u64,
    ) -> (Arc<Self>, AbortHandle) {
        let (refills, refill_requests) = unbounded_channel();
        let (ask, lookups) = unbounded_channel();
        let directory = Arc::new(Directory::new(ask));
        let keeper = Arc::new(Self {
            node: ledger.node.clone(),
            heartbeats: Heartbeats::new(&ledger, generations.clone(), directory.clone(), revision),
            ledger,
            background: Background {
                refills,
                ticker: Arc::default(),
                generations: generations.clone(),
            },
            generations,
            directory,
        });
        let work = tokio::spawn(keeper.clone().run(refill_requests, lookups));
        (keeper, work.abort_handle())
    }

    async fn run(
        self: Arc<Self>,
        refill_requests: UnboundedReceiver<Weak<Issuer>>,
        lookups: UnboundedReceiver<Lookup>,
    ) {
        let Self { ledger, directory, heartbeats, .. } = &*self;
        let keeper = self.clone();
        let read_definition = move |name| keeper.clone().read_definition(name);
        join5(
            refill::serve(refill_requests, read_definition),
            directory.answer(ledger, lookups),
            heartbeats.run(ledger),
            self.sweep(),
            join(
                sources::follow_ranges(ledger, directory),
                sources::renew_workers(ledger, directory),
            ),
        )
        .await;
    }

    /// In this order, an `advance` either is read here or waits for this node.
    pub async fn read_definition(self: Arc<Self>, name: String) -> Result<()> {
        self.heartbeats.join().await?;
        self.directory.learn(&self.ledger.namespaces.get(&name).await?);
        Ok(())
    }

    /// A busy issuer asks for its refills itself. This is for the idle ones.
    async fn sweep(&self) {
        let mut next = 0;
        loop {
            sleep(Duration::from_secs(1)).await;
            let mut renewals = 0;
            for issuer in self.directory.issuers_from(next, SWEEP_LOOKS) {
                next += 1;
                if issuer.is_running() && issuer.lock(refill::request_if_due) {
                    renewals += 1;
                }
                if renewals == SWEEP_RENEWALS {
                    break;
                }
            }
        }
    }

    /// Ends every issuer, releases every slot and takes the node out of the store.
    pub async fn close(&self) -> Result<()> {
        let issuers = self.directory.close();
        let (mut backoff, mut tries_left) = (Backoff::default(), CLOSE_TRIES);
        while let Err(cause) = self.release(&issuers).await {
            tries_left -= 1;
            if cause.kind() != ErrorKind::StoreUnavailable || tries_left == 0 {
                let message =
                    format!("slots were not released, and are free again in 10s: {cause}");
                return Err(Error::new(cause.kind(), message));
            }
            backoff.pause(&self.node).await;
        }
        // A heartbeat that stays behind holds nothing, and is tidied away.
        self.heartbeats.leave().await.ok();
        Ok(())
    }

    async fn release(&self, issuers: &[Arc<Issuer>]) -> Result<()> {
        let release = |issuer: Arc<Issuer>| async move { refill::release(&issuer).await };
        stream::iter(issuers.to_vec()).map(Ok).try_for_each_concurrent(1024, release).await
    }

    pub fn snapshot(&self) -> Snapshot {
        let outage = self.heartbeats.outage();
        let issuers = self.directory.issuers();
        Snapshot {
            node: self.node.label.clone(),
            namespaces: issuers.iter().filter_map(|it| it.health(outage.as_ref())).collect(),
            store: StoreHealth {
                generation: self.generations.last_known().map(|generation| generation.number),
                problem: outage.map(|e| e.to_string()),
                ..self.ledger.health()
            },
            events: self.node.events(usize::MAX),
            event_counts: self.node.event_counts(),
        }
    }
}
