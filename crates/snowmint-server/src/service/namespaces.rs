//! Reading about namespaces, and changing them.

use snowmint::{
    __private::DefinitionExt, Compliance, Decoded, Definition, Id, Listing, Status, StoreStatus,
};

use super::Service;
use crate::{
    access::{Caller, Scope},
    refusal::Answer,
};

/// Splits an ID of namespace `name`, or says why its IDs have no parts.
pub(crate) fn decode<'a>(definition: &'a Definition, name: &str, id: u64) -> Answer<Decoded<'a>> {
    let layout = definition.layout_of(name)?;
    Ok(definition.decode(id).unwrap_or(layout.decode(id)))
}

impl Service {
    pub async fn list(&self, caller: &Caller) -> Answer<Listing> {
        let mut listing = self.read_store(self.mint.list_all_async()).await?;
        listing.namespaces.retain(|namespace| caller.sees(&namespace.name));
        listing.unreadable.retain(|namespace| caller.sees(&namespace.name));
        Ok(listing)
    }

    pub async fn status(&self, caller: &Caller, name: &str) -> Answer<Status> {
        caller.check_sees(name)?;
        Ok(self.read_store(self.mint.status_async(name)).await?)
    }

    pub async fn store_status(&self, caller: &Caller) -> Answer<StoreStatus> {
        let mut status = self.read_store(self.mint.store_status_async()).await?;
        status.nodes.iter_mut().for_each(|node| caller.retain_visible(&mut node.events));
        Ok(status)
    }

    /// It needs no store if this node has drawn from the namespace.
    pub async fn definition(&self, caller: &Caller, name: &str) -> Answer<Definition> {
        caller.check_sees(name)?;
        Ok(match self.open_generator(name) {
            Some(generator) => generator.definition().clone(),
            None => self.read_store(self.mint.definition_async(name)).await?,
        })
    }

    /// Whether the namespace is new, rather than there already and defined the same.
    pub async fn create(
        &self,
        caller: &Caller,
        name: &str,
        definition: Definition,
    ) -> Answer<bool> {
        caller.check_may(Scope::Admin, name)?;
        let is_new = self.mint.create_async(name, definition.clone()).await?;
        if is_new {
            tracing::info!(by = caller.name(), "created namespace `{name}`: {definition}");
        }
        Ok(is_new)
    }

    pub async fn alter(
        &self,
        caller: &Caller,
        name: &str,
        step: Option<u64>,
        max_step: Option<u64>,
        failover_gap: Option<u64>,
    ) -> Answer<()> {
        caller.check_may(Scope::Admin, name)?;
        let log = |definition: Definition| {
            tracing::info!(by = caller.name(), "altered namespace `{name}`: {definition}");
        };
        if step.or(max_step).is_some() {
            // These are two writes, so a bad gap must be refused before the first.
            if let Some(gap) = failover_gap {
                self.definition(caller, name).await?.with_failover_gap(gap).checked()?;
            }
            log(self.mint.alter_async(name, step, max_step).await?);
        }
        if let Some(gap) = failover_gap {
            log(self.mint.set_failover_gap_async(name, gap).await?);
        }
        Ok(())
    }

    pub async fn advance(&self, caller: &Caller, name: &str, past: Id) -> Answer<Compliance> {
        caller.check_may(Scope::Admin, name)?;
        let compliance = self.mint.advance_async(name, past).await?;
        tracing::info!(by = caller.name(), "advanced namespace `{name}` past {past}");
        Ok(compliance)
    }

    pub async fn retire(&self, caller: &Caller, name: &str) -> Answer<Compliance> {
        caller.check_may(Scope::Admin, name)?;
        let compliance = self.mint.retire_async(name).await?;
        tracing::info!(by = caller.name(), "retired namespace `{name}`");
        Ok(compliance)
    }
}
