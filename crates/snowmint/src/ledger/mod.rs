//! What the store's records mean, and how each is changed safely.
//!
//! Each sort of record has a type and a file. All reach the store through a [`StoreClient`].

mod batches;
mod bulk;
mod claims;
mod client;
mod counters;
mod generations;
mod imports;
mod namespaces;
mod nodes;
mod prefixes;
mod put_back;
mod range_source;
pub(crate) mod records;
mod recovery;
mod relocation;
mod scopes;
mod secret;
mod shared_counters;
mod slots;
mod worker_source;

use std::sync::{Arc, OnceLock};

pub(crate) use claims::{Claim, Occupancy, Search};
pub(crate) use client::{StoreClient, Stored};
pub(crate) use counters::{Counter, Counters};
pub(crate) use generations::Generations;
use imports::Imports;
use namespaces::Namespaces;
pub(crate) use nodes::{Nodes, OwnRecord};
pub(crate) use put_back::put_back;
pub(crate) use range_source::RangeSource;
use records::{FORMAT, FORMAT_OF_A_MOVE, Identity, Move, STORE};
pub(crate) use recovery::{Granted, Raise, Recovery, Resumption};
pub(crate) use relocation::{Relocation, Stage};
pub(crate) use scopes::{ScopeFetch, Scopes};
pub(crate) use shared_counters::SharedCounters;
pub(crate) use slots::{SlotWrite, Slots};
use snowmint_core::{DEFAULT_NAMESPACE, Definition, Result, error, refuse, rules::Generation};
pub(crate) use worker_source::{WorkerSource, WorkerSources};

use crate::{
    Finding, StoreHealth,
    node::Node,
    store::{Fence, Store},
};

pub(crate) struct Ledger {
    pub namespaces: Namespaces,
    pub counters: Counters,
    pub slots: Slots,
    pub nodes: Nodes,
    pub imports: Imports,
    pub client: StoreClient,
    pub shared: Option<Arc<SharedCounters>>,
    pub worker_sources: Arc<dyn WorkerSources>,
    pub node: Arc<Node>,
    store_id: Arc<OnceLock<String>>,
}

impl Ledger {
    pub fn new(
        node: Arc<Node>,
        store: Arc<dyn Store>,
        range_source: Option<Arc<dyn RangeSource>>,
        worker_sources: Arc<dyn WorkerSources>,
    ) -> Self {
        let address = match &range_source {
            Some(source) if node.settings.stores_nothing() => source.address().to_owned(),
            Some(source) => format!("{} with {}", store.address(), source.address()),
            None => store.address(),
        };
        let client = StoreClient::new(node.clone(), store, address);
        let shared = range_source.map(|source| Arc::new(SharedCounters::new(source, node.clone())));
        Self::over(client, node, shared, worker_sources, Arc::default())
    }

    /// The same ledger, for calls that must not queue behind this one's.
    pub fn with_own_queue(&self) -> Self {
        self.through(self.client.with_own_queue())
    }

    /// The same ledger, whose calls queue with those of `other`.
    #[cfg(feature = "__authorize")]
    pub fn in_queue_of(&self, other: &Self) -> Self {
        self.through(self.client.in_queue_of(&other.client))
    }

    /// The same ledger, whose calls the store carries out only while `fence` holds.
    pub fn fenced(&self, fence: Fence, generation: Option<Generation>) -> Self {
        self.through(self.client.fenced(fence, generation))
    }

    /// The same ledger, through a client of the same store.
    fn through(&self, client: StoreClient) -> Self {
        Self::over(
            client,
            self.node.clone(),
            self.shared.clone(),
            self.worker_sources.clone(),
            self.store_id.clone(),
        )
    }

    fn over(
        client: StoreClient,
        node: Arc<Node>,
        shared: Option<Arc<SharedCounters>>,
        worker_sources: Arc<dyn WorkerSources>,
        store_id: Arc<OnceLock<String>>,
    ) -> Self {
        let counters = Counters::new(client.clone(), node.clone(), shared.clone());
        let nodes = Nodes::new(client.clone(), node.clone());
        Self {
            namespaces: Namespaces::new(
                client.clone(),
                node.clone(),
                counters.clone(),
                shared.as_ref().map(|shared| shared.source.clone()),
            ),
            slots: Slots::new(client.clone(), node.clone(), nodes.clone()),
            imports: Imports::new(client.clone(), node.clone()),
            counters,
            nodes,
            client,
            shared,
            worker_sources,
            node,
            store_id,
        }
    }

    /// Creates the store if it is new, and refuses one that is too new. Returns its revision, and
    /// whether it was new.
    pub async fn open(&self) -> Result<(u64, bool)> {
        self.client.prepare().await?;
        let mut is_new = false;
        let identity = loop {
            if let Some(stored) = self.client.read_one::<Identity>(STORE).await? {
                break stored.value;
            }
            // The identity is written first, so this may be a store that another node has just made.
            if self.has_contents().await? {
                if self.client.read_one::<Identity>(STORE).await?.is_some() {
                    continue;
                }
                refuse!(
                    StoreRefused,
                    "{} holds only part of a store, as after a restore that has not finished, and \
                     would repeat IDs; finish or repeat the restore",
                    self.address()
                );
            }
            if self.node.settings.must_exist() {
                refuse!(
                    StoreRefused,
                    "there is no store at {}; give the URL that the nodes use. If it is new, or a \
                     backup from before the store was restored there, create it with `snowmint list` first",
                    self.address()
                );
            }
            is_new = true;
            let is_storeless = self.node.settings.is_storeless();
            if !is_storeless {
                self.namespaces.create(DEFAULT_NAMESPACE, Definition::snowflake()).await?;
            }
            self.namespaces.prefixes().secret().provide().await?;
            let id = format!("{:016x}", self.node.host.token()? as u64);
            let identity = Identity { format: FORMAT, id, revision: 0, moving: None };
            if self.client.write(STORE, None, &identity).await?.is_some() {
                if !is_storeless {
                    tracing::info!("created store {} at {}", identity.id, self.address());
                }
                break identity;
            }
        };
        self.store_id.get_or_init(|| identity.id.clone());
        self.check_identity(Some(&identity))?;
        if !is_new && identity.moving.is_none() {
            self.namespaces.prefixes().secret().provide().await?;
        }
        if !self.store().shares_clock() {
            self.client.now_ms().await?;
        }
        Ok((identity.revision, is_new))
    }

    /// Whether it has more than creating a store leaves. A dump loads the counters first.
    async fn has_contents(&self) -> Result<bool> {
        for folder in [records::IDS, records::WORKERS, records::SCOPES] {
            if self.client.has_counters(folder).await? {
                return Ok(true);
            }
        }
        Ok(self.client.list(records::NAMESPACES).await?.iter().any(|it| it != DEFAULT_NAMESPACE))
    }

    /// Refuses a store that is no longer the one opened, or that this release cannot keep safe.
    pub fn check_identity(&self, identity: Option<&Identity>) -> Result<()> {
        let address = self.address();
        match identity {
            Some(Identity { moving: Some(Move::From { address: old, .. }), .. }) => refuse!(
                StoreRefused,
                "the store at {address} is not whole yet; finish its move from {old} with `snowmint move`"
            ),
            // A sealed store can still be looked at, and what it granted is still good.
            Some(Identity { format: FORMAT_OF_A_MOVE, id, moving: Some(_), .. })
                if id == self.store_id() =>
            {
                Ok(())
            }
            Some(Identity { format, .. }) if *format > FORMAT && *format != FORMAT_OF_A_MOVE => {
                refuse!(
                    StoreRefused,
                    "the store at {address} has format {format}, and this release knows up to \
                 {FORMAT}; upgrade Snowmint"
                )
            }
            Some(identity) if identity.id == self.store_id() => Ok(()),
            _ => refuse!(
                StoreRefused,
                "the store at {address} is no longer store {}: it was emptied or replaced, and has \
                 forgotten what was issued; bring the old one back, or create each namespace and \
                 `advance` it past its IDs, and then restart",
                self.store_id()
            ),
        }
    }

    /// Refuses a store that must not be changed, since it was moved.
    pub fn check_not_sealed(&self, identity: Option<&Identity>) -> Result<()> {
        if let Some(Identity { moving: Some(Move::To { address, .. }), .. }) = identity {
            refuse!(
                StoreRefused,
                "the store at {} was moved to {address}; give that as the store, and restart",
                self.address()
            );
        }
        Ok(())
    }

    /// Tells running nodes to read their namespaces again. Returns the revision that does.
    pub async fn announce_change(&self) -> Result<u64> {
        loop {
            let stored = self.client.read_one::<Identity>(STORE).await?;
            self.check_identity(stored.as_ref().map(|stored| &stored.value))?;
            let mut stored = stored.ok_or_else(|| error!(StoreRefused, "the store was emptied"))?;
            stored.value.revision = self.client.count_on(STORE, stored.value.revision)?;
            if self.client.write(STORE, Some(stored.version), &stored.value).await?.is_some() {
                return Ok(stored.value.revision);
            }
        }
    }

    /// Reports on the store's durability, unless no namespace depends on it.
    pub async fn inspect(&self) -> Result<Vec<Finding>> {
        if self.node.settings.stores_nothing() {
            return Ok(Vec::new());
        }
        self.client.call(self.store().inspect()).await
    }

    pub fn store(&self) -> &Arc<dyn Store> {
        self.client.store()
    }

    /// Where the numbers are kept, for people.
    pub fn address(&self) -> &str {
        self.client.address()
    }

    pub fn store_id(&self) -> &str {
        self.store_id.get().map_or("", String::as_str)
    }

    pub fn health(&self) -> StoreHealth {
        StoreHealth {
            address: self.address().to_owned(),
            id: self.store_id().to_owned(),
            skew_ms: self.node.clock.lock().skew_us() / 1000,
            ..self.client.traffic()
        }
    }
}
