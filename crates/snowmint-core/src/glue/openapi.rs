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

describe!(crate::Id => json::Id, crate::Definition => json::Definition);

#[expect(dead_code, reason = "these types only describe")]
mod json {
    use utoipa::ToSchema;

    use crate::Kind;

    /// An ID in decimal, as a string so that nothing rounds it.
    #[derive(ToSchema)]
    #[schema(example = "176181250")]
    pub struct Id(String);

    /// The kind, and those options that belong to it.
    #[derive(ToSchema)]
    pub struct Definition {
        kind: Kind,
        /// The layout's name, if it has one.
        preset: Option<String>,
        /// The fields, such as `time:41,worker:10,sequence:12`.
        layout: Option<String>,
        tick_ms: Option<u64>,
        epoch_ms: Option<i64>,
        fallback: Option<bool>,
        once: Option<bool>,
        start: Option<String>,
        step: Option<u64>,
        max_step: Option<u64>,
        /// Whether no ID can pass 2^53 - 1.
        js_safe: bool,
        /// In words, the other system that it shares its numbers with, or was imported from.
        origin: Option<String>,
    }
}
