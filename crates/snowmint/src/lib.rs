//! Unique, ordered 64-bit IDs that no clock fault or crash can repeat.

mod fork;
#[doc(hidden)]
pub mod host;
#[doc(hidden)]
pub mod store;

pub use snowmint_core::{Bounds, Contract, Encoded, Format, Needs, Order, Plan, Shards};
pub use snowmint_core::{Decoded, Definition, Error, ErrorKind, Field, Id, Kind, Layout, Result};
#[cfg(feature = "serde")]
pub use snowmint_core::{as_number, as_string};
