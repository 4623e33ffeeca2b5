//! A remote node gets the key of each namespace that it may issue from, and never the store's.

use serde_json::json;

use super::{Authorized, Request};
use crate::{
    ledger::records::{PrefixRecord, prefix_key},
    store::Record,
};

impl Request<'_> {
    pub(super) async fn show_codec(&self, name: &str) -> Authorized<Option<Record>> {
        self.caller.check_may_reserve()?;
        self.namespace(name).await?;
        let codec = self.ledger.namespaces.prefixes().codec_record(name).await?;
        Ok(codec.map(|codec| Record { version: 0, written_ms: 0, body: json!(codec).to_string() }))
    }

    /// A prefix is never rewritten, and it names the server's key whatever the caller says.
    pub(super) async fn write_prefix(
        &self,
        name: &str,
        expected: Option<i64>,
        PrefixRecord { prefix, .. }: PrefixRecord,
    ) -> Authorized<Option<i64>> {
        self.caller.check_covers(name)?;
        self.caller.check_may_administer(&format!("give `{name}` public IDs"))?;
        let prefixes = self.ledger.namespaces.prefixes();
        if expected.is_some() || prefixes.get(name).await?.is_some() {
            return Ok(None);
        }
        prefixes.set(name, &prefix).await?;
        tracing::info!(by = self.caller.name, "gave namespace `{name}` the prefix `{prefix}`");
        let record = self.ledger.client.read_text(&[prefix_key(name)]).await?.pop().flatten();
        Ok(record.map(|record| record.version))
    }
}
