//! The calls for public IDs.

use snowmint::{Id, PublicCodec, Result};

use super::{
    Grpc,
    messages::{
        DecodePublicIdsRequest, EncodePublicIdsRequest, NextIdsRequest, NextIdsResponse, PublicIds,
    },
};
use crate::{access::Caller, refusal::Answer};

impl Grpc {
    pub(super) async fn next_public_ids(
        &self,
        caller: &Caller,
        request: NextIdsRequest,
    ) -> Answer<PublicIds> {
        // Before the draw, so that a namespace without public IDs loses none.
        let codec = self.service.codec(caller, &request.name).await?;
        let NextIdsResponse { ids } = self.next_ids(caller, request).await?;
        both_forms(&codec, ids)
    }

    pub(super) async fn encode_public(
        &self,
        caller: &Caller,
        request: EncodePublicIdsRequest,
    ) -> Answer<PublicIds> {
        let EncodePublicIdsRequest { name, ids } = request;
        both_forms(&self.service.codec_for(caller, &name, ids.len()).await?, ids)
    }

    pub(super) async fn decode_public(
        &self,
        caller: &Caller,
        request: DecodePublicIdsRequest,
    ) -> Answer<PublicIds> {
        let DecodePublicIdsRequest { name, public_ids } = request;
        let codec = self.service.codec_for(caller, &name, public_ids.len()).await?;
        let ids = public_ids.iter().map(|text| codec.decode(text).map(Id::as_i64));
        both_forms(&codec, ids.collect::<Result<_>>()?)
    }
}

fn both_forms(codec: &PublicCodec, ids: Vec<i64>) -> Answer<PublicIds> {
    let encode = |&id: &i64| Ok(codec.encode(id.try_into()?).as_str().to_owned());
    Ok(PublicIds { public_ids: ids.iter().map(encode).collect::<Result<_>>()?, ids })
}
