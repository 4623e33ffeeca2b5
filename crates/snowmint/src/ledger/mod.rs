//! Applies the rules to a store: what its records mean, and how each is changed safely.

mod claims;
mod counters;
#[cfg(feature = "__authorize")]
pub(crate) mod guard;
mod imports;
mod line;
mod namespaces;
mod nodes;
mod records;
mod shared_workers;
mod slots;

use std::sync::{Arc, OnceLock};

pub(crate) use claims::Search;
pub(crate) use counters::{Counter, IDS};
pub(crate) use imports::Boundary;
use line::Line;
pub(crate) use nodes::OwnRecord;
pub(crate) use records::{FORMAT, Heartbeat, InHand, NAMESPACES, NamespaceRecord};
use records::{Identity, STORE};
pub(crate) use slots::Extension;
use snowmint_core::{
    DEFAULT_NAMESPACE, Definition, Result, error, refuse,
    rules::{EventKind, Notice},
};

use crate::{Finding, StoreHealth, interop::Legacy, node::Node, store::Store};

pub(crate) struct Ledger {
    pub legacy: Legacy,
    node: Arc<Node>,
    work: Line,
    /// Heartbeats have a line of their own, so that a busy node does not look dead.
    pulse: Line,
    #[cfg(feature = "__authorize")]
    guard: guard::Guard,
    store_id: OnceLock<String>,
}

impl Ledger {
    pub fn new(node: Arc<Node>, store: Arc<dyn Store>, legacy: Legacy) -> Self {
        let work = Line::new(store, node.settings.store_call_limit());
        Self {
            legacy,
            node,
            pulse: work.another(),
            #[cfg(feature = "__authorize")]
            guard: guard::Guard::beside(&work),
            work,
            store_id: OnceLock::new(),
        }
    }

    /// Creates the store if it is new, and refuses one that is too new. Returns its revision.
    pub async fn open(&self) -> Result<u64> {
        self.work.call(self.store().prepare()).await?;
        let identity = loop {
            if let Some(stored) = self.work.read_one::<Identity>(STORE).await? {
                break stored.value;
            }
            let is_storeless = self.node.settings.is_storeless();
            if !is_storeless {
                self.create(DEFAULT_NAMESPACE, Definition::snowflake()).await?;
            }
            let id = format!("{:016x}", self.node.host.token()? as u64);
            let identity = Identity { format: FORMAT, id, revision: 0 };
            if self.work.write(STORE, None, &identity).await?.is_some() {
                if !is_storeless {
                    tracing::info!("created store {} at {}", identity.id, self.store().address());
                }
                break identity;
            }
        };
        self.store_id.get_or_init(|| identity.id.clone());
        self.check_identity(Some(&identity))?;
        if !self.store().shares_clock() {
            self.now_ms().await?;
        }
        Ok(identity.revision)
    }

    /// Refuses a store that is no longer the one opened, or that this release cannot keep safe.
    pub fn check_identity(&self, identity: Option<&Identity>) -> Result<()> {
        let address = self.store().address();
        match identity {
            Some(Identity { format, .. }) if *format > FORMAT => refuse!(
                StoreRefused,
                "the store at {address} has format {format}, and this release knows up to \
                 {FORMAT}; upgrade Snowmint"
            ),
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

    /// Tells running nodes to read their namespaces again. Returns the revision that does.
    pub async fn announce_change(&self) -> Result<u64> {
        loop {
            let stored = self.work.read_one::<Identity>(STORE).await?;
            self.check_identity(stored.as_ref().map(|stored| &stored.value))?;
            let mut stored = stored.ok_or_else(|| error!(StoreRefused, "the store was emptied"))?;
            stored.value.revision = self.work.count_on(STORE, stored.value.revision)?;
            if self.work.write(STORE, Some(stored.version), &stored.value).await?.is_some() {
                return Ok(stored.value.revision);
            }
        }
    }

    /// The store's clock, which the node also takes in.
    pub async fn now_ms(&self) -> Result<i64> {
        let timed = async {
            let sent_at_us = self.node.host.clock().elapsed_us;
            let now_ms = self.store().now_ms().await?;
            self.node.hear_store(now_ms, sent_at_us);
            Ok(now_ms)
        };
        self.work.call(timed).await
    }

    pub async fn inspect(&self) -> Result<Vec<Finding>> {
        self.work.call(self.store().inspect()).await
    }

    pub async fn close(&self) {
        // Connections that will not end politely end with the runtime.
        let limit = self.node.settings.store_call_limit();
        tokio::time::timeout(limit, self.store().close()).await.ok();
        tokio::time::timeout(limit, self.legacy.close()).await.ok();
    }

    pub fn store(&self) -> &Arc<dyn Store> {
        self.work.store()
    }

    pub fn store_id(&self) -> &str {
        self.store_id.get().map_or("", String::as_str)
    }

    pub fn health(&self) -> StoreHealth {
        StoreHealth {
            address: self.store().address(),
            id: self.store_id().to_owned(),
            skew_ms: self.node.clock.lock().skew_us() / 1000,
            ..self.work.traffic()
        }
    }

    /// Raises the alarm for a store that has lost writes it confirmed.
    fn went_back(&self, namespace: Option<&str>, seen: &str) {
        let message = format!(
            "the store has lost confirmed writes ({seen}), as after a restore or a fail-over. This \
             node repeats nothing, but that is best effort, and others may: run `snowmint advance` \
             past the highest ID in use"
        );
        let alarm = Notice::new(EventKind::StoreWentBack, message);
        self.node.record(self.node.now(), namespace, [alarm]);
    }
}
