//! Claims in a namespace whose workers another system hands out. That only picks the slot.

use snowmint_core::{
    __private::LayoutExt,
    Layout, Result, error,
    rules::{SlotRequest, Vacancy},
};

use super::{Ledger, Search, claims::all_taken};
use crate::interop::{Registry, Tree};

/// A worker that has been idle for this long is not just waiting for its node to restart.
const ABANDONED_AFTER_MS: i64 = 600_000;
/// One creation may give the unusable worker 0, and one may go to a node with the same address.
const MAX_CREATIONS: usize = 3;

impl Ledger {
    pub(super) async fn shared_worker(
        &self,
        name: &str,
        registry: &Registry,
        layout: &Layout,
        request: &SlotRequest,
        search: &mut Search,
    ) -> Result<Vacancy> {
        let vacancy = match registry {
            Registry::Tree(tree) => self.kept_worker(name, tree, layout, request, search).await?,
            Registry::Table(table) if table.next().await? < layout.workers() => {
                let owner = Registry::owner(self.store_id(), name);
                let worker = table.register(&self.node.host.name(), &owner).await?;
                Some(Vacancy::unused(worker))
            }
            Registry::Table(_) => None,
        };
        let workers = layout.workers();
        let vacancy = vacancy.filter(|vacancy| vacancy.worker < workers);
        let vacancy = vacancy.ok_or_else(|| registry.spent(layout))?;
        let what = format!("workers of {}", registry.address());
        self.warn_near_last_worker(name, vacancy.worker, workers, &what);
        Ok(vacancy)
    }

    /// This node's own child of the tree, else one that another has abandoned, else a new one.
    /// The tree is listed before each creation, so one whose reply was lost is found, not repeated.
    async fn kept_worker(
        &self,
        name: &str,
        tree: &Tree,
        layout: &Layout,
        request: &SlotRequest,
        search: &mut Search,
    ) -> Result<Option<Vacancy>> {
        let owner = Registry::owner(self.store_id(), name);
        let identity = format!("{owner}.{}:{}", self.node.host.address()?, tree.port);
        for _ in 0..=MAX_CREATIONS {
            let (mut children, next) = tree.list().await?;
            children.retain(|child| child.is_usable_by(&owner) && child.worker < layout.workers());
            children.retain(|child| !request.held.contains(&child.worker));
            let child_of = |worker| children.iter().find(|child| child.worker == worker);
            let is_mine = |worker| child_of(worker).is_some_and(|it| it.identity() == identity);

            let (workers, mut occupied) =
                (children.iter().map(|it| it.worker).collect(), Vec::new());
            let mut vacant = self.read_slots(name, layout, workers, search, &mut occupied).await?;
            vacant.sort_by_key(|vacancy| vacancy.until);
            occupied.retain(|slot| is_mine(slot.vacancy.worker) && !slot.is_proven);
            let now_ms = self.node.now().wall_us / 1000;
            let is_spent = next >= layout.workers();
            let is_abandoned = |vacancy: &&Vacancy| {
                let idle_ms = now_ms - layout.unix_ms_of(vacancy.until);
                is_spent || (vacancy.version.is_some() && idle_ms > ABANDONED_AFTER_MS)
            };

            let mine = vacant.iter().find(|vacancy| is_mine(vacancy.worker));
            let best = match (mine, occupied.first()) {
                (Some(vacancy), _) => Some(*vacancy),
                (None, Some(slot)) if tree.succeeds_namesake() => Some(slot.vacancy),
                (None, Some(_)) => return Err(all_taken(name, request, &occupied)),
                (None, None) => vacant.iter().find(is_abandoned).copied(),
            };
            if let Some(child) = best.and_then(|best| child_of(best.worker)) {
                tree.note_claim(child);
            }
            if best.is_some() || is_spent {
                return Ok(best);
            }
            if next == 0 {
                tracing::warn!(
                    "starting {}; if Leaf has ever run, that is not its tree, and IDs can repeat",
                    tree.address()
                );
            }
            tree.register(&identity, 1, now_ms).await?;
        }
        Err(error!(StoreUnavailable, "others took each new child of {}; try again", tree.address()))
    }
}
