//! Deleting a namespace that was never used.

use pollster::block_on;
use snowmint_core::Result;

use super::{Mint, admin::checked};

impl Mint {
    /// Deletes a namespace from which nothing was ever reserved, so that its name is free again.
    ///
    /// If a first draw races with it, exactly one of the two succeeds. It refuses, as a conflict,
    /// a namespace that was drawn from or advanced, one older than the store's last recovery, one
    /// that shares or imported its numbers, and `default`. [`retire`](Self::retire) stops those.
    pub fn delete(&self, name: &str) -> Result<()> {
        block_on(self.delete_async(name))
    }

    /// [`delete`](Self::delete), without blocking.
    pub async fn delete_async(&self, name: &str) -> Result<()> {
        let name = checked(name)?;
        self.run(|keeper| async move {
            let ledger = keeper.generations.afresh().await?;
            keeper.directory.forget(&name, ledger.namespaces.delete(&name).await?);
            // Nobody is waited for: a node that has not heard is refused at its first reservation.
            ledger.announce_change().await.map(drop)
        })
        .await
    }
}
