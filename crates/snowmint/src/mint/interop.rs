//! What the command and the server do with Leaf's and UidGenerator's data, other than draw from it.

use std::{ops::Range, sync::Arc};

use snowmint_core::Result;

use super::{Mint, admin::await_nodes};
use crate::{
    Settings,
    interop::{self, Import, Progress, Row, Step},
};

impl Mint {
    /// Every row of the `segment-table`, by tag, unless this node has no such table.
    pub(crate) async fn table_rows(&self) -> Result<Option<Vec<Row>>> {
        let Some(table) = self.0.interop.table.clone() else { return Ok(None) };
        self.run(|_| async move { table.all_rows().await.map(Some) }).await
    }

    /// A segment's ranges on this node, each with its full size, if the node has drawn from it.
    pub(crate) fn ranges_in_hand(&self, name: &str) -> Option<Vec<(Range<u64>, u64)>> {
        self.keeper().ok()?.directory.issuer(name)?.ranges_in_hand()
    }
}

impl Import {
    /// Imports into the store at `url`, or says what that would do.
    pub fn run(&self, url: &str, settings: Settings) -> Result<Vec<Step>> {
        // The table is opened apart, so that the ledger sees only what the store has.
        let (table, import) = (interop::open_table_beside(url, &settings)?, self.clone());
        let mint = Mint::open_with(url, settings.segment_table("none"))?;
        let interop = mint.0.interop.clone();
        let steps = mint.run(|keeper| async move {
            let mut steps =
                import.steps(&keeper.generations, &interop, table.map(Arc::new)).await?;
            // Even with nothing left to do: an earlier run may have ended before it came to this.
            if import.is_confirmed {
                let revision = keeper.ledger.announce_change().await?;
                let lagging = await_nodes(&keeper, revision).await?.lagging_nodes;
                steps.extend(lagging.into_iter().map(unconfirmed));
            }
            Ok(steps)
        });
        let steps = pollster::block_on(steps)?;
        mint.close().map(|()| steps)
    }
}

fn unconfirmed(node: String) -> Step {
    let action = format!(
        "{node} has not confirmed, and may still issue what it held; stop it, or import again to \
         wait for it"
    );
    Step { subject: "nodes".to_owned(), progress: Progress::Refused, action }
}
