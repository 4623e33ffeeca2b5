//! The calls that cross as JSON, such as `{"status": {"name": "orders"}}`. Their replies are those of
//! the server's routes.

use std::{sync::Arc, time::Duration};

use serde::{Deserialize, Serialize};
use snowmint::{
    __private::{DefinitionExt, error, request::Creation},
    Id, Mint, Result, Shards,
};

use crate::{Object, Output, misuse};

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Call {
    Generator { name: String },
    Routed { name: String, shards: u64, into: String },
    Serials { name: String },
    Codec { name: String },
    Create { name: String, options: Box<Creation> },
    Definition { name: String },
    Status { name: String },
    Advance { name: String, past: Id },
    Decode { name: String, id: Id },
    DecodeSerial { name: String, text: String },
    Bounds { name: String, from_ms: i64, to_ms: i64, slack_ms: u64 },
    Check {},
    Snapshot {},
    Close {},
}

pub(crate) async fn carry_out(object: Object, json: String) -> Result<Output> {
    let Object::Mint(mint) = object else { return Err(misuse()) };
    let call = serde_json::from_str(&json).map_err(|cause| {
        // The caller never saw the JSON.
        let cause = cause.to_string();
        error!(InvalidInput, "{}", cause.split(" at line ").next().unwrap_or_default())
    })?;
    on_mint(&mint, call).await
}

async fn on_mint(mint: &Mint, call: Call) -> Result<Output> {
    let object = |object| Ok(Output::Object(object));
    match call {
        Call::Generator { name } => object(Object::Generator(mint.generator_async(&name).await?)),
        Call::Routed { name, shards, into } => {
            let shards = Shards::new(shards, &into)?;
            object(Object::Routed(Arc::new(mint.generator_async(&name).await?.routed(shards)?)))
        }
        Call::Serials { name } => object(Object::Serials(mint.serials_async(&name).await?)),
        Call::Codec { name } => {
            object(Object::Codec(Arc::new(mint.public_codec_async(&name).await?)))
        }
        Call::Create { name, options } => {
            json(mint.create_async(&name, options.definition()?).await?)
        }
        Call::Definition { name } => json(mint.definition_async(&name).await?),
        Call::Status { name } => json(mint.status_async(&name).await?),
        Call::Advance { name, past } => json(mint.advance_async(&name, past).await?),
        Call::Decode { name, id } => {
            let definition = mint.definition_async(&name).await?;
            let layout = definition.layout_of(&name)?;
            json(definition.decode(id).unwrap_or(layout.decode(id)))
        }
        Call::DecodeSerial { name, text } => {
            json(mint.definition_async(&name).await?.decode_serial(&text)?)
        }
        Call::Bounds { name, from_ms, to_ms, slack_ms } => {
            let (definition, slack) =
                (mint.definition_async(&name).await?, Duration::from_millis(slack_ms));
            json(definition.layout_of(&name)?.bounds(from_ms, to_ms, slack)?)
        }
        Call::Check {} => json(mint.check_async().await?),
        Call::Snapshot {} => json(mint.snapshot()),
        Call::Close {} => json(mint.close_async().await?),
    }
}

fn json(reply: impl Serialize) -> Result<Output> {
    serde_json::to_string(&reply).map(Output::Json).map_err(|_| misuse())
}
