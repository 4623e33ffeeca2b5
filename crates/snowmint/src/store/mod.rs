//! The few atomic operations that Snowmint needs of a database, chosen by URL.
//!
//! A store holds versioned text records and counters, and knows nothing of what they mean: the
//! rules are the ledger's. So are time-outs and retries. The ledger may drop any of these futures
//! at any point, and the store must stay usable afterwards.
//!
//! A store reads its URL with [`ServerUrl`], and names its driver's errors with [`FaultKind`].

mod fault;
mod fence;
pub(crate) mod foreign;
mod memory;
#[cfg(feature = "remote")]
pub mod remote;
mod scheme;
mod server_url;
#[cfg(any(feature = "sqlite", feature = "postgres", feature = "mysql"))]
mod sql;
#[cfg(feature = "zookeeper")]
mod zookeeper;

use std::sync::Arc;

use async_trait::async_trait;
pub use fault::{Fault, FaultKind};
pub use fence::{Fence, Lineage};
use futures_util::future::join_all;
pub use memory::MemoryStore;
pub use scheme::{open, schema};
use serde::{Deserialize, Serialize};
pub use server_url::ServerUrl;
use snowmint_core::Result;
#[cfg(feature = "sqlite")]
pub use sql::HAS_OTHER_SQLITE;

pub use crate::finding::{Finding, Severity};

/// The most keys that one [`Store::read`] is given.
pub const MAX_READ: usize = 256;
/// The subject of the finding that the store's database holds more stores.
pub(crate) const OTHER_STORES: &str = "other stores";

/// A stored text, with what is needed to replace it safely.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    /// Changes with every write. Only the store gives its value a meaning.
    pub version: i64,
    /// The store's clock at the last write, in Unix milliseconds.
    pub written_ms: i64,
    /// UTF-8, up to 60,000 bytes.
    pub body: String,
}

/// The arguments of one [`Store::add`].
#[derive(Clone, Debug)]
pub struct Addition {
    /// The counter's name.
    pub counter: String,
    /// At least 1.
    pub count: i64,
    /// What the sum must not pass.
    pub ceiling: i64,
}

/// An addition to a counter that first is created at `floor`, or raised to it. Its count may be 0,
/// and with the floor it stays within the ceiling.
#[derive(Clone, Debug)]
pub struct Opening {
    /// What is added.
    pub addition: Addition,
    /// At least 0.
    pub floor: i64,
}

/// The arguments of one [`Store::write`] of a record that exists.
#[derive(Clone, Debug)]
pub struct Rewrite {
    /// The record's key.
    pub key: String,
    /// The version that it must have.
    pub expected: i64,
    /// Its new text.
    pub body: String,
}

/// What each change of a batch gave, in order. They are independent: any may fail alone.
pub type Outcomes = Result<Vec<Result<Option<i64>>>>;

/// A database that Snowmint can keep its records in.
///
/// Keys and counter names are case-sensitive paths such as `slots/orders/5`: up to 200 ASCII
/// letters, digits and `._:-/`. No key is also a folder. Records and counters are separate spaces.
///
/// A change that returns `Ok` is durable. One that returns `Err` may or may not have happened.
/// An error is `StoreUnavailable` if the same call could succeed with nobody's help, and
/// `StoreRefused` if not. It never holds a password.
#[async_trait]
pub trait Store: Send + Sync {
    /// Creates the tables or folders that are missing. Many nodes may call it at once. Where
    /// they exist already, it needs no right to create them.
    async fn prepare(&self) -> Result<()>;

    /// The record under each key, in the keys' order, with every write confirmed before the call.
    async fn read(&self, keys: &[String]) -> Result<Vec<Option<Record>>>;

    /// Compare-and-set: stores `body` if the record's version is `expected`, or if `expected` is
    /// `None` and there is no record. Returns the new version, or `None` if it was not so.
    async fn write(&self, key: &str, expected: Option<i64>, body: &str) -> Result<Option<i64>>;

    /// Removes a record, if there is one.
    async fn delete(&self, key: &str) -> Result<()>;

    /// The last part of each key in `folder`, which holds no folders, in any order.
    async fn list(&self, folder: &str) -> Result<Vec<String>>;

    /// Adds `count` (at least 1) to a counter and returns the sum. Returns `None`, changing
    /// nothing, if there is no such counter or the sum would pass `ceiling`.
    async fn add(&self, counter: &str, count: i64, ceiling: i64) -> Result<Option<i64>>;

    /// How many changes a batch may have, and still take about as long as one.
    fn max_batch(&self) -> usize {
        1
    }

    /// [`add`](Self::add) for several different counters.
    async fn add_many(&self, additions: &[Addition]) -> Outcomes {
        Ok(join_all(additions.iter().map(|it| self.add(&it.counter, it.count, it.ceiling))).await)
    }

    /// The same for counters that may not exist, or may be below their floors.
    async fn open_many(&self, openings: &[Opening]) -> Outcomes {
        open_in_steps(self, openings).await
    }

    /// [`write`](Self::write) for several different records.
    async fn write_many(&self, rewrites: &[Rewrite]) -> Outcomes {
        Ok(join_all(rewrites.iter().map(|it| self.write(&it.key, Some(it.expected), &it.body)))
            .await)
    }

    /// Creates a counter at `value` (at least −1), or raises it to that. It is never lowered.
    async fn raise(&self, counter: &str, value: i64) -> Result<()>;

    /// A counter's value, if it exists.
    async fn counter(&self, counter: &str) -> Result<Option<i64>>;

    /// [`counter`](Self::counter) for up to [`MAX_READ`], in one request. `None` if this store cannot.
    async fn counters(&self, _counters: &[String]) -> Result<Option<Vec<Option<i64>>>> {
        Ok(None)
    }

    /// Every key above `low` and below `high`, in any order. `None` if this store cannot tell that
    /// in one request.
    async fn keys_between(&self, _low: &str, _high: &str) -> Result<Option<Vec<String>>> {
        Ok(None)
    }

    /// The first counters in `folder` whose last part is above `after`, in order, each with its
    /// value. It gives none only if there are none.
    async fn list_counters(&self, _folder: &str, _after: &str) -> Result<Vec<(String, i64)>> {
        Err(FaultKind::Other.seen("it cannot list its counters").at(&self.address()))
    }

    /// The store's clock, in Unix milliseconds.
    async fn now_ms(&self) -> Result<i64>;

    /// What the server says of itself that changes whenever it may have lost confirmed writes, and
    /// not at an ordinary restart. `None` if it cannot tell. It needs what `prepare` creates.
    async fn lineage(&self) -> Result<Option<Lineage>> {
        Ok(None)
    }

    /// A view over the same connections, in which `read`, `counter`, `write`, `add` and batches check `fence`
    /// on the server that runs them. `None` if this store cannot. On a view, it replaces the fence.
    ///
    /// If the fence does not hold, `read` and `counter` fail with `StoreUnavailable`. `write` and
    /// `add` change nothing, and either do the same or return `None`. The fence is checked, not
    /// locked: a change that has just passed it may commit after one that breaks it.
    fn fenced(self: Arc<Self>, _fence: Fence) -> Option<Arc<dyn Store>> {
        None
    }

    /// Fails for good, with no I/O, once a call has found that others no longer share this store.
    fn check_not_replaced(&self) -> Result<()> {
        Ok(())
    }

    /// Whether its clock is this host's own, and so no second opinion on the time.
    fn shares_clock(&self) -> bool {
        false
    }

    /// Whether it is another Snowmint server's store, reached through that server.
    fn is_remote(&self) -> bool {
        false
    }

    /// Reports on the server's settings that decide whether a confirmed write can be lost.
    async fn inspect(&self) -> Result<Vec<Finding>>;

    /// Where the store is, for people, without any password.
    fn address(&self) -> String;

    /// Ends the connections politely.
    async fn close(&self) {}
}

/// The raise is not fenced. It only skips, and the addition shows whether it reached the same server.
async fn open_in_steps<S: Store + ?Sized>(store: &S, openings: &[Opening]) -> Outcomes {
    let open =
        async |Opening { addition: Addition { counter, count, ceiling }, floor }: &Opening| {
            store.raise(counter, *floor).await?;
            let sum = match count {
                0 => store.counter(counter).await?.filter(|value| value <= ceiling),
                _ => store.add(counter, *count, *ceiling).await?,
            };
            Ok(sum.filter(|sum| sum - count >= *floor))
        };
    Ok(join_all(openings.iter().map(open)).await)
}
