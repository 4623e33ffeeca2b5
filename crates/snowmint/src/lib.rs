//! Unique, ordered 64-bit IDs that no clock fault or crash can repeat.

mod fork;
#[doc(hidden)]
pub mod host;
#[doc(hidden)]
pub mod store;

pub use snowmint_core::{Decoded, Definition, Error, ErrorKind, Field, Id, Kind, Layout, Result};
