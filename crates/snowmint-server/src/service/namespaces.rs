//! Reading about namespaces, and changing them.

use snowmint::{
    __private::{DefinitionExt, MintExt, Page},
    Compliance, Decoded, Definition, Id, Listing, Mint, Status, StoreStatus,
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
    /// One page of the namespaces that the caller sees and whose names hold `part`, the next page's
    /// `after`, and how many all pages have.
    pub async fn list(
        &self,
        caller: &Caller,
        page: Page,
        part: &str,
    ) -> Answer<(Listing, Option<String>, usize)> {
        let (reader, part) = (caller.clone(), part.trim().to_ascii_lowercase());
        let list = |mint: Mint| async move {
            let mut all = mint.names().await?;
            all.retain(|name| {
                name.starts_with(&page.prefix)
                    && reader.sees(name)
                    && (part.is_empty() || name.to_ascii_lowercase().contains(&part))
            });
            let (names, next) = page.pick(&all, &|_| true);
            Ok((mint.list_of(names).await?, next, all.len()))
        };
        Ok(self.read_store(caller, list).await?)
    }

    pub async fn status(&self, caller: &Caller, name: &str) -> Answer<Status> {
        caller.check_sees(name)?;
        let name = name.to_owned();
        Ok(self.read_store(caller, |mint| async move { mint.status_async(&name).await }).await?)
    }

    pub async fn store_status(&self, caller: &Caller) -> Answer<StoreStatus> {
        let read = |mint: Mint| async move { mint.store_status_async().await };
        let mut status = self.read_store(caller, read).await?;
        status.nodes.iter_mut().for_each(|node| caller.retain_visible(&mut node.events));
        Ok(status)
    }

    /// It needs no store if this node has drawn from the namespace.
    pub async fn definition(&self, caller: &Caller, name: &str) -> Answer<Definition> {
        caller.check_sees(name)?;
        Ok(match self.generators.get(name) {
            Some(generator) => generator.definition().clone(),
            None => self.look_up(caller, name).await?,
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
        let is_new = self.mint().await?.create_async(name, definition.clone()).await?;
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
            log(self.mint().await?.alter_async(name, step, max_step).await?);
        }
        if let Some(gap) = failover_gap {
            log(self.mint().await?.set_failover_gap_async(name, gap).await?);
        }
        Ok(())
    }

    pub async fn advance(&self, caller: &Caller, name: &str, past: Id) -> Answer<Compliance> {
        caller.check_may(Scope::Admin, name)?;
        let compliance = self.mint().await?.advance_async(name, past).await?;
        tracing::info!(by = caller.name(), "advanced namespace `{name}` past {past}");
        Ok(compliance)
    }

    pub async fn delete(&self, caller: &Caller, name: &str) -> Answer<()> {
        caller.check_may(Scope::Admin, name)?;
        self.mint().await?.delete_async(name).await?;
        tracing::info!(by = caller.name(), "deleted namespace `{name}`");
        Ok(())
    }

    pub async fn retire(&self, caller: &Caller, name: &str) -> Answer<Compliance> {
        caller.check_may(Scope::Admin, name)?;
        let compliance = self.mint().await?.retire_async(name).await?;
        tracing::info!(by = caller.name(), "retired namespace `{name}`");
        Ok(compliance)
    }
}
