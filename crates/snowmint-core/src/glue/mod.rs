//! `Id` in other crates' traits.

#[cfg(feature = "serde")]
pub mod as_number;
#[cfg(feature = "serde")]
pub mod as_string;
mod serde;
#[cfg(feature = "sqlx")]
mod sqlx;
