//! Lends this node's store to remote nodes.

use serde_json::Value;

use super::{Mint, threads::run_on};
use crate::{
    ledger::guard::{Denial, RemoteCaller},
    store::remote::{Call, Reply},
};

impl Mint {
    /// For the server: carries out a remote store's call, if `guest` may make it.
    pub(crate) async fn serve_remote(
        &self,
        guest: RemoteCaller,
        call: Call,
    ) -> Result<Reply<Value>, Denial> {
        let keeper = self.keeper()?.clone();
        if !call.is_heartbeat() {
            keeper.directory.check_open()?;
        }
        // On the store's thread, since a connection dies with the runtime that opened it.
        let (runtime, store) = (keeper.node.runtime.clone(), keeper.ledger.store_id().to_owned());
        let served = async move { Ok(keeper.ledger.serve(&guest, call).await) };
        Ok(Reply { store, result: run_on(&runtime, served).await?? })
    }
}
