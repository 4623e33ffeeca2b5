use serde::{Serialize, Serializer};

use super::{Layout, TIME};
use crate::time;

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

impl<'a> Decoded<'a> {
    pub(crate) fn with_fallback(self, is_fallback: bool) -> Self {
        Self { is_fallback, ..self }
    }

    /// The value that was decoded.
    pub fn value(&self) -> u64 {
        self.value
    }

    /// Whether the fallback issued the ID, so that its time is really a count. Only
    /// [`Definition::decode`](crate::Definition::decode) can tell.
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

// What a `Decoded` serialises as. The OpenAPI schema comes from this too, with the fields' comments.
#[derive(Serialize)]
#[serde(rename = "Decoded")]
#[cfg_attr(feature = "__openapi", derive(utoipa::ToSchema))]
struct Json<'a> {
    /// In decimal.
    #[serde(serialize_with = "in_decimal")]
    #[cfg_attr(feature = "__openapi", schema(value_type = String))]
    id: u64,
    /// RFC 3339, in UTC. Null if it lies beyond the year 9999.
    time: Option<String>,
    unix_ms: i64,
    /// Every field but the time, such as `worker` and `sequence`.
    #[serde(serialize_with = "fields_by_name")]
    #[cfg_attr(feature = "__openapi", schema(value_type = BTreeMap<String, u64>))]
    fields: Decoded<'a>,
    /// Present for an ID from the fallback counter, whose time is really a count.
    #[serde(skip_serializing_if = "Option::is_none")]
    fallback: Option<bool>,
}

fn in_decimal<S: Serializer>(value: &u64, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(itoa::Buffer::new().format(*value))
}

fn fields_by_name<S: Serializer>(decoded: &Decoded, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(decoded.fields())
}

impl Serialize for Decoded<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (unix_ms, fallback) = (self.unix_ms(), self.is_fallback.then_some(true));
        Json { id: self.value, time: time::rfc3339(unix_ms), unix_ms, fields: *self, fallback }
            .serialize(serializer)
    }
}

#[cfg(feature = "__openapi")]
impl utoipa::PartialSchema for Decoded<'_> {
    fn schema() -> utoipa::openapi::RefOr<utoipa::openapi::Schema> {
        Json::schema()
    }
}

#[cfg(feature = "__openapi")]
impl utoipa::ToSchema for Decoded<'_> {}
