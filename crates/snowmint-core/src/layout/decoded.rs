use serde::{Serialize, Serializer, ser::SerializeStruct};

use super::{Layout, TIME};
use crate::{Definition, time};

/// The parts of one value under a [`Layout`].
///
/// It serialises as `{"id":"…","time":"RFC 3339","unix_ms":…,"fields":{"worker":5,"sequence":2}}`.
/// A fallback ID also has `"fallback":true`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decoded<'a> {
    pub(super) layout: &'a Layout,
    pub(super) value: u64,
    pub(super) is_fallback: bool,
}

impl Definition {
    /// Splits an ID of this namespace into its fields, unless its IDs are plain numbers.
    pub fn decode(&self, id: impl Into<u64>) -> Option<Decoded<'_>> {
        let value = id.into();
        Some(Decoded { is_fallback: self.is_fallback_id(value), ..self.layout()?.decode(value) })
    }
}

impl<'a> Decoded<'a> {
    /// The value that was decoded.
    pub fn value(&self) -> u64 {
        self.value
    }

    /// Whether the fallback issued the ID, so that its time is really a count. Only
    /// [`Definition::decode`] can tell.
    pub fn is_fallback(&self) -> bool {
        self.is_fallback
    }

    /// Ticks since the layout's epoch.
    pub fn tick(&self) -> u64 {
        self.layout.time.read(self.value)
    }

    /// The start of that tick, in Unix milliseconds.
    pub fn unix_ms(&self) -> i64 {
        self.layout.unix_ms_of(self.tick())
    }

    /// The worker's identity: every field other than time and sequence, packed in their order.
    pub fn worker(&self) -> u64 {
        let fields = self.layout.worker_fields();
        fields.fold(0, |worker, field| worker << field.bits() | field.span.read(self.value))
    }

    /// The position within the tick.
    pub fn sequence(&self) -> u64 {
        self.layout.sequence.read(self.value)
    }

    /// The name and value of each field other than time, the most significant first.
    pub fn fields(&self) -> impl Iterator<Item = (&'a str, u64)> + use<'a> {
        let value = self.value;
        let fields = self.layout.fields().iter().filter(|field| field.name() != TIME);
        fields.map(move |field| (field.name(), field.span.read(value)))
    }
}

impl Serialize for Decoded<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        struct Fields<'a>(Decoded<'a>);

        impl Serialize for Fields<'_> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_map(self.0.fields())
            }
        }

        let mut decoded =
            serializer.serialize_struct("Decoded", 4 + usize::from(self.is_fallback))?;
        decoded.serialize_field("id", &format_args!("{}", self.value))?;
        decoded.serialize_field("time", &time::rfc3339(self.unix_ms()))?;
        decoded.serialize_field("unix_ms", &self.unix_ms())?;
        decoded.serialize_field("fields", &Fields(*self))?;
        if self.is_fallback {
            decoded.serialize_field("fallback", &true)?;
        }
        decoded.end()
    }
}
