//! A `segment-table` that is only a name, and so lies in the database that was given as the store.

use std::{sync::Arc, time::Duration};

use snowmint_core::{ErrorKind, Origin, Result};
use tokio::time::{Instant, sleep};

use super::{SegmentTable, table::is_same_in_database, table_url, within};
use crate::{
    Settings,
    ledger::records::{IMPORTS, NamespaceRecord, namespace_key},
    store::{self, MAX_READ, Store},
};

const PAUSE: Duration = Duration::from_millis(250);

/// The store at `url`, and the settings to use it with.
///
/// With a table's name, that database is no store, and nothing is created in it. But once the table
/// has been imported there, its rows lie below IDs that were issued, so the store must be used.
pub(crate) async fn open_store(
    url: &str,
    settings: Settings,
) -> Result<(Arc<dyn Store>, Settings)> {
    let Some(table) = settings.segment_table_url().and_then(|table| url_of_name(url, table)) else {
        return Ok((store::open(url).await?, settings));
    };
    let settings = settings.segment_table(&table);
    settings.check()?;
    let limit = settings.store_call_limit();
    let (place, store) = (SegmentTable::open(&table, limit)?.place(), store::open(url).await?);
    let deadline =
        Instant::now() + Duration::from_micros(settings.start_timeout_us().unsigned_abs());
    loop {
        match has_import(&*store, &place, limit).await {
            Ok(true) => return Ok((store, settings)),
            Err(outage) if outage.kind() == ErrorKind::StoreUnavailable => {
                if Instant::now() >= deadline {
                    return Err(outage);
                }
                sleep(PAUSE).await;
            }
            // Most such databases hold no store. Any other refusal comes again from the table.
            _ => break,
        }
    }
    tokio::time::timeout(limit, store.close()).await.ok();
    Ok((store::open("memory:").await?, settings.storeless()))
}

/// The `segment-table` for an import, which creates a store beside a table that is only a name.
pub(crate) fn open_table_beside(url: &str, settings: &Settings) -> Result<Option<SegmentTable>> {
    let open = |table| {
        let table = url_of_name(url, table).unwrap_or_else(|| table.to_owned());
        SegmentTable::open(&table, settings.store_call_limit())
    };
    settings.segment_table_url().map(open).transpose()
}

fn url_of_name(url: &str, table: &str) -> Option<String> {
    (!table.contains("://")).then(|| table_url(url, table))
}

/// Whether any tag was imported into `store` from `place`. It only reads.
async fn has_import(store: &dyn Store, place: &str, limit: Duration) -> Result<bool> {
    let address = store.address();
    for names in within(limit, &address, store.list(IMPORTS)).await?.chunks(MAX_READ) {
        let keys: Vec<_> = names.iter().map(|name| namespace_key(name)).collect();
        for record in within(limit, &address, store.read(&keys)).await?.into_iter().flatten() {
            let origin = serde_json::from_str(&record.body).map(|it: NamespaceRecord| it.origin);
            // One that cannot be read may be from there, and the store will refuse just that one.
            let is_from_there =
                |from: Option<&str>| from.is_some_and(|it| is_same_in_database(it, place));
            if origin.as_ref().map(Origin::place).map_or(true, is_from_there) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}
