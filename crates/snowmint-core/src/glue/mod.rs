//! `Id` in other crates' traits.

#[cfg(feature = "serde")]
pub mod as_number;
#[cfg(feature = "serde")]
pub mod as_string;
#[cfg(feature = "__openapi")]
mod openapi;
mod serde;
#[cfg(feature = "sqlx")]
mod sqlx;
