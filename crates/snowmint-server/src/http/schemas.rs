//! The OpenAPI description of what the library's own types put on the wire.
//!
//! The library knows nothing of OpenAPI. e2e/test_openapi.py checks real replies against the
//! document, and refuses both missing and unknown fields, so the two cannot drift apart.
#![expect(dead_code, reason = "these types only describe")]

use std::collections::BTreeMap;

use utoipa::{IntoParams, ToSchema};

macro_rules! described {
    ($($item:item)*) => {
        $(#[derive(ToSchema)] $item)*
    };
}

#[derive(IntoParams)]
#[into_params(parameter_in = Path)]
pub struct Name {
    /// The namespace.
    #[param(example = "default", pattern = "^[A-Za-z0-9][A-Za-z0-9._:-]{0,127}$")]
    pub name: String,
}

described! {
    #[serde(rename_all = "lowercase")]
    pub enum Format { Decimal, Hex, Base32, Base36, Base62 }

    #[serde(rename_all = "lowercase")]
    pub enum Kind { Snowflake, Segment, Counter }

    #[serde(rename_all = "lowercase")]
    pub enum Order { Any, Time, Strict }

    /// Digits in a string. A number is accepted too, but JavaScript rounds those above 2^53.
    #[serde(untagged)]
    pub enum IdOrNumber { Id(String), Number(u64) }

    pub struct Ids {
        #[schema(example = json!(["176181250"]))]
        pub ids: Vec<String>,
    }

    pub struct Decoded {
        /// In decimal.
        pub id: String,
        /// RFC 3339, in UTC. Null if it lies beyond the year 9999.
        pub time: Option<String>,
        pub unix_ms: i64,
        /// Every field but the time, such as `worker` and `sequence`.
        pub fields: BTreeMap<String, u64>,
        /// Present for an ID from the fallback counter, whose time is really a count.
        pub fallback: Option<bool>,
    }

    pub struct Bounds {
        pub lowest: String,
        pub highest: String,
        /// When the first tick starts.
        pub from_ms: i64,
        /// When the last tick ends.
        pub to_ms: i64,
    }

    pub struct Plan {
        pub kind: Kind,
        /// A preset's name or a list of fields, for a Snowflake namespace.
        pub layout: Option<String>,
        /// The `worker-count` setting that each node needs for its peak rate.
        pub worker_count: u64,
        /// The command that creates the namespace.
        pub command: String,
        pub reasons: Vec<String>,
        /// When something else would serve better.
        pub alternatives: Vec<String>,
        pub contract: Contract,
    }

    /// What a namespace promises, in words and figures.
    pub struct Contract {
        pub time: String,
        pub workers: String,
        pub concurrency: String,
        pub exhaustion: String,
        pub rollback: String,
        pub limits: String,
        pub max_nodes: Option<u64>,
        /// IDs a second, for one worker.
        pub max_rate: Option<u64>,
        pub end_ms: Option<i64>,
        pub years_left: Option<u64>,
        pub last_id: String,
    }

    /// The kind, and those options that belong to it.
    pub struct Definition {
        pub kind: Kind,
        /// The layout's name, if it has one.
        pub preset: Option<String>,
        /// The fields, such as `time:41,worker:10,sequence:12`.
        pub layout: Option<String>,
        pub tick_ms: Option<u64>,
        pub epoch_ms: Option<i64>,
        pub fallback: Option<bool>,
        pub once: Option<bool>,
        pub start: Option<String>,
        pub step: Option<u64>,
        pub max_step: Option<u64>,
        /// Whether no ID can pass 2^53 - 1.
        pub js_safe: bool,
        /// In words, the other system that it shares its numbers with, or was imported from.
        pub origin: Option<String>,
    }

    pub struct Namespace {
        pub name: String,
        pub definition: Definition,
        pub is_retired: bool,
        /// The ID that it was advanced past.
        pub floor: Option<String>,
    }

    /// How far a change, which is now in the store, has spread.
    pub struct Compliance {
        /// The live nodes that have not confirmed it, and may still issue what they hold.
        pub lagging_nodes: Vec<String>,
    }

    pub struct Status {
        pub namespace: Namespace,
        /// Snowflake: each worker identity that was ever claimed.
        pub slots: Vec<Slot>,
        /// Snowflake: how many worker identities there are.
        pub workers: Option<u64>,
        pub workers_used: Option<u64>,
        /// Snowflake: when the layout runs out.
        pub end_ms: Option<i64>,
        /// Segment and counter: the lowest number that no node has reserved.
        pub next_unreserved: Option<String>,
        pub ids_left: Option<u64>,
        /// What each live node has in hand.
        pub nodes: Vec<Holding>,
    }

    pub struct Slot {
        pub worker: u64,
        /// The label of the node that holds it.
        pub holder: Option<String>,
        pub is_live: bool,
        pub is_pinned: bool,
        /// The end of the time that was granted on it.
        pub until_ms: i64,
    }

    pub struct Holding {
        pub node: String,
        pub time_in_hand_ms: Option<i64>,
        pub ids_in_hand: Option<u64>,
    }

    pub struct StoreStatus {
        pub address: String,
        /// Random, and made with the store. Nodes that show different ones can repeat IDs.
        pub id: String,
        pub format: u32,
        /// The store's clock.
        pub now_ms: i64,
        pub nodes: Vec<Node>,
    }

    pub struct Node {
        pub label: String,
        /// When it last showed that it was alive, on the store's clock.
        pub seen_ms: i64,
        pub events: Vec<Event>,
    }

    pub struct Event {
        pub unix_ms: i64,
        /// A stable name, such as `clock-stepped-back`.
        pub kind: String,
        pub namespace: Option<String>,
        /// The size of the step, lead or skew.
        pub size_ms: Option<i64>,
        pub message: String,
    }

    pub struct Snapshot {
        /// This node's label.
        pub node: String,
        pub store: StoreHealth,
        pub namespaces: Vec<NamespaceHealth>,
        /// The most recent ones.
        pub events: Vec<Event>,
        /// How many of each kind there have been since the start.
        pub event_counts: BTreeMap<String, u64>,
    }

    pub struct StoreHealth {
        pub address: String,
        pub id: String,
        /// Null while the store answers.
        pub problem: Option<String>,
        /// The distance between this node's clock and the store's.
        pub skew_ms: i64,
        pub calls: u64,
        pub failures: u64,
        pub latency_sum_us: u64,
        /// Pairs of an upper bound in microseconds and the calls in that bucket alone.
        pub latency_buckets: Vec<Vec<u64>>,
    }

    pub struct NamespaceHealth {
        pub name: String,
        pub kind: Kind,
        /// Null if this node can issue its IDs now.
        pub problem: Option<String>,
        pub is_retired: bool,
        /// IDs that this node has issued since it started.
        pub issued: u64,
        /// The worker identities that this node holds.
        pub workers: Vec<u64>,
        /// How far ID time is ahead of the clock.
        pub lead_ms: Option<i64>,
        pub time_in_hand_ms: Option<i64>,
        pub ids_in_hand: Option<u64>,
        pub is_on_fallback: bool,
        pub end_ms: Option<i64>,
    }
}
