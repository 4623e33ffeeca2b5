//! What an operator does about a store that may have lost writes.

use snowmint::{Compliance, FailoverPolicy};

use super::Service;
use crate::{access::Caller, refusal::Answer};

impl Service {
    pub async fn recover(&self, caller: &Caller) -> Answer<Compliance> {
        caller.check_may_administer_store()?;
        let compliance = self.mint().await?.recover_async().await?;
        tracing::info!(by = caller.name(), "recovered the store");
        Ok(compliance)
    }

    pub async fn set_failover_policy(&self, caller: &Caller, policy: FailoverPolicy) -> Answer<()> {
        caller.check_may_administer_store()?;
        self.mint().await?.set_failover_policy_async(policy).await?;
        tracing::info!(by = caller.name(), "set the store's fail-over policy to `{policy}`");
        Ok(())
    }
}
