//! A real server on loopback, asked over real sockets.

mod access;
mod faults;
mod grpc;
mod health;
mod ids;
mod limits;
mod namespaces;
mod recovery;
mod remote;
mod resp;
mod routes;
mod snapshots;
mod support;
mod unreadable;
