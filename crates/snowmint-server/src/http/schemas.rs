//! The OpenAPI description of what is read or written as plain text.
#![expect(dead_code, reason = "these types only describe")]

pub use snowmint::__private::request::IdOrNumber;
use utoipa::{
    IntoParams, PartialSchema, ToSchema,
    openapi::{ObjectBuilder, RefOr, Schema, Type},
};

#[derive(IntoParams)]
#[into_params(parameter_in = Path)]
pub struct Name {
    /// The namespace.
    #[param(example = "default", pattern = "^[A-Za-z0-9][A-Za-z0-9._:-]{0,127}$")]
    name: String,
}

/// The name of a [`snowmint::Format`], or `public`.
pub struct Format;

impl PartialSchema for Format {
    fn schema() -> RefOr<Schema> {
        let names = snowmint::Format::ALL.iter().map(|format| format.name()).chain(["public"]);
        ObjectBuilder::new().schema_type(Type::String).enum_values(Some(names)).into()
    }
}

impl ToSchema for Format {}

// `snowmint::Order` cannot list its values. A test compares these with the ones that it accepts.
#[derive(ToSchema)]
#[schema(rename_all = "lowercase")]
pub enum Order {
    Any,
    Time,
    Strict,
}

#[derive(ToSchema)]
pub struct Ids {
    /// In rising order, and in the format that was asked for.
    #[schema(example = json!(["176181250"]))]
    ids: Vec<String>,
}
