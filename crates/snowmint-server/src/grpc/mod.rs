//! gRPC, on the same port as HTTP: the service in `proto/`, with standard health and reflection.

mod health;
mod public;
mod serials;
mod messages {
    include!("generated/snowmint.v1.rs");
}

use std::{
    convert::Infallible,
    sync::{Arc, OnceLock},
};

use axum::{body::Body, response::Response};
use hyper::{Request, Version, header::CONTENT_TYPE};
use messages::{
    DecodeRequest, DecodeResponse, NextIdRequest, NextIdResponse, NextIdsRequest, NextIdsResponse,
    Routing,
};
use prost::Message;
use snowmint::{
    __private::{Form, error},
    Id, Result, Shards,
};
use tonic::{Status, metadata::MetadataValue};
use tonic_prost::ProstCodec;
use tower::{ServiceExt, service_fn, util::BoxCloneSyncService};

use crate::{
    access::Caller,
    limits::MAX_BODY_BYTES,
    metrics::Protocol,
    net::{Backlog, GuardedBody, Room},
    refusal::{Answer, CODE_HEADER, Reason, Refusal},
    request::{buffered, identify},
    service::{Count, Service, decode},
};

const DESCRIPTORS: &[u8] = include_bytes!("generated/snowmint.v1.binpb");
const SERVICE: &str = "snowmint.v1.Snowmint";
pub(crate) const HEALTH_CHECK: &str = "/grpc.health.v1.Health/Check";

type Reply = Response<tonic::body::Body>;
type Standard = BoxCloneSyncService<Request<Body>, Reply, Infallible>;

pub(crate) struct Grpc {
    service: Arc<Service>,
    health: Standard,
    reflection: Standard,
    /// Many clients know only this older name of the same service.
    old_reflection: Standard,
}

pub(crate) fn is_grpc<B>(request: &Request<B>) -> bool {
    let kind = request.headers().get(CONTENT_TYPE).filter(|_| request.version() == Version::HTTP_2);
    kind.is_some_and(|kind| kind.as_bytes().starts_with(b"application/grpc"))
}

impl Grpc {
    pub fn new(service: Arc<Service>) -> Result<Self> {
        let described = || {
            tonic_reflection::server::Builder::configure()
                .register_encoded_file_descriptor_set(DESCRIPTORS)
                .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
        };
        let broken = |cause| error!(InvalidInput, "cannot describe the gRPC service: {cause}");
        let reflection = described().build_v1().map_err(broken)?;
        let old_reflection = described().build_v1alpha().map_err(broken)?;
        Ok(Self {
            health: Standard::new(health::start(service.clone())),
            reflection: Standard::new(reflection.max_decoding_message_size(MAX_BODY_BYTES)),
            old_reflection: Standard::new(old_reflection.max_decoding_message_size(MAX_BODY_BYTES)),
            service,
        })
    }

    pub async fn respond(&self, backlog: &Backlog, request: Request<Body>) -> Response {
        match self.route(backlog, request).await {
            Ok(reply) => reply.map(Body::new),
            Err(refusal) => self.refuse(refusal),
        }
    }

    pub fn refuse(&self, refusal: Refusal) -> Response {
        self.status(refusal).into_http()
    }

    async fn route(&self, backlog: &Backlog, request: Request<Body>) -> Answer<Reply> {
        let uri = request.uri().clone();
        let (service, method) =
            uri.path().trim_start_matches('/').split_once('/').unwrap_or_default();
        let (standard, request) = match service {
            SERVICE => return self.call(backlog, method, request).await,
            "grpc.health.v1.Health" => (&self.health, buffered(&self.service, request).await?),
            "grpc.reflection.v1.ServerReflection" => (&self.reflection, request),
            "grpc.reflection.v1alpha.ServerReflection" => (&self.old_reflection, request),
            _ => return Err(unknown_method()),
        };
        let Ok(reply) = standard.clone().oneshot(request).await;
        Ok(reply)
    }

    async fn call(&self, backlog: &Backlog, method: &str, request: Request<Body>) -> Answer<Reply> {
        let request = buffered(&self.service, request).await?;
        let caller = &identify(&self.service, request.headers())?;
        Ok(match method {
            "NextId" => self.unary(request, |message| self.next_id(caller, message)).await,
            "NextIds" => {
                let draw = |message| self.next_ids(caller, message);
                self.batch(backlog, caller, request, Form::default(), draw).await
            }
            "NextPublicIds" => {
                let draw = |message| self.next_public_ids(caller, message);
                self.batch(backlog, caller, request, Form::Public, draw).await
            }
            "NextSerials" => self.next_serials(backlog, caller, request).await,
            "EncodePublicIds" => self.unary(request, |it| self.encode_public(caller, it)).await,
            "DecodePublicIds" => self.unary(request, |it| self.decode_public(caller, it)).await,
            "Decode" => self.unary(request, |message| self.decode(caller, message)).await,
            _ => return Err(unknown_method()),
        })
    }

    /// A batch, whose reply may be large, and so waits for room first.
    async fn batch<Out: Message + 'static, Drawing: Future<Output = Answer<Out>>>(
        &self,
        backlog: &Backlog,
        caller: &Caller,
        request: Request<Body>,
        form: Form,
        draw: impl Fn(NextIdsRequest) -> Drawing,
    ) -> Reply {
        let room = OnceLock::new();
        let (kept, draw) = (&room, &draw);
        let draw = |message: NextIdsRequest| async move {
            let count = Count::new(message.count.into())?;
            if let Some(room) = self.service.room_for_ids(backlog, caller, count, form).await? {
                kept.get_or_init(|| room);
            }
            draw(message).await
        };
        let reply = self.unary(request, draw).await;
        holding(reply, room.into_inner())
    }

    async fn unary<In, Out, Handling>(
        &self,
        request: Request<Body>,
        handle: impl Fn(In) -> Handling,
    ) -> Reply
    where
        In: Message + Default + 'static,
        Out: Message + 'static,
        Handling: Future<Output = Answer<Out>>,
    {
        let method = service_fn(move |request: tonic::Request<In>| {
            let handling = handle(request.into_inner());
            async { handling.await.map(tonic::Response::new).map_err(|why| self.status(why)) }
        });
        let codec = ProstCodec::<Out, In>::default();
        let mut grpc = tonic::server::Grpc::new(codec).max_decoding_message_size(MAX_BODY_BYTES);
        grpc.unary(method, request).await
    }

    async fn next_id(&self, caller: &Caller, request: NextIdRequest) -> Answer<NextIdResponse> {
        let NextIdRequest { name, routing } = request;
        let batch = self.next_ids(caller, NextIdsRequest { name, count: 1, routing }).await?;
        Ok(NextIdResponse { id: batch.ids[0] })
    }

    async fn next_ids(&self, caller: &Caller, request: NextIdsRequest) -> Answer<NextIdsResponse> {
        let count = Count::new(request.count.into())?;
        let choose = |routing: Routing| Shards::new(routing.shards.into(), &routing.into);
        let shards = request.routing.map(choose).transpose()?;
        let ids = self.service.draw(Protocol::Grpc, caller, &request.name, count, shards).await?;
        Ok(NextIdsResponse { ids: ids.into_iter().map(Id::as_i64).collect() })
    }

    async fn decode(&self, caller: &Caller, request: DecodeRequest) -> Answer<DecodeResponse> {
        let definition = self.service.definition(caller, &request.name).await?;
        let decoded = decode(&definition, &request.name, Id::try_from(request.id)?.into())?;
        Ok(DecodeResponse {
            id: request.id,
            time: snowmint::__private::time::rfc3339(decoded.unix_ms()).unwrap_or_default(),
            unix_ms: decoded.unix_ms(),
            fields: decoded.fields().map(|(name, value)| (name.to_owned(), value)).collect(),
            fallback: decoded.is_fallback(),
        })
    }

    fn status(&self, refusal: Refusal) -> Status {
        self.service.metrics.count_refusal(Protocol::Grpc, refusal.reason);
        let mut status = Status::new(refusal.reason.grpc_code(), refusal.message);
        let stable_code = MetadataValue::from_static(refusal.reason.code());
        status.metadata_mut().insert(CODE_HEADER, stable_code);
        status
    }
}

/// Keeps `room` until the reply has been sent.
fn holding(reply: Reply, room: Option<Room>) -> Reply {
    match room {
        Some(room) => reply.map(|body| tonic::body::Body::new(GuardedBody::new(body, room))),
        None => reply,
    }
}

fn unknown_method() -> Refusal {
    Reason::UnknownRoute.refusal(format!(
        "no such method; {SERVICE} has NextId, NextIds and Decode, and NextSerials, \
         NextPublicIds, EncodePublicIds and DecodePublicIds"
    ))
}
