//! Sockets, TLS, threads and time-outs. None of it knows the service or any protocol.

mod backlog;
mod guarded;
mod socket;
pub(crate) mod tls;
mod workers;

pub(crate) use backlog::{Backlog, Budget, Room};
pub(crate) use guarded::{GuardedBody, guarded};
pub(crate) use socket::{Activity, Overdue, Socket, Timeouts};
pub(crate) use workers::{RoundRobin, Workers};
