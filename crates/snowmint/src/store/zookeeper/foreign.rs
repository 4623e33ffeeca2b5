//! Another system's folder of sequential nodes, over a session of its own.

use async_trait::async_trait;
use futures_util::future::try_join_all;
use snowmint_core::{Result, refuse};
use zookeeper_client::{Acls, Client, CreateMode};

use super::{Session, found};
use crate::store::{fault::Fault, foreign::Folder, server_url::ServerUrl};

pub(in crate::store) struct ForeignFolder {
    session: Session,
    path: String,
    address: String,
}

impl ForeignFolder {
    /// Reads what follows `zk:`.
    pub fn parse(rest: &str) -> Result<Self> {
        let url = ServerUrl::parse("zk", rest, &[])?;
        if url.hosts.split(',').any(str::is_empty) || url.path.is_empty() {
            refuse!(InvalidInput, "a ZooKeeper URL needs hosts and a path; write zk://HOSTS/PATH");
        }
        let path = format!("/{}", url.decoded_path());
        Ok(Self { session: Session::new(&url)?, path, address: url.address() })
    }

    async fn call<T, F>(&self, work: impl FnOnce(Client) -> F) -> Result<T>
    where
        F: Future<Output = Result<T, Fault>>,
    {
        let outcome = async { work(self.session.client().await?).await };
        outcome.await.map_err(|fault| fault.at_foreign(&self.address, "create, read and write"))
    }

    fn child(&self, name: &str) -> String {
        format!("{}/{name}", self.path)
    }
}

#[async_trait]
impl Folder for ForeignFolder {
    fn path(&self) -> &str {
        &self.path
    }

    fn address(&self) -> &str {
        &self.address
    }

    async fn list(&self) -> Result<(Vec<String>, u64)> {
        self.call(|client| async move {
            client.sync("/").await?;
            let Some((children, stat)) = found(client.get_children(&self.path)).await? else {
                return Ok((Vec::new(), 0));
            };
            // `cversion` counts creations and deletions, and only creations use up a number.
            let created = (i64::from(stat.cversion) + i64::from(stat.num_children)) / 2;
            Ok((children, created.unsigned_abs()))
        })
        .await
    }

    async fn read(&self, children: &[String]) -> Result<Vec<Option<(Vec<u8>, i64)>>> {
        self.call(|client| async move {
            let paths: Vec<_> = children.iter().map(|child| self.child(child)).collect();
            let nodes = try_join_all(paths.iter().map(|path| found(client.get_data(path)))).await?;
            Ok(nodes.into_iter().map(|node| node.map(|(data, stat)| (data, stat.mtime))).collect())
        })
        .await
    }

    async fn append(&self, prefix: &str, data: &str, count: u64) -> Result<()> {
        self.call(|client| async move {
            // The other system must be able to read all of it, whatever this node's login.
            if client.check_stat(&self.path).await?.is_none() {
                let open = CreateMode::Persistent.with_acls(Acls::anyone_all());
                client.mkdir(&self.path, &open).await?;
            }
            let numbered = CreateMode::PersistentSequential.with_acls(Acls::anyone_all());
            // Not in a transaction, which the client would word in a way that 3.4 does not know.
            let path = self.child(prefix);
            try_join_all((0..count).map(|_| client.create(&path, data.as_bytes(), &numbered)))
                .await?;
            Ok(())
        })
        .await
    }

    async fn rewrite(&self, child: &str, data: &str) -> Result<bool> {
        self.call(|client| async move {
            Ok(found(client.set_data(&self.child(child), data.as_bytes(), None)).await?.is_some())
        })
        .await
    }

    async fn close(&self) {
        self.session.close().await;
    }
}
