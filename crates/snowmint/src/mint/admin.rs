//! Creating and changing namespaces.

use std::{ops::RangeInclusive, time::Duration};

use pollster::block_on;
use snowmint_core::{
    __private::{DefinitionExt, LayoutExt},
    Definition, Id, Layout, Result, check_name, refuse,
    rules::Fetch,
    time::{show_micros, show_time},
};
use tokio::time::{Instant, sleep};

use super::{Mint, serials::check_has_ids};
use crate::{
    Compliance,
    entry::Entry,
    keeper::Keeper,
    ledger::{Counter, Ledger, Recovery},
};

/// Three heartbeats.
const COMPLIANCE_WAIT: Duration = Duration::from_secs(6);
const COMPLIANCE_POLL: Duration = Duration::from_millis(200);

impl Mint {
    /// Creates a namespace, and returns whether it is new.
    ///
    /// Every node can call it at its start: it does nothing if the namespace exists with the same
    /// definition, and refuses if the definition differs.
    pub fn create(&self, name: &str, definition: Definition) -> Result<bool> {
        block_on(self.create_async(name, definition))
    }

    /// [`create`](Self::create), without blocking.
    pub async fn create_async(&self, name: &str, definition: Definition) -> Result<bool> {
        let (name, definition) = (checked(name)?, definition.checked()?);
        let interop = self.0.interop.clone();
        self.run(|keeper| async move {
            check_can_issue(&keeper, &definition)?;
            let definition = interop.adapt(&name, definition)?;
            let ledger = keeper.generations.for_administration().await?;
            let is_new = ledger.namespaces.create(&name, definition.clone()).await?;
            interop.warn_of_unused_sources(&ledger, &name, &definition).await;
            if is_new {
                // Nodes that missed the end of an earlier namespace of this name still know that.
                let entry = ledger.namespaces.get(&name).await?;
                if entry.deletions > 0 {
                    keeper.directory.learn(&entry);
                    ledger.announce_change().await?;
                }
                interop.note_creation(&ledger, &name, &definition).await;
            }
            Ok(is_new)
        })
        .await
    }

    /// What [`create`](Self::create) would store for a new namespace. It changes nothing.
    pub(crate) fn check_may_create(
        &self,
        name: &str,
        definition: Definition,
    ) -> Result<Definition> {
        let (name, interop) = (checked(name)?, self.0.interop.clone());
        block_on(self.run(|keeper| async move {
            check_can_issue(&keeper, &definition)?;
            let (definition, namespaces) =
                (interop.adapt(&name, definition)?, &keeper.ledger.namespaces);
            namespaces.check_hides_no_row(&name, &definition).await?;
            namespaces.check_may_create(&name, &definition).await.map(|()| definition)
        }))
    }

    /// Changes a segment namespace's step, its max-step or both. Running nodes follow in seconds.
    ///
    /// `None` leaves a value as it is. It returns the new definition.
    pub fn alter(
        &self,
        name: &str,
        step: Option<u64>,
        max_step: Option<u64>,
    ) -> Result<Definition> {
        block_on(self.alter_async(name, step, max_step))
    }

    /// [`alter`](Self::alter), without blocking.
    pub async fn alter_async(
        &self,
        name: &str,
        step: Option<u64>,
        max_step: Option<u64>,
    ) -> Result<Definition> {
        let name = checked(name)?;
        self.run(|keeper| async move {
            let ledger = keeper.generations.for_administration().await?;
            let old = ledger.namespaces.get(&name).await?;
            old.check_active()?;
            let new = max_step
                .into_iter()
                .fold(old.namespace.definition.clone(), Definition::with_max_step);
            // The default gap of a serial with no date follows its step.
            let new = step.into_iter().fold(new, Definition::with_step);
            keeper.generations.check_gap_change(&old.namespace.definition, &new).await?;
            Recovery::skip_before_gap_shrinks(&ledger, &old.namespace, &new).await?;
            let entry = ledger.namespaces.alter(&name, step, max_step).await?;
            if let Some(recovery) = Recovery::of(&ledger, &entry.namespace) {
                recovery.widen_skip(&old.namespace.definition).await?;
            }
            keeper.directory.learn(&entry);
            ledger.announce_change().await?;
            Ok(entry.namespace.definition)
        })
        .await
    }

    /// Makes every later ID of a namespace higher than `past`, as when rows exist already.
    ///
    /// It waits until the live nodes have dropped what they hold below that, and names any that
    /// have not. A Snowflake ID more than `max-lead` in the future is refused.
    pub fn advance(&self, name: &str, past: Id) -> Result<Compliance> {
        block_on(self.advance_async(name, past))
    }

    /// [`advance`](Self::advance), without blocking.
    pub async fn advance_async(&self, name: &str, past: Id) -> Result<Compliance> {
        let name = checked(name)?;
        self.run(|keeper| async move {
            let ledger = keeper.generations.for_administration().await?;
            let entry = ledger.namespaces.get(&name).await?;
            entry.check_active()?;
            let definition = &entry.namespace.definition;
            check_has_ids(&name, definition)?;
            if past > definition.last_id() {
                let last = definition.last_id();
                refuse!(InvalidInput, "{past} is above the highest ID of `{name}`, {last}");
            }
            if let Some(layout) = definition.layout() {
                check_snowflake_floor(&keeper, &name, layout, past)?;
            } else {
                let counter = Counter::of_ids(&name, definition);
                ledger.counters.restore_if_lost(&counter, past.as_u64() + 1).await?;
            }
            let follows_a_loss = match Recovery::of(&ledger, &entry.namespace) {
                Some(recovery) => recovery.skip_before_advance().await?,
                None => false,
            };
            let entry = ledger.namespaces.advance(&entry, past).await?;
            if let Some(recovery) =
                Recovery::of(&ledger, &entry.namespace).filter(|_| follows_a_loss)
            {
                recovery.skip_past_floor().await?;
            }
            announce(&keeper, &ledger, &entry).await
        })
        .await
    }

    /// Stops a namespace for good. Its name stays taken, so that its IDs cannot come again.
    ///
    /// It waits until the live nodes have stopped, and names any that have not.
    pub fn retire(&self, name: &str) -> Result<Compliance> {
        block_on(self.retire_async(name))
    }

    /// [`retire`](Self::retire), without blocking.
    pub async fn retire_async(&self, name: &str) -> Result<Compliance> {
        let name = checked(name)?;
        self.run(|keeper| async move {
            let ledger = keeper.generations.for_administration().await?;
            announce(&keeper, &ledger, &ledger.namespaces.retire(&name).await?).await
        })
        .await
    }

    /// Makes `advance` and `retire` wait for this node, and [`floor`](Self::floor) follow them.
    pub(crate) fn follow(&self, name: &str) -> Result<()> {
        let name = checked(name)?;
        block_on(self.run(|keeper| keeper.read_definition(name)))
    }

    /// The lowest ID that may be issued, as last heard. It fails if none may be.
    pub(crate) fn floor(&self, name: &str) -> Result<u64> {
        let entry = block_on(self.keeper()?.directory.look_up(name))?;
        entry.check_active().map(|()| entry.namespace.floor.map_or(0, |past| past.as_u64() + 1))
    }

    /// Exactly `count` IDs of a segment or counter, with nothing reserved ahead.
    pub(crate) fn reserve(&self, name: &str, count: u64) -> Result<RangeInclusive<u64>> {
        block_on(self.reserve_async(name, count))
    }

    pub(crate) async fn reserve_async(
        &self,
        name: &str,
        count: u64,
    ) -> Result<RangeInclusive<u64>> {
        let name = checked(name)?;
        self.run(|keeper| async move {
            let ledger = keeper.generations.afresh().await?;
            let entry = ledger.namespaces.get(&name).await?;
            entry.check_active()?;
            let definition = &entry.namespace.definition;
            check_has_ids(&name, definition)?;
            if definition.layout().is_some() || count == 0 {
                refuse!(InvalidInput, "{count} IDs of `{name}` cannot be reserved as one range");
            }
            keeper.node.settings.warn_of_idle(&name, definition);
            if let Some(recovery) = Recovery::of(&ledger, &entry.namespace) {
                recovery.resume(None).await?;
            }
            ledger.namespaces.mark_drawn(&name, definition, entry.deletions).await?;
            let seen_until = entry.namespace.floor.map_or(0, |past| past.as_u64() + 1);
            let fetch = Fetch { count, raise_to: None, seen_until };
            let range =
                ledger.counters.reserve(&Counter::of_ids(&name, definition), fetch, count).await?;
            Ok(range.first..=range.first + range.len - 1)
        })
        .await
    }
}

pub(super) fn checked(name: &str) -> Result<String> {
    check_name(name).map(|()| name.to_owned())
}

fn check_can_issue(keeper: &Keeper, definition: &Definition) -> Result<()> {
    if let Some(layout) = definition.layout() {
        layout.check_covers(keeper.node.now().wall_us / 1000)?;
    }
    if definition.pattern().is_some() && !keeper.ledger.client.has_generations() {
        let address = keeper.ledger.address();
        refuse!(StoreRefused, "the store at {address} has no serials; upgrade its servers");
    }
    Ok(())
}

fn check_snowflake_floor(keeper: &Keeper, name: &str, layout: &Layout, past: Id) -> Result<()> {
    if layout.fields().first().is_some_and(|field| field.name() != "time") {
        refuse!(
            InvalidInput,
            "layout `{layout}` does not start with time, so no moment puts every later ID above \
             {past}; create another namespace"
        );
    }
    let (unix_ms, now_ms) = (layout.decode(past).unix_ms(), keeper.node.now().wall_us / 1000);
    let max_lead_us = keeper.node.settings.max_lead_us(name);
    if unix_ms - now_ms > max_lead_us / 1000 {
        refuse!(
            InvalidInput,
            "under layout `{layout}`, {past} is from {}, which is further ahead than max-lead ({}); \
             see that the ID is right, or create a namespace with an earlier epoch",
            show_time(unix_ms),
            show_micros(max_lead_us)
        );
    }
    Ok(())
}

/// Tells all nodes of a change, and waits for the live ones to confirm it.
pub(super) async fn announce(
    keeper: &Keeper,
    ledger: &Ledger,
    entry: &Entry,
) -> Result<Compliance> {
    keeper.directory.learn(entry);
    await_nodes(keeper, ledger.announce_change().await?).await
}

/// Waits for the live nodes to confirm the store's `revision`.
pub(super) async fn await_nodes(keeper: &Keeper, revision: u64) -> Result<Compliance> {
    let deadline = Instant::now() + COMPLIANCE_WAIT;
    let mut nodes = keeper.ledger.nodes.all_live().await?;
    nodes.remove(&keeper.node.id);
    loop {
        nodes.retain(|_, node| node.value.revision < revision);
        if nodes.is_empty() || Instant::now() >= deadline {
            let lagging_nodes = nodes.into_values().map(|node| node.value.label).collect();
            return Ok(Compliance { lagging_nodes });
        }
        sleep(COMPLIANCE_POLL).await;
        nodes = keeper.ledger.nodes.get_many(nodes.into_keys().collect()).await?;
    }
}
