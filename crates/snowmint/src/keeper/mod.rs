//! What the store's thread does in the background, from a `Mint`'s opening to its closing.

mod busy;
mod directory;
mod heartbeat;
mod sample;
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
use sample::Sample;
use snowmint_core::{Error, ErrorKind, Result, error, time::show_duration};
use tokio::{
    sync::mpsc::{UnboundedReceiver, unbounded_channel},
    task::AbortHandle,
    time::{sleep, timeout},
};

use crate::{
    Snapshot, StoreHealth,
    backoff::Backoff,
    issuer::{Background, Drawn, Issuer, refill},
    ledger::{Generations, Ledger},
    node::Node,
};

/// Each second, this many namespaces are looked at, in case one is idle and due for renewal.
const SWEEP_LOOKS: usize = 1000;
/// Only this many are renewed, so that idle namespaces cost the store little however many exist.
const SWEEP_RENEWALS: usize = 8;
/// Enough for a busy store or a stale connection, and few enough not to hold up an exit.
const CLOSE_TRIES: u32 = 3;
/// How long closing goes on releasing slots, however many there are, unless one call may take longer.
const RELEASE_LIMIT: Duration = Duration::from_secs(5);

pub(crate) struct Keeper {
    pub node: Arc<Node>,
    pub ledger: Arc<Ledger>,
    pub generations: Arc<Generations>,
    pub background: Background,
    pub directory: Arc<Directory>,
    heartbeats: Heartbeats,
    sample: Sample,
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
        let drawn = Arc::<Drawn>::default();
        let keeper = Arc::new(Self {
            node: ledger.node.clone(),
            heartbeats: Heartbeats::new(
                &ledger,
                generations.clone(),
                directory.clone(),
                drawn.clone(),
                revision,
            ),
            ledger,
            background: Background {
                refills,
                ticker: Arc::default(),
                generations: generations.clone(),
                drawn,
            },
            generations,
            directory,
            sample: Sample::default(),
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
        match self.ledger.namespaces.get(&name).await {
            Ok(entry) => self.directory.learn(&entry),
            Err(why) => {
                self.directory.forget_if_deleted(&self.ledger, &name, &why).await?;
                return Err(why);
            }
        }
        Ok(())
    }

    /// A busy issuer asks for its refills itself. This is for the idle ones.
    async fn sweep(&self) {
        let mut next = 0;
        loop {
            sleep(Duration::from_secs(1)).await;
            self.sample.update(&self.directory, self.heartbeats.outage().as_ref());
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

    /// Ends every issuer, releases slots for a limited time, and takes the node out of the store.
    pub async fn close(&self) -> Result<()> {
        let issuers = self.directory.close();
        let call_limit = self.node.settings.store_call_limit();
        let limit = RELEASE_LIMIT.max(call_limit);
        let not_released = |cause: Error| {
            let message = format!("slots were not released, and are free again in 10s: {cause}");
            Error::new(cause.kind(), message)
        };
        let released = timeout(limit, self.release_with_retries(&issuers)).await.ok();
        let is_complete = released.transpose().map_err(not_released)?.is_some();
        let has_left = matches!(timeout(call_limit, self.heartbeats.leave()).await, Ok(Ok(())));
        let limit = show_duration(limit);
        match (is_complete, has_left) {
            // A heartbeat that stays behind holds nothing, and is tidied away.
            (true, _) => {}
            // Without a heartbeat the rest are free too, though only from the end of their grants.
            (false, true) => tracing::warn!(
                "not every slot was released within {limit}; the rest are free once their grants end"
            ),
            (false, false) => {
                let address = self.ledger.address();
                let cause = error!(StoreUnavailable, "the store at {address} took over {limit}");
                return Err(not_released(cause));
            }
        }
        Ok(())
    }

    async fn release_with_retries(&self, issuers: &[Arc<Issuer>]) -> Result<()> {
        let (mut backoff, mut tries_left) = (Backoff::default(), CLOSE_TRIES);
        while let Err(cause) = self.release(issuers).await {
            tries_left -= 1;
            if cause.kind() != ErrorKind::StoreUnavailable || tries_left == 0 {
                return Err(cause);
            }
            backoff.pause(&self.node).await;
        }
        Ok(())
    }

    async fn release(&self, issuers: &[Arc<Issuer>]) -> Result<()> {
        let release = |issuer: Arc<Issuer>| async move { refill::release(&issuer).await };
        stream::iter(issuers.to_vec()).map(Ok).try_for_each_concurrent(1024, release).await
    }

    /// A few issuers that show whether the node is ready: all of them, unless there are many.
    pub fn sample(&self) -> Vec<Arc<Issuer>> {
        self.sample.issuers(&self.directory)
    }

    /// The node's state, with the namespaces of `issuers`.
    pub fn snapshot(&self, issuers: &[Arc<Issuer>]) -> Snapshot {
        let outage = self.heartbeats.outage();
        Snapshot {
            node: self.node.label.clone(),
            namespaces: issuers.iter().filter_map(|it| it.health(outage.as_ref())).collect(),
            store: self.store_health(),
            events: self.node.events(usize::MAX),
            event_counts: self.node.event_counts(),
        }
    }

    pub fn store_health(&self) -> StoreHealth {
        let mut health = StoreHealth {
            generation: self.generations.last_known().map(|generation| generation.number),
            problem: self.heartbeats.outage().map(|outage| outage.to_string()),
            ..self.ledger.health()
        };
        if self.node.settings.stores_nothing() {
            // Each such node has an empty store of its own, and they all share one table.
            health.id = "none".to_owned();
        }
        health
    }
}
