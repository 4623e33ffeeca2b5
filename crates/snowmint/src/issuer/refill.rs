//! Keeps an issuer supplied. It has a task only while it needs the store, and never two.

use std::sync::{Arc, Weak};

use futures_util::future::BoxFuture;
use snowmint_core::{__private::DefinitionExt, Error, ErrorKind, Result, rules::Reading};
use tokio::{sync::mpsc::UnboundedReceiver, task::JoinSet};

use super::{
    Issuer, IssuerGuard,
    guard::{RefillStage, State},
    supply::{Supply, SupplyEvent, SupplyLock},
};
use crate::{
    backoff::Backoff,
    entry::Entry,
    ledger::{Ledger, Recovery, put_back},
    lock::Mutex,
};

/// Sees that a task is at work if the store has anything to do, and returns whether it has.
pub(crate) fn request_if_due(guard: &mut IssuerGuard) -> bool {
    let is_due = is_due(guard);
    let refill = &mut guard.state.refill;
    if is_due && std::mem::replace(&mut refill.stage, RefillStage::Running) == RefillStage::Idle {
        refill.problem = None;
        guard.tell(SupplyEvent::RefillStarted);
        // The receiver is gone only after every issuer has ended.
        guard.issuer.background.refills.send(guard.issuer.this.clone()).ok();
    }
    is_due
}

fn is_due(guard: &mut IssuerGuard) -> bool {
    let changes = guard.issuer.background.generations.changes();
    let State { lifecycle, generation, supply, .. } = &mut *guard.state;
    match lifecycle.ended() {
        Some(_) => supply.has_unreleased(),
        None => {
            lifecycle.awaits_definition()
                || *generation != Some(changes)
                || supply.is_refill_due(guard.now)
        }
    }
}

/// Runs on the store's thread, and starts a task for each request. Dropping it ends them all.
///
/// `read_definition` has an issuer follow its namespace, as read after the node's first heartbeat.
pub(crate) async fn serve<F: Future<Output = Result<()>> + Send + 'static>(
    mut requests: UnboundedReceiver<Weak<Issuer>>,

    read_definition: impl Fn(String) -> F + Clone + Send + 'static,
) {
    let mut tasks = JoinSet::new();
    while let Some(issuer) = requests.recv().await {
        while tasks.try_join_next().is_some() {}
        if let Some(issuer) = issuer.upgrade() {
            tasks.spawn(run(issuer, read_definition.clone()));
        }
    }
}

async fn run<F: Future<Output = Result<()>>>(
    issuer: Arc<Issuer>,

    read_definition: impl Fn(String) -> F,
) {
    let mut backoff = Backoff::default();
    while let Some(awaits_definition) = issuer.lock(go_on) {
        let outcome = if awaits_definition {
            read_definition(issuer.name.clone()).await.map(|()| issuer.resume())
        } else {
            refill_once(&issuer).await
        };
        match outcome {
            Ok(()) => backoff = Backoff::default(),
            Err(problem) => {
                note_failure(&issuer, &problem);
                backoff.pause(&issuer.node).await;
            }
        }
    }
}

async fn refill_once(issuer: &Issuer) -> Result<()> {
    let generations = &issuer.background.generations;
    let is_shared = issuer.state.mutex().lock().followed.as_ref().is_some_and(Entry::is_shared);
    if is_shared {
        // A caller may be waiting for this alone, at the start.
        if issuer.state.mutex().lock().generation.replace(generations.changes()).is_none() {
            issuer.changed.notify(usize::MAX);
        }
        return issuer.state.refill(issuer, generations.unfenced()).await;
    }
    let (ledger, changes) = (generations.current().await?, generations.changes());
    let (generation, may_reserve) = {
        let state = issuer.state.mutex().lock();
        // One that has ended only releases.
        (state.generation, state.is_marked || state.lifecycle.ended().is_some())
    };
    if generation != Some(changes) {
        enter_generation(issuer, &ledger, changes).await
    } else if may_reserve {
        issuer.state.refill(issuer, &ledger).await
    } else {
        mark_drawn(issuer, &ledger).await
    }
}

/// Nothing is reserved until the namespace can no longer be deleted.
async fn mark_drawn(issuer: &Issuer, ledger: &Ledger) -> Result<()> {
    match ledger.namespaces.mark_drawn(&issuer.name, &issuer.definition, issuer.deletions).await {
        Ok(()) => issuer.state.mutex().lock().is_marked = true,
        // Reading the namespace again ends this issuer, and makes room for the name's next.
        Err(why) if why.kind() == ErrorKind::UnknownNamespace => issuer.suspend(),
        Err(problem) => return Err(problem),
    }
    Ok(())
}

/// A supply reserves and releases only in the generation that it has been brought into.
async fn enter_generation(issuer: &Issuer, ledger: &Ledger, changes: u64) -> Result<()> {
    let gaps = ledger.client.generation().map_or(0, |generation| generation.gaps);
    let (entry, earlier) = issuer.lock(|guard| {
        let state = &*guard.state;
        let follows_a_loss = state.generation.is_some() && state.gaps != gaps;
        let entry = state.followed.clone().filter(|_| state.lifecycle.ended().is_none());
        (entry, follows_a_loss.then(|| state.supply.granted()))
    });
    // Skips that were counted by a deleted definition would pass for those of the name's next.
    if gaps > 0
        && entry.is_some()
        && issuer.definition.origin().is_own()
        && ledger.namespaces.was_deleted(&issuer.name, issuer.deletions).await?
    {
        issuer.suspend();
        return Ok(());
    }
    let event = match &entry {
        // What an issuer that has ended still holds is in slots whose versions mean nothing now.
        None => Some(SupplyEvent::Abandoned),
        Some(entry) => match Recovery::of(ledger, &entry.namespace) {
            Some(recovery) => {
                if earlier.is_some() {
                    put_back(ledger, std::slice::from_ref(entry)).await?;
                }
                Some(SupplyEvent::NewGeneration(recovery.resume(earlier).await?))
            }
            None => None,
        },
    };
    issuer.update(|guard| {
        (guard.state.generation, guard.state.gaps) = (Some(changes), gaps);
        guard.state.is_marked = false;
        event.into_iter().for_each(|event| guard.tell(event));
        issuer.recall_blocks();
    });
    Ok(())
}

/// If the task is to go on, whether the definition comes first. The decision to stop is made under
/// the lock, so that no request is lost.
fn go_on(guard: &mut IssuerGuard) -> Option<bool> {
    let goes_on = guard.state.refill.stage == RefillStage::Running && is_due(guard);
    if !goes_on {
        guard.state.refill.stage = RefillStage::Idle;
    }
    goes_on.then(|| guard.state.lifecycle.awaits_definition())
}

fn note_failure(issuer: &Issuer, problem: &Error) {
    let is_news = issuer.update(|guard| {
        guard.tell(SupplyEvent::RefillFailed(problem));
        let State { refill, lifecycle, .. } = &mut *guard.state;
        (refill.stage, refill.problem) = (RefillStage::Failed, Some(problem.clone()));
        refill.failures += 1;
        // The heartbeat logs an outage, once for all namespaces. A start has a caller to tell.
        problem.kind() != ErrorKind::StoreUnavailable
            && lifecycle.is_running()
            && refill.last_logged.replace(problem.kind()) != Some(problem.kind())
    });
    if is_news {
        tracing::warn!(namespace = issuer.name, "cannot reserve ahead: {problem}");
    }
}

/// Hands back what an issuer that has ended still holds in the store.
pub(crate) async fn release(issuer: &Issuer) -> Result<()> {
    while issuer.lock(|guard| guard.state.supply.has_unreleased()) {
        match refill_once(issuer).await {
            // A store that was moved, or that awaits a recovery, has no use for a release.
            Err(_) if issuer.background.generations.is_refused() => break,
            outcome => outcome?,
        }
    }
    Ok(())
}

/// An issuer's state, whatever its kind. A refill gets its own kind's supply back, with no cast.
pub(super) trait AnyState: Send + Sync {
    fn mutex(&self) -> &Mutex<State<dyn Supply>>;

    fn refill<'a>(&'a self, issuer: &'a Issuer, ledger: &'a Ledger) -> BoxFuture<'a, Result<()>>;
}

impl<S: Supply> AnyState for Mutex<State<S>> {
    fn mutex(&self) -> &Mutex<State<dyn Supply>> {
        self
    }

    fn refill<'a>(&'a self, issuer: &'a Issuer, ledger: &'a Ledger) -> BoxFuture<'a, Result<()>> {
        Box::pin(async move { S::refill(&TypedIssuer { issuer, state: self }, ledger).await })
    }
}

struct TypedIssuer<'a, S> {
    issuer: &'a Issuer,
    state: &'a Mutex<State<S>>,
}

impl<S: Supply> SupplyLock<S> for TypedIssuer<'_, S> {
    fn with<T>(&self, look: impl FnOnce(&mut S, Reading) -> T) -> T {
        self.issuer.lock_state(self.state, |state, now| look(&mut state.supply, now))
    }

    fn update<T>(&self, change: impl FnOnce(&mut S, Reading) -> T) -> T {
        let result = self.issuer.lock_state(self.state, |state, now| {
            state.refill.problem = None;
            change(&mut state.supply, now)
        });
        self.issuer.changed.notify(usize::MAX);
        result
    }
}
