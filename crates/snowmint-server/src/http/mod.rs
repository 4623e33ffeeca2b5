//! HTTP/1.1 and HTTP/2. Requests for IDs take a short path; all others go through a router.

mod batches;
mod caller;
mod console;
mod decode;
mod extract;
mod fleet;
mod ids;
mod json;
mod namespaces;
mod node;
mod origin;
mod paging;
mod problem;
mod public;
mod recovery;
mod remote;
mod routes;
mod schemas;
mod serials;
mod tools;

use std::{convert::Infallible, pin::pin, sync::Arc, time::Duration};

use axum::{Router, body::Body, response::IntoResponse};
use bytes::Bytes;
use http_body_util::{Either, Full};
use hyper::{
    Request, Response, Version,
    body::{Body as HttpBody, Incoming},
    header::{ALLOW, CACHE_CONTROL, CONNECTION, HeaderValue, X_CONTENT_TYPE_OPTIONS},
    server::conn::{http1, http2},
    service::service_fn,
};
use hyper_util::rt::{TokioExecutor, TokioIo};
use snowmint::Result;
use tokio::time::{sleep, timeout};
use tower::ServiceExt;

use crate::{
    access::Caller,
    grpc::{self, Grpc},
    leaf,
    limits::{MAX_HEAD_BYTES, MAX_STREAMS},
    listener::{Adapter, Seat},
    metrics::Protocol,
    net::{Activity, Backlog, GuardedBody, Overdue, Socket},
    refusal::{Answer, Reason, Refusal},
    request::{buffered, identify},
    service::{Phase, Service},
};

const PROBES: [&str; 3] = ["/healthz", "/readyz", grpc::HEALTH_CHECK];
/// How long an HTTP/2 connection beyond `max-connections` takes requests.
const SPARE_HTTP2_LIFE: Duration = Duration::from_secs(1);

/// IDs go out in one plain buffer, and everything else in the router's boxed body.
type Reply = Response<Either<Full<Bytes>, Body>>;

pub(crate) struct Http {
    service: Arc<Service>,
    router: Router,
    grpc: Grpc,
}

impl Adapter for Http {
    const PROTOCOL: Protocol = Protocol::Http;

    async fn serve(self: Arc<Self>, socket: Socket, seat: Seat) {
        if socket.is_http2 {
            Box::pin(self.serve_http2(socket, seat)).await;
        } else {
            self.serve_http1(socket, seat).await;
        }
    }
}

impl Http {
    pub fn new(service: Arc<Service>) -> Result<Self> {
        let (router, grpc) = (routes::router(service.clone()), Grpc::new(service.clone())?);
        Ok(Self { service, router, grpc })
    }

    async fn serve_http1(&self, mut socket: Socket, seat: Seat) {
        let activity = socket.activity.clone();
        let overdue = {
            let respond = service_fn(|request| self.respond(&activity, seat, request));
            let mut connection = pin!(
                http1::Builder::new()
                    .max_header_size(MAX_HEAD_BYTES)
                    // `Activity` enforces this time-out, without a timer for each request.
                    .header_read_timeout(None)
                    .half_close(true)
                    .serve_connection(TokioIo::new(&mut socket), respond)
            );
            tokio::select! {
                biased;
                _ = &mut connection => None,
                overdue = activity.overdue(self.service.timeouts) => Some(overdue),
                () = self.service.reaches(Phase::Closing) => {
                    connection.as_mut().graceful_shutdown();
                    _ = connection.await;
                    None
                }
            }
        };
        match overdue {
            Some(Overdue::RestOfRequest) => {
                self.service.metrics.count_refusal(Protocol::Http, Reason::TooSlow);
                let refusal = Refusal::too_slow(self.service.timeouts.client);
                socket.close(&problem::raw_response(&refusal)).await;
            }
            // `close` lingers so that the last reply arrives, but this client is not reading it.
            Some(Overdue::ReadingOfReply) => {}
            Some(Overdue::NextRequest) | None => socket.close(b"").await,
        }
    }

    async fn serve_http2(self: Arc<Self>, socket: Socket, seat: Seat) {
        let activity = socket.activity.clone();
        // Each request is a task of its own, so it cannot borrow.
        let respond = service_fn(|request| {
            let (http, activity) = (self.clone(), activity.clone());
            async move {
                let reply = http.respond(&activity, seat, request).await;
                // So that a client that does not read it times out.
                reply.map(|reply| reply.map(|body| GuardedBody::new(body, activity.unsent())))
            }
        });
        let mut connection = pin!(
            http2::Builder::new(TokioExecutor::new())
                .max_concurrent_streams(MAX_STREAMS)
                .max_header_list_size(MAX_HEAD_BYTES as u32)
                .serve_connection(TokioIo::new(socket), respond)
        );
        tokio::select! {
            biased;
            _ = &mut connection => return,
            _ = activity.overdue(self.service.timeouts) => {}
            () = sleep(SPARE_HTTP2_LIFE), if seat == Seat::Spare => {}
            () = self.service.reaches(Phase::Closing) => {}
        }
        connection.as_mut().graceful_shutdown();
        _ = timeout(self.service.timeouts.client, connection).await;
    }

    async fn respond(
        &self,
        activity: &Activity,
        seat: Seat,
        request: Request<Incoming>,
    ) -> Result<Reply, Infallible> {
        let (service, backlog, _serving) = (&*self.service, &activity.backlog, activity.serving());
        let (path, is_http1) = (request.uri().path(), request.version() < Version::HTTP_2);
        let abandoned = service.abandoned(|| activity.has_hung_up());
        let mut reply = if seat == Seat::Spare && !PROBES.contains(&path) {
            self.turn_away(&request)
        } else if path.starts_with(ids::PREFIX) {
            let drawn = tokio::select! {
                biased;
                drawn = ids::draw(service, backlog, request) => drawn,
                refusal = abandoned => Err(refusal),
            };
            match drawn {
                Ok(reply) => reply.map(Either::Left),
                Err(refusal) => self.counted(([(ALLOW, ids::METHODS)], refusal).into_response()),
            }
        } else if let Some((modes, route)) = service.leaf.zip(leaf::Route::of(path)) {
            let reply = tokio::select! {
                biased;
                reply = leaf::respond(service, modes, route, request) => {
                    self.with_room(backlog, &Caller::DrawOnly, reply.map(Either::Left))
                }
                refusal = abandoned => Err(refusal),
            };
            reply.unwrap_or_else(|refusal| self.counted(refusal.into_response()))
        } else {
            Box::pin(self.route(backlog, request.map(Body::new))).await
        };
        let headers = reply.headers_mut();
        // A cache that repeated a reply would repeat IDs.
        headers.insert(CACHE_CONTROL, const { HeaderValue::from_static("no-store") });
        if is_http1 && (seat == Seat::Spare || service.phase() >= Phase::Draining) {
            headers.insert(CONNECTION, HeaderValue::from_static("close"));
        }
        Ok(reply)
    }

    #[cold]
    fn turn_away(&self, request: &Request<Incoming>) -> Reply {
        let refusal = self.service.too_many_connections();
        if grpc::is_grpc(request) {
            self.grpc.refuse(refusal).map(Either::Right)
        } else {
            self.counted(refusal.into_response())
        }
    }

    async fn route(&self, backlog: &Backlog, request: Request<Body>) -> Reply {
        if grpc::is_grpc(&request) {
            return self.grpc.respond(backlog, request).await.map(Either::Right);
        }
        let is_probe = PROBES.contains(&request.uri().path());
        let caller = identify(&self.service, request.headers()).unwrap_or(Caller::Anonymous);
        let response = match buffered(&self.service, request).await {
            Ok(request) => self.router.clone().oneshot(request).await.into_response(),
            Err(refusal) => refusal.into_response(),
        };
        match self.with_room(backlog, &caller, self.counted(response)) {
            Ok(reply) => reply,
            Err(_) if is_probe => self.counted(node::bare_readiness(&self.service)),
            Err(refusal) => self.counted(refusal.into_response()),
        }
    }

    /// Counts a reply as unsent until it is written, or refuses it if there is no room.
    fn with_room(&self, backlog: &Backlog, caller: &Caller, reply: Reply) -> Answer<Reply> {
        let bytes = reply.body().size_hint().lower() as usize;
        Ok(match self.service.room_for_reply(backlog, caller, bytes)? {
            Some(room) => reply.map(|body| Either::Right(Body::new(GuardedBody::new(body, room)))),
            None => reply,
        })
    }

    /// Counts the response if it is a refusal, and keeps browsers from guessing at its type.
    fn counted(&self, mut response: Response<Body>) -> Reply {
        if let Some(&reason) = response.extensions().get::<Reason>() {
            self.service.metrics.count_refusal(Protocol::Http, reason);
        }
        response.headers_mut().insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
        response.map(Either::Right)
    }
}
