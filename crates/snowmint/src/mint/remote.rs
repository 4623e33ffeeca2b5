//! Lends this node's store to remote nodes.

use serde_json::Value;

use super::{Mint, threads::run_on};
use crate::{
    authorize::{self, Denial, RemoteCaller},
    store::remote::{Call, Reply},
};

impl Mint {
    /// For the server: carries out a remote store's call, if `caller` may make it.
    pub(crate) async fn serve_remote(
        &self,
        caller: RemoteCaller,
        call: Call,
    ) -> Result<Reply<Value>, Denial> {
        let keeper = self.keeper()?;
        if !authorize::is_heartbeat(&call) {
            keeper.directory.check_open()?;
        }
        let (authorizer, store) = (self.0.authorizer.clone(), keeper.ledger.store_id().to_owned());
        // On the store's thread, since a connection dies with the runtime that opened it.
        let served = async move { Ok(authorizer.serve(&caller, call).await) };
        Ok(Reply { store, result: run_on(&keeper.node.runtime, served).await?? })
    }
}
