//! What the remote store and a server say to each other. It is a wire format, and so is for good.

use serde::{Deserialize, Serialize};

use crate::store::Fence;

/// The one route, which takes a [`Call`] by `POST`.
pub const ROUTE: &str = "/v1/remote";

/// A request.
#[derive(Serialize, Deserialize)]
#[cfg_attr(feature = "__openapi", derive(utoipa::ToSchema), schema(as = RemoteCall))]
pub struct Call {
    /// The `store` of an earlier reply. A server with another store answers `conflict`.
    pub store: Option<String>,
    /// If it does not hold on the database, nothing is read or changed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fence: Option<Fence>,
    /// What to do.
    #[serde(flatten)]
    pub operation: Operation,
}

/// One of the store's operations, with its arguments.
#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "__openapi", derive(utoipa::ToSchema), schema(as = RemoteOperation))]
#[serde(tag = "op", rename_all = "kebab-case")]
#[expect(missing_docs, reason = "the trait describes them")]
pub enum Operation {
    /// Gives `{version, written_ms, body}` or null for each of 1 to 256 keys.
    Read { keys: Vec<String> },
    /// Compare-and-set. Gives the new version, or null if the record's was not `expected`.
    Write { key: String, expected: Option<i64>, body: String },
    /// Removes a heartbeat of the caller's, or a namespace from which nothing was reserved.
    Delete { key: String },
    /// Gives the last part of each key in the folder.
    List { folder: String },
    /// Gives the counter's new value, or null if that would pass its end.
    // No ceiling is sent: the server takes it from the namespace's definition.
    Add { counter: String, count: i64 },
    /// For a serial's scope: creates the counter at `floor` or raises it to that, and adds to it.
    /// Gives its new value, or null if that would pass `ceiling`.
    Open { counter: String, floor: i64, count: i64, ceiling: i64 },
    /// Raises the counter to at least `value`.
    Raise { counter: String, value: i64 },
    /// Gives the counter's value, or null.
    Counter { counter: String },
    /// Gives the store's clock, in Unix milliseconds.
    Now,
    /// Gives `{text, timeline}`, which changes when the database may have lost writes, or null.
    Lineage,
}

impl Operation {
    /// Whether it changes nothing, and so may be sent again whatever came of it.
    pub(super) fn only_reads(&self) -> bool {
        matches!(
            self,
            Self::Read { .. }
                | Self::List { .. }
                | Self::Counter { .. }
                | Self::Now
                | Self::Lineage
        )
    }
}

/// The answer to a call that was carried out.
#[derive(Serialize, Deserialize)]
#[cfg_attr(feature = "__openapi", derive(utoipa::ToSchema), schema(as = RemoteReply, bound = ""))]
pub struct Reply<T> {
    /// The identity of the server's store.
    pub store: String,
    /// What the operation gives. Its numbers need all 64 bits.
    #[cfg_attr(feature = "__openapi", schema(value_type = Value))]
    pub result: T,
}
