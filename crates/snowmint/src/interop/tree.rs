//! Leaf's ZooKeeper tree: a sequential child `IP:PORT-NUMBER` for each worker.
//!
//! Leaf never asks whether a number is taken, so a worker is ours only through a child that we
//! created. Ours have a word in place of the IP address, which no Leaf node can take for its own.

use std::{
    collections::HashMap,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::Duration,
};

use serde::{Deserialize, Serialize};
use snowmint_core::{Result, error, refuse};

use super::within;
use crate::{
    lock::Mutex,
    store::foreign::{self, Folder},
};

/// A tree's path is these two around its `leaf.name`.
const FOREST: &str = "/snowflake/";
const TREE: &str = "/forever";
const NAMES_SHOWN: usize = 8;

pub(crate) struct Tree {
    folder: Box<dyn Folder>,
    /// The folder that holds the tree of each `leaf.name`, if this is one of them.
    forest: Option<Box<dyn Folder>>,
    limit: Duration,
    /// The port that this node listens on, or 0.
    pub port: u16,
    has_claimed: AtomicBool,
    /// The children that this node has set out to claim, by worker.
    claimed: Mutex<HashMap<u64, Child>>,
}

#[derive(Clone)]
pub(crate) struct Child {
    pub name: String,
    pub worker: u64,
}

/// A child's data, with its fields in Leaf's order.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Endpoint {
    ip: String,
    port: String,
    timestamp: i64,
}

/// The last sign of life of a child's node.
pub(super) struct LastBeat {
    pub child: Child,
    /// By ZooKeeper's clock.
    pub written_ms: i64,
    /// By the node's own.
    pub timestamp_ms: i64,
}

impl Tree {
    /// Opens `zk://HOSTS/snowflake/NAME/forever`, which may end in `?port=N`.
    pub fn open(url: &str, limit: Duration) -> Result<Self> {
        let (url, port) = url.trim().rsplit_once("?port=").unwrap_or((url, "0"));
        let port = port.parse().map_err(|_| error!(InvalidInput, "`port` is not 0 to 65535"))?;
        let (has_claimed, claimed) = Default::default();
        let forest = url.rfind(FOREST).filter(|_| url.trim_end_matches('/').ends_with(TREE));
        let forest = forest.map(|at| foreign::open_folder(&url[..at + FOREST.len()])).transpose();
        Ok(Self {
            folder: foreign::open_folder(url)?,
            forest: forest?,
            limit,
            port,
            has_claimed,
            claimed,
        })
    }

    pub fn address(&self) -> &str {
        self.folder.address()
    }

    pub fn path(&self) -> &str {
        self.folder.path()
    }

    /// The children, by worker, and the worker that the next would get, which is above them all.
    pub async fn list(&self) -> Result<(Vec<Child>, u64)> {
        let (names, next) = within(self.limit, self.address(), self.folder.list()).await?;
        let numbered = |name: String| {
            let worker = name.rsplit_once('-')?.1.parse().ok()?;
            Some(Child { name, worker })
        };
        let mut children: Vec<_> = names.into_iter().filter_map(numbered).collect();
        children.sort_by_key(|child| child.worker);
        if let Some(last) = children.last().filter(|last| last.worker >= next) {
            refuse!(
                Conflict,
                "{} would give its next child worker {next}, though it has handed out {}, as when a \
                 tree is copied child by child; with zkCli, `create -s` and `delete` a child of it \
                 until the number is above every worker that the original has handed out",
                self.address(),
                last.worker
            );
        }
        Ok((children, next))
    }

    /// Refuses to start a tree where Leaf keeps none, or beside others, as with a mistyped name.
    pub async fn check_name(&self) -> Result<()> {
        let Some(forest) = &self.forest else {
            if self.list().await?.0.is_empty() {
                refuse!(
                    Conflict,
                    "{} is not where Leaf keeps its workers, so they would be handed out again; \
                     the path ends in {FOREST}LEAF_NAME{TREE}",
                    self.address()
                );
            }
            return Ok(());
        };
        let own = self.path().strip_prefix(forest.path()).unwrap_or_default().trim_matches('/');
        let (names, _) = within(self.limit, self.address(), forest.list()).await?;
        let paths = names.iter().map(|name| format!("{name}{TREE}"));
        let paths: Vec<_> = paths.chain([own.to_owned()]).collect();
        let mut trees = within(self.limit, self.address(), forest.read(&paths)).await?;
        let exists = trees.pop().flatten().is_some();
        let mut others: Vec<_> =
            names.iter().zip(trees).filter_map(|(name, tree)| tree.map(|_| name)).collect();
        if exists || others.is_empty() {
            return Ok(());
        }
        others.sort_unstable();
        others.truncate(NAMES_SHOWN);
        refuse!(
            Conflict,
            "{} does not exist, and that ZooKeeper has trees named {others:?}, whose workers a new \
             one would hand out again; correct leaf.name, or if it is meant to be new, create \
             {:?} with zkCli",
            self.address(),
            self.path()
        )
    }

    /// Before the first child is created.
    pub async fn announce_start(&self) -> Result<()> {
        self.check_name().await?;
        tracing::warn!(
            "starting {}; if Leaf has ever run, that is not its tree, and IDs can repeat",
            self.address()
        );
        Ok(())
    }

    /// Creates `count` children, whose workers are neighbours unless another node comes between.
    /// `identity` is `HOST:PORT`, with no `-`.
    pub async fn register(&self, identity: &str, count: u64, now_ms: i64) -> Result<()> {
        let (prefix, data) = (format!("{identity}-"), endpoint(identity, now_ms));
        within(self.limit, self.address(), self.folder.append(&prefix, &data, count)).await
    }

    /// Whether this is the node's first claim, and it listens on a port. Then whoever had the same
    /// address before it has stopped, however recent its last heartbeat.
    pub fn succeeds_namesake(&self) -> bool {
        self.port != 0 && !self.has_claimed.load(Relaxed)
    }

    pub fn note_claim(&self, child: &Child) {
        self.has_claimed.store(true, Relaxed);
        self.claimed.lock().insert(child.worker, child.clone());
    }

    /// Leaf's heartbeat, for a worker that this node holds. Returns whether its child still exists.
    pub async fn beat(&self, worker: u64, unix_ms: i64) -> Result<bool> {
        let Some(child) = self.claimed.lock().get(&worker).cloned() else { return Ok(true) };
        let data = endpoint(child.identity(), unix_ms);
        within(self.limit, self.address(), self.folder.rewrite(&child.name, &data)).await
    }

    pub(super) async fn last_beats(&self, children: Vec<Child>) -> Result<Vec<LastBeat>> {
        let names: Vec<_> = children.iter().map(|child| child.name.clone()).collect();
        let nodes = within(self.limit, self.address(), self.folder.read(&names)).await?;
        let beat = |(child, node): (Child, Option<(Vec<u8>, i64)>)| {
            let (data, written_ms) = node?;
            let endpoint: Endpoint = serde_json::from_slice(&data).unwrap_or_default();
            Some(LastBeat { child, written_ms, timestamp_ms: endpoint.timestamp })
        };
        Ok(children.into_iter().zip(nodes).filter_map(beat).collect())
    }

    pub async fn close(&self) {
        self.folder.close().await;
        if let Some(forest) = &self.forest {
            forest.close().await;
        }
    }
}

impl Child {
    pub fn identity(&self) -> &str {
        self.name.rsplit_once('-').map_or("", |(identity, _)| identity)
    }

    /// Whether `owner` created it, and may use it. Worker 0 is never usable: a Leaf node that finds
    /// no tree takes 0, whatever number its child then gets.
    pub fn is_usable_by(&self, owner: &str) -> bool {
        self.name.starts_with(owner) && self.worker > 0
    }
}

fn endpoint(identity: &str, timestamp: i64) -> String {
    let (ip, port) = identity.rsplit_once(':').unwrap_or((identity, ""));
    let endpoint = Endpoint { ip: ip.to_owned(), port: port.to_owned(), timestamp };
    serde_json::to_string(&endpoint).unwrap_or_default()
}
