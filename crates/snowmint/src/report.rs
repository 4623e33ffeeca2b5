//! What the library tells of a store and of itself. The server sends it as JSON, and these comments
//! describe it in the OpenAPI document.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use snowmint_core::{
    Definition, Error, Id, Kind,
    rules::{EventKind, FailoverPolicy},
};

/// A named source of IDs, as the store has it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "__openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Namespace {
    /// Its name.
    pub name: String,
    /// What it issues.
    pub definition: Definition,
    /// Whether it has been retired, and issues nothing more.
    pub is_retired: bool,
    /// The highest ID that it was advanced past.
    pub floor: Option<Id>,
}

/// Every namespace of a store, each sorted by name.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "__openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Listing {
    /// Those that this release can read, retired ones too.
    pub namespaces: Vec<Namespace>,
    /// Those that it cannot. They issue nothing, and do not affect the others.
    pub unreadable: Vec<Unreadable>,
}

/// A namespace whose record is damaged, or was written by a later release.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "__openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Unreadable {
    /// Its name.
    pub name: String,
    /// What is wrong, and what to do.
    pub problem: String,
}

/// Whether the running nodes have obeyed `advance` or `retire`. The store has the change in any case.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[must_use = "a lagging node may still issue the IDs that it holds"]
#[cfg_attr(feature = "__openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Compliance {
    /// The labels of the live nodes that have not confirmed it. Stop them, or call again.
    pub lagging_nodes: Vec<String>,
}

/// A namespace's state across all nodes.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "__openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Status {
    /// The namespace.
    pub namespace: Namespace,
    /// Snowflake: the slots that were ever used, by worker. Of more than 4,096, the highest.
    pub slots: Vec<SlotStatus>,
    /// Snowflake: how many workers there are for nodes to take.
    pub workers: Option<u64>,
    /// Snowflake: how many have a live holder or, where each is used once, are spent.
    pub workers_used: Option<u64>,
    /// Snowflake: when the layout runs out, in Unix milliseconds.
    pub end_ms: Option<i64>,
    /// Segment and counter: the lowest ID that no node has reserved, if any is left.
    pub next_unreserved: Option<Id>,
    /// Segment and counter: how many IDs no node has reserved.
    pub ids_left: Option<u64>,
    /// What live nodes last said that they have in hand. Each tells of its first 64 namespaces.
    pub nodes: Vec<Holding>,
    /// What was skipped when the namespace was last used after a recovery.
    pub skipped: Option<Skipped>,
}

/// What a recovery left unused, because the store may have granted it and forgotten.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "__openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Skipped {
    /// Segment and counter: the first ID that was skipped.
    pub first_id: Option<Id>,
    /// Segment and counter: the last.
    pub last_id: Option<Id>,
    /// In Unix milliseconds. Snowflake: the ID time at which grants went on. Serial: when the last
    /// period that skips ends.
    pub until_ms: Option<i64>,
    /// Snowflake: how many single-use workers were skipped.
    pub workers: Option<u64>,
    /// Serial: how many numbers each scope skips in that period, in decimal.
    pub numbers: Option<String>,
}

/// The store's record of one worker.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "__openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct SlotStatus {
    /// The worker's identity: all of its fields, packed.
    pub worker: u64,
    /// The label of the node that took the slot, unless it was released.
    pub holder: Option<String>,
    /// Whether that node has shown lately that it is alive.
    pub is_live: bool,
    /// Whether the last holder asked for this very worker.
    pub is_pinned: bool,
    /// Whether its record cannot be read. The worker then counts as taken, for good.
    pub is_damaged: bool,
    /// The ID time up to which the worker is granted or used, in Unix milliseconds.
    pub until_ms: i64,
}

/// What one node could issue without the store.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "__openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Holding {
    /// The node's label.
    pub node: String,
    /// Snowflake: for how long its grants last.
    pub time_in_hand_ms: Option<i64>,
    /// Segment: how many IDs its ranges hold.
    pub ids_in_hand: Option<u64>,
}

/// A store and the nodes that use it.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "__openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct StoreStatus {
    /// Where it is, without any password.
    pub address: String,
    /// Its random identity. Nodes that show different ones do not share a store.
    pub id: String,
    /// The version of its format.
    pub format: u32,
    /// Its clock, in Unix milliseconds.
    pub now_ms: i64,
    /// The live nodes.
    pub nodes: Vec<NodeStatus>,
    /// Its generation. A store that only nodes of 0.1.0 have reserved from has none.
    pub generation: Option<GenerationStatus>,
}

/// A span of a store's history in which it lost no write. Each recovery starts a new one.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "__openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct GenerationStatus {
    /// It is 0 until the first recovery.
    pub number: u64,
    /// When the recovery was, in Unix milliseconds.
    pub started_ms: Option<i64>,
    /// Why there was one.
    pub cause: Option<String>,
    /// What nodes do when the database may have lost writes.
    pub policy: FailoverPolicy,
    /// Whether the database lets nodes notice a fail-over or a restore.
    pub is_protected: bool,
    /// Whether there has been one that no node has dealt with yet.
    pub awaits_recovery: bool,
}

/// A live node, as it last described itself to the store.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "__openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct NodeStatus {
    /// Its host, process and start.
    pub label: String,
    /// When it last wrote, by the store's clock, in Unix milliseconds.
    pub seen_ms: i64,
    /// Its latest events, the oldest first.
    pub events: Vec<Event>,
}

/// One node's health at one moment.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "__openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Snapshot {
    /// The label that this node has in the store.
    pub node: String,
    /// How the store has been answering.
    pub store: StoreHealth,
    /// The namespaces that it has generators for.
    pub namespaces: Vec<NamespaceHealth>,
    /// The latest events, the oldest first.
    pub events: Vec<Event>,
    /// How many events of each kind there have been.
    #[cfg_attr(feature = "__openapi", schema(value_type = BTreeMap<String, u64>))]
    pub event_counts: BTreeMap<EventKind, u64>,
}

impl Snapshot {
    pub(crate) fn of_refusal(refusal: Error) -> Self {
        let store = StoreHealth { problem: Some(refusal.to_string()), ..StoreHealth::default() };
        let (namespaces, events, event_counts) = Default::default();
        Self { node: String::new(), store, namespaces, events, event_counts }
    }
}

/// How the store has been answering one node.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "__openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct StoreHealth {
    /// Where it is, without any password.
    pub address: String,
    /// Its random identity, or `none` for a node that has only another system's table.
    pub id: String,
    /// The number of the generation that this node reserves in.
    pub generation: Option<u64>,
    /// Why the last heartbeat failed, if it did.
    pub problem: Option<String>,
    /// How far this host's clock is ahead of the store's.
    pub skew_ms: i64,
    /// How many calls were made.
    pub calls: u64,
    /// How many of them failed or timed out.
    pub failures: u64,
    /// How long they took together.
    pub latency_sum_us: u64,
    /// Bounds in microseconds, each with the calls that took longer than the last, up to it.
    #[cfg_attr(feature = "__openapi", schema(value_type = Vec<Vec<u64>>))]
    pub latency_buckets: Vec<(u64, u64)>,
}

/// One namespace on one node.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "__openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct NamespaceHealth {
    /// Its name.
    pub name: String,
    /// Its kind.
    pub kind: Kind,
    /// Why it cannot issue IDs now, if it cannot.
    pub problem: Option<String>,
    /// Whether it has been retired.
    pub is_retired: bool,
    /// How many IDs were used up, with those that routing skipped and that handles took.
    pub issued: u64,
    /// Snowflake: the workers that the node holds.
    pub workers: Vec<u64>,
    /// Snowflake: how far ID time is ahead of the clock.
    pub lead_ms: Option<i64>,
    /// Snowflake: for how long the grants would last without the store.
    pub time_in_hand_ms: Option<i64>,
    /// Segment: how many IDs could be issued without the store.
    pub ids_in_hand: Option<u64>,
    /// Snowflake: whether IDs come from the fallback counter.
    pub is_on_fallback: bool,
    /// Snowflake: when the layout runs out, in Unix milliseconds.
    pub end_ms: Option<i64>,
}

/// Something that an operator should know of, such as a clock step and what was done about it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "__openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Event {
    /// When it happened, by the node's clock.
    pub unix_ms: i64,
    /// What sort of thing it was, such as `clock-stepped-back`.
    #[cfg_attr(feature = "__openapi", schema(value_type = String))]
    pub kind: EventKind,
    /// The namespace, unless it concerns the whole node.
    pub namespace: Option<String>,
    /// The size of the step, skew or lead.
    pub size_ms: Option<i64>,
    /// What was seen and done.
    pub message: String,
}
