use std::{
    net::{Ipv4Addr, SocketAddr},
    num::NonZero,
    path::PathBuf,
    thread,
    time::Duration,
};

use snowmint::__private::interop::LeafModes;
use snowmint::{__private::refuse, Result};

/// Where a [`Server`](crate::Server) listens, whom it lets in, and its limits and time-outs.
#[derive(Clone, Debug)]
pub struct Options {
    /// The address for HTTP and gRPC. Port 0 picks a free port.
    pub listen: SocketAddr,
    /// The address for the Redis protocol, if it is wanted.
    pub resp_listen: Option<SocketAddr>,
    /// The tokens file. Without one, every caller may do everything.
    pub tokens: Option<PathBuf>,
    /// Whether the server may listen beyond loopback without tokens.
    pub allow_anonymous: bool,
    /// Whether Leaf's routes are served too, which need no token. Then, with neither tokens nor
    /// `allow_anonymous`, anyone may draw and read, and nobody may administer.
    pub leaf: Option<LeafModes>,
    /// The certificate and key with which both listeners speak TLS.
    pub tls: Option<TlsFiles>,
    /// The most connections that are open at once, over all protocols.
    pub max_connections: u32,
    /// How long a client may take to send a request, or to read a reply.
    pub client_timeout: Duration,
    /// How long a connection may stay open between requests.
    pub idle_timeout: Duration,
    /// How many threads serve connections.
    pub threads: NonZero<usize>,
}

/// The PEM files of a TLS server.
#[derive(Clone, Debug)]
pub struct TlsFiles {
    /// The server's certificate, followed by any intermediate ones.
    pub certificate: PathBuf,
    /// Its private key.
    pub key: PathBuf,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            listen: (Ipv4Addr::LOCALHOST, 7669).into(),
            resp_listen: None,
            tokens: None,
            allow_anonymous: false,
            leaf: None,
            tls: None,
            max_connections: 16_384,
            client_timeout: Duration::from_secs(10),
            // Longer than balancers keep a connection, so that they close it first.
            idle_timeout: Duration::from_secs(15 * 60),
            threads: thread::available_parallelism().unwrap_or(NonZero::<usize>::MIN),
        }
    }
}

impl Options {
    /// The first listening address that other hosts could reach, if there is one.
    pub fn beyond_loopback(&self) -> Option<SocketAddr> {
        let mut addresses = [Some(self.listen), self.resp_listen].into_iter().flatten();
        addresses.find(|address| !address.ip().to_canonical().is_loopback())
    }

    /// Refuses options that are unsafe, or with which no request could be served.
    pub fn check(&self) -> Result<()> {
        match (&self.tokens, self.allow_anonymous, self.beyond_loopback()) {
            (None, false, Some(address)) if self.leaf.is_none() => refuse!(
                InvalidInput,
                "on {address}, anyone who reaches this host could draw IDs and retire namespaces; \
                 give --tokens FILE, or --allow-anonymous if the network is trusted"
            ),
            (Some(_), true, _) => refuse!(
                InvalidInput,
                "--allow-anonymous and --tokens contradict each other; give only one"
            ),
            _ => {}
        }
        let zeroes = [
            ("max-connections", self.max_connections == 0),
            ("client-timeout", self.client_timeout.is_zero()),
            ("idle-timeout", self.idle_timeout.is_zero()),
        ];
        match zeroes.iter().find(|(_, is_zero)| *is_zero) {
            Some((name, _)) => {
                refuse!(InvalidInput, "with {name} at 0 no client could be served; raise it")
            }
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listening_on(address: &str) -> Options {
        Options { resp_listen: address.parse().ok(), ..Options::default() }
    }

    #[test]
    fn loopback_needs_no_tokens() {
        for address in ["127.0.0.1:0", "127.8.9.1:0", "[::1]:0", "[::ffff:127.0.0.1]:0"] {
            listening_on(address).check().unwrap();
        }
    }

    #[test]
    fn other_addresses_need_tokens_or_the_flag() {
        for address in ["0.0.0.0:0", "[::]:0"] {
            let options = listening_on(address);
            assert!(options.check().unwrap_err().to_string().contains("--allow-anonymous"));
            Options { allow_anonymous: true, ..options.clone() }.check().unwrap();
            Options { tokens: Some("tokens.toml".into()), ..options }.check().unwrap();
        }
    }
}
