//! Snowmint's IDs, layouts and rules.
//!
//! Nothing here does I/O, reads a clock or is async: time and the store's replies arrive as
//! arguments. Applications use the `snowmint` crate, which re-exports what is public.

mod definition;
mod error;
mod id;
mod layout;
pub mod rules;
pub mod time;

pub use definition::{Definition, Kind, check_name};
pub use error::{Error, ErrorKind, Result};
pub use id::Id;
pub use layout::{Decoded, Field, Layout};
