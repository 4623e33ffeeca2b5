//! The lineage, which is the root's creation, and the fenced operations.
//!
//! A transaction can check only a node's version. So a change first reads the fence, and then
//! depends on the version of the fence's record.

use async_trait::async_trait;
use futures_util::future::{try_join, try_join_all};
use snowmint_core::Result;
use zookeeper_client::{self as zk, Client, Stat};

use super::{
    ANY_VERSION, COUNTERS, Outcome, RECORDS, Zookeeper, found, into_counter, into_record,
    set_together,
};
use crate::store::{Fault, Fence, Record, fence::Fenceable};

pub(super) fn lineage_of(root: &Stat) -> String {
    format!("{:x}-{}", root.czxid, root.ctime)
}

impl Zookeeper {
    /// What `read` gives, and the version of the fence's record, in one round trip. The fence is
    /// read last, so that it also vouches for the rest.
    async fn read_fenced<T, F>(
        &self,
        client: &Client,
        fence: &Fence,
        read: impl FnOnce() -> F,
    ) -> Result<(T, i32), Fault>
    where
        F: Future<Output = Outcome<T>>,
    {
        let path = self.path(RECORDS, &fence.key);
        let all = || {
            let (read, record) = (read(), found(client.get_data(&path)));
            try_join(read, try_join(record, client.check_stat(&self.root)))
        };
        let (value, (record, root)) = self.fresh(client, all).await?;
        let lineage = lineage_of(&root.ok_or(zk::Error::NoNode)?);
        match record {
            Some((body, stat)) if fence.holds(&lineage, str::from_utf8(&body).ok()) => {
                Ok((value, stat.version))
            }
            _ => Err(fence.broken()),
        }
    }

    async fn fence_version(&self, client: &Client, fence: &Fence) -> Result<i32, Fault> {
        Ok(self.read_fenced(client, fence, || async { Ok(()) }).await?.1)
    }

    /// Writes a node if both it and the fence's record have their versions. Returns its new one.
    async fn swap_fenced(
        &self,
        client: &Client,
        (fence, fence_version): (&Fence, i32),
        (path, version): (&str, i32),
        data: &[u8],
    ) -> Outcome<Option<i32>> {
        let mut writer = client.new_multi_writer();
        writer.add_check_version(&self.path(RECORDS, &fence.key), fence_version)?;
        match set_together(writer, path, version, data).await {
            Err(zk::Error::BadVersion | zk::Error::NoNode) => Ok(None),
            written => written.map(Some),
        }
    }
}

#[async_trait]
impl Fenceable for Zookeeper {
    async fn read_within(&self, fence: &Fence, keys: &[String]) -> Result<Vec<Option<Record>>> {
        self.call(|client| async move {
            let paths: Vec<_> = keys.iter().map(|key| self.path(RECORDS, key)).collect();
            let get_all = || try_join_all(paths.iter().map(|path| found(client.get_data(path))));
            let (nodes, _) = self.read_fenced(&client, fence, get_all).await?;
            nodes.into_iter().map(|node| node.map(into_record).transpose()).collect()
        })
        .await
    }

    async fn write_within(
        &self,
        fence: &Fence,
        key: &str,
        expected: Option<i64>,
        body: &str,
    ) -> Result<Option<i64>> {
        let Ok(expected) = expected.map(i32::try_from).transpose() else { return Ok(None) };
        self.call(|client| async move {
            let (path, body) = (self.path(RECORDS, key), body.as_bytes());
            // Only a lost race goes round again.
            loop {
                let stat = || client.check_stat(&path);
                let (stat, fence_version) = self.read_fenced(&client, fence, stat).await?;
                if stat.map(|stat| stat.version) != expected || expected == Some(ANY_VERSION) {
                    return Ok(None);
                }
                let Some(version) = expected else {
                    // The client words a creation in a transaction in a way that 3.4 does not
                    // know. So the fence is read again, and one that broke meanwhile confirms nothing.
                    let version = self.swap(&client, &path, None, body).await?;
                    self.fence_version(&client, fence).await?;
                    return Ok(version.map(i64::from));
                };
                let swap =
                    self.swap_fenced(&client, (fence, fence_version), (&path, version), body);
                if let Some(version) = swap.await? {
                    return Ok(Some(version.into()));
                }
            }
        })
        .await
    }

    async fn add_within(
        &self,
        fence: &Fence,
        counter: &str,
        count: i64,
        ceiling: i64,
    ) -> Result<Option<i64>> {
        self.call(|client| async move {
            let path = self.path(COUNTERS, counter);
            // Only a lost race goes round again.
            loop {
                let get = || found(client.get_data(&path));
                let (node, fence_version) = self.read_fenced(&client, fence, get).await?;
                let Some(node) = node else { return Ok(None) };
                let (old, version) = into_counter(&path, node)?;
                let Some(sum) = old.checked_add(count).filter(|&sum| sum <= ceiling) else {
                    return Ok(None);
                };
                let data = sum.to_string().into_bytes();
                let swap =
                    self.swap_fenced(&client, (fence, fence_version), (&path, version), &data);
                if swap.await?.is_some() {
                    return Ok(Some(sum));
                }
            }
        })
        .await
    }

    async fn counter_within(&self, fence: &Fence, counter: &str) -> Result<Option<i64>> {
        self.call(|client| async move {
            let path = self.path(COUNTERS, counter);
            let (node, _) =
                self.read_fenced(&client, fence, || found(client.get_data(&path))).await?;
            node.map(|node| Ok(into_counter(&path, node)?.0)).transpose()
        })
        .await
    }
}
