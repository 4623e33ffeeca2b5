//! Reads the settings that only `serve` has. `config/keys.rs` lists them.

use std::{
    convert::Infallible,
    net::{SocketAddr, ToSocketAddrs},
    num::NonZero,
    path::PathBuf,
    time::Duration,
};

use snowmint::__private::time::parse_duration;
use snowmint_server::{Options, TlsFiles};

use crate::{
    config::Config,
    failure::{Failure, Outcome},
};

/// Files that connections must leave for probes, the store, the runtimes and reloading.
const SPARE_FILES: u64 = 192;

pub fn options(config: &Config) -> Outcome<Options> {
    let path = |key| config.get(key, |text| Ok::<_, Infallible>(PathBuf::from(text)));
    let tls = match (path("tls-cert")?, path("tls-key")?) {
        (Some(certificate), Some(key)) => Some(TlsFiles { certificate, key }),
        (None, None) => None,
        _ => return Err(Failure::Misuse("TLS needs both --tls-cert and --tls-key".to_owned())),
    };
    let default = Options::default();
    let threads = config.get("threads", |text| parse_count(text, 1024))?;
    let threads = threads.and_then(|count| NonZero::new(count as usize)).unwrap_or(default.threads);
    let wanted = config.get("max-connections", |text| parse_count(text, 10_000_000))?;
    // Leaf's clients call it on every interface.
    let leaf_address = config.leaf.as_ref().map(|leaf| SocketAddr::from(([0; 4], leaf.port)));
    Ok(Options {
        leaf: config.leaf.as_ref().map(|leaf| leaf.modes),
        listen: config.get("listen", parse_address)?.or(leaf_address).unwrap_or(default.listen),
        resp_listen: config.get("resp-listen", parse_address)?,
        tokens: path("tokens")?,
        allow_anonymous: config.get("allow-anonymous", parse_switch)?.unwrap_or_default(),
        tls,
        max_connections: within_file_limit(wanted.unwrap_or(default.max_connections), threads),
        client_timeout: config
            .get("client-timeout", parse_duration)?
            .unwrap_or(default.client_timeout),
        idle_timeout: config.get("idle-timeout", parse_duration)?.unwrap_or(default.idle_timeout),
        threads,
    })
}

pub fn drain_delay(config: &Config, options: &Options) -> Outcome<Duration> {
    let default = Duration::from_secs(if options.beyond_loopback().is_some() { 5 } else { 0 });
    Ok(config.get("drain-delay", parse_duration)?.unwrap_or(default))
}

fn parse_address(text: &str) -> Result<SocketAddr, String> {
    let addresses = text.trim().to_socket_addrs().ok();
    // `localhost` may name both families, and clients that try only one try IPv4.
    addresses.and_then(|addresses| addresses.min_by_key(SocketAddr::is_ipv6)).ok_or_else(|| {
        format!(
            "{text:?} is not an address with a port; write 127.0.0.1:7669, or 0.0.0.0:7669 for all"
        )
    })
}

fn parse_count(text: &str, most: u32) -> Result<u32, String> {
    let count = text.trim().parse().ok().filter(|count| (1..=most).contains(count));
    count.ok_or_else(|| format!("{text:?} cannot be used; give a whole number from 1 to {most}"))
}

fn parse_switch(text: &str) -> Result<bool, String> {
    match &*text.trim().to_ascii_lowercase() {
        "true" | "yes" | "on" | "1" => Ok(true),
        "false" | "no" | "off" | "0" => Ok(false),
        _ => Err(format!("{text:?} is neither true nor false")),
    }
}

/// Raises the limit on open files as far as `wanted` connections need, or else lowers `wanted`.
/// Clients must never take the last file, or the node could not reconnect to its store.
#[cfg(unix)]
fn within_file_limit(wanted: u32, threads: NonZero<usize>) -> u32 {
    use rustix::process::{Resource::Nofile, Rlimit, getrlimit, setrlimit};

    let spare = SPARE_FILES + 4 * threads.get() as u64;
    let needed = u64::from(wanted) + spare;
    let Rlimit { current, maximum } = getrlimit(Nofile);
    if current.is_some_and(|current| current < needed) {
        _ = setrlimit(
            Nofile,
            Rlimit { current: Some(needed.min(maximum.unwrap_or(needed))), maximum },
        );
    }
    let Some(files) = getrlimit(Nofile).current.filter(|&files| files < needed) else {
        return wanted;
    };
    let possible = files.saturating_sub(spare).max(1) as u32;
    tracing::warn!(
        "the limit of {files} open files allows only {possible} connections; raise `ulimit -n`"
    );
    possible
}

#[cfg(not(unix))]
fn within_file_limit(wanted: u32, _: NonZero<usize>) -> u32 {
    wanted
}
