//! A real server on loopback, asked over real sockets.

mod access;
mod batches;
mod exact;
mod faults;
mod fleet;
mod grpc;
mod hang_ups;
mod health;
mod http2;
mod ids;
mod limits;
mod many;
mod namespaces;
mod neighbours;
mod public;
mod recovery;
mod remote;
mod resp;
mod routes;
mod serials;
mod snapshots;
mod start;
mod support;
mod unreadable;
mod unsent;
