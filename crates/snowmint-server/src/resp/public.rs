//! `PUBLIC.NEXT`, `PUBLIC.ENCODE` and `PUBLIC.DECODE`.

use std::borrow::Cow;

use snowmint::{Id, PublicId};

use super::replies::Replies;
use crate::{
    access::Caller,
    metrics::Protocol,
    refusal::{Answer, Refusal},
    service::{Count, Service},
};

pub(super) struct PublicCommand<'a> {
    pub namespace: Cow<'a, str>,
    action: Action<'a>,
}

enum Action<'a> {
    Next,
    Encode(Id),
    Decode(Cow<'a, str>),
}

pub(super) enum PublicReply {
    Text(PublicId),
    Number(Id),
}

impl<'a> PublicCommand<'a> {
    /// `action` is what follows `PUBLIC.`, in upper case.
    pub fn read(action: &[u8], arguments: &[&'a [u8]]) -> Answer<Self> {
        let text = String::from_utf8_lossy;
        let (namespace, action) = match (action, arguments) {
            (b"NEXT", [namespace]) => (namespace, Action::Next),
            (b"ENCODE", [namespace, id]) => (namespace, Action::Encode(text(id).parse()?)),
            (b"DECODE", [namespace, id]) => (namespace, Action::Decode(text(id))),
            _ => {
                return Err(Refusal::invalid(
                    "write PUBLIC.NEXT name, PUBLIC.ENCODE name id or PUBLIC.DECODE name text",
                ));
            }
        };
        Ok(Self { namespace: text(namespace), action })
    }

    pub async fn run(&self, service: &Service, caller: &Caller) -> Answer<PublicReply> {
        let (name, codec) = (&self.namespace, service.codec(caller, &self.namespace).await?);
        Ok(match &self.action {
            Action::Next => {
                let ids = service.draw(Protocol::Resp, caller, name, Count::ONE, None).await?;
                PublicReply::Text(codec.encode(ids[0]))
            }
            Action::Encode(id) => PublicReply::Text(codec.encode(*id)),
            Action::Decode(text) => PublicReply::Number(codec.decode(text)?),
        })
    }
}

impl PublicReply {
    pub fn write(self, replies: &mut Replies) {
        match self {
            Self::Text(text) => replies.text(text.as_bytes()),
            Self::Number(id) => replies.ids(&[id]),
        }
    }
}
