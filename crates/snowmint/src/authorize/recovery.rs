//! A remote node follows the same rules of recovery as any other, but a recovery costs every
//! namespace a gap. So the server carries it out first, and the node finds it done.

use snowmint_core::{ErrorKind, Result, error, rules::Generation};

use super::{Authorized, MAX_AHEAD_MS, Request};
use crate::{
    ledger::{
        Recovery,
        records::{FailoverRecord, GENERATION, STORE, failover_key},
    },
    store::{Fence, Lineage},
};

/// Refuses a fence that no node would send, since its parts go into a statement.
pub(super) fn check_fence(fence: &Fence) -> Result<()> {
    let is_of = |text: &str, others: &str| {
        text.len() <= 200 && text.chars().all(|c| c.is_ascii_alphanumeric() || others.contains(c))
    };
    let is_valid = [STORE, GENERATION].contains(&&*fence.key)
        && is_of(&fence.prefix, "{\":")
        && fence.lineage.as_ref().is_none_or(|lineage| is_of(lineage, "._:-/"));
    is_valid.then_some(()).ok_or_else(|| {
        error!(InvalidInput, "the call's `fence` is not valid; if the caller is newer, upgrade")
    })
}

impl Request<'_> {
    pub(super) async fn lineage(&self) -> Result<Option<Lineage>> {
        // If the policy is to refuse, the node learns that from the record.
        let ledger = self.generations.for_administration().await?;
        self.served.put_back(&ledger, self.generations.changes()).await?;
        let client = &self.ledger.client;
        client.call(client.store().lineage()).await
    }

    /// Brings a namespace into the server's generation, if it exists.
    pub(super) async fn resume(&self, name: &str) -> Result<()> {
        let ledger = self.generations.current().await?;
        match ledger.namespaces.get(name).await {
            Ok(entry) => {
                self.served.remember(&entry);
                match Recovery::of(&ledger, &entry.namespace) {
                    Some(recovery) => recovery.resume(None).await.map(drop),
                    None => Ok(()),
                }
            }
            Err(unknown) if unknown.kind() == ErrorKind::UnknownNamespace => Ok(()),
            Err(failure) => Err(failure),
        }
    }

    pub(super) async fn write_generation(
        &self,
        expected: Option<i64>,
        generation: Generation,
    ) -> Authorized<Option<i64>> {
        self.caller.check_may_administer("run `snowmint recover`, or set the store's policy")?;
        self.caller.check(self.caller.covers_all(), || {
            "does not cover every namespace, and so may not run `snowmint recover`, or set the \
             store's policy; ask an administrator"
                .to_owned()
        })?;
        self.generations.check_has_store()?;
        Ok(self.ledger.client.write(GENERATION, expected, &generation).await?)
    }

    /// Any node may raise the horizon. An administrator may also set the gap and raise the floor.
    pub(super) async fn write_failover(
        &self,
        name: &str,
        expected: Option<i64>,
        new: FailoverRecord,
    ) -> Authorized<Option<i64>> {
        self.caller.check_covers(name)?;
        let (client, key) = (&self.ledger.client, failover_key(name));
        let (version, old) = client.read_or_default::<FailoverRecord>(&key).await?;
        if version != expected {
            return Ok(None);
        }
        let keeps = |(span, until): (&i64, &i64)| new.horizons.get(span) >= Some(until);
        let is_raise = !new.horizons.is_empty()
            && old.horizons.iter().all(keeps)
            && new.horizons.iter().all(|(span, until)| {
                old.horizons.get(span) == Some(until)
                    || (span % 60_000 == 0 && *span <= 2 * MAX_AHEAD_MS)
            })
            && new == FailoverRecord { horizons: new.horizons.clone(), ..old };
        if is_raise {
            self.namespace(name).await?;
        } else {
            self.caller.check_may_administer(&format!("change how `{name}` recovers"))?;
        }
        Ok(client.write(&key, expected, &new).await?)
    }
}
