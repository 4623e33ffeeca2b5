//! Unique, ordered 64-bit IDs that no clock fault or crash can repeat.
//!
//! ```
//! use snowmint::{Definition, Mint};
//!
//! let mint = Mint::open("memory:")?; // or "sqlite://ids.db", "postgres://ids@db/ids", …
//! mint.create("orders", Definition::segment())?;
//! let orders = mint.generator("orders")?;
//! assert_eq!(orders.next_id()?.as_u64(), 1);
//! mint.close()?;
//! # Ok::<(), snowmint::Error>(())
//! ```
//!
//! No ID is issued unless the store has durably confirmed that its range belongs to this node.
//! Ranges are reserved ahead, in the background, so a call does no I/O and reads no clock.
//!
//! Start at [`Mint`], which opens a store and gives a [`Generator`] for each namespace.
//!
//! # Features
//!
//! None is on by default, and `memory:` needs none.
//!
//! | Feature | Adds |
//! |---|---|
//! | `sqlite`, `postgres`, `mysql`, `zookeeper` | That store. SQLite is bundled. |
//! | `remote` | Snowmint servers as a store. |
//! | `serde` | `as_string` and `as_number`, for `#[serde(with)]`. [`Id`] serialises without it. |
//! | `sqlx` | [`Id`] as a `BIGINT` in sqlx 0.9; with `postgres`, also in arrays. |

#![warn(missing_docs)]

#[doc(hidden)]
pub mod __private;
#[cfg(feature = "__authorize")]
mod authorize;
mod backoff;
mod boundary;
mod entry;
mod finding;
mod fleet;
mod fork;
mod generator;
mod host;
mod interop;
mod issuer;
mod keeper;
mod ledger;
mod lock;
mod mint;
mod node;
mod page;
mod recalls;
mod report;
mod settings;
mod store;

pub use finding::{Finding, Severity};
pub use generator::{Generator, IdGenerator, Local, Routed, Serials};
pub use mint::Mint;
pub use report::{
    Compliance, Event, GenerationStatus, Holding, Listing, Namespace, NamespaceHealth, NodeStatus,
    Skipped, SlotStatus, Snapshot, Status, StoreHealth, StoreStatus, Unreadable,
};
pub use settings::{Settings, Worker};
pub use snowmint_core::{
    Bounds, Contract, Decoded, Definition, Encoded, Error, ErrorKind, Field, Format, Id, Kind,
    Layout, Needs, Order, Plan, PublicCodec, PublicId, Result, SerialParts, Shards,
    rules::{EventKind, FailoverPolicy, OnExhaustion, OnRollback, SequenceStart},
};
#[cfg(feature = "serde")]
pub use snowmint_core::{as_number, as_string};
