//! The namespaces that a node knows. Unknown names are never kept, and cannot flood the store.

use std::{collections::HashMap, sync::Arc, time::Duration};

use futures_channel::oneshot;
use parking_lot::RwLock;
use snowmint_core::{Error, Result, check_name};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender};

use super::closed;
use crate::{entry::Entry, generator::Source, ledger::Ledger, store::MAX_READ};

/// After a name was not found, lookups wait this long, and then go to the store together.
const PAUSE_AFTER_MISS: Duration = Duration::from_millis(20);

pub(super) type Lookup = (String, oneshot::Sender<Result<Entry>>);

pub(crate) struct Directory {
    known: RwLock<Known>,
    ask: UnboundedSender<Lookup>,
}

#[derive(Default)]
struct Known {
    entries: HashMap<String, Entry>,
    sources: HashMap<String, Arc<Source>>,
    in_order: Vec<Arc<Source>>,
    /// Why no source may be added.
    ended: Option<Error>,
}

impl Directory {
    pub(super) fn new(ask: UnboundedSender<Lookup>) -> Self {
        Self { known: RwLock::default(), ask }
    }

    pub fn check_open(&self) -> Result<()> {
        self.known.read().ended.clone().map_or(Ok(()), Err)
    }

    pub fn source(&self, name: &str) -> Option<Arc<Source>> {
        self.known.read().sources.get(name).cloned()
    }

    /// Up to `most` sources, from the one at `index` on and round again.
    pub fn sources_from(&self, index: usize, most: usize) -> Vec<Arc<Source>> {
        let sources = &self.known.read().in_order;
        let (before, after) = sources.split_at(index % sources.len().max(1));
        after.iter().chain(before).take(most).cloned().collect()
    }

    /// Adds a source, unless another caller was first. Returns the one that counts.
    pub fn add(&self, source: Arc<Source>) -> Result<Arc<Source>> {
        let known = &mut *self.known.write();
        known.ended.clone().map_or(Ok(()), Err)?;
        let first = known.sources.entry(source.name.clone()).or_insert_with(|| {
            known.in_order.push(source.clone());
            source
        });
        Ok(first.clone())
    }

    /// Refuses new sources from now on, and returns those that there are.
    pub(super) fn end(&self, why: Error) -> Vec<Arc<Source>> {
        let mut known = self.known.write();
        known.ended.get_or_insert(why);
        known.in_order.clone()
    }

    /// Remembers a namespace as the store had it, and makes its source obey.
    pub fn learn(&self, entry: &Entry) {
        let name = &entry.namespace.name;
        {
            let entries = &mut self.known.write().entries;
            if entries.get(name).is_none_or(|known| known.edits < entry.edits) {
                entries.insert(name.clone(), entry.clone());
            }
        }
        if let Some(source) = self.source(name) {
            source.follow(entry);
        }
    }

    pub(super) fn names(&self) -> Vec<String> {
        let mut names: Vec<_> = self.known.read().entries.keys().cloned().collect();
        names.sort_unstable();
        names
    }

    /// The namespace as last heard of, or else as the store has it.
    pub async fn look_up(&self, name: &str) -> Result<Entry> {
        self.check_open()?;
        if let Some(entry) = self.known.read().entries.get(name) {
            return Ok(entry.clone());
        }
        check_name(name)?;
        let (reply, answer) = oneshot::channel();
        self.ask.send((name.to_owned(), reply)).ok();
        answer.await.unwrap_or_else(|_| Err(closed()))
    }

    pub(super) async fn answer(&self, ledger: &Ledger, mut lookups: UnboundedReceiver<Lookup>) {
        let mut batch = Vec::new();
        while lookups.recv_many(&mut batch, MAX_READ).await > 0 {
            let waiting = batch.drain(..).filter(|(_, reply)| !reply.is_canceled());
            let (names, replies): (Vec<_>, Vec<_>) = waiting.unzip();
            let entries = match ledger.namespaces(&names).await {
                Ok(entries) => entries,
                Err(outage) => {
                    // Those in the queue would only wait for the same answer, a batch at a time.
                    while let Ok((_, reply)) = lookups.try_recv() {
                        reply.send(Err(outage.clone())).ok();
                    }
                    vec![Err(outage); names.len()]
                }
            };
            let has_miss = entries.iter().any(Result::is_err);
            for (entry, reply) in entries.into_iter().zip(replies) {
                reply.send(entry.inspect(|entry| self.learn(entry))).ok();
            }
            if has_miss {
                tokio::time::sleep(PAUSE_AFTER_MISS).await;
            }
        }
    }
}
