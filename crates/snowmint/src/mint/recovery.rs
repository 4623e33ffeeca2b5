//! What an operator does about a store that may have lost writes, and is told of it.

use pollster::block_on;
use snowmint_core::{
    __private::DefinitionExt,
    Definition, Result,
    rules::{FailoverPolicy, Generation},
};

use super::{
    Mint,
    admin::{await_nodes, checked},
};
use crate::{Compliance, GenerationStatus, keeper::Keeper, ledger::Recovery};

impl Mint {
    /// Skips all that the store may have granted and forgotten, in every namespace.
    ///
    /// Nodes do this by themselves when they can tell that the database is another. Call it after a
    /// restore that they cannot notice, or when the policy is [`FailoverPolicy::Refuse`]. It waits
    /// until the live nodes have heard, and names any that have not.
    pub fn recover(&self) -> Result<Compliance> {
        block_on(self.recover_async())
    }

    /// [`recover`](Self::recover), without blocking.
    pub async fn recover_async(&self) -> Result<Compliance> {
        let interop = self.0.interop.clone();
        self.run(|keeper| async move {
            let ledger = keeper.generations.recover().await?;
            if let Err(cause) = interop.follow_moved_tables(&ledger).await {
                tracing::warn!("worker-source could not be checked: {cause}");
            }
            await_nodes(&keeper, ledger.announce_change().await?).await
        })
        .await
    }

    /// Sets what all of the store's nodes do when its database may have lost writes.
    pub fn set_failover_policy(&self, policy: FailoverPolicy) -> Result<()> {
        block_on(self.set_failover_policy_async(policy))
    }

    /// [`set_failover_policy`](Self::set_failover_policy), without blocking.
    pub async fn set_failover_policy_async(&self, policy: FailoverPolicy) -> Result<()> {
        self.run(|keeper| async move { keeper.generations.set_policy(policy).await }).await
    }

    /// Changes how many numbers a recovery skips in a namespace. It returns the new definition.
    pub fn set_failover_gap(&self, name: &str, gap: u64) -> Result<Definition> {
        block_on(self.set_failover_gap_async(name, gap))
    }

    /// [`set_failover_gap`](Self::set_failover_gap), without blocking.
    pub async fn set_failover_gap_async(&self, name: &str, gap: u64) -> Result<Definition> {
        let name = checked(name)?;
        self.run(|keeper| async move {
            let ledger = keeper.generations.for_administration().await?;
            let entry = ledger.namespaces.get(&name).await?;
            entry.check_active()?;
            let new = entry.namespace.definition.clone().with_failover_gap(gap).checked()?;
            keeper.generations.check_gap_change(&entry.namespace.definition, &new).await?;
            Recovery::skip_before_gap_shrinks(&ledger, &entry.namespace, &new).await?;
            let (old, entry) =
                (entry.namespace.definition, ledger.namespaces.set_gap(&name, gap).await?);
            if let Some(recovery) = Recovery::of(&ledger, &entry.namespace) {
                recovery.widen_skip(&old).await?;
            }
            keeper.directory.learn(&entry);
            ledger.announce_change().await?;
            Ok(entry.namespace.definition)
        })
        .await
    }
}

/// The store's generation as it is now, unless it has none. Nothing is recovered.
pub(super) async fn generation_status(keeper: &Keeper) -> Result<Option<GenerationStatus>> {
    if !keeper.ledger.client.has_generations() {
        return Ok(None);
    }
    let look = keeper.generations.look().await?;
    let lineage = look.lineage.map(|lineage| lineage.text);
    let describe = |stored: Generation| GenerationStatus {
        number: stored.number,
        started_ms: (stored.number > 0 && stored.started_ms > 0).then_some(stored.started_ms),
        cause: (stored.number > 0).then_some(stored.cause),
        policy: stored.policy,
        is_protected: lineage.is_some(),
        awaits_recovery: lineage
            .as_ref()
            .zip(stored.lineage)
            .is_some_and(|(now, then)| *now != then),
    };
    Ok(look.stored?.map(describe))
}
