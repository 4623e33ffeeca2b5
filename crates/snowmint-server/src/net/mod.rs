//! Sockets, threads and time-outs: all that comes before a protocol.

mod listener;
mod socket;
pub(crate) mod tls;
mod workers;

pub(crate) use listener::{Acceptor, Adapter, Listener};
pub(crate) use socket::{Activity, Overdue, Socket, Timeouts, Unsent};
pub(crate) use workers::Workers;
