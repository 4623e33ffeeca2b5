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

describe!(crate::Id => json::Id, crate::Definition => crate::definition::Report);

#[expect(dead_code, reason = "these types only describe")]
mod json {
    use utoipa::ToSchema;

    /// An ID in decimal, as a string so that nothing rounds it.
    #[derive(ToSchema)]
    #[schema(example = "176181250")]
    pub struct Id(String);
}
