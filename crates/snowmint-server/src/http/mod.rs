//! HTTP/1.1 and HTTP/2. Requests for IDs take a short path; all others go through a router.

mod console;
mod extract;
mod ids;
mod namespaces;
mod node;
mod origin;
mod problem;
mod recovery;
mod remote;
mod routes;
mod schemas;
mod tools;

use std::{convert::Infallible, pin::pin, sync::Arc};

use axum::{Router, body::Body, response::IntoResponse};
use bytes::Bytes;
use http_body_util::{BodyExt, Either, Full};
use hyper::{
    Request, Response, Version,
    body::{Body as HttpBody, Incoming},
    header::{ALLOW, CACHE_CONTROL, CONNECTION, HeaderValue, X_CONTENT_TYPE_OPTIONS},
    server::conn::{http1, http2},
    service::service_fn,
};
use hyper_util::rt::{TokioExecutor, TokioIo};
use snowmint::Result;
use tokio::time::timeout;
use tower::ServiceExt;

use crate::{
    grpc::{self, Grpc},
    leaf,
    limits::{MAX_HEAD_BYTES, MAX_STREAMS},
    listener::Adapter,
    metrics::Protocol,
    net::{Activity, Overdue, Socket, Unsent},
    refusal::{Reason, Refusal},
    request::buffered,
    service::{Phase, Service},
};

/// IDs go out in one plain buffer, and everything else in the router's boxed body.
type Reply = Response<Either<Full<Bytes>, Body>>;

pub(crate) struct Http {
    service: Arc<Service>,
    router: Router,
    grpc: Grpc,
}

impl Adapter for Http {
    const PROTOCOL: Protocol = Protocol::Http;

    async fn serve(self: Arc<Self>, socket: Socket) {
        if socket.is_http2 {
            Box::pin(self.serve_http2(socket)).await;
        } else {
            self.serve_http1(socket).await;
        }
    }

    fn closing_reply(refusal: &Refusal) -> Vec<u8> {
        problem::raw_response(refusal)
    }
}

impl Http {
    pub fn new(service: Arc<Service>) -> Result<Self> {
        let (router, grpc) = (routes::router(service.clone()), Grpc::new(service.clone())?);
        Ok(Self { service, router, grpc })
    }

    async fn serve_http1(&self, mut socket: Socket) {
        let activity = socket.activity.clone();
        let overdue = {
            let respond = service_fn(|request| self.respond(&activity, request));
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
                socket.close(&Self::closing_reply(&refusal)).await;
            }
            // `close` lingers so that the last reply arrives, but this client is not reading it.
            Some(Overdue::ReadingOfReply) => {}
            Some(Overdue::NextRequest) | None => socket.close(b"").await,
        }
    }

    async fn serve_http2(self: Arc<Self>, socket: Socket) {
        let activity = socket.activity.clone();
        // Each request is a task of its own, so it cannot borrow.
        let respond = service_fn(|request| {
            let (http, activity) = (self.clone(), activity.clone());
            async move {
                let reply = http.respond(&activity, request).await;
                reply.map(|reply| reply.map(|body| tracked(body, activity.unsent())))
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
            () = self.service.reaches(Phase::Closing) => {}
        }
        connection.as_mut().graceful_shutdown();
        _ = timeout(self.service.timeouts.client, connection).await;
    }

    async fn respond(
        &self,
        activity: &Activity,
        request: Request<Incoming>,
    ) -> Result<Reply, Infallible> {
        let _serving = activity.serving();
        let is_http1 = request.version() < Version::HTTP_2;
        let mut reply = match request.uri().path().strip_prefix(ids::PREFIX) {
            Some(name) => match ids::draw(&self.service, name, &request).await {
                Ok(reply) => reply.map(Either::Left),
                Err(refusal) => self.counted(([(ALLOW, ids::METHODS)], refusal).into_response()),
            },
            None => match self.service.leaf.zip(leaf::Route::of(request.uri().path())) {
                Some((modes, route)) => {
                    leaf::respond(&self.service, modes, route, request).await.map(Either::Left)
                }
                None => Box::pin(self.route(request.map(Body::new))).await,
            },
        };
        let headers = reply.headers_mut();
        // A cache that repeated a reply would repeat IDs.
        headers.insert(CACHE_CONTROL, const { HeaderValue::from_static("no-store") });
        if is_http1 && self.service.phase() != Phase::Serving {
            headers.insert(CONNECTION, HeaderValue::from_static("close"));
        }
        Ok(reply)
    }

    async fn route(&self, request: Request<Body>) -> Reply {
        if request.version() == Version::HTTP_2 && grpc::is_grpc(request.headers()) {
            return self.grpc.respond(request).await.map(Either::Right);
        }
        let response = match buffered(&self.service, request).await {
            Ok(request) => self.router.clone().oneshot(request).await.into_response(),
            Err(refusal) => refusal.into_response(),
        };
        self.counted(response)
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

/// Holds `unsent` until hyper has written the body's first frame, so that a client that does not
/// read it times out. Only a gRPC stream has more than one frame of data.
fn tracked<B: HttpBody<Data = Bytes>>(
    body: B,
    unsent: Unsent,
) -> impl HttpBody<Data = Bytes, Error = B::Error> {
    struct TrackedBytes {
        bytes: Bytes,
        _unsent: Option<Unsent>,
    }

    impl AsRef<[u8]> for TrackedBytes {
        fn as_ref(&self) -> &[u8] {
            &self.bytes
        }
    }

    let mut unsent = Some(unsent);
    body.map_frame(move |frame| {
        frame.map_data(|bytes| Bytes::from_owner(TrackedBytes { bytes, _unsent: unsent.take() }))
    })
}
