use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::{Format, Id};

/// A string in text formats such as JSON, and a `u64` in binary ones.
impl Serialize for Id {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.serialize_str(&Format::Decimal.encode(*self))
        } else {
            serializer.serialize_u64(self.as_u64())
        }
    }
}

/// Accepts a string or a whole number, but never a float, which may have been rounded.
impl<'de> Deserialize<'de> for Id {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            deserializer.deserialize_any(StringOrNumber)
        } else {
            deserializer.deserialize_u64(StringOrNumber)
        }
    }
}

struct StringOrNumber;

impl de::Visitor<'_> for StringOrNumber {
    type Value = Id;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "an ID: a whole number from 0 to {}, or its digits in a string", Id::MAX)
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<Id, E> {
        value.try_into().map_err(E::custom)
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<Id, E> {
        value.try_into().map_err(E::custom)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Id, E> {
        text.parse().map_err(E::custom)
    }
}
