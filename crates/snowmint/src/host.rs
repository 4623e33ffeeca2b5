//! What Snowmint asks of the machine. Clocks are read in this file alone.

use std::{
    net::IpAddr,
    time::{SystemTime, UNIX_EPOCH},
};

use snowmint_core::{Result, error, rules::Reading, time::to_micros};

/// Two readings of elapsed time this close together were not parted by the scheduler.
const UNINTERRUPTED_US: i64 = 100;

/// The clocks, chance and name of a node. The simulator supplies its own.
pub trait Host: Send + Sync {
    /// The wall clock and elapsed time, at one moment.
    fn clock(&self) -> Reading;

    /// The wall clock alone.
    fn wall_us(&self) -> i64 {
        self.clock().wall_us
    }

    /// Bits that no other node can have drawn.
    fn token(&self) -> Result<u128>;

    /// The machine's name.
    fn name(&self) -> String;

    /// The machine's first address, IPv4 before IPv6, or loopback if it has no other.
    fn address(&self) -> Result<IpAddr> {
        let interfaces = if_addrs::get_if_addrs().unwrap_or_default();
        let addresses = interfaces.iter().map(|interface| interface.ip());
        addresses.min_by_key(|address| (address.is_loopback(), address.is_ipv6())).ok_or_else(
            || error!(InvalidInput, "worker is `ip`, and this host has no address; choose auto"),
        )
    }
}

/// This machine.
pub struct SystemHost;

impl Host for SystemHost {
    fn clock(&self) -> Reading {
        // Being descheduled between the two clocks would look like a step of the wall clock.
        let mut tries_left = 8;
        loop {
            let before_us = elapsed_us();
            let reading = Reading { wall_us: self.wall_us(), elapsed_us: elapsed_us() };
            if reading.elapsed_us - before_us <= UNINTERRUPTED_US || tries_left == 0 {
                return reading;
            }
            tries_left -= 1;
        }
    }

    fn wall_us(&self) -> i64 {
        SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, to_micros)
    }

    fn token(&self) -> Result<u128> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes).map_err(|cause| {
            error!(WorkerUnavailable, "the operating system gave no random token: {cause}")
        })?;
        Ok(u128::from_ne_bytes(bytes))
    }

    fn name(&self) -> String {
        gethostname::gethostname().to_string_lossy().into_owned()
    }
}

/// Counts through suspend, so that a resumed machine's jump forward is explained.
#[cfg(unix)]
fn elapsed_us() -> i64 {
    use rustix::time::{ClockId, clock_gettime};

    #[cfg(any(target_os = "linux", target_os = "android"))]
    let time = clock_gettime(ClockId::Boottime);
    #[cfg(not(any(target_os = "linux", target_os = "android")))]
    let time = clock_gettime(ClockId::Monotonic);
    time.try_into().map_or(0, to_micros)
}

#[cfg(not(unix))]
fn elapsed_us() -> i64 {
    use std::{sync::LazyLock, time::Instant};

    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    to_micros(START.elapsed())
}
