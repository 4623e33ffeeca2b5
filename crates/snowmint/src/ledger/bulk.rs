//! Reads about many namespaces, for reports: in few calls if the store can, and else one by one.

use std::collections::HashMap;

use snowmint_core::Result;

use super::{Counter, Ledger, StoreClient};
use crate::store::MAX_READ;

/// Up to this many folders are listed one by one. They may lie far apart, with much between them.
const FEW_FOLDERS: usize = 32;

impl StoreClient {
    /// The names in each of `folders`, in any order. Many folders should be neighbours.
    pub(super) async fn list_many(&self, folders: &[String]) -> Result<Vec<Vec<String>>> {
        let mut lists = Vec::with_capacity(folders.len());
        for folders in folders.chunks(MAX_READ) {
            // `0` follows `/` in ASCII.
            let low = folders.iter().map(|folder| format!("{folder}/")).min().unwrap_or_default();
            let high = folders.iter().map(|folder| format!("{folder}0")).max().unwrap_or_default();
            if folders.len() > FEW_FOLDERS
                && let Some(keys) = self.call(self.store().keys_between(&low, &high)).await?
            {
                let mut found = HashMap::<_, Vec<_>>::new();
                for (folder, name) in keys.iter().filter_map(|key| key.rsplit_once('/')) {
                    found.entry(folder).or_default().push(name.to_owned());
                }
                lists.extend(folders.iter().map(|it| found.remove(&**it).unwrap_or_default()));
            } else {
                for folder in folders {
                    lists.push(self.list(folder).await?);
                }
            }
        }
        Ok(lists)
    }
}

impl Ledger {
    /// The lowest unreserved value of those of `counters` that can be read together, by key.
    pub async fn next_unreserved_of_many(
        &self,
        counters: impl Iterator<Item = Counter>,
    ) -> Result<HashMap<String, u64>> {
        let keys: Vec<_> = counters.filter(|it| !it.is_shared).map(|it| it.key).collect();
        let mut found = HashMap::new();
        for keys in keys.chunks(MAX_READ).filter(|keys| keys.len() > 1) {
            let values = self.client.call(self.store().counters(keys)).await?;
            for (key, highest) in keys.iter().zip(values.unwrap_or_default()) {
                found
                    .extend(highest.map(|highest| (key.clone(), (highest as u64).wrapping_add(1))));
            }
        }
        Ok(found)
    }
}
