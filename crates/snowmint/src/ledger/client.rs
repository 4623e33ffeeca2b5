//! Calls to the store: queued, timed out, measured, and with records as JSON.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use serde::{Serialize, de::DeserializeOwned};
use snowmint_core::{
    Error, ErrorKind, Result, error,
    rules::{EventKind, Generation, Notice},
    time::show_duration,
};
use tokio::{
    sync::Semaphore,
    time::{Instant, timeout},
};

use super::{batches::Batches, records::STORE};
use crate::{
    StoreHealth,
    lock::Mutex,
    node::Node,
    store::{Addition, Fence, MAX_READ, Opening, Outcomes, Record, Rewrite, Store},
};

/// As many as a store has connections, so that time in the queue is not taken for an outage.
const CALLS_AT_ONCE: usize = 2;
/// So that a batch of records stays a small request.
const MAX_REWRITES: usize = 256;
const LATENCY_BOUNDS_US: [u64; 10] =
    [500, 1_000, 2_500, 5_000, 10_000, 25_000, 100_000, 250_000, 1_000_000, 2_500_000];

/// A record, parsed.
pub(crate) struct Stored<T> {
    pub version: i64,
    pub written_ms: i64,
    pub value: T,
}

/// Clones share one queue.
#[derive(Clone)]
pub(crate) struct StoreClient {
    node: Arc<Node>,
    store: Arc<dyn Store>,
    address: Arc<str>,
    limit: Duration,
    queue: Arc<Semaphore>,
    /// Apart, and with room for one call, so that counters always leave a connection to the rest.
    counters_queue: Arc<Semaphore>,
    batches: Arc<AllBatches>,
    traffic: Arc<Mutex<StoreHealth>>,
    has_fences: Arc<OnceLock<bool>>,
    membership: Option<Arc<Membership>>,
}

/// Calls share a batch only if they have the same fence and queue.
struct AllBatches {
    reads: Batches<String, Option<Record>>,
    rewrites: Batches<Rewrite, Option<i64>>,
    ranges: Batches<Addition, Option<i64>>,
    rounds: Batches<Addition, Option<i64>>,
    openings: Batches<Opening, Option<i64>>,
}

impl Default for AllBatches {
    fn default() -> Self {
        Self {
            reads: Batches::by(|key| key),
            rewrites: Batches::by(|it| &it.key),
            ranges: Batches::by(|it| &it.counter),
            rounds: Batches::by(|it| &it.counter),
            openings: Batches::by(|it| &it.addition.counter),
        }
    }
}

/// A node's time in one generation.
struct Membership {
    generation: Generation,
    /// A confirmed write that the node has found missing, which ends the generation.
    loss: OnceLock<String>,
}

impl StoreClient {
    pub fn new(node: Arc<Node>, store: Arc<dyn Store>, address: String) -> Self {
        let latency_buckets = LATENCY_BOUNDS_US.map(|bound| (bound, 0)).into();
        // A server is not short of connections, and takes no batches.
        let counters_queue =
            Arc::new(Semaphore::new(if store.is_remote() { CALLS_AT_ONCE } else { 1 }));
        Self {
            limit: node.settings.store_call_limit(),
            node,
            store,
            address: address.into(),
            has_fences: Arc::default(),
            membership: None,
            queue: Arc::new(Semaphore::new(CALLS_AT_ONCE)),
            counters_queue,
            batches: Arc::default(),
            traffic: Arc::new(Mutex::new(StoreHealth { latency_buckets, ..Default::default() })),
        }
    }

    pub(super) fn with_own_queue(&self) -> Self {
        Self {
            queue: Arc::new(Semaphore::new(CALLS_AT_ONCE)),
            batches: Arc::default(),
            ..self.clone()
        }
    }

    #[cfg(feature = "__authorize")]
    pub(super) fn in_queue_of(&self, other: &Self) -> Self {
        Self { queue: other.queue.clone(), batches: Arc::default(), ..self.clone() }
    }

    /// A client whose calls the store carries out only while `fence` holds. They share this queue.
    pub fn fenced(&self, fence: Fence, generation: Option<Generation>) -> Self {
        let member = |generation| Arc::new(Membership { generation, loss: OnceLock::new() });
        Self {
            store: self.store.clone().fenced(fence).unwrap_or_else(|| self.store.clone()),
            membership: generation.map(member),
            batches: Arc::default(),
            ..self.clone()
        }
    }

    /// Creates what is missing of the store, and learns what it can do.
    pub async fn prepare(&self) -> Result<()> {
        self.call(self.store.prepare()).await?;
        let any = Fence { lineage: None, key: STORE.to_owned(), prefix: String::new() };
        self.has_fences.get_or_init(|| self.store.clone().fenced(any).is_some());
        Ok(())
    }

    /// Whether `folder` is known to hold a counter. Not every store can list them.
    pub async fn has_counters(&self, folder: &str) -> Result<bool> {
        match self.call(self.store().list_counters(folder, "")).await {
            Err(outage) if outage.kind() == ErrorKind::StoreUnavailable => Err(outage),
            listed => Ok(listed.is_ok_and(|counters| !counters.is_empty())),
        }
    }

    /// Whether the store can check a fence. Servers of 0.1.0 cannot.
    pub fn has_generations(&self) -> bool {
        self.has_fences.get().copied().unwrap_or(false)
    }

    /// The generation that calls are fenced to.
    pub fn generation(&self) -> Option<&Generation> {
        Some(&self.membership.as_ref()?.generation)
    }

    pub fn loss(&self) -> Option<String> {
        self.membership.as_ref()?.loss.get().cloned()
    }

    /// Notes that a confirmed write is missing, so that the next try starts a new generation.
    /// Returns the error for this try, unless the store keeps no generations.
    pub fn note_loss(&self, namespace: &str, seen: &str) -> Option<Error> {
        let message = format!("the store lost confirmed writes (in `{namespace}`, {seen})");
        if self.membership.as_ref()?.loss.set(message.clone()).is_ok() {
            self.node.report(Some(namespace), Notice::new(EventKind::StoreWentBack, &message));
        }
        Some(error!(StoreUnavailable, "{message}; try again"))
    }

    /// How many calls have failed, through this client and all that share its store.
    pub fn failures(&self) -> u64 {
        self.traffic.lock().failures
    }

    pub fn address(&self) -> &str {
        &self.address
    }

    pub fn store(&self) -> &Arc<dyn Store> {
        &self.store
    }

    pub fn traffic(&self) -> StoreHealth {
        self.traffic.lock().clone()
    }

    /// After an error, a change may have happened, or may happen yet.
    pub async fn call<T>(&self, operation: impl Future<Output = Result<T>>) -> Result<T> {
        self.call_in(&self.queue, operation).await
    }

    async fn call_in<T>(
        &self,
        queue: &Semaphore,
        operation: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let _turn = queue.acquire().await;
        let sent = Instant::now();
        let reply = timeout(self.limit, operation).await.unwrap_or_else(|_| {
            Err(error!(
                StoreUnavailable,
                "the store at {} did not answer within {} (store-timeout); see that it is up and \
                 can be reached",
                self.address,
                show_duration(self.limit)
            ))
        });
        let took_us = sent.elapsed().as_micros() as u64;
        let mut traffic = self.traffic.lock();
        traffic.calls += 1;
        traffic.failures += u64::from(reply.is_err());
        traffic.latency_sum_us += took_us;
        if let Some(bucket) = traffic.latency_buckets.iter_mut().find(|b| took_us <= b.0) {
            bucket.1 += 1;
        }
        reply
    }

    /// [`Store::add`], in a batch with others. A counter's round waits apart from all grants.
    pub async fn add(&self, addition: Addition, is_round: bool) -> Result<Option<i64>> {
        let (batches, queue) = if is_round {
            (&self.batches.rounds, &self.counters_queue)
        } else {
            (&self.batches.ranges, &self.queue)
        };
        let most = self.store.max_batch();
        if most == 1 {
            let Addition { counter, count, ceiling } = addition;
            return self.call_in(queue, self.store.add(&counter, count, ceiling)).await;
        }
        let send = |batch: Vec<_>| {
            self.call_in(queue, async move { unless_all_failed(self.store.add_many(&batch).await) })
        };
        batches.submit(addition, most, send).await
    }

    /// [`Store::open_many`], in a batch with others. It waits with the counters' rounds.
    pub async fn open(&self, opening: Opening) -> Result<Option<i64>> {
        let send = |batch: Vec<_>| {
            let opened = async move { unless_all_failed(self.store.open_many(&batch).await) };
            self.call_in(&self.counters_queue, opened)
        };
        self.batches.openings.submit(opening, self.store.max_batch(), send).await
    }

    /// [`write`](Self::write), in a batch with others if the record exists.
    pub async fn write_in_batch(
        &self,
        key: &str,
        expected: Option<i64>,
        value: &(impl Serialize + Sync),
    ) -> Result<Option<i64>> {
        let most = self.store.max_batch().min(MAX_REWRITES);
        let Some(expected) = expected.filter(|_| most > 1) else {
            return self.write(key, expected, value).await;
        };
        let body = serde_json::to_string(value).map_err(|cause| self.corrupt(key, cause))?;
        let send = |batch: Vec<_>| {
            self.call(async move { unless_all_failed(self.store.write_many(&batch).await) })
        };
        self.batches
            .rewrites
            .submit(Rewrite { key: key.to_owned(), expected, body }, most, send)
            .await
    }

    /// The store's clock, which the node also takes in.
    pub async fn now_ms(&self) -> Result<i64> {
        let timed = async {
            let sent_at_us = self.node.host.clock().elapsed_us;
            let now_ms = self.store.now_ms().await?;
            self.node.hear_store(now_ms, sent_at_us);
            Ok(now_ms)
        };
        self.call(timed).await
    }

    pub async fn read<T: DeserializeOwned>(
        &self,
        keys: &[String],
    ) -> Result<Vec<Option<Stored<T>>>> {
        let records = self.read_text(keys).await?;
        keys.iter().zip(records).map(|(key, record)| self.parse(key, record)).collect()
    }

    /// [`read`](Self::read), where a damaged record has no value and does not spoil the others.
    pub async fn read_each<T: DeserializeOwned>(
        &self,
        keys: &[String],
    ) -> Result<Vec<Option<Stored<Option<T>>>>> {
        let parse = |Record { version, written_ms, body }| Stored {
            version,
            written_ms,
            value: serde_json::from_str(&body).ok(),
        };
        Ok(self.read_text(keys).await?.into_iter().map(|record| record.map(parse)).collect())
    }

    /// One record or `None` for each key, not yet parsed.
    pub async fn read_text(&self, keys: &[String]) -> Result<Vec<Option<Record>>> {
        // A server may refuse one key, which must not fail the others.
        if let ([key], false) = (keys, self.store.is_remote()) {
            let send = |keys: Vec<_>| {
                self.call(
                    async move { Ok(self.store.read(&keys).await?.into_iter().map(Ok).collect()) },
                )
            };
            return Ok(vec![self.batches.reads.submit(key.clone(), MAX_READ, send).await?]);
        }
        let mut all = Vec::with_capacity(keys.len());
        for keys in keys.chunks(MAX_READ) {
            let mut records = self.call(self.store.read(keys)).await?;
            records.resize(keys.len(), None);
            all.append(&mut records);
        }
        Ok(all)
    }

    pub async fn read_one<T: DeserializeOwned>(&self, key: &str) -> Result<Option<Stored<T>>> {
        Ok(self.read(&[key.to_owned()]).await?.pop().flatten())
    }

    /// A record's version and value, where having none is the same as having the default.
    pub async fn read_or_default<T: DeserializeOwned + Default>(
        &self,
        key: &str,
    ) -> Result<(Option<i64>, T)> {
        Ok(self.read_one(key).await?.map(|it| (Some(it.version), it.value)).unwrap_or_default())
    }

    /// Changes such a record by compare-and-set, and returns it. What changes nothing is not written.
    pub async fn update<T>(&self, key: &str, change: impl Fn(&mut T)) -> Result<T>
    where
        T: Clone + Default + DeserializeOwned + PartialEq + Serialize + Sync,
    {
        loop {
            let (version, old) = self.read_or_default::<T>(key).await?;
            let mut new = old.clone();
            change(&mut new);
            if new == old || self.write(key, version, &new).await?.is_some() {
                return Ok(new);
            }
        }
    }

    pub fn parse<T: DeserializeOwned>(
        &self,
        key: &str,
        record: Option<Record>,
    ) -> Result<Option<Stored<T>>> {
        let Some(Record { version, written_ms, body }) = record else { return Ok(None) };
        let value = serde_json::from_str(&body).map_err(|cause| self.corrupt(key, cause))?;
        Ok(Some(Stored { version, written_ms, value }))
    }

    pub fn corrupt(&self, key: &str, cause: impl std::fmt::Display) -> Error {
        error!(
            StoreRefused,
            "record `{key}` in the store at {} cannot be read ({cause}); if a newer Snowmint wrote \
             it, upgrade, and otherwise repair it",
            self.address
        )
    }

    /// One more than a count in the record under `key`. Nodes would ignore one that wrapped.
    pub fn count_on(&self, key: &str, count: u64) -> Result<u64> {
        count
            .checked_add(1)
            .ok_or_else(|| self.corrupt(key, format_args!("it counts {count} changes")))
    }

    /// Compare-and-set. Returns the new version, or `None` if the record was not as expected.
    pub async fn write(
        &self,
        key: &str,
        expected: Option<i64>,
        value: &(impl Serialize + Sync),
    ) -> Result<Option<i64>> {
        let body = serde_json::to_string(value).map_err(|cause| self.corrupt(key, cause))?;
        self.write_text(key, expected, &body).await
    }

    pub async fn write_text(
        &self,
        key: &str,
        expected: Option<i64>,
        body: &str,
    ) -> Result<Option<i64>> {
        self.call(self.store.write(key, expected, body)).await
    }

    pub async fn list(&self, folder: &str) -> Result<Vec<String>> {
        let mut names = self.call(self.store.list(folder)).await?;
        names.sort_unstable();
        Ok(names)
    }

    pub async fn delete(&self, key: &str) -> Result<()> {
        self.call(self.store.delete(key)).await
    }
}

/// One locked row is its own caller's trouble. A batch of which nothing went through is the store's.
fn unless_all_failed(outcomes: Outcomes) -> Outcomes {
    let outcomes = outcomes?;
    match outcomes.first() {
        Some(Err(first)) if outcomes.iter().all(Result::is_err) => Err(first.clone()),
        _ => Ok(outcomes),
    }
}
