//! What the server does, whatever the protocol. Adapters only parse requests and encode replies.

mod draw;
mod first_draw;
mod health;
mod namespaces;
mod recovery;
mod remote;

use std::{collections::HashMap, sync::Arc};

pub(crate) use draw::Count;
use health::UsageCache;
pub(crate) use health::{Readiness, Usage};
pub(crate) use namespaces::decode;
use parking_lot::{Mutex, RwLock};
use snowmint::{
    __private::{
        error,
        host::{Host, SystemHost},
        time::show_duration,
    },
    Generator, Mint, Result,
};
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore, watch},
    time::timeout,
};

use crate::{
    LeafModes, Options,
    access::{Caller, Digest, Tokens},
    limits::{MAX_STORE_READ_WAIT, MAX_STORE_READS},
    metrics::Metrics,
    net::{
        Timeouts,
        tls::{self, Tls},
    },
    refusal::{Answer, Reason},
    reloading::Reloading,
};

/// The stages of a server's life, in order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Phase {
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
    pub mint: Mint,
    generators: RwLock<HashMap<String, Generator>>,
    usage: Mutex<UsageCache>,
    store_read_permits: Arc<Semaphore>,
    tokens: Option<Reloading<Tokens>>,
    /// Who a caller is if there are no tokens.
    tokenless: Caller,
    phase: watch::Sender<Phase>,
    pub tls: Option<Reloading<Tls>>,
    /// One for each connection that may be open.
    pub connection_permits: Arc<Semaphore>,
    pub max_connections: u32,
    pub timeouts: Timeouts,
    pub is_loopback_only: bool,
    pub leaf: Option<LeafModes>,
    pub metrics: Metrics,
}

impl Service {
    pub fn new(mint: Mint, options: &Options) -> Result<Self> {
        let open_tokens = |path| Reloading::open(vec![path], |files| Tokens::parse(&files[0]));
        let is_draw_only = options.leaf.is_some() && !options.allow_anonymous;
        Ok(Self {
            mint,
            generators: RwLock::default(),
            usage: Mutex::default(),
            store_read_permits: Arc::new(Semaphore::new(MAX_STORE_READS)),
            tokens: options.tokens.clone().map(open_tokens).transpose()?,
            tokenless: if is_draw_only { Caller::DrawOnly } else { Caller::Anonymous },
            leaf: options.leaf,
            phase: watch::Sender::new(Phase::Serving),
            tls: options.tls.as_ref().map(tls::open).transpose()?,
            connection_permits: Arc::new(Semaphore::new(options.max_connections as usize)),
            max_connections: options.max_connections,
            timeouts: Timeouts { client: options.client_timeout, idle: options.idle_timeout },
            is_loopback_only: options.beyond_loopback().is_none(),
            metrics: Metrics::default(),
        })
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

    /// Runs a read of the store for a caller, as one of at most [`MAX_STORE_READS`] at a time.
    pub async fn read_store<T>(&self, read: impl Future<Output = Result<T>>) -> Result<T> {
        let _permit = self.store_read_permit().await?;
        read.await
    }

    async fn store_read_permit(&self) -> Result<OwnedSemaphorePermit> {
        let permit =
            timeout(MAX_STORE_READ_WAIT, self.store_read_permits.clone().acquire_owned()).await;
        permit.ok().and_then(Result::ok).ok_or_else(|| {
            let wait = show_duration(MAX_STORE_READ_WAIT);
            error!(StoreUnavailable, "the store was busy with other requests for {wait}; try again")
        })
    }
}
