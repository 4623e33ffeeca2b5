//! Ports for servers that must come back on the same one.

use std::{
    hash::{BuildHasher, RandomState},
    net::TcpListener,
    ops::Range,
    sync::{
        LazyLock,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

/// Below those that the system gives to clients, so that none takes a port during a restart.
const PORTS: Range<u16> = 10_000..32_000;

/// A port that is free now, and that this process has not picked before, for a server that may be
/// yet to start or be down for a while.
pub fn free_port() -> u16 {
    // Each process starts somewhere else.
    static NEXT: LazyLock<AtomicUsize> =
        LazyLock::new(|| (RandomState::new().hash_one(()) as usize % PORTS.len()).into());
    let mut ports = PORTS.map(|_| PORTS.start + (NEXT.fetch_add(1, Relaxed) % PORTS.len()) as u16);
    ports.find(|&port| TcpListener::bind(("127.0.0.1", port)).is_ok()).expect("finding a free port")
}
