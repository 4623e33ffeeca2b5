//! Sockets, TLS, threads and time-outs. None of it knows the service or any protocol.

mod socket;
pub(crate) mod tls;
mod workers;

pub(crate) use socket::{Activity, Overdue, Socket, Timeouts, Unsent};
pub(crate) use workers::{RoundRobin, Workers};
