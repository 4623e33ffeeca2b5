//! One store, any number of machines, and an audit of every ID that they issue.

mod audit;
mod database;
mod link;
mod machine;
mod node;
mod server;
mod witness;

use std::{
    cell::Cell,
    collections::BTreeMap,
    panic,
    sync::{Arc, Once},
    time::Duration,
};

use audit::Audit;
pub use audit::{Promise, Violation};
pub use database::{Database, Promotion};
use fastrand::Rng;
pub use link::{Fate, Link, Traffic, Weather};
use machine::Time;
pub use machine::{Machine, START_MS};
pub use node::Node;
use parking_lot::Mutex;
use snowmint::{
    __private::{MintExt, time::to_micros},
    Definition, Mint, Result, Settings,
};

/// How often each rare branch was reached, by name.
pub type Branches = BTreeMap<&'static str, u64>;

/// Runs `story` on a runtime of its own, with paused time. It panics if any of its tasks does.
pub fn simulate<T>(story: impl Future<Output = T>) -> T {
    // The runtime swallows a task's panic, so only a hook can see it.
    thread_local!(static HAS_PANICKED: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            HAS_PANICKED.set(true);
            report(info);
        }));
    });
    HAS_PANICKED.set(false);
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    let end = runtime.enable_time().start_paused(true).build().expect("a runtime").block_on(story);
    assert!(!HAS_PANICKED.get(), "a task panicked");
    end
}

/// Clones are the same world. It must be made on a runtime with paused time.
#[derive(Clone)]
pub struct World {
    pub database: Arc<Database>,
    time: Arc<Time>,
    rng: Arc<Mutex<Rng>>,
    audit: Arc<Mutex<Audit>>,
}

impl World {
    /// The store is on a machine of its own, like PostgreSQL.
    pub fn new(seed: u64) -> Self {
        Self::with_store(seed, false)
    }

    /// The store and all nodes are on one machine, like SQLite.
    pub fn on_one_machine(seed: u64) -> Self {
        Self::with_store(seed, true)
    }

    fn with_store(seed: u64, is_local: bool) -> Self {
        let (time, mut rng) = (Arc::new(Time::start()), Rng::with_seed(seed));
        let machine = Arc::new(Machine::new("store", time.clone(), rng.fork()));
        let database = Arc::new(Database::on(machine, is_local));
        Self { database, time, rng: Arc::new(Mutex::new(rng)), audit: Arc::default() }
    }

    /// A new machine with a right clock, or the only one there is.
    pub fn machine(&self, name: &str) -> Arc<Machine> {
        if self.database.is_local() {
            return self.database.machine.clone();
        }
        Arc::new(Machine::new(name, self.time.clone(), self.rng.lock().fork()))
    }

    /// A clear connection for one process.
    pub fn link(&self) -> Arc<Link> {
        Arc::new(Link::new(self.database.clone(), self.rng.lock().fork()))
    }

    /// Starts a process whose connection may be in trouble from the first call.
    pub async fn open(
        &self,
        machine: &Arc<Machine>,
        link: Arc<Link>,
        settings: Settings,
    ) -> Result<Node> {
        let mint = Mint::open_embedded(link.clone(), machine.clone(), settings).await?;
        Ok(Node::new(mint, machine.clone(), link, self.audit.clone()))
    }

    /// Starts a process on `machine`.
    pub async fn start_on(&self, machine: &Arc<Machine>, settings: Settings) -> Node {
        self.open(machine, self.link(), settings).await.expect("the store opens")
    }

    /// Starts a process on a new machine.
    pub async fn start(&self, settings: Settings) -> Node {
        self.start_on(&self.machine("host"), settings).await
    }

    /// Creates a namespace, as an operator would.
    pub async fn create(&self, name: &str, definition: Definition) {
        let operator = self.start(Settings::new()).await;
        operator.mint.create_async(name, definition).await.expect("the namespace is created");
    }

    /// What a right clock reads, in Unix milliseconds.
    pub fn now_ms(&self) -> i64 {
        self.time.true_wall_us() / 1000
    }

    /// The time since the world began.
    pub fn elapsed(&self) -> Duration {
        Duration::from_micros(self.time.elapsed_us() as u64)
    }

    /// Moves every clock on while no task runs and no timer counts, as in a suspend.
    pub fn suspend_for(&self, span: Duration) {
        self.time.skip(to_micros(span));
    }
}
