//! `zk://HOSTS/ROOT`: a node for each record under `ROOT/records`, and for each counter under
//! `ROOT/counters`.
//!
//! Any server may lag behind the leader, so each read follows a `sync`. Only the leader judges a
//! versioned write, which is why those can be trusted.

mod fence;
mod foreign;
mod inspect;
mod session;

use std::sync::Arc;

use async_trait::async_trait;
use futures_util::future::{try_join, try_join_all};
use snowmint_core::{Result, refuse};
use zookeeper_client::{self as zk, Client, CreateMode, MultiWriteResult, MultiWriter, Stat};

pub(super) use self::foreign::ForeignFolder;
use self::session::Session;
use super::{
    Fence, Finding, Lineage, Record, Store,
    fault::{Fault, FaultKind},
    fence::Fenceable,
    server_url::ServerUrl,
};

type Outcome<T> = Result<T, zk::Error>;

const RECORDS: &str = "records";
const COUNTERS: &str = "counters";
/// Written to learn the time, since ZooKeeper tells it only as a node's `mtime`.
const CLOCK: &str = "clock";

/// To ZooKeeper, expecting this version means that any version will do.
const ANY_VERSION: i32 = -1;

struct Zookeeper {
    session: Session,
    root: String,
    address: String,
}

/// Reads what follows `zk:`.
pub(super) fn open(rest: &str) -> Result<Arc<dyn Store>> {
    let url = ServerUrl::parse("zk", rest, &[])?;
    let is_name = |part: &str| {
        !matches!(part, "" | "." | "..")
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
    };
    if url.hosts.split(',').any(str::is_empty) || !url.path.split('/').all(is_name) {
        refuse!(
            InvalidInput,
            "a ZooKeeper URL needs hosts and a root path of letters, digits and ._-; \
             write zk://HOST:2181,HOST:2181/snowmint"
        );
    }
    Ok(Arc::new(Zookeeper {
        session: Session::new(&url)?,
        root: format!("/{}", url.path),
        address: url.address(),
    }))
}

impl Zookeeper {
    async fn call<T, F>(&self, work: impl FnOnce(Client) -> F) -> Result<T>
    where
        F: Future<Output = Result<T, Fault>>,
    {
        let outcome = async { work(self.session.client().await?).await };
        outcome.await.map_err(|fault| fault.at(&self.address))
    }

    fn path(&self, space: &str, key: &str) -> String {
        format!("{}/{space}/{key}", self.root)
    }

    /// Sends a `sync` and then the read, without waiting between them: a session keeps their order.
    async fn fresh<T, F>(&self, client: &Client, read: impl FnOnce() -> F) -> Outcome<T>
    where
        F: Future<Output = Outcome<T>>,
    {
        let synced = client.sync(&self.root);
        Ok(try_join(synced, read()).await?.1)
    }

    /// Writes a node if it has the `expected` version, or creates it if none is expected.
    /// Returns its new version.
    async fn swap(
        &self,
        client: &Client,
        path: &str,
        expected: Option<i32>,
        data: &[u8],
    ) -> Outcome<Option<i32>> {
        let written = match expected {
            None => self.create(client, path, data).await.map(|()| 0),
            Some(ANY_VERSION) => Err(zk::Error::BadVersion),
            Some(version) if version == ANY_VERSION - 1 => {
                set_together(client.new_multi_writer(), path, version, data).await
            }
            Some(version) => client.set_data(path, data, Some(version)).await.map(|it| it.version),
        };
        match written {
            Ok(version) => Ok(Some(version)),
            Err(zk::Error::NodeExists | zk::Error::BadVersion) => Ok(None),
            Err(zk::Error::NoNode) if expected.is_some() => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Creates a node and the folders above it, but never the root: if that is gone, so is the store.
    async fn create(&self, client: &Client, path: &str, data: &[u8]) -> Outcome<()> {
        let options = self.session.node_options();
        match client.create(path, data, &options).await {
            Err(zk::Error::NoNode) => {}
            created => return created.map(drop),
        }
        for (end, _) in path.match_indices('/').filter(|&(end, _)| end > self.root.len()) {
            match client.create(&path[..end], &[], &options).await {
                Ok(_) | Err(zk::Error::NodeExists) => {}
                Err(error) => return Err(error),
            }
        }
        client.create(path, data, &options).await.map(drop)
    }

    /// A counter's value and its node's version.
    async fn read_counter(&self, client: &Client, path: &str) -> Result<Option<(i64, i32)>, Fault> {
        let node = self.fresh(client, || found(client.get_data(path))).await?;
        node.map(|node| into_counter(path, node)).transpose()
    }

    /// Stores what `change` makes of a counter, unless that is `None`, and returns it.
    async fn update(
        &self,
        counter: &str,
        change: impl Fn(Option<i64>) -> Option<i64>,
    ) -> Result<Option<i64>> {
        self.call(|client| async move {
            let path = self.path(COUNTERS, counter);
            // Only a lost race goes round again. After an error the write may have happened.
            loop {
                let (old, version) = self.read_counter(&client, &path).await?.unzip();
                let Some(new) = change(old) else { return Ok(None) };
                if self.swap(&client, &path, version, new.to_string().as_bytes()).await?.is_some() {
                    return Ok(Some(new));
                }
            }
        })
        .await
    }
}

#[async_trait]
impl Store for Zookeeper {
    async fn prepare(&self) -> Result<()> {
        self.call(|client| async move {
            // The clock is made last. Reading it also tries the password, which `exists` would not.
            let clock = format!("{}/{CLOCK}", self.root);
            if self.fresh(&client, || found(client.get_data(&clock))).await?.is_some() {
                return Ok(());
            }
            if client.check_stat(&self.root).await?.is_none() {
                // Other applications may share the folders above the root.
                let open = CreateMode::Persistent.with_acls(zk::Acls::anyone_all());
                if let Some((above, _)) = self.root.rsplit_once('/')
                    && !above.is_empty()
                    && client.check_stat(above).await?.is_none()
                {
                    client.mkdir(above, &open).await?;
                }
                self.swap(&client, &self.root, None, &[]).await?;
            }
            self.swap(&client, &clock, None, &[]).await?;
            Ok(())
        })
        .await
    }

    async fn read(&self, keys: &[String]) -> Result<Vec<Option<Record>>> {
        self.call(|client| async move {
            let paths: Vec<_> = keys.iter().map(|key| self.path(RECORDS, key)).collect();
            let get_all = || try_join_all(paths.iter().map(|path| found(client.get_data(path))));
            let nodes = self.fresh(&client, get_all).await?;
            nodes.into_iter().map(|node| node.map(into_record).transpose()).collect()
        })
        .await
    }

    async fn write(&self, key: &str, expected: Option<i64>, body: &str) -> Result<Option<i64>> {
        let Ok(expected) = expected.map(i32::try_from).transpose() else { return Ok(None) };
        self.call(|client| async move {
            let path = self.path(RECORDS, key);
            let version = self.swap(&client, &path, expected, body.as_bytes()).await?;
            Ok(version.map(i64::from))
        })
        .await
    }

    async fn delete(&self, key: &str) -> Result<()> {
        self.call(|client| async move {
            found(client.delete(&self.path(RECORDS, key), None)).await?;
            Ok(())
        })
        .await
    }

    async fn list(&self, folder: &str) -> Result<Vec<String>> {
        self.call(|client| async move {
            let path = self.path(RECORDS, folder);
            Ok(self
                .fresh(&client, || found(client.list_children(&path)))
                .await?
                .unwrap_or_default())
        })
        .await
    }

    async fn add(&self, counter: &str, count: i64, ceiling: i64) -> Result<Option<i64>> {
        self.update(counter, |old| old?.checked_add(count).filter(|&sum| sum <= ceiling)).await
    }

    async fn raise(&self, counter: &str, value: i64) -> Result<()> {
        self.update(counter, |old| (old < Some(value)).then_some(value)).await.map(drop)
    }

    async fn counter(&self, counter: &str) -> Result<Option<i64>> {
        self.call(|client| async move {
            let stored = self.read_counter(&client, &self.path(COUNTERS, counter)).await?;
            Ok(stored.map(|(value, _)| value))
        })
        .await
    }

    async fn list_counters(&self, folder: &str, after: &str) -> Result<Vec<(String, i64)>> {
        self.call(|client| async move {
            let (client, path) = (&client, &self.path(COUNTERS, folder));
            let mut names =
                self.fresh(client, || found(client.list_children(path))).await?.unwrap_or_default();
            names.retain(|name| name.as_str() > after);
            names.sort_unstable();
            names.truncate(super::MAX_READ);
            let read = async |name: String| {
                let path = format!("{path}/{name}");
                Ok((name, into_counter(&path, client.get_data(&path).await?)?.0))
            };
            futures_util::future::try_join_all(names.into_iter().map(read)).await
        })
        .await
    }

    async fn now_ms(&self) -> Result<i64> {
        self.call(|client| async move {
            Ok(client.set_data(&format!("{}/{CLOCK}", self.root), &[], None).await?.mtime)
        })
        .await
    }

    async fn lineage(&self) -> Result<Option<Lineage>> {
        self.call(|client| async move {
            let root = self.fresh(&client, || client.check_stat(&self.root)).await?;
            let text = fence::lineage_of(&root.ok_or(zk::Error::NoNode)?);
            Ok(Some(Lineage { text, timeline: 0 }))
        })
        .await
    }

    fn fenced(self: Arc<Self>, fence: Fence) -> Option<Arc<dyn Store>> {
        Some(self.view(fence))
    }

    async fn inspect(&self) -> Result<Vec<Finding>> {
        // A server shows that it syncs only once it has written something.
        self.now_ms().await?;
        Ok(inspect::force_sync(self.session.hosts()).await)
    }

    fn address(&self) -> String {
        self.address.clone()
    }

    async fn close(&self) {
        self.session.close().await;
    }
}

/// Ends a transaction with a versioned write, and returns the node's new version.
async fn set_together(
    mut writer: MultiWriter<'_>,
    path: &str,
    version: i32,
    data: &[u8],
) -> Outcome<i32> {
    writer.add_set_data(path, data, Some(version))?;
    // A busy counter's 32-bit version wraps within days. A second write steps over `ANY_VERSION`,
    // at which no compare-and-set would be possible.
    if version == ANY_VERSION - 1 {
        writer.add_set_data(path, data, None)?;
    }
    match writer.commit().await?.pop() {
        Some(MultiWriteResult::SetData { stat }) => Ok(stat.version),
        _ => Err(zk::Error::UnexpectedError("a write's reply held no version".to_owned())),
    }
}

/// Turns a missing node from an error into `None`.
async fn found<T>(request: impl Future<Output = Outcome<T>>) -> Outcome<Option<T>> {
    match request.await {
        Err(zk::Error::NoNode) => Ok(None),
        reply => reply.map(Some),
    }
}

fn into_counter(path: &str, (data, stat): (Vec<u8>, Stat)) -> Result<(i64, i32), Fault> {
    match str::from_utf8(&data).ok().and_then(|text| text.parse().ok()) {
        Some(value) if stat.version != ANY_VERSION => Ok((value, stat.version)),
        _ => Err(FaultKind::Corrupt.seen(format!("{path} is not a counter that Snowmint wrote"))),
    }
}

fn into_record((data, stat): (Vec<u8>, Stat)) -> Result<Record, Fault> {
    let body = String::from_utf8(data).map_err(|cause| FaultKind::Corrupt.seen(cause))?;
    Ok(Record { version: stat.version.into(), written_ms: stat.mtime, body })
}

impl From<zk::Error> for Fault {
    fn from(error: zk::Error) -> Self {
        use zk::Error::*;

        let trouble = match error {
            // ZooKeeper takes any digest, and a wrong one merely has no rights.
            NoAuth | AuthFailed | InvalidAcl => FaultKind::Login,
            NoNode => return FaultKind::NoTables.seen("its root path is gone"),
            NotReadOnly => FaultKind::ReadOnly,
            QuotaExceeded => FaultKind::Full,
            Throttled => FaultKind::Busy,
            NoHosts | Timeout | ConnectionLoss | SessionExpired | SessionMoved | ClientClosed
            | Custom(_) => FaultKind::Unreachable,
            _ => FaultKind::Other,
        };
        trouble.seen(error)
    }
}
