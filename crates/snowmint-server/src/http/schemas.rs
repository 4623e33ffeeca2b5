//! The OpenAPI description of what is read or written as plain text.
#![expect(dead_code, reason = "these types only describe")]

use utoipa::{IntoParams, ToSchema};

#[derive(IntoParams)]
#[into_params(parameter_in = Path)]
pub struct Name {
    /// The namespace.
    #[param(example = "default", pattern = "^[A-Za-z0-9][A-Za-z0-9._:-]{0,127}$")]
    name: String,
}

#[derive(ToSchema)]
#[schema(rename_all = "lowercase")]
pub enum Format {
    Decimal,
    Hex,
    Base32,
    Base36,
    Base62,
}

#[derive(ToSchema)]
#[schema(rename_all = "lowercase")]
pub enum Order {
    Any,
    Time,
    Strict,
}

/// Digits in a string. A number is accepted too, but JavaScript rounds those above 2^53.
#[derive(ToSchema)]
#[serde(untagged)]
pub enum IdOrNumber {
    Id(String),
    Number(u64),
}

#[derive(ToSchema)]
pub struct Ids {
    /// In rising order, and in the format that was asked for.
    #[schema(example = json!(["176181250"]))]
    ids: Vec<String>,
}
