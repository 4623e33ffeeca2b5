//! The text forms of an ID.

mod exact;
mod format;
mod notation;
mod pasted;
pub(crate) mod pattern;
mod prefix;
mod public;
mod store_key;

pub use exact::with_exact_twins;
pub(crate) use format::quote;
pub use format::{Encoded, Format};
pub use notation::{Form, Notation};
pub use pasted::unwrap_pasted;
pub use prefix::{check_prefix, check_same_prefix, looks_public};
pub use public::{PublicCodec, PublicId};
pub use store_key::StoreKey;
