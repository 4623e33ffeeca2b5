//! The call for serial numbers.

use std::sync::OnceLock;

use axum::body::Body;
use hyper::Request;

use super::{
    Grpc, Reply, holding,
    messages::{NextSerialsRequest, NextSerialsResponse},
};
use crate::{access::Caller, metrics::Protocol, net::Backlog, service::Count};

impl Grpc {
    pub(super) async fn next_serials(
        &self,
        backlog: &Backlog,
        caller: &Caller,
        request: Request<Body>,
    ) -> Reply {
        let room = OnceLock::new();
        let kept = &room;
        let draw = |NextSerialsRequest { name, scope, count }| async move {
            let (place, count) = ((&*name, &*scope), Count::new(count.into())?);
            let draw = self.service.draw_texts(Protocol::Grpc, caller, place, count, Some(backlog));
            let (serials, room) = draw.await?;
            kept.get_or_init(|| room);
            Ok(NextSerialsResponse { serials })
        };
        let reply = self.unary(request, draw).await;
        holding(reply, room.into_inner().flatten())
    }
}
