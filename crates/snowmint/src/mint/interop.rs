//! What the command and the server do with Leaf's and UidGenerator's data, other than draw from it.

use std::ops::Range;

use snowmint_core::Result;

use super::Mint;
use crate::{
    Settings,
    interop::{self, Import, Row, Step},
};

impl Mint {
    /// Every row of the `segment-table`, by tag, unless this node has no such table.
    pub(crate) async fn table_rows(&self) -> Result<Option<Vec<Row>>> {
        let Some(table) = self.0.interop.table.clone() else { return Ok(None) };
        self.run(|_| async move { table.all_rows().await.map(Some) }).await
    }

    /// A segment's ranges on this node and the size of the last, if the node has drawn from it.
    pub(crate) fn ranges_in_hand(&self, name: &str) -> Option<(Vec<Range<u64>>, u64)> {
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
        let steps =
            mint.run(|keeper| async move { import.steps(&keeper.ledger, &interop, table).await });
        let steps = pollster::block_on(steps)?;
        mint.close().map(|()| steps)
    }
}
