//! The server's side of the remote store: carries out another process's operations, if it may.
//!
//! Whatever is not allowed here is refused. A caller is trusted to keep to what it was granted, and
//! to say truly where it stopped. It is not trusted with anything of anyone else's.

mod caller;
mod counters;
mod deletion;
mod namespaces;
mod nodes;
mod public;
mod quota;
mod recovery;
mod scopes;
mod served;
mod slots;

use std::{sync::Arc, time::Duration};

pub use caller::{Denial, RemoteCaller};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use served::Served;
use snowmint_core::{
    __private::LayoutExt, Layout, Result, check_name, error, refuse, time::show_time,
};
use tokio::{sync::Semaphore, time::timeout};

use crate::{
    ledger::{
        Generations, Ledger,
        records::{
            CODECS, DRAWN, FAILOVER, GENERATION, NAMESPACES, NODES, PUBLIC, SLOTS, STORE, TIDY,
        },
    },
    store::{
        Addition, MAX_READ, Opening, Record,
        remote::{Call, Operation},
    },
};

/// So few that the server's own heartbeats and grants wait for one store call at most.
const CALLERS_AT_ONCE: usize = 2;
/// Short enough for a caller to try another server before its own time is up.
const TURN_WAIT: Duration = Duration::from_secs(1);
const MAX_BODY_BYTES: usize = 48_000;
/// How far past the store's clock a caller may reserve, whatever its own settings say.
const MAX_AHEAD_MS: i64 = 86_400_000;

type Authorized<T> = Result<T, Denial>;

pub(crate) struct Authorizer {
    /// With a queue of its own, so that remote nodes do not hold up the server's own work.
    ledger: Ledger,
    generations: Arc<Generations>,
    turns: Semaphore,
    served: Served,
}

/// One call, and who makes it.
struct Request<'a> {
    ledger: &'a Ledger,
    generations: &'a Generations,
    served: &'a Served,
    /// The call is fenced to a generation.
    is_reserving: bool,
    caller: &'a RemoteCaller,
}

/// A slot or a heartbeat, with what a server adds when it writes one for a caller.
#[derive(Serialize, Deserialize)]
struct Owned<T> {
    #[serde(flatten)]
    record: T,
    /// The caller's [`id`](RemoteCaller::id).
    owner: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[serde(rename = "seat")]
    quota_entry: Option<u64>,
    /// Where a slot ended when its holder claimed it. All below was granted to others.
    #[serde(skip_serializing_if = "Option::is_none")]
    claimed_at: Option<u64>,
}

/// The records that a caller may name.
enum Key<'a> {
    Store,
    Tidy,
    Generation,
    Failover(&'a str),
    Prefix(&'a str),
    Codec(&'a str),
    Drawn(&'a str),
    Namespace(&'a str),
    Node,
    Slot(&'a str, u64),
}

impl<'a> Key<'a> {
    fn parse(key: &'a str) -> Authorized<Self> {
        let is_name = |name| check_name(name).is_ok();
        match key.splitn(4, '/').collect::<Vec<_>>()[..] {
            [STORE] => Some(Self::Store),
            [GENERATION] => Some(Self::Generation),
            [FAILOVER, name] if is_name(name) => Some(Self::Failover(name)),
            [PUBLIC, name] if is_name(name) => Some(Self::Prefix(name)),
            [CODECS, name] if is_name(name) => Some(Self::Codec(name)),
            [DRAWN, name] if is_name(name) => Some(Self::Drawn(name)),
            [TIDY] => Some(Self::Tidy),
            [NAMESPACES, name] if is_name(name) => Some(Self::Namespace(name)),
            [NODES, id] if is_node_id(id) => Some(Self::Node),
            [SLOTS, name, worker] if is_name(name) => {
                let number = worker.parse::<u64>().ok().filter(|n| n.to_string() == worker);
                number.map(|worker| Self::Slot(name, worker))
            }
            _ => None,
        }
        .ok_or_else(|| Denial::of_key(key))
    }
}

fn is_node_id(id: &str) -> bool {
    id.len() == 32 && id.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Whether `call` is part of a heartbeat. Those pass even if the store is not the one that the
/// caller knows, since they are how it finds that out, and stops.
pub(crate) fn is_heartbeat(call: &Call) -> bool {
    let is_part = |key: &String| matches!(Key::parse(key), Ok(Key::Store | Key::Tidy | Key::Node));
    match &call.operation {
        Operation::Read { keys } => keys.iter().all(is_part),
        Operation::Write { key, .. } => matches!(Key::parse(key), Ok(Key::Node)),
        _ => false,
    }
}

impl Authorizer {
    pub fn new(ledger: &Ledger, generations: Arc<Generations>) -> Self {
        Self {
            ledger: ledger.with_own_queue(),
            generations,
            turns: Semaphore::new(CALLERS_AT_ONCE),
            served: Served::default(),
        }
    }

    /// Carries out `call` in its turn, and returns what the store's method did.
    pub async fn serve(&self, caller: &RemoteCaller, call: Call) -> Authorized<Value> {
        caller.check_may_enter()?;
        self.check_servable(&call)?;
        let _turn = timeout(TURN_WAIT, self.turns.acquire()).await.map_err(|_| {
            error!(StoreUnavailable, "the store is busy with other remote nodes; try again")
        })?;
        let fenced = self.ledger_for(&call).await?;
        let ledger = fenced.as_ref().unwrap_or(&self.ledger);
        let request = Request {
            ledger,
            generations: &self.generations,
            served: &self.served,
            is_reserving: call.fence.as_ref().is_some_and(|fence| fence.key == GENERATION),
            caller,
        };
        Ok(match call.operation {
            Operation::Read { keys } => json!(request.read(&keys).await?),
            Operation::Write { key, expected, body } => {
                json!(request.write(&key, expected, &body).await?)
            }
            Operation::Delete { key } => request.delete(&key).await.map(|()| Value::Null)?,
            Operation::List { folder } => json!(request.list(&folder).await?),
            Operation::Add { counter, count } => json!(request.add(&counter, count).await?),
            Operation::Open { counter, floor, count, ceiling } => {
                json!(
                    request
                        .open(Opening { addition: Addition { counter, count, ceiling }, floor })
                        .await?
                )
            }
            Operation::Raise { counter, value } => {
                request.raise(&counter, value).await.map(|()| Value::Null)?
            }
            Operation::Counter { counter } => json!(request.value(&counter).await?),
            Operation::Lineage => json!(request.lineage().await?),
            Operation::Now => json!(self.ledger.client.now_ms().await?),
        })
    }

    /// The ledger that checks the call's fence. A node of 0.1.0 sends none, so its additions get the
    /// server's own, which protects its segments and counters too.
    async fn ledger_for(&self, call: &Call) -> Result<Option<Ledger>> {
        match (&call.fence, &call.operation) {
            (Some(fence), _) => {
                recovery::check_fence(fence)?;
                Ok(Some(self.ledger.fenced(fence.clone(), None)))
            }
            (None, Operation::Add { .. }) => {
                Ok(Some(self.generations.current().await?.in_queue_of(&self.ledger)))
            }
            _ => Ok(None),
        }
    }

    fn check_servable(&self, call: &Call) -> Result<()> {
        if self.ledger.store().is_remote() {
            refuse!(
                StoreRefused,
                "this server's own store is remote; name a server that has the database"
            );
        }
        match &call.store {
            Some(known) if known != self.ledger.store_id() && !is_heartbeat(call) => refuse!(
                Conflict,
                "it serves store {}, and the caller has used store {known:.32}; give every server \
                 the same --store",
                self.ledger.store_id()
            ),
            _ => Ok(()),
        }
    }
}

impl Request<'_> {
    async fn read(&self, keys: &[String]) -> Authorized<Vec<Option<Record>>> {
        if !(1..=MAX_READ).contains(&keys.len()) {
            let count = keys.len();
            Err(error!(InvalidInput, "{count} keys cannot be read at once; name 1 to {MAX_READ}"))?;
        }
        let parsed = keys.iter().map(|key| Key::parse(key)).collect::<Authorized<Vec<_>>>()?;

        for key in &parsed {
            match *key {
                // A node looks names up together, and one that is not covered must not fail all.
                Key::Namespace(_) | Key::Failover(_) | Key::Prefix(_) if keys.len() > 1 => {}
                // A node reads this when it is about to reserve in a new generation.
                Key::Failover(name) if self.is_reserving => {
                    self.caller.check_covers(name)?;
                    self.resume(name).await?;
                }
                Key::Namespace(name)
                | Key::Failover(name)
                | Key::Prefix(name)
                | Key::Codec(name)
                | Key::Drawn(name)
                | Key::Slot(name, _) => self.caller.check_covers(name)?,
                Key::Store | Key::Generation | Key::Tidy | Key::Node => {}
            }
        }
        let mut records = self.ledger.client.read_text(keys).await?;
        self.add_shared_namespaces(&parsed, &mut records).await?;
        let mut shown = Vec::with_capacity(keys.len());
        for ((key, parsed), record) in keys.iter().zip(parsed).zip(records) {
            shown.push(match (parsed, record) {
                (Key::Namespace(name), Some(record)) => self.show_namespace(name, record).await?,
                (Key::Failover(name) | Key::Prefix(name), _) if !self.caller.covers(name) => None,
                (Key::Codec(name), _) => self.show_codec(name).await?,
                (Key::Node, Some(record)) => Some(self.show_node(key, record)?),
                (_, record) => record,
            });
        }
        Ok(shown)
    }

    async fn write(&self, key: &str, expected: Option<i64>, body: &str) -> Authorized<Option<i64>> {
        match Key::parse(key)? {
            Key::Store => self.write_revision(expected, parse(key, body)?).await,
            // The servers tidy up, so a caller always finds that another node was first.
            Key::Tidy => Ok(None),
            Key::Generation => self.write_generation(expected, parse(key, body)?).await,
            Key::Failover(name) => self.write_failover(name, expected, parse(key, body)?).await,
            Key::Prefix(name) => self.write_prefix(name, expected, parse(key, body)?).await,
            Key::Drawn(name) => self.mark_drawn(name, parse(key, body)?).await,
            Key::Codec(_) => Err(Denial::of_key(key)),
            Key::Namespace(name) => self.write_namespace(name, expected, parse(key, body)?).await,
            Key::Node => self.write_node(key, expected, parse(key, body)?).await,
            Key::Slot(name, worker) => {
                self.write_slot(name, worker, expected, parse(key, body)?).await
            }
        }
    }

    async fn delete(&self, key: &str) -> Authorized<()> {
        match Key::parse(key)? {
            Key::Node => self.delete_node(key).await,
            Key::Namespace(name) => self.delete_namespace(name).await,
            _ => Err(Denial::of_key(key)),
        }
    }

    async fn list(&self, folder: &str) -> Authorized<Vec<String>> {
        match folder.split_once('/') {
            Some((SLOTS, name)) => self.caller.check_covers(name)?,
            None if folder == NODES => {}
            None if folder == NAMESPACES => {
                let mut names = self.ledger.namespaces.names().await?;
                names.retain(|name| self.caller.covers(name));
                return Ok(names);
            }
            _ => return Err(Denial::of_key(folder)),
        }
        Ok(self.ledger.client.list(folder).await?)
    }

    fn owns<T>(&self, owned: &Owned<T>) -> bool {
        owned.owner.as_ref() == Some(&self.caller.id)
    }

    /// Refuses to reserve up to a tick so far ahead that nobody could follow on from it.
    async fn check_within_reach(&self, layout: &Layout, until: u64) -> Result<()> {
        let now_ms = self.ledger.client.now_ms().await?;
        // A grant has two ticks at least, however long they are.
        let unix_ms = layout.unix_ms_of(until.min(layout.ticks()).saturating_sub(2));
        if until > layout.ticks() || unix_ms > now_ms + MAX_AHEAD_MS {
            refuse!(
                InvalidInput,
                "a remote node may reserve one day ahead, and not up to {}; correct its clock, or \
                 lower its `reserve` and `max-lead`",
                show_time(unix_ms)
            );
        }
        Ok(())
    }
}

fn parse<T: DeserializeOwned>(key: &str, body: &str) -> Result<T> {
    if body.len() > MAX_BODY_BYTES {
        refuse!(
            InvalidInput,
            "record `{key}` has {} bytes; the limit is {MAX_BODY_BYTES}",
            body.len()
        );
    }
    serde_json::from_str(body).map_err(|cause| {
        error!(
            InvalidInput,
            "record `{key}` cannot be read ({cause}); if the caller is newer, upgrade this server"
        )
    })
}
