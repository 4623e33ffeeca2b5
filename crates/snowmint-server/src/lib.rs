//! Snowmint's network service: HTTP, gRPC and the Redis protocol, with a console and metrics.
//!
//! Each protocol is a thin adapter over one service, which looks namespaces up, decides who may do
//! what, and keeps count. The wire formats are stable; this crate's Rust API is not, and exists
//! for `snowmint serve`.

mod access;
mod grpc;
mod http;
mod id_text;
mod leaf;
mod limits;
mod metrics;
mod net;
mod options;
mod refusal;
mod reloading;
mod resp;
mod server;
mod service;

#[doc(hidden)]
pub use http::schemas;
pub use leaf::LeafModes;
pub use options::{Options, TlsFiles};
pub use server::Server;
