//! The namespaces that a node knows. Unknown names are never kept, and cannot flood the store.

use std::{
    collections::{BTreeMap, HashMap},
    ops::Bound::{Excluded, Included, Unbounded},
    sync::Arc,
    time::Duration,
};

use futures_channel::oneshot;
use snowmint_core::{
    __private::DefinitionExt, Error, ErrorKind, Origin, Result, check_name, error,
};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender};

use crate::{
    Namespace, entry::Entry, issuer::Issuer, ledger::Ledger, lock::RwLock, page::Page,
    store::MAX_READ,
};

/// After a name was not found, lookups wait this long, and then go to the store together.
const PAUSE_AFTER_MISS: Duration = Duration::from_millis(20);

pub(super) type Lookup = (String, oneshot::Sender<Result<Entry>>);

pub(crate) struct Directory {
    known: RwLock<Known>,
    ask: UnboundedSender<Lookup>,
}

#[derive(Default)]
struct Known {
    entries: BTreeMap<String, Entry>,
    issuers: HashMap<String, Arc<Issuer>>,
    in_order: Vec<Arc<Issuer>>,
    /// Those whose workers another system hands out.
    with_shared_workers: Vec<Arc<Issuer>>,
    /// Why no issuer may be added.
    ended: Option<Error>,
}

impl Directory {
    pub(super) fn new(ask: UnboundedSender<Lookup>) -> Self {
        Self { known: RwLock::default(), ask }
    }

    pub fn check_open(&self) -> Result<()> {
        self.known.read().ended.clone().map_or(Ok(()), Err)
    }

    pub fn issuer(&self, name: &str) -> Option<Arc<Issuer>> {
        self.known.read().issuers.get(name).cloned()
    }

    pub fn issuers(&self) -> Vec<Arc<Issuer>> {
        self.known.read().in_order.clone()
    }

    pub fn issuer_count(&self) -> usize {
        self.known.read().in_order.len()
    }

    pub(super) fn issuers_with_shared_workers(&self) -> Vec<Arc<Issuer>> {
        self.known.read().with_shared_workers.clone()
    }

    /// The names on `page` that have an issuer, as [`Page::pick`] gives them.
    pub fn page(
        &self,
        page: &Page,
        is_visible: &dyn Fn(&str) -> bool,
    ) -> (Vec<String>, Option<String>) {
        let known = self.known.read();
        let names = known.entries.range::<str, _>((Included(page.start()), Unbounded));
        page.pick(names.map(|it| it.0), &|name| {
            known.issuers.contains_key(name) && is_visible(name)
        })
    }

    /// Up to `most` issuers, from the one at `index` on and round again.
    pub fn issuers_from(&self, index: usize, most: usize) -> Vec<Arc<Issuer>> {
        let issuers = &self.known.read().in_order;
        let (before, after) = issuers.split_at(index % issuers.len().max(1));
        after.iter().chain(before).take(most).cloned().collect()
    }

    /// Adds an issuer, unless another caller was first. Returns the one that counts.
    pub fn add(&self, issuer: Arc<Issuer>) -> Result<Arc<Issuer>> {
        let known = &mut *self.known.write();
        known.ended.clone().map_or(Ok(()), Err)?;
        let first = known.issuers.entry(issuer.name.clone()).or_insert_with(|| {
            known.in_order.push(issuer.clone());
            if matches!(issuer.definition.origin(), Origin::SharedWorkers { .. }) {
                known.with_shared_workers.push(issuer.clone());
            }
            issuer
        });
        Ok(first.clone())
    }

    /// Ends every issuer and returns them, for their slots to be released.
    pub(super) fn close(&self) -> Vec<Arc<Issuer>> {
        let issuers = self.refuse_new_issuers(closed());
        issuers.iter().for_each(|issuer| issuer.end(closed()));
        issuers
    }

    /// Ends every issuer, with nothing to be released.
    pub(super) fn abandon(&self, why: &Error) {
        for issuer in self.refuse_new_issuers(why.clone()) {
            issuer.abandon(why.clone());
        }
    }

    fn refuse_new_issuers(&self, why: Error) -> Vec<Arc<Issuer>> {
        let mut known = self.known.write();
        known.ended.get_or_insert(why);
        known.in_order.clone()
    }

    /// Remembers a namespace as the store had it, and makes its issuer obey.
    pub fn learn(&self, entry: &Entry) {
        let name = &entry.namespace.name;
        if entry.deletions > 0 {
            self.forget(name, entry.deletions);
        }
        {
            let entries = &mut self.known.write().entries;
            if entries.get(name).is_none_or(|known| known.version() < entry.version()) {
                entries.insert(name.clone(), entry.clone());
            }
        }
        match self.issuer(name) {
            // It was added just now, from what was known before.
            Some(issuer) if issuer.precedes(entry.deletions) => self.forget(name, entry.deletions),
            Some(issuer) => issuer.follow(entry),
            None => {}
        }
    }

    /// Drops what is known of `name` from before it had been deleted so many times.
    pub fn forget(&self, name: &str, deletions: u64) {
        let mut known = self.known.write();
        if known.entries.get(name).is_some_and(|entry| entry.deletions < deletions) {
            known.entries.remove(name);
        }
        if known.issuers.get(name).is_some_and(|issuer| issuer.precedes(deletions))
            && let Some(issuer) = known.issuers.remove(name)
        {
            known.in_order.retain(|other| !Arc::ptr_eq(other, &issuer));
            drop(known);
            issuer.end_deleted();
        }
    }

    /// After a read failed with `why`. A namespace that the store has lost is not forgotten.
    pub(super) async fn forget_if_deleted(
        &self,
        ledger: &Ledger,
        name: &str,
        why: &Error,
    ) -> Result<()> {
        if why.kind() == ErrorKind::UnknownNamespace {
            self.forget(name, ledger.namespaces.deletions(name).await?);
        }
        Ok(())
    }

    /// Reads `names` afresh. One that can no longer be read issues nothing until it can be.
    pub(super) async fn read_again(&self, ledger: &Ledger, names: &[String]) -> Result<()> {
        for (name, entry) in names.iter().zip(ledger.namespaces.get_many(names).await?) {
            match entry {
                Ok(entry) => self.learn(&entry),
                Err(outage) if outage.kind() == ErrorKind::StoreUnavailable => return Err(outage),
                Err(why) => {
                    self.suspend(name);
                    self.forget_if_deleted(ledger, name, &why).await?;
                }
            }
        }
        Ok(())
    }

    fn suspend(&self, name: &str) {
        {
            // Rows come and go, and one that has gone is not to be polled for ever.
            let entries = &mut self.known.write().entries;
            if entries.get(name).is_some_and(Entry::is_shared) {
                entries.remove(name);
            }
        }
        // It may have been retired or advanced, for all that this node can tell.
        self.issuer(name).inspect(|issuer| issuer.suspend());
    }

    pub(super) fn entries(&self) -> Vec<Entry> {
        self.known.read().entries.values().cloned().collect()
    }

    /// Looks at the `most` names after `cursor`, and returns those that are in the range source.
    /// It moves the cursor on, or at the end back to the start.
    pub(super) fn next_shared(&self, cursor: &mut String, most: usize) -> Vec<Namespace> {
        let entries = &self.known.read().entries;
        let mut rest = entries.range::<str, _>((Excluded(cursor.as_str()), Unbounded));
        let part: Vec<_> = rest.by_ref().take(most).map(|it| it.1).collect();
        *cursor =
            rest.next().and(part.last()).map_or_else(String::new, |it| it.namespace.name.clone());
        part.into_iter().filter(|it| it.is_shared()).map(|it| it.namespace.clone()).collect()
    }

    pub(super) fn names(&self) -> Vec<String> {
        self.known.read().entries.keys().cloned().collect()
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
            let entries = match ledger.namespaces.get_many(&names).await {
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

fn closed() -> Error {
    error!(Closed, "this Mint was closed; open another")
}
