//! What signals tell a server to do.

use std::io;

#[cfg(unix)]
use tokio::signal::unix::{Signal, SignalKind, signal};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Reload,
    /// Stop, once balancers have had time to notice.
    Drain,
    Stop,
}

#[cfg(unix)]
pub struct Orders([Signal; 3]);

#[cfg(unix)]
impl Orders {
    pub fn watch() -> io::Result<Self> {
        let kinds = [SignalKind::hangup(), SignalKind::terminate(), SignalKind::interrupt()];
        let [hangup, terminate, interrupt] = kinds.map(signal);
        Ok(Self([hangup?, terminate?, interrupt?]))
    }

    pub async fn next(&mut self) -> Order {
        let [hangup, terminate, interrupt] = &mut self.0;
        tokio::select! {
            _ = hangup.recv() => Order::Reload,
            _ = terminate.recv() => Order::Drain,
            _ = interrupt.recv() => Order::Stop,
        }
    }
}

#[cfg(windows)]
pub struct Orders(tokio::signal::windows::CtrlC);

#[cfg(windows)]
impl Orders {
    pub fn watch() -> io::Result<Self> {
        tokio::signal::windows::ctrl_c().map(Self)
    }

    pub async fn next(&mut self) -> Order {
        self.0.recv().await;
        Order::Stop
    }
}
