//! `https://HOSTS`: the store of some Snowmint servers, reached through them.
//!
//! The ledger and the grant rules run in this process, as with any other store. A server carries
//! out each operation on its own store, if the caller's token allows it.

mod failure;
mod server;
mod url;
mod wire;

use std::{
    sync::{
        Arc, OnceLock,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use async_trait::async_trait;
use failure::Failure;
use futures_util::future::join_all;
use hyper::StatusCode;
use serde::de::DeserializeOwned;
use server::Server;
use snowmint_core::{Error, ErrorKind, Result, error};
use tokio::time::timeout;
use url::Token;
pub use wire::{Call, Operation, ROUTE, Reply};

use super::{
    Addition, Fence, Finding, Lineage, Opening, Outcomes, Record, Severity, Store, fence::Fenceable,
};

/// How long a check waits for each server.
const CHECK_WAIT: Duration = Duration::from_secs(1);

pub(super) fn open_https(rest: &str) -> Result<Arc<dyn Store>> {
    Ok(Arc::new(Remote::parse(true, rest)?))
}

pub(super) fn open_http(rest: &str) -> Result<Arc<dyn Store>> {
    Ok(Arc::new(Remote::parse(false, rest)?))
}

struct Remote {
    servers: Vec<Server>,
    /// The index of the server that is asked first.
    preferred: AtomicUsize,
    token: Token,
    address: String,
    /// From the first reply.
    store_id: OnceLock<String>,
    /// Whether the servers check a fence. Those of 0.1.0 would ignore one.
    has_fences: OnceLock<bool>,
}

/// A call to one server. Unless that server proves well, dropping this makes the next one
/// preferred: a server that never answers shows only as a call that the ledger drops.
struct Attempt<'a> {
    remote: &'a Remote,
    index: usize,
    is_well: bool,
}

impl Drop for Attempt<'_> {
    fn drop(&mut self) {
        let Remote { servers, preferred, .. } = self.remote;
        if !self.is_well {
            servers[self.index].hang_up();
            let next = (self.index + 1) % servers.len();
            // Of several calls that fail together, only the first moves on.
            preferred.compare_exchange(self.index, next, Relaxed, Relaxed).ok();
        }
    }
}

impl Remote {
    /// Asks the servers in turn. A change that may have reached one is never sent to another.
    async fn call<T: DeserializeOwned>(
        &self,
        fence: Option<&Fence>,
        operation: Operation,
    ) -> Result<T> {
        let (first, count) = (self.preferred.load(Relaxed), self.servers.len());
        let mut errors = Vec::new();
        for index in (first..count).chain(0..first) {
            let mut attempt = Attempt { remote: self, index, is_well: false };
            let outcome = self.ask(&self.servers[index], fence, &operation).await;
            attempt.is_well = matches!(outcome, Ok(_) | Err(Failure::Refused(_)));
            match outcome {
                Err(Failure::Unsent(error)) => errors.push(error),
                Err(Failure::Unknown(error)) if operation.only_reads() => errors.push(error),
                outcome => return outcome.map_err(Failure::into_error),
            }
        }
        // A wrong token or certificate says more than a server that is down.
        let telling = errors.into_iter().min_by_key(|e| e.kind() == ErrorKind::StoreUnavailable);
        Err(telling.unwrap_or_else(|| error!(InvalidInput, "the store's URL names no server")))
    }

    async fn ask<T: DeserializeOwned>(
        &self,
        server: &Server,
        fence: Option<&Fence>,
        operation: &Operation,
    ) -> Result<T, Failure> {
        let call = Call {
            store: self.store_id.get().cloned(),
            fence: fence.cloned(),
            operation: operation.clone(),
        };
        let json = serde_json::to_vec(&call).map_err(|cause| {
            Failure::Refused(error!(InvalidInput, "cannot send a call: {cause}"))
        })?;
        let token = self.token.header().map_err(Failure::Refused)?;
        let response = server.post(token, json.into()).await;
        let response = response.map_err(|silence| Failure::of_silence(server, silence))?;
        match serde_json::from_slice(response.body()) {
            Ok(Reply { store, result }) if response.status() == StatusCode::OK => {
                self.store_id.get_or_init(|| store);
                Ok(result)
            }
            _ => Err(Failure::of_response(server, &response)),
        }
    }

    async fn check(&self, server: &Server) -> Finding {
        let subject = format!("server {}", server.authority);
        let problem = match timeout(CHECK_WAIT, self.ask::<i64>(server, None, &Operation::Now))
            .await
        {
            Ok(Ok(_)) => {
                return Finding::ok(subject, "it answers, for the same store").flag_if(
                    !server.is_private(),
                    Severity::Warning,
                    "use https, or the token and the grants are only as safe as the network",
                );
            }
            Ok(Err(failure)) => failure.into_error(),
            Err(_) => Error::new(ErrorKind::StoreUnavailable, "it did not answer within a second"),
        };
        let is_down = problem.kind() == ErrorKind::StoreUnavailable;
        let severity = if is_down { Severity::Warning } else { Severity::Failure };
        let repair = "repair that server, or take it out of the URL";
        Finding::ok(subject, problem.to_string()).flag(severity, repair)
    }
}

#[async_trait]
impl Store for Remote {
    async fn prepare(&self) -> Result<()> {
        let has_fences = match self.lineage().await {
            // A server of 0.1.0 does not know the operation.
            Err(refusal) if refusal.kind() == ErrorKind::InvalidInput => false,
            lineage => lineage.map(|_| true)?,
        };
        self.has_fences.get_or_init(|| has_fences);
        Ok(())
    }

    async fn read(&self, keys: &[String]) -> Result<Vec<Option<Record>>> {
        self.call(None, Operation::Read { keys: keys.to_vec() }).await
    }

    async fn write(&self, key: &str, expected: Option<i64>, body: &str) -> Result<Option<i64>> {
        self.call(None, Operation::Write { key: key.into(), expected, body: body.into() }).await
    }

    async fn delete(&self, key: &str) -> Result<()> {
        self.call(None, Operation::Delete { key: key.into() }).await
    }

    async fn list(&self, folder: &str) -> Result<Vec<String>> {
        self.call(None, Operation::List { folder: folder.into() }).await
    }

    async fn add(&self, counter: &str, count: i64, _ceiling: i64) -> Result<Option<i64>> {
        self.call(None, Operation::Add { counter: counter.into(), count }).await
    }

    async fn raise(&self, counter: &str, value: i64) -> Result<()> {
        self.call(None, Operation::Raise { counter: counter.into(), value }).await
    }

    async fn counter(&self, counter: &str) -> Result<Option<i64>> {
        self.call(None, Operation::Counter { counter: counter.into() }).await
    }

    async fn now_ms(&self) -> Result<i64> {
        self.call(None, Operation::Now).await
    }

    async fn lineage(&self) -> Result<Option<Lineage>> {
        self.call(None, Operation::Lineage).await
    }

    fn fenced(self: Arc<Self>, fence: Fence) -> Option<Arc<dyn Store>> {
        (self.has_fences.get() == Some(&true)).then(|| self.view(fence))
    }

    fn is_remote(&self) -> bool {
        true
    }

    async fn inspect(&self) -> Result<Vec<Finding>> {
        Ok(join_all(self.servers.iter().map(|server| self.check(server))).await)
    }

    fn address(&self) -> String {
        self.address.clone()
    }

    async fn close(&self) {
        self.servers.iter().for_each(Server::hang_up);
    }
}

#[async_trait]
impl Fenceable for Remote {
    async fn read_within(&self, fence: &Fence, keys: &[String]) -> Result<Vec<Option<Record>>> {
        self.call(Some(fence), Operation::Read { keys: keys.to_vec() }).await
    }

    async fn write_within(
        &self,
        fence: &Fence,
        key: &str,
        expected: Option<i64>,
        body: &str,
    ) -> Result<Option<i64>> {
        self.call(Some(fence), Operation::Write { key: key.into(), expected, body: body.into() })
            .await
    }

    async fn add_within(
        &self,
        fence: &Fence,
        counter: &str,
        count: i64,
        _ceiling: i64,
    ) -> Result<Option<i64>> {
        self.call(Some(fence), Operation::Add { counter: counter.into(), count }).await
    }

    /// A server would refuse so many calls at once.
    fn max_batch_within(&self) -> usize {
        1
    }

    async fn open_many_within(&self, fence: &Fence, openings: &[Opening]) -> Option<Outcomes> {
        let open = |Opening { addition: Addition { counter, count, ceiling }, floor }| {
            self.call(Some(fence), Operation::Open { counter, floor, count, ceiling })
        };
        Some(Ok(join_all(openings.iter().cloned().map(open)).await))
    }

    async fn counter_within(&self, fence: &Fence, counter: &str) -> Result<Option<i64>> {
        self.call(Some(fence), Operation::Counter { counter: counter.into() }).await
    }
}
