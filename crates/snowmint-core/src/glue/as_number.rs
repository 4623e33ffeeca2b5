//! For `#[serde(with = "snowmint::as_number")]`: writes an ID as a number.
//!
//! JavaScript rounds numbers above 2^53 − 1, so use it for js-safe namespaces, or where no
//! JavaScript reads the result.

use serde::Serializer;

pub use super::as_string::deserialize;
use crate::Id;

/// Writes the ID as a number.
pub fn serialize<S: Serializer>(id: &Id, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_u64(id.as_u64())
}
