//! The library's remote store, on real servers.

mod damage;
mod fail_over;
mod guard;
mod library;
mod public;
mod recovery;
mod slot_limit;

use std::{
    fmt::Debug,
    fs,
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering::SeqCst},
    },
};

use serde_json::{Value, json};
use snowmint::{
    __private::{
        MintExt, Reading,
        host::{Host, SystemHost},
        store::{self, MemoryStore, Store},
    },
    Definition, ErrorKind, Mint, Result, Settings,
};
use snowmint_server::{Options, Server};
use tempfile::TempDir;

use crate::support::block_on;

/// Each token's secret is its name and then this.
const SECRET: &str = "-secret-0123456789==";
const TOKENS: [(&str, &str); 6] = [
    ("shop", "namespaces = ['shop.*']\nscopes = ['reserve']"),
    ("rival", "namespaces = ['shop.*']\nscopes = ['reserve']"),
    ("small", "namespaces = ['*']\nscopes = ['reserve']\nmax-slots = 2\nmax-scopes = 2"),
    ("drawer", "namespaces = ['*']\nscopes = ['draw']"),
    ("admin", "namespaces = ['shop.*']\nscopes = ['admin']"),
    ("all", "namespaces = ['*']\nscopes = ['reserve', 'admin']"),
];

/// A store's clock that moves only when told to, so that no node dies of a slow machine.
struct StillClock(AtomicI64);

impl StillClock {
    fn pass(&self, seconds: i64) {
        self.0.fetch_add(seconds * 1_000_000, SeqCst);
    }
}

impl Host for StillClock {
    fn clock(&self) -> Reading {
        Reading { wall_us: self.0.load(SeqCst), ..SystemHost.clock() }
    }

    fn token(&self) -> Result<u128> {
        SystemHost.token()
    }

    fn name(&self) -> String {
        SystemHost.name()
    }
}

/// Two servers on one store.
struct Site {
    servers: Vec<Server>,
    /// The first server's.
    mint: Mint,
    store_clock: Arc<StillClock>,
    folder: TempDir,
}

impl Site {
    fn start() -> Self {
        Self::with(|_, _| {})
    }

    fn with(change: impl FnOnce(&mut Options, &TempDir)) -> Self {
        let store_clock = Arc::new(StillClock(SystemHost.clock().wall_us.into()));
        let store: Arc<dyn Store> = Arc::new(MemoryStore::on(store_clock.clone()));
        let mints = [(); 2].map(|()| {
            let (store, host) = (std::future::ready(Ok(store.clone())), Arc::new(SystemHost));
            block_on(Mint::open_threaded(store, host, patient())).unwrap()
        });
        let mint = mints[0].clone();
        for (name, definition) in [
            ("shop.events", Definition::snowflake().with_fallback(true)),
            ("shop.jobs", Definition::snowflake().with_once(true)),
            ("shop.orders", Definition::segment().with_js_safe(true)),
            ("shop.invoices", Definition::counter()),
            ("payroll", Definition::segment()),
        ] {
            mint.create(name, definition).unwrap();
        }

        let folder = tempfile::tempdir().unwrap();
        let tokens = folder.path().join("tokens.toml");
        let entry = |(name, rest)| {
            format!("[[token]]\nname = '{name}'\nsecret = '{name}{SECRET}'\n{rest}\n")
        };
        fs::write(&tokens, TOKENS.map(entry).concat()).unwrap();
        let listen = "127.0.0.1:0".parse().unwrap();
        let mut options = Options { listen, tokens: Some(tokens), ..Options::default() };
        change(&mut options, &folder);
        let servers = mints.map(|mint| Server::start(mint, &options).unwrap()).into();
        Self { servers, mint, store_clock, folder }
    }

    fn port(&self, server: usize) -> u16 {
        self.servers[server].address().port()
    }

    fn open(&self, token: &str) -> Mint {
        open(token, &[self.port(0), self.port(1)])
    }

    fn raw(&self, token: &str) -> Raw {
        Raw::at(token, &[self.port(0)])
    }
}

/// Calls the store with the default `store-timeout`, for as long as a loaded machine may need.
fn patient() -> Settings {
    let minute = std::time::Duration::from_secs(60);
    Settings::new().max_wait(minute).start_timeout(minute).max_skew(10 * minute)
}

fn url(token: &str, ports: &[u16]) -> String {
    let hosts: Vec<_> = ports.iter().map(|port| format!("127.0.0.1:{port}")).collect();
    format!("http://{token}{SECRET}@{}", hosts.join(","))
}

fn open(token: &str, ports: &[u16]) -> Mint {
    Mint::open_with(&url(token, ports), patient()).unwrap()
}

#[track_caller]
fn refused<T: Debug>(outcome: Result<T>, kind: ErrorKind, words: &str) {
    let error = outcome.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    assert!(
        error.to_string().contains(words) && !error.to_string().contains("secret-0"),
        "{error}"
    );
}

/// The remote store with no ledger in front, to make the calls that a ledger never would.
struct Raw(Arc<dyn Store>);

impl Raw {
    fn at(token: &str, ports: &[u16]) -> Self {
        Self(block_on(store::open(&url(token, ports))).unwrap())
    }

    /// The version and the body.
    fn read(&self, key: &str) -> Result<Option<(i64, Value)>> {
        let record = block_on(self.0.read(&[key.to_owned()]))?.remove(0);
        Ok(record.map(|record| (record.version, serde_json::from_str(&record.body).unwrap())))
    }

    fn write(&self, key: &str, expected: Option<i64>, body: &Value) -> Result<Option<i64>> {
        block_on(self.0.write(key, expected, &body.to_string()))
    }

    fn add(&self, counter: &str, count: i64) -> Result<Option<i64>> {
        block_on(self.0.add(counter, count, i64::MAX))
    }

    fn raise(&self, counter: &str, value: i64) -> Result<()> {
        block_on(self.0.raise(counter, value))
    }

    fn beat(&self, node: u8) -> Result<Option<i64>> {
        let key = format!("nodes/{node:032x}");
        let body = json!({"label": "raw", "beats": 0, "revision": 0, "in_hand": {}, "events": []});
        self.write(&key, self.read(&key)?.map(|record| record.0), &body)
    }

    /// Writes a slot of `shop.events` as it stands now, for `node` or else as released.
    fn set_slot(&self, worker: u64, node: Option<u8>, until: u64) -> Result<Option<i64>> {
        let key = format!("slots/shop.events/{worker}");
        let holder = node.map(|node| {
            json!({"node": format!("{node:032x}"), "label": "raw", "token": format!("{node}-{worker}")})
        });
        let body = json!({"until": until, "holder": holder, "pinned": false});
        self.write(&key, self.read(&key)?.map(|record| record.0), &body)
    }

    /// Shows `node` alive, and claims or extends a slot for it. Returns whether that was confirmed.
    fn hold(&self, worker: u64, node: u8, until: u64) -> Result<bool> {
        self.beat(node)?;
        Ok(self.set_slot(worker, Some(node), until)?.is_some())
    }
}
