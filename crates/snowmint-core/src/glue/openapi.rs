//! For the server's OpenAPI document: the types whose JSON is not simply their fields.

use utoipa::{
    PartialSchema, ToSchema,
    openapi::{RefOr, Schema},
};

macro_rules! describe {
    ($($real:ty => $json:ty),*) => {$(
        impl PartialSchema for $real {
            fn schema() -> RefOr<Schema> {
                <$json>::schema()
            }
        }

        impl ToSchema for $real {}
    )*};
}

describe!(crate::Id => json::Id, crate::Decoded<'_> => json::Decoded, crate::Definition => crate::definition::Report);

#[expect(dead_code, reason = "these types only describe")]
mod json {
    use std::collections::BTreeMap;

    use utoipa::ToSchema;

    /// An ID in decimal, as a string so that nothing rounds it.
    #[derive(ToSchema)]
    #[schema(example = "176181250")]
    pub struct Id(String);

    #[derive(ToSchema)]
    pub struct Decoded {
        /// In decimal.
        id: String,
        /// RFC 3339, in UTC. Null if it lies beyond the year 9999.
        time: Option<String>,
        unix_ms: i64,
        /// Every field but the time, such as `worker` and `sequence`.
        fields: BTreeMap<String, u64>,
        /// Present for an ID from the fallback counter, whose time is really a count.
        fallback: Option<bool>,
    }
}
