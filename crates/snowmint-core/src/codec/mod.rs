//! The text forms of an ID.

mod format;

pub(crate) use format::quote;
pub use format::{Encoded, Format};
