//! What Leaf's monitoring pages show of a node.

use std::ops::Range;

use snowmint_core::{Result, rules::Ranges};

use super::Row;
use crate::Mint;

impl Mint {
    /// Every row of the `segment-table`, by tag, unless this node has no such table.
    pub(crate) async fn table_rows(&self) -> Result<Option<Vec<Row>>> {
        self.run(|keeper| async move {
            match &keeper.ledger.legacy.overlay {
                Some(overlay) => overlay.table.all_rows().await.map(Some),
                None => Ok(None),
            }
        })
        .await
    }

    /// A segment's ranges on this node and the size of the last, if the node has drawn from it.
    pub(crate) fn ranges_in_hand(&self, name: &str) -> Option<(Vec<Range<u64>>, u64)> {
        let source = self.keeper().ok()?.directory.source(name)?;
        source.with_hand(|hand| hand.state.supply.ranges().map(Ranges::outline))
    }
}
