//! What the server does, whatever the protocol. Adapters only parse requests and encode replies.

mod admitted;
mod batches;
mod clients;
mod draw;
mod first_draw;
mod generators;
mod health;
mod namespaces;
mod public;
mod recovery;
mod remote;
mod serials;
mod turns;
mod usage;

use std::{
    collections::BTreeSet,
    sync::{Arc, OnceLock},
};

use admitted::Admitted;
pub(crate) use batches::Demand;
pub(crate) use draw::Count;
pub(crate) use generators::Generators;
pub(crate) use health::{Readiness, visible};
pub(crate) use namespaces::decode;
use parking_lot::Mutex;
pub(crate) use serials::has_no_ids;
use snowmint::{
    __private::{
        error,
        host::{Host, SystemHost},
    },
    Mint, Result,
};
use tokio::{
    sync::{Semaphore, watch},
    time::timeout,
};
pub(crate) use usage::Usage;
use usage::UsageCache;

use crate::{
    LeafModes, Options,
    access::{Caller, Digest, Share, Tokens},
    limits::{MAX_STORE_READS, MAX_TURN_WAIT, MAX_UNSENT},
    metrics::Metrics,
    net::{
        Timeouts,
        tls::{self, Tls},
    },
    refusal::{Answer, Reason},
    reloading::Reloading,
};

pub(crate) const STARTING: &str =
    "this node is starting, and waits for its store; its log says why";

/// The stages of a server's life, in order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Phase {
    /// Listening, and waiting for the store.
    Starting,
    Serving,
    /// Not ready, but still serving.
    Draining,
    /// Only finishing the requests in progress.
    Closing,
}

/// The wall clock, in Unix milliseconds.
pub(crate) fn now_ms() -> i64 {
    SystemHost.clock().wall_us / 1000
}

pub(crate) struct Service {
    mint: OnceLock<Mint>,
    pub generators: Generators,
    admitted: Mutex<Admitted>,
    usage: Mutex<UsageCache>,
    store_reads: Arc<Semaphore>,
    unsent_bytes: Arc<Semaphore>,
    tokens: Option<Reloading<Tokens>>,
    /// Who a caller is if there are no tokens.
    tokenless: Caller,
    tokenless_share: Share,
    phase: watch::Sender<Phase>,
    pub tls: Option<Reloading<Tls>>,
    /// One for each connection that may be open.
    pub connection_permits: Arc<Semaphore>,
    pub max_connections: u32,
    pub timeouts: Timeouts,
    pub is_loopback_only: bool,
    pub leaf: Option<LeafModes>,
    /// Leaf's tags as they were last read, since its `/cache` needs no database.
    pub leaf_tags: Mutex<BTreeSet<String>>,
    pub metrics: Metrics,
}

impl Service {
    pub fn new(options: &Options) -> Result<Self> {
        let open_tokens = |path| Reloading::open(vec![path], |files| Tokens::parse(&files[0]));
        let is_draw_only = options.leaf.is_some() && !options.allow_anonymous;
        Ok(Self {
            mint: OnceLock::new(),
            generators: Generators::default(),
            admitted: Mutex::default(),
            usage: Mutex::default(),
            store_reads: Arc::new(Semaphore::new(MAX_STORE_READS)),
            unsent_bytes: Arc::new(Semaphore::new(MAX_UNSENT)),
            tokenless_share: Share::default(),
            tokens: options.tokens.clone().map(open_tokens).transpose()?,
            tokenless: if is_draw_only { Caller::DrawOnly } else { Caller::Anonymous },
            leaf: options.leaf,
            leaf_tags: Mutex::default(),
            phase: watch::Sender::new(Phase::Starting),
            tls: options.tls.as_ref().map(tls::open).transpose()?,
            connection_permits: Arc::new(Semaphore::new(options.max_connections as usize)),
            max_connections: options.max_connections,
            timeouts: Timeouts { client: options.client_timeout, idle: options.idle_timeout },
            is_loopback_only: options.beyond_loopback().is_none(),
            metrics: Metrics::default(),
        })
    }

    /// Serves `mint`'s namespaces from now on.
    pub fn start(&self, mint: Mint) {
        self.mint.get_or_init(|| mint);
        self.enter(Phase::Serving);
    }

    pub fn started(&self) -> Option<&Mint> {
        self.mint.get()
    }

    /// A request that comes while the node starts waits a little, since most starts are brief.
    pub async fn mint(&self) -> Result<&Mint> {
        if self.started().is_none() {
            _ = Box::pin(timeout(MAX_TURN_WAIT, self.reaches(Phase::Serving))).await;
        }
        self.started().ok_or_else(|| error!(StoreUnavailable, "{STARTING}"))
    }

    /// Lets in whoever shows the secret of a token, or anyone if the server has no tokens.
    pub fn identify(&self, secret: Option<&Digest>) -> Answer<Caller> {
        let Some(tokens) = &self.tokens else { return Ok(self.tokenless.clone()) };
        let refuse = |message: &str| Reason::Unauthenticated.refusal(message);
        let secret = secret.ok_or_else(|| {
            refuse(
                "this server needs a token; send `Authorization: Bearer SECRET`, or `AUTH SECRET` \
                 from a Redis client",
            )
        })?;
        let token = tokens.current().find(secret);
        token.map(Caller::Bearer).ok_or_else(|| {
            refuse("the token is not one that this server knows; it may have been revoked")
        })
    }

    pub fn has_tokens(&self) -> bool {
        self.tokens.is_some()
    }

    pub fn reload(&self) {
        self.tokens.iter().for_each(Reloading::reload);
        self.tls.iter().for_each(Reloading::reload);
    }

    /// Whether the tokens or the certificate have a change that could not be taken up.
    pub fn has_stale_files(&self) -> bool {
        self.tokens.iter().any(Reloading::is_stale) || self.tls.iter().any(Reloading::is_stale)
    }

    pub fn phase(&self) -> Phase {
        *self.phase.borrow()
    }

    pub fn enter(&self, phase: Phase) {
        self.phase.send_modify(|current| *current = phase.max(*current));
    }

    pub async fn reaches(&self, phase: Phase) {
        _ = self.phase.subscribe().wait_for(|current| *current >= phase).await;
    }
}
