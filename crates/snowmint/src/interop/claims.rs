//! Leaf's tree and UidGenerator's table as sources of workers.

use async_trait::async_trait;
use snowmint_core::{__private::LayoutExt, Origin, Result, error, rules::Vacancy};

use super::{Registry, identity, tree::Tree};
use crate::ledger::{Claim, Ledger, Occupancy, WorkerSource};

/// A worker that has been idle for this long is not just waiting for its node to restart.
const ABANDONED_AFTER_MS: i64 = 600_000;
/// One creation may give the unusable worker 0, and one may go to a node with the same address.
const MAX_CREATIONS: usize = 3;

#[async_trait]
impl WorkerSource for Registry {
    fn address(&self) -> &str {
        self.address()
    }

    fn origin(&self) -> Origin {
        Origin::SharedWorkers { place: self.place(), is_kept: matches!(self, Self::Tree(_)) }
    }

    async fn find_vacancy(&self, claim: &mut Claim<'_>) -> Result<Vacancy> {
        identity::adopt(self, claim.ledger, claim.name).await?;
        let owner = Self::owner(claim.ledger.store_id(), claim.name);
        let workers = claim.layout.workers();
        let vacancy = match self {
            Self::Tree(tree) => child_of_tree(tree, &owner, claim).await?,
            Self::Table(table) if table.next().await? < workers => {
                let worker = table.register(&claim.ledger.node.host.name(), &owner).await?;
                Some(Vacancy::unused(worker))
            }
            Self::Table(_) => None,
        };
        let vacancy = vacancy.filter(|vacancy| vacancy.worker < workers);
        let vacancy = vacancy.ok_or_else(|| self.spent(claim.layout))?;
        let what = format!("workers of {}", self.address());
        claim.warn_near_last_worker(vacancy.worker, workers, &what);
        Ok(vacancy)
    }

    async fn check_set_aside(
        &self,
        ledger: &Ledger,
        name: &str,
        first: u64,
        last: u64,
    ) -> Result<()> {
        identity::check_imported(self, ledger, name, first, last).await
    }

    async fn renew(&self, worker: u64, id_time_ms: i64) -> Result<bool> {
        match self {
            Self::Tree(tree) => tree.beat(worker, id_time_ms).await,
            Self::Table(_) => Ok(true),
        }
    }
}

/// This node's own child of the tree, else one that another has abandoned, else a new one.
/// The tree is listed before each creation, so one whose reply was lost is found, not repeated.
async fn child_of_tree(tree: &Tree, owner: &str, claim: &mut Claim<'_>) -> Result<Option<Vacancy>> {
    let (node, layout, request) = (&claim.ledger.node, claim.layout, claim.request);
    let identity = format!("{owner}.{}:{}", node.host.address()?, tree.port);
    for _ in 0..=MAX_CREATIONS {
        let (mut children, next) = tree.list().await?;
        let twice: Vec<_> = children
            .windows(2)
            .filter(|it| it[0].worker == it[1].worker)
            .map(|it| it[0].worker)
            .collect();
        children.retain(|child| !twice.contains(&child.worker));
        children.retain(|child| child.is_usable_by(owner) && child.worker < layout.workers());
        children.retain(|child| !request.held.contains(&child.worker));
        let child_of = |worker| children.iter().find(|child| child.worker == worker);
        let is_mine = |worker| child_of(worker).is_some_and(|it| it.identity() == identity);

        let workers = children.iter().map(|it| it.worker).collect();
        let Occupancy { mut vacant, mut occupied } = claim.read_slots(workers).await?;
        vacant.sort_by_key(|vacancy| vacancy.until);
        occupied.retain(|slot| is_mine(slot.vacancy.worker) && !slot.is_proven);
        let now_ms = node.now().wall_us / 1000;
        let is_spent = next >= layout.workers();
        let is_abandoned = |vacancy: &&Vacancy| {
            let idle_ms = now_ms - layout.unix_ms_of(vacancy.until);
            is_spent || (vacancy.version.is_some() && idle_ms > ABANDONED_AFTER_MS)
        };

        let mine = vacant.iter().find(|vacancy| is_mine(vacancy.worker));
        let best = match (mine, occupied.first()) {
            (Some(vacancy), _) => Some(*vacancy),
            (None, Some(slot)) if tree.succeeds_namesake() => Some(slot.vacancy),
            (None, Some(_)) => return Err(claim.all_taken(&occupied)),
            (None, None) => vacant.iter().find(is_abandoned).copied(),
        };
        if let Some(child) = best.and_then(|best| child_of(best.worker)) {
            tree.note_claim(child);
        }
        if best.is_some() || is_spent {
            return Ok(best);
        }
        if next == 0 {
            tree.announce_start().await?;
        }
        tree.register(&identity, 1, now_ms).await?;
    }
    Err(error!(StoreUnavailable, "others took each new child of {}; try again", tree.address()))
}
