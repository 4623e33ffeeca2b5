//! Snowmint's IDs, layouts and rules.
//!
//! Nothing here does I/O, reads a clock or is async: time and the store's replies arrive as
//! arguments. Applications use the `snowmint` crate, which re-exports what is public.

#[doc(hidden)]
pub mod __private;
mod calendar;
mod codec;
mod definition;
mod error;
mod glue;
mod id;
mod layout;
mod plan;
pub mod rules;
mod shards;
pub mod time;

pub use codec::{Encoded, Format, PublicCodec, PublicId, pattern::SerialParts};
pub use definition::{
    DEFAULT_NAMESPACE, Definition, Kind, KindOption, Origin, check_name, creation, request,
};
pub use error::{Error, ErrorKind, Result};
#[cfg(feature = "serde")]
pub use glue::{as_number, as_string};
pub use id::Id;
pub use layout::{Bounds, Decoded, Field, Layout};
pub use plan::{Contract, Needs, Order, Plan};
pub use shards::Shards;
