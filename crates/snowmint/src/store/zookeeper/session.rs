//! One ZooKeeper session, replaced whenever it is not connected.

use std::time::Duration;

use snowmint_core::{Result, refuse};
use tokio::{net::TcpStream, sync::Mutex};
use zookeeper_client::{self as zk, Acls, Client, CreateMode, CreateOptions, SessionState};

use crate::store::{
    fault::{Fault, FaultKind},
    server_url::ServerUrl,
};

/// The client gives up on a silent server after two fifths of this.
const SESSION_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) struct Session {
    /// Each is `HOST:PORT`.
    hosts: Vec<String>,
    /// `USER:PASSWORD`.
    digest: Option<Vec<u8>>,
    client: Mutex<Option<Client>>,
}

impl Session {
    pub fn new(url: &ServerUrl) -> Result<Self> {
        if url.login().is_some_and(|login| !login.contains(':')) {
            refuse!(
                InvalidInput,
                "the store's URL has a user and no password; write zk://USER:PASSWORD@HOSTS/ROOT"
            );
        }
        let with_port = |host: &str| {
            let has_port = host.contains(':') && !host.ends_with(']');
            format!("{}{}", host.trim(), if has_port { "" } else { ":2181" })
        };
        Ok(Self {
            hosts: url.hosts.split(',').map(with_port).collect(),
            digest: url.login().map(String::into_bytes),
            client: Mutex::default(),
        })
    }

    pub fn hosts(&self) -> &[String] {
        &self.hosts
    }

    /// With a login, new nodes are for that login alone.
    pub fn node_options(&self) -> CreateOptions<'static> {
        let acls = if self.digest.is_some() { Acls::creator_all() } else { Acls::anyone_all() };
        CreateMode::Persistent.with_acls(acls)
    }

    /// A connected client. Nothing is tied to a session, so a broken one is not worth waiting for:
    /// it would queue requests in silence until it came back or expired.
    pub async fn client(&self) -> Result<Client, Fault> {
        let mut current = self.client.lock().await;
        let client = match current.take().filter(|old| old.state() == SessionState::SyncConnected) {
            Some(client) => client,
            None => self.connect().await?,
        };
        Ok(current.insert(client).clone())
    }

    pub async fn close(&self) {
        let Some(client) = self.client.lock().await.take() else { return };
        let mut states = client.state_watcher();
        drop(client);
        while states.state() == SessionState::SyncConnected {
            states.changed().await;
        }
    }

    /// Tries each host once, in a random order.
    async fn connect(&self) -> Result<Client, Fault> {
        let mut connector =
            Client::connector().with_session_timeout(SESSION_TIMEOUT).with_fail_eagerly();
        // Many Leaf clusters run on 3.4, and nothing here needs a later request.
        connector = connector.with_server_version(3, 4, 0);
        if let Some(digest) = &self.digest {
            connector = connector.with_auth("digest", digest);
        }
        match connector.connect(&self.hosts.join(",")).await {
            Err(zk::Error::NoHosts) => Err(self.why_no_host().await),
            connected => Ok(connected?),
        }
    }

    /// The client keeps the cause to itself, so this asks a host again.
    async fn why_no_host(&self) -> Fault {
        let host = self.hosts.first().map_or("", String::as_str);
        let cause = match TcpStream::connect(host).await {
            Ok(_) => "it is starting, read-only, out of connections or without a quorum".to_owned(),
            Err(cause) => cause.to_string(),
        };
        FaultKind::Unreachable.seen(format!("no host gave a session; {host}: {cause}"))
    }
}
