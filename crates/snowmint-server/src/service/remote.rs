//! Serving the remote store. The library authorises each call; this tells it what the token allows.

use serde_json::Value;
use snowmint::__private::{
    Denial, MintExt, RemoteCaller,
    store::remote::{Call, Reply},
};

use super::{
    Service,
    turns::{keeping, turn},
};
use crate::{
    access::{Caller, Scope},
    limits::MAX_REMOTE_TURN_WAIT,
    refusal::{Answer, Reason},
};

impl Service {
    pub async fn serve_remote(&self, caller: Caller, call: Call) -> Answer<Reply<Value>> {
        let mint = self.mint().await?.clone();
        let turn = turn(&self.share_of(&caller).remote_calls, MAX_REMOTE_TURN_WAIT).await?;
        let serve = async move { mint.serve_remote(remote_caller(caller), call).await };
        keeping(turn, serve).await?.map_err(|denial| match denial {
            Denial::Forbidden(message) => Reason::Forbidden.refusal(message),
            Denial::Failed(error) => error.into(),
        })
    }
}

fn remote_caller(caller: Caller) -> RemoteCaller {
    RemoteCaller {
        name: caller.name().to_owned(),
        id: caller.id(),
        may_reserve: caller.has(Scope::Reserve),
        may_administer: caller.has(Scope::Admin),
        max_slots: caller.token().and_then(|token| token.max_slots),
        max_scopes: caller.token().and_then(|token| token.max_scopes),
        coverage: Box::new(move |namespace| caller.sees(namespace)),
    }
}
