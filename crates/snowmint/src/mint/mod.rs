//! The way in: a node's connection to its store, and its life from opening to closing.

mod admin;
mod check;
mod deletion;
mod fleet;
mod interop;
mod public;
mod recovery;
mod relocation;
#[cfg(feature = "__authorize")]
mod remote;
mod serials;
mod snapshot;
mod status;
mod threads;

use std::{fmt, sync::Arc, time::Duration};

use futures_util::future::join;
use pollster::block_on;
use serials::check_has_ids;
use snowmint_core::{Definition, ErrorKind, Result};
use threads::{Threads, run_on};
use tokio::{sync::OnceCell, task::AbortHandle, time::timeout};

use crate::{
    Generator, Settings,
    backoff::while_starting,
    entry::Entry,
    fork,
    host::{Host, SystemHost},
    interop::{Interop, open_store},
    issuer::{Issuer, draw},
    keeper::Keeper,
    ledger::{Generations, Ledger},
    node::Node,
    store::Store,
};

/// One node's access to a store, from which it gets [`Generator`]s. Open one, and clone it.
///
/// Store traffic runs on a thread of its own, so every method works from plain threads and from
/// inside any async runtime. Each that waits for the store has a twin ending in `_async`.
///
/// When the last clone and the last generator are dropped, the node's slots are released as well
/// as can be. Call [`close`](Self::close) to learn whether that worked.
#[derive(Clone)]
pub struct Mint(Arc<Owner>);

struct Owner {
    keeper: Arc<Keeper>,
    interop: Arc<Interop>,
    codecs: public::Codecs,
    #[cfg(feature = "__authorize")]
    authorizer: Arc<crate::authorize::Authorizer>,
    work: AbortHandle,
    closed: Arc<OnceCell<Result<()>>>,
    fork_generation: u64,
    threads: Option<Threads>,
}

impl Mint {
    /// Opens the store at `url` with the default settings, and creates it if it is new.
    ///
    /// The URL is `sqlite://PATH`, `postgres://…`, `mysql://…`, `zk://HOSTS/ROOT` or, for Snowmint
    /// servers, `https://TOKEN@HOSTS`, each behind a cargo feature; or `memory:` for tests. All
    /// nodes that share a namespace must share a store.
    pub fn open(url: &str) -> Result<Self> {
        block_on(Self::open_async(url))
    }

    /// [`open`](Self::open), without blocking.
    pub async fn open_async(url: &str) -> Result<Self> {
        Self::open_with_async(url, Settings::default()).await
    }

    /// [`open`](Self::open), with settings of your own.
    pub fn open_with(url: &str, settings: Settings) -> Result<Self> {
        block_on(Self::open_with_async(url, settings))
    }

    /// [`open_with`](Self::open_with), without blocking.
    pub async fn open_with_async(url: &str, settings: Settings) -> Result<Self> {
        let url = url.to_owned();
        Self::start(async move { open_store(&url, settings).await }, Arc::new(SystemHost)).await
    }

    /// [`open_with_async`](Self::open_with_async) for tests, on their own store and wall clock.
    pub(crate) async fn open_threaded(
        store: impl Future<Output = Result<Arc<dyn Store>>> + Send + 'static,
        host: Arc<dyn Host>,
        settings: Settings,
    ) -> Result<Self> {
        Self::start(async move { Ok((store.await?, settings)) }, host).await
    }

    async fn start(
        parts: impl Future<Output = Result<(Arc<dyn Store>, Settings)>> + Send + 'static,
        host: Arc<dyn Host>,
    ) -> Result<Self> {
        let mut threads = Threads::start()?;
        let opening = async move {
            let (store, settings) = parts.await?;
            Owner::open(store, host, settings).await
        };
        let mut owner = run_on(&threads.runtime, opening).await?;
        threads
            .start_ticker(owner.keeper.background.ticker.clone(), owner.keeper.node.host.clone())?;
        owner.threads = Some(threads);
        Ok(Self(Arc::new(owner)))
    }

    /// For the simulator: a node with no threads, on the current runtime. Its ticker runs only in
    /// [`tick`](Self::tick), and dropping it is a crash.
    pub(crate) async fn open_embedded(
        store: Arc<dyn Store>,
        host: Arc<dyn Host>,
        settings: Settings,
    ) -> Result<Self> {
        Ok(Self(Arc::new(Owner::open(store, host, settings).await?)))
    }

    /// Does what the ticker's thread would have done by now.
    pub(crate) fn tick(&self) {
        let keeper = &self.0.keeper;
        keeper.background.ticker.catch_up(keeper.node.host.clock().elapsed_us);
    }

    /// The generator of a namespace that exists, such as `default`.
    ///
    /// The first call waits, for up to `start-timeout`, until the store has confirmed some IDs.
    /// Later calls are a lookup, and give the same generator.
    pub fn generator(&self, name: &str) -> Result<Generator> {
        block_on(self.generator_async(name))
    }

    /// [`generator`](Self::generator), without blocking.
    pub async fn generator_async(&self, name: &str) -> Result<Generator> {
        let issuer = self.issuer(name).await?;
        check_has_ids(name, &issuer.definition)?;
        Ok(Generator::new(issuer, self.0.clone()))
    }

    /// A namespace's issuer, once it is running.
    async fn issuer(&self, name: &str) -> Result<Arc<Issuer>> {
        loop {
            let issuer = self.find_or_add_issuer(name).await?;
            if issuer.is_running() {
                return Ok(issuer);
            }
            match draw::start(&issuer).await {
                // The name may belong to another namespace by now.
                Err(_) if issuer.is_deleted() => {}
                started => return started.map(|()| issuer),
            }
        }
    }

    async fn find_or_add_issuer(&self, name: &str) -> Result<Arc<Issuer>> {
        let Keeper { directory, node, background, .. } = &**self.keeper()?;
        Ok(match directory.issuer(name) {
            Some(issuer) => issuer,
            None => {
                let entry = match directory.look_up(name).await {
                    Err(outage) if outage.kind() == ErrorKind::StoreUnavailable => {
                        self.look_up_through_outage(name.to_owned()).await?
                    }
                    entry => entry?,
                };
                entry.check_active()?;
                node.settings.warn_of_idle(name, &entry.namespace.definition);
                directory.add(Issuer::new(&entry, node.clone(), background.clone())?)?
            }
        })
    }

    async fn look_up_through_outage(&self, name: String) -> Result<Entry> {
        self.run(|keeper| async move {
            while_starting(&keeper.node, || keeper.directory.look_up(&name)).await
        })
        .await
    }

    /// What a namespace issues, even if it is retired. Only the first call asks the store.
    pub fn definition(&self, name: &str) -> Result<Definition> {
        block_on(self.definition_async(name))
    }

    /// [`definition`](Self::definition), without blocking.
    pub async fn definition_async(&self, name: &str) -> Result<Definition> {
        Ok(self.keeper()?.directory.look_up(name).await?.namespace.definition)
    }

    /// Ends every generator, and releases the node's slots so that others can take them at once.
    ///
    /// With the default `store-timeout` it takes eight seconds at most, however many slots there
    /// are. An error costs no safety: the slots are free again ten seconds later.
    pub fn close(&self) -> Result<()> {
        block_on(self.close_async())
    }

    /// [`close`](Self::close), without blocking.
    pub async fn close_async(&self) -> Result<()> {
        self.keeper()?;
        self.0.close().await
    }

    /// The `max-wait` setting of a namespace.
    pub(crate) fn max_wait(&self, name: &str) -> Duration {
        Duration::from_micros(self.0.keeper.node.settings.max_wait_us(name).unsigned_abs())
    }

    /// The `start-timeout` setting.
    pub(crate) fn start_timeout(&self) -> Duration {
        Duration::from_micros(self.0.keeper.node.settings.start_timeout_us().unsigned_abs())
    }

    pub(crate) fn store(&self) -> Arc<dyn Store> {
        self.0.keeper.ledger.store().clone()
    }

    pub(crate) fn keeper(&self) -> Result<&Arc<Keeper>> {
        fork::check(self.0.fork_generation).map(|()| &self.0.keeper)
    }

    /// Runs store work on the store's thread.
    pub(crate) async fn run<T, F>(&self, work: impl FnOnce(Arc<Keeper>) -> F) -> Result<T>
    where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        let keeper = self.keeper()?;
        keeper.directory.check_open()?;
        run_on(&keeper.node.runtime, work(keeper.clone())).await
    }
}

impl Owner {
    async fn open(store: Arc<dyn Store>, host: Arc<dyn Host>, settings: Settings) -> Result<Self> {
        let fork_generation = fork::watch();
        settings.check()?;
        let interop = Arc::new(Interop::new(&settings)?);
        let node = Arc::new(Node::new(host, settings, store.shares_clock())?);
        let ledger = Ledger::new(node.clone(), store, interop.range_source(), interop.clone());
        let ledger = Arc::new(ledger);
        let generations = Arc::new(Generations::new(ledger.clone()));
        let (revision, is_new) = while_starting(&node, || ledger.open()).await?;
        if is_new {
            // A copy that has no generation cannot be told from a store of 0.1.0, and skips nothing.
            while_starting(&node, || generations.current()).await?;
        }
        let (keeper, work) = Keeper::start(ledger, generations, revision);
        Ok(Self {
            #[cfg(feature = "__authorize")]
            authorizer: Arc::new(crate::authorize::Authorizer::new(
                &keeper.ledger,
                keeper.generations.clone(),
            )),
            keeper,
            interop,
            work,
            codecs: Default::default(),
            closed: Arc::default(),
            fork_generation,
            threads: None,
        })
    }

    async fn close(&self) -> Result<()> {
        let (keeper, interop) = (self.keeper.clone(), self.interop.clone());
        let (work, closed) = (self.work.clone(), self.closed.clone());
        let close_once = async move {
            let close = || async {
                let released = keeper.close().await;
                work.abort();
                // Connections that will not end politely end with the runtime.
                let limit = keeper.node.settings.store_call_limit();
                timeout(limit, join(keeper.ledger.store().close(), interop.close())).await.ok();
                released
            };
            closed.get_or_init(close).await.clone()
        };
        run_on(&self.keeper.node.runtime, close_once).await
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        if fork::check(self.fork_generation).is_err() {
            // The threads do not exist here, and the slots and connections are the parent's.
            std::mem::forget((self.threads.take(), self.keeper.clone(), self.work.clone()));
            return;
        }
        if self.threads.is_some()
            && !self.closed.initialized()
            && let Err(cause) = block_on(self.close())
        {
            tracing::warn!("{cause}");
        }
        self.work.abort();
    }
}

impl fmt::Debug for Mint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mint")
            .field("store", &self.0.keeper.ledger.address())
            .finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Id;

    /// Each window moves the cursor on by its whole length, used or not. At a million tickets a
    /// window, a loop of small batches would wrap the cursor within months, and repeat IDs.
    #[test]
    fn windows_that_go_unused_cost_the_cursor_little() {
        let mint = Mint::open("memory:").unwrap();
        mint.create("ids", Definition::segment().with_step(100_000_000)).unwrap();
        let ids = mint.generator("ids").unwrap();
        let issuer = mint.0.keeper.directory.issuer("ids").unwrap();
        let (singles, batches) = (100_000, 1_000);
        (0..singles).for_each(|_| _ = ids.next_id().unwrap());
        let tickets_of_next_window = |_| {
            ids.fill(&mut [Id::default()]).unwrap();
            issuer.window_len()
        };
        let tickets: u64 = (0..batches).map(tickets_of_next_window).sum();
        assert!((1..=2 * singles + 1024 * batches).contains(&tickets), "{tickets}");
    }
}
