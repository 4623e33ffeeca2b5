//! Unique, ordered 64-bit IDs that no clock fault or crash can repeat.

mod fork;
#[doc(hidden)]
pub mod host;
#[doc(hidden)]
pub mod store;

pub use snowmint_core::{Decoded, Definition, Error, ErrorKind, Field, Id, Kind, Layout, Result};
pub use snowmint_core::{Encoded, Format, Shards};
#[cfg(feature = "serde")]
pub use snowmint_core::{as_number, as_string};
