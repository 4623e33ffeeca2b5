//! From another system's registry of workers to the store's reusable slots.
//!
//! The namespace gets a block of workers that no old node ever had, registered in the old system so
//! that none ever will. Then it does not matter how far ahead an old node's time has run, or
//! whether old nodes go on running.

use snowmint_core::{
    __private::DefinitionExt, Definition, Id, Layout, Origin, Result, error, refuse,
    time::show_time,
};

use super::{
    Import, Outcome,
    Progress::{Done, Planned, Settled},
    find,
    proposal::propose,
};
use crate::{
    Namespace,
    interop::{
        Interop, Registry, identity,
        registry::{OURS, SET_ASIDE},
    },
    ledger::Ledger,
};

/// A Leaf node may issue IDs for a little while after its last heartbeat.
const AFTER_LAST_BEAT_MS: i64 = 10_000;

/// One namespace's import.
struct WorkerImport<'a> {
    ledger: &'a Ledger,
    registry: &'a Registry,
    name: &'a str,
    layout: &'a Layout,
    /// The mark on the block's entries.
    owner: String,
    now_ms: i64,
}

impl Import {
    pub(super) async fn import_workers(
        &self,
        ledger: &Ledger,
        interop: &Interop,
        name: &str,
    ) -> Outcome {
        let registry = interop.registry(name)?;
        let registry = registry.ok_or_else(|| error!(InvalidInput, "it has no worker-source"))?;
        let known = find(ledger, name).await?.map(|entry| entry.namespace);
        let layout = &self.layout_of(name, known.as_ref(), &registry)?;
        let block = match known.as_ref().map(|known| known.definition.origin()) {
            Some(Origin::Imported { workers, .. }) => *workers,
            _ => None,
        };
        let (owner, now_ms) =
            (Registry::owner(ledger.store_id(), name), ledger.client.now_ms().await?);
        if self.is_back {
            if let Some((first, last)) = block
                && let Some(old) = registry.strangers(&owner, first..=last).await?.first()
            {
                refuse!(
                    Conflict,
                    "`{name}` uses workers {first} to {last}, and an old node would take one of them \
                     again through {}; remove each such child from {} before any old node starts",
                    old.child.name,
                    registry.address()
                );
            }
            if let Some((first, last)) = block {
                identity::check_imported(&registry, ledger, name, first, last).await?;
            }
            let all_clear = "old nodes get other workers, so they may start at any time";
            return Ok((Settled, all_clear.into()));
        }
        if layout.end_ms() <= now_ms {
            let past = match self.past {
                Some(past) => past,
                None => last_possible(layout, registry.next().await?)?,
            };
            refuse!(Exhausted, "{}", propose(name, layout, past, self.past.is_some(), now_ms));
        }
        match block {
            None => _ = identity::check_shared(&registry, ledger, name).await?,
            // Other workers are the way out when an old node has come back on one of these.
            Some(_) if self.gone.is_some() => {}
            Some((first, last)) => {
                identity::check_imported(&registry, ledger, name, first, last).await?
            }
        }
        let mut caution = "";
        if let Registry::Tree(tree) = &*registry
            && registry.next().await? == 0
        {
            tree.check_name().await?;
            caution = "; that starts the tree, so if Leaf has ever run, correct its name and hosts";
        }
        let this = WorkerImport { ledger, registry: &registry, name, layout, owner, now_ms };

        let (floor, remark) = match self.gone {
            Some(gone) => (Some(this.floor_over(gone, self.past).await?), String::new()),
            None => this.floor_for_order(self.past),
        };
        let floor = floor.filter(|&floor| known.as_ref().and_then(|it| it.floor) < Some(floor));
        let above = floor.map(|floor| format!(", with IDs above {floor}")).unwrap_or_default();
        let using = |(first, last)| format!("workers {first} to {last}{above}{remark}");
        let workers = match (self.gone.or(block), self.is_confirmed) {
            (Some(workers), _) if block == Some(workers) && floor.is_none() => {
                return Ok((Settled, format!("imported with {}", using(workers))));
            }
            (Some(workers), _) => workers,
            (None, false) => this.foresee_block(self.workers).await?,
            (None, true) => this.set_block_aside(self.workers).await?,
        };
        let whose = match self.gone {
            Some(_) => "whose nodes are declared gone from",
            None => "which no old node has had, and set them aside in",
        };
        let (first, last) = workers;
        let action = format!(
            "give `{name}` workers {first} to {last}, {whose} {}{above}{remark}{caution}",
            registry.address()
        );
        let origin = Origin::Imported { place: registry.place(), workers: Some(workers) };
        let definition =
            Definition::snowflake().with_layout(layout.clone()).with_origin(origin).checked()?;
        if self.is_confirmed {
            if self.gone.is_some() {
                registry.mark_reused(&this.owner, workers, now_ms).await?;
            }
            ledger.namespaces.take_over(name, &definition, floor).await?;
        }
        Ok((if self.is_confirmed { Done } else { Planned }, action))
    }

    fn layout_of(&self, name: &str, known: Option<&Namespace>, from: &Registry) -> Result<Layout> {
        let Some(Namespace { definition, .. }) = known else {
            return match (&self.layout, from) {
                (Some(layout), _) => Ok(layout.clone()),
                (None, Registry::Tree(_)) => "leaf".parse(),
                (None, Registry::Table(_)) => refuse!(
                    InvalidInput,
                    "the store has no `{name}` yet; give the old generator's --layout, --tick and \
                     --epoch"
                ),
            };
        };
        let is_same = |layout: &&Layout| self.layout.as_ref().is_none_or(|given| given == *layout);
        let is_from_there = definition.origin().place() == Some(&from.place());
        definition.layout().filter(is_same).filter(|_| is_from_there).cloned().ok_or_else(|| {
            error!(
                Conflict,
                "the store has `{name}` with another layout or source ({definition}); choose \
                 another name, or correct the flags"
            )
        })
    }
}

impl WorkerImport<'_> {
    /// The longest run of neighbouring workers that is set aside already, if it has `count`.
    async fn find_block(&self, count: u64) -> Result<Option<(u64, u64)>> {
        let mark = self.mark();
        let mut workers = match self.registry {
            Registry::Table(table) => table.workers_of(&mark).await?,
            Registry::Tree(tree) => {
                let children = tree.list().await?.0.into_iter();
                children.filter(|child| child.is_usable_by(&mark)).map(|c| c.worker).collect()
            }
        };
        workers.retain(|&worker| worker < self.layout.workers());
        workers.sort_unstable();
        let run = workers.chunk_by(|a, b| a + 1 == *b).find(|run| run.len() as u64 >= count);
        Ok(run.and_then(|run| Some((*run.first()?, *run.last()?))))
    }

    async fn foresee_block(&self, count: u64) -> Result<(u64, u64)> {
        if let Some(block) = self.find_block(count).await? {
            return Ok(block);
        }
        let first = self.registry.next().await?.max(1);
        match self.layout.workers().saturating_sub(first) {
            0 => Err(self.registry.spent(self.layout)),
            left if left < count => refuse!(
                Exhausted,
                "{} has {left} workers left, not {count}; lower --new-workers, or name those of \
                 nodes that are gone for good with --gone FIRST-LAST",
                self.registry.address()
            ),
            _ => Ok((first, first + count - 1)),
        }
    }

    async fn set_block_aside(&self, count: u64) -> Result<(u64, u64)> {
        if let Some(block) = self.find_block(count).await? {
            return Ok(block);
        }
        self.foresee_block(count).await?;
        match self.registry {
            Registry::Table(table) => table.register_many("snowmint", &self.mark(), count).await?,
            Registry::Tree(tree) => {
                let unusable = u64::from(self.registry.next().await? == 0);
                let identity = format!("{}:0", self.mark());
                tree.register(&identity, count + unusable, self.now_ms).await?;
            }
        }
        self.find_block(count).await?.ok_or_else(|| {
            error!(
                Conflict,
                "{} did not give {count} neighbouring workers within the layout; import again, or \
                 if its numbers always skip, go on sharing it",
                self.registry.address()
            )
        })
    }

    fn mark(&self) -> String {
        format!("{}{SET_ASIDE}", self.owner)
    }

    /// The floor above everything that the old nodes on these workers can have issued.
    async fn floor_over(&self, (first, last): (u64, u64), past: Option<Id>) -> Result<Id> {
        let (address, layout) = (self.registry.address(), self.layout);
        let handed_out = self.registry.next().await?.min(layout.workers());
        if last >= handed_out {
            refuse!(
                InvalidInput,
                "{address} has handed out only workers below {handed_out}, and may yet give {last} \
                 to a new node; lower --gone"
            );
        }
        if past.is_none() && matches!(self.registry, Registry::Table(_)) {
            refuse!(
                InvalidInput,
                "a cached generator's time runs ahead of the clock, and the table does not show how \
                 far; with --gone, give the highest ID in use as --past"
            );
        }
        let beats = self.registry.strangers(&self.owner, first..=last).await?;
        // Silence proves nothing of these: any node of that store may take them up at any time.
        let taken = match self.registry {
            Registry::Table(table) => table.set_aside_by_another(&self.mark(), first, last).await?,
            Registry::Tree(_) => {
                beats.iter().find(|it| it.child.name.starts_with(OURS)).map(|it| it.child.worker)
            }
        };
        let reused = self.registry.reused().await?.into_iter().find_map(|(owner, (from, to))| {
            (owner != self.owner && from <= last && first <= to).then_some(from.max(first))
        });
        if let Some(worker) = taken.or(reused) {
            refuse!(
                Conflict,
                "worker {worker} belongs to another Snowmint store or namespace; leave it out of \
                 --gone, or if that is never used again, remove its entry from {address}"
            );
        }
        if let Some(beat) = beats.iter().find(|beat| beat.is_recent(self.now_ms)) {
            refuse!(
                Conflict,
                "{} is not gone: its last heartbeat was at {}; stop it and wait 30s, or leave its \
                 worker out of --gone",
                beat.child.name,
                show_time(beat.written_ms)
            );
        }
        let beaten_ms =
            beats.iter().map(|beat| beat.timestamp_ms.saturating_add(AFTER_LAST_BEAT_MS));
        let past_ms = past.map(|past| layout.decode(past).unix_ms());
        let used_ms = beaten_ms.chain(past_ms).fold(self.now_ms, i64::max);
        if used_ms > self.latest_floor_ms() {
            refuse!(
                Conflict,
                "the old nodes' time has run ahead to {}, which is further than max-lead; import \
                 without --gone, or then",
                show_time(used_ms)
            );
        }
        let tick = (used_ms - layout.epoch_ms()).max(0) / layout.tick().as_millis() as i64;
        layout.compose(tick as u64, layout.workers() - 1, layout.ids_per_tick() - 1)
    }

    /// On workers of its own, a namespace needs a floor only to sort after the old IDs.
    fn floor_for_order(&self, past: Option<Id>) -> (Option<Id>, String) {
        match past.map(|past| self.layout.decode(past).unix_ms()) {
            Some(past_ms) if past_ms > self.latest_floor_ms() => {
                let until = show_time(past_ms);
                (None, format!("; new IDs differ from the old, but sort below some until {until}"))
            }
            _ => (past, String::new()),
        }
    }

    fn latest_floor_ms(&self) -> i64 {
        self.now_ms + self.ledger.node.settings.max_lead_us(self.name) / 1000
    }
}

/// The highest ID that the workers below `next_worker` can have issued.
fn last_possible(layout: &Layout, next_worker: u64) -> Result<Id> {
    let worker = next_worker.clamp(1, layout.workers()) - 1;
    layout.compose(layout.ticks() - 1, worker, layout.ids_per_tick() - 1)
}
