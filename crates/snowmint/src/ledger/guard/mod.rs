//! The server's side of the remote store: carries out another process's operations, if it may.
//!
//! Whatever is not allowed here is refused. A guest is trusted to keep to what it was granted, and
//! to say truly where it stopped. It is not trusted with anything of anyone else's.

mod counters;
mod guest;
mod namespaces;
mod nodes;
mod seats;
mod slots;

use std::time::Duration;

pub use guest::{Denial, RemoteCaller};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use snowmint_core::{
    __private::LayoutExt, Layout, Result, check_name, error, refuse, time::show_time,
};
use tokio::{sync::Semaphore, time::timeout};

use super::{
    Ledger,
    line::Line,
    records::{NAMESPACES, NODES, SLOTS, STORE, TIDY},
};
use crate::store::{
    MAX_READ, Record,
    remote::{Call, Operation},
};

/// So few that the server's own heartbeats and grants wait for one store call at most.
const GUESTS_AT_ONCE: usize = 2;
/// Short enough for a guest to try another server before its own time is up.
const TURN_WAIT: Duration = Duration::from_secs(1);
const MAX_BODY_BYTES: usize = 48_000;
/// How far past the store's clock a guest may reserve, whatever its own settings say.
const MAX_AHEAD_MS: i64 = 86_400_000;

type Verdict<T> = Result<T, Denial>;

/// The guests' own line to the store, and their queue for it.
pub(super) struct Guard {
    line: Line,
    turns: Semaphore,
}

impl Guard {
    pub fn beside(work: &Line) -> Self {
        Self { line: work.another(), turns: Semaphore::new(GUESTS_AT_ONCE) }
    }
}

impl Line {
    async fn now_ms(&self) -> Result<i64> {
        self.call(self.store().now_ms()).await
    }
}

/// One guest's turn.
struct Visit<'a> {
    ledger: &'a Ledger,
    line: &'a Line,
    guest: &'a RemoteCaller,
}

/// A slot or a heartbeat, with what a server adds when it writes one for a guest.
#[derive(Serialize, Deserialize)]
struct Stamped<T> {
    #[serde(flatten)]
    record: T,
    /// The guest's [`id`](RemoteCaller::id).
    owner: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    seat: Option<u64>,
}

/// The records that a guest may name.
enum Key<'a> {
    Store,
    Tidy,
    Namespace(&'a str),
    Node,
    Slot(&'a str, u64),
}

impl<'a> Key<'a> {
    fn parse(key: &'a str) -> Verdict<Self> {
        let is_name = |name| check_name(name).is_ok();
        match key.splitn(4, '/').collect::<Vec<_>>()[..] {
            [STORE] => Some(Self::Store),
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

impl Call {
    /// Whether it is part of a heartbeat. Those pass even if the store is not the one that the
    /// guest knows, since they are how it finds that out, and stops.
    pub(crate) fn is_heartbeat(&self) -> bool {
        let is_part =
            |key: &String| matches!(Key::parse(key), Ok(Key::Store | Key::Tidy | Key::Node));
        match &self.operation {
            Operation::Read { keys } => keys.iter().all(is_part),
            Operation::Write { key, .. } => matches!(Key::parse(key), Ok(Key::Node)),
            _ => false,
        }
    }
}

impl Ledger {
    /// Carries out `call` in its turn, and returns what the store's method did.
    pub async fn serve(&self, guest: &RemoteCaller, call: Call) -> Verdict<Value> {
        guest.check_may_enter()?;
        self.check_servable(&call)?;
        let _turn = timeout(TURN_WAIT, self.guard.turns.acquire()).await.map_err(|_| {
            error!(StoreUnavailable, "the store is busy with other remote nodes; try again")
        })?;
        let line = &self.guard.line;
        let visit = Visit { ledger: self, line, guest };
        Ok(match call.operation {
            Operation::Read { keys } => json!(visit.read(&keys).await?),
            Operation::Write { key, expected, body } => {
                json!(visit.write(&key, expected, &body).await?)
            }
            Operation::Delete { key } => visit.delete_node(&key).await.map(|()| Value::Null)?,
            Operation::List { folder } => json!(visit.list(&folder).await?),
            Operation::Add { counter, count } => json!(visit.add(&counter, count).await?),
            Operation::Raise { counter, value } => {
                visit.raise(&counter, value).await.map(|()| Value::Null)?
            }
            Operation::Counter { counter } => json!(visit.value(&counter).await?),
            Operation::Now => json!(line.now_ms().await?),
        })
    }

    fn check_servable(&self, call: &Call) -> Result<()> {
        if self.store().is_remote() {
            refuse!(
                StoreRefused,
                "this server's own store is remote; name a server that has the database"
            );
        }
        match &call.store {
            Some(known) if known != self.store_id() && !call.is_heartbeat() => refuse!(
                Conflict,
                "it serves store {}, and the caller has used store {known:.32}; give every server \
                 the same --store",
                self.store_id()
            ),
            _ => Ok(()),
        }
    }
}

impl Visit<'_> {
    async fn read(&self, keys: &[String]) -> Verdict<Vec<Option<Record>>> {
        if !(1..=MAX_READ).contains(&keys.len()) {
            let count = keys.len();
            Err(error!(InvalidInput, "{count} keys cannot be read at once; name 1 to {MAX_READ}"))?;
        }
        let parsed = keys.iter().map(|key| Key::parse(key)).collect::<Verdict<Vec<_>>>()?;
        for key in &parsed {
            match *key {
                // A node looks names up together, and one that is not covered must not fail all.
                Key::Namespace(_) if keys.len() > 1 => {}
                Key::Namespace(name) | Key::Slot(name, _) => self.guest.check_covers(name)?,
                Key::Store | Key::Tidy | Key::Node => {}
            }
        }
        let records = self.line.read_text(keys).await?;
        let mut shown = Vec::with_capacity(keys.len());
        for ((key, parsed), record) in keys.iter().zip(parsed).zip(records) {
            shown.push(match (parsed, record) {
                (Key::Namespace(name), Some(record)) => self.show_namespace(name, record).await?,
                (Key::Node, Some(record)) => Some(self.show_node(key, record)?),
                (_, record) => record,
            });
        }
        Ok(shown)
    }

    async fn write(&self, key: &str, expected: Option<i64>, body: &str) -> Verdict<Option<i64>> {
        match Key::parse(key)? {
            Key::Store => self.write_revision(expected, parse(key, body)?).await,
            // The servers tidy up, so a guest always finds that another node was first.
            Key::Tidy => Ok(None),
            Key::Namespace(name) => self.write_namespace(name, expected, parse(key, body)?).await,
            Key::Node => self.write_node(key, expected, parse(key, body)?).await,
            Key::Slot(name, worker) => {
                self.write_slot(name, worker, expected, parse(key, body)?).await
            }
        }
    }

    async fn list(&self, folder: &str) -> Verdict<Vec<String>> {
        match folder.split_once('/') {
            Some((SLOTS, name)) => self.guest.check_covers(name)?,
            None if matches!(folder, NAMESPACES | NODES) => {}
            _ => return Err(Denial::of_key(folder)),
        }
        let mut names = self.line.list(folder).await?;
        names.retain(|name| folder != NAMESPACES || self.guest.covers(name));
        Ok(names)
    }

    fn owns<T>(&self, stamped: &Stamped<T>) -> bool {
        stamped.owner.as_ref() == Some(&self.guest.id)
    }

    /// Refuses to reserve up to a tick so far ahead that nobody could follow on from it.
    async fn check_within_reach(&self, layout: &Layout, until: u64) -> Result<()> {
        let now_ms = self.line.now_ms().await?;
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
