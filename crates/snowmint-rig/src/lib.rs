//! Real database servers and a faulty network, for tests and benchmarks.
//!
//! Everything runs in private directories and on loopback ports, and ends with the process that
//! started it. The rig panics when it cannot do what it is asked.
//!
//! ```no_run
//! use snowmint_rig::{Backend, Proxy, Server};
//!
//! let server = Server::start(Backend::Postgres);
//! let url = server.fresh_url();
//! let proxy = Proxy::to(server.port());
//! let slow_url = proxy.reroute(&url);
//! proxy.delay(std::time::Duration::from_millis(20));
//! server.kill();
//! server.restart();
//!
//! // A fail-over that loses whatever was written after the cut.
//! let replica = server.start_replica();
//! replica.cut_off();
//! server.kill();
//! replica.promote();
//! proxy.point_at(replica.port());
//! ```

mod backend;
mod nginx;
mod port;
mod process;
mod proxy;
mod server;
mod suite;

pub use backend::Backend;
pub use nginx::Nginx;
pub use port::free_port;
pub use proxy::Proxy;
pub use server::{Lock, PgBouncer, Server};
pub use suite::Suite;
