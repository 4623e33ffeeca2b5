//! Snowmint's network service: HTTP, gRPC and the Redis protocol, with a console and metrics.
//!
//! Each protocol is a thin adapter over one service, which looks namespaces up, decides who may do
//! what, and keeps count. Imports point one way: `server` starts the protocols (`http`, which also
//! carries `grpc`, `leaf` and `prometheus`, and `resp`), they call `service`, and it knows none of
//! them.
//!
//! **This crate's Rust API is not promised.** It exists for `snowmint serve`, and may change in any
//! release. Applications depend on the `snowmint` crate, whose API is stable, as the wire formats
//! and the command are.

#![warn(missing_docs)]

mod access;
mod grpc;
mod http;
mod id_text;
mod leaf;
mod limits;
mod listener;
mod metrics;
mod net;
mod options;
mod prometheus;
mod refusal;
mod reloading;
mod request;
mod resp;
mod server;
mod service;
mod start;

pub use options::{Options, TlsFiles};
pub use server::Server;
pub use snowmint::__private::interop::LeafModes;
pub use start::through_outage;
