//! Public IDs. Whoever can convert them can list them all, so that takes the right to draw.

use snowmint::{
    __private::{DefinitionExt, Form, MintExt, Notation},
    Mint, PublicCodec,
};

use super::Service;
use crate::{
    access::{Caller, Scope},
    limits::MAX_CONVERSIONS,
    refusal::{Answer, Refusal},
};

impl Service {
    /// Only this node's first call for a namespace needs the store.
    pub async fn codec(&self, caller: &Caller, name: &str) -> Answer<PublicCodec> {
        caller.check_may(Scope::Draw, name)?;
        if let Some(codec) = self.mint().await?.known_codec(name)? {
            return Ok(codec);
        }
        let name = name.to_owned();
        let read = |mint: Mint| async move { mint.public_codec_async(&name).await };
        Ok(Box::pin(self.read_store(caller, read)).await?)
    }

    /// The same, for a request that converts `count` IDs.
    pub async fn codec_for(
        &self,
        caller: &Caller,
        name: &str,
        count: usize,
    ) -> Answer<PublicCodec> {
        if count > MAX_CONVERSIONS {
            return Err(Refusal::invalid(format!(
                "{count} IDs cannot be converted at once; send up to {MAX_CONVERSIONS}"
            )));
        }
        self.codec(caller, name).await
    }

    pub async fn notation(&self, caller: &Caller, name: &str, form: Form) -> Answer<Notation> {
        Ok(match form {
            Form::Plain(format) => Notation::Plain(format),
            Form::Public => Notation::Public(Box::pin(self.codec(caller, name)).await?),
        })
    }

    /// Refuses what [`set_prefix`](Self::set_prefix) would, before any other option is altered.
    pub async fn check_prefix(&self, caller: &Caller, name: &str, prefix: &str) -> Answer<()> {
        caller.check_may(Scope::Admin, name)?;
        Ok(self.look_up(caller, name).await?.check_may_take_prefix(name, prefix)?)
    }

    pub async fn set_prefix(&self, caller: &Caller, name: &str, prefix: &str) -> Answer<()> {
        caller.check_may(Scope::Admin, name)?;
        let definition = self.mint().await?.set_public_prefix_async(name, prefix).await?;
        tracing::info!(by = caller.name(), "altered namespace `{name}`: {definition}");
        Ok(())
    }
}
