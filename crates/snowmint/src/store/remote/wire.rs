//! What the remote store and a server say to each other. It is a wire format, and so is for good.

use serde::{Deserialize, Serialize};

/// The one route, which takes a [`Call`] by `POST`.
pub const ROUTE: &str = "/v1/remote";

/// A request.
#[derive(Serialize, Deserialize)]
pub struct Call {
    /// The store that the caller has used so far. What it knows of one means nothing in another.
    pub store: Option<String>,
    /// What to do.
    #[serde(flatten)]
    pub operation: Operation,
}

/// One of the methods of [`Store`](crate::store::Store), with its arguments.
#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "op", rename_all = "kebab-case")]
#[expect(missing_docs, reason = "the trait describes them")]
pub enum Operation {
    Read { keys: Vec<String> },
    Write { key: String, expected: Option<i64>, body: String },
    Delete { key: String },
    List { folder: String },
    // No ceiling is sent: the server takes it from the namespace's definition.
    Add { counter: String, count: i64 },
    Raise { counter: String, value: i64 },
    Counter { counter: String },
    Now,
}

impl Operation {
    /// Whether it changes nothing, and so may be sent again whatever came of it.
    pub(super) fn only_reads(&self) -> bool {
        matches!(self, Self::Read { .. } | Self::List { .. } | Self::Counter { .. } | Self::Now)
    }
}

/// The answer to a [`Call`] that was carried out.
#[derive(Serialize, Deserialize)]
pub struct Reply<T> {
    /// The identity of the server's store.
    pub store: String,
    /// What the method returned.
    pub result: T,
}
