//! The text forms of an ID.

mod format;
mod notation;
pub(crate) mod pattern;
mod prefix;
mod public;
mod store_key;

pub(crate) use format::quote;
pub use format::{Encoded, Format};
pub use notation::{Form, Notation};
pub use prefix::{check_prefix, check_same_prefix, looks_public};
pub use public::{PublicCodec, PublicId};
pub use store_key::StoreKey;
