//! For `#[serde(with = "snowmint::as_string")]`: writes an ID that is kept in a `u64` or `i64` as
//! [`Id`] itself is written, so that JavaScript cannot round it.

use std::fmt::Display;

use serde::{Deserialize, Deserializer, Serialize, Serializer, ser::Error};

use crate::Id;

/// Writes the ID as a string, and refuses a value that is no ID.
pub fn serialize<T, S>(id: &T, serializer: S) -> Result<S::Ok, S::Error>
where
    T: Copy + TryInto<Id, Error: Display>,
    S: Serializer,
{
    (*id).try_into().map_err(S::Error::custom)?.serialize(serializer)
}

/// Reads an ID from a string or a number.
pub fn deserialize<'de, T: From<Id>, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
    Id::deserialize(deserializer).map(T::from)
}
