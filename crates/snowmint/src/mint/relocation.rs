//! `snowmint move`.

use snowmint_core::{Result, refuse};
use tokio::time::sleep;

use super::Mint;
use crate::{
    keeper::Keeper,
    ledger::{Relocation, Stage, StoreClient},
    store,
};

impl Mint {
    /// Moves the store to the database at `url` if `is_confirmed`, and otherwise only sees that it
    /// could. Returns the steps, of which there are none if the move is finished.
    pub(crate) fn move_to(&self, url: &str, is_confirmed: bool) -> Result<Vec<String>> {
        let url = url.to_owned();
        pollster::block_on(self.run(|keeper| async move {
            let (old, store) = (&keeper.ledger, store::open(&url).await?);
            if old.store().is_remote() || store.is_remote() || old.node.settings.is_storeless() {
                refuse!(
                    InvalidInput,
                    "only a store in a database can be moved, and only to a database"
                );
            }
            if store.address() == "memory:" {
                refuse!(InvalidInput, "`memory:` ends with this process; give a database");
            }
            let new = StoreClient::new(old.node.clone(), store.clone(), store.address());
            let steps = relocate(&keeper, &new, is_confirmed).await;
            store.close().await;
            steps
        }))
    }
}

async fn relocate(keeper: &Keeper, new: &StoreClient, is_confirmed: bool) -> Result<Vec<String>> {
    new.prepare().await?;
    let relocation = Relocation { old: &keeper.ledger, new };
    let stage = relocation.check().await?;
    if stage == Stage::Finished {
        return Ok(Vec::new());
    }
    let (from, to) = (keeper.ledger.address(), new.address());
    if stage == Stage::SealLost {
        if is_confirmed {
            relocation.seal_again().await?;
        }
        return Ok(vec![format!(
            "seal {from} again, which has lost its seal. If nodes have used it since the move, IDs \
             may have repeated: stop them, and `snowmint advance` each namespace in {to} past its \
             highest ID"
        )]);
    }
    let namespaces = keeper.ledger.namespaces.names().await?.len();
    let nodes = keeper.ledger.nodes.all_live().await?.len();
    let seal =
        format!("seal {from} for good; running nodes ({nodes}) then issue only what they hold");
    let again = if stage == Stage::CopyLost { ", which has lost them, and skip a gap" } else { "" };
    let rest = [
        format!("copy every namespace ({namespaces}) to {to}{again}"),
        format!("open {to} to nodes"),
    ];
    if is_confirmed {
        if stage == Stage::NotBegun {
            // What the old database has lost must be made up for while its lineage can show it.
            keeper.generations.afresh().await?;
        }
        relocation.seal().await?;
        // A request that passed its fence may commit yet. Its sender waits only so long for the reply.
        sleep(2 * keeper.node.settings.store_call_limit()).await;
        relocation.finish().await?;
    }
    Ok((stage == Stage::NotBegun).then_some(seal).into_iter().chain(rest).collect())
}
