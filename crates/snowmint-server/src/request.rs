//! The token and the body of an HTTP request, which the API, gRPC and Leaf's routes read alike.

use axum::body::Body;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::{HeaderMap, Request, body::Body as _, header::AUTHORIZATION};
use tokio::time::timeout;

use crate::{
    access::{Caller, Digest},
    limits::{MAX_BODY_BYTES, MAX_REMOTE_BODY_BYTES},
    refusal::{Answer, Reason, Refusal},
    service::Service,
};

pub(crate) fn identify(service: &Service, headers: &HeaderMap) -> Answer<Caller> {
    let secret = headers.get(AUTHORIZATION).and_then(|header| {
        let (scheme, secret) = header.as_bytes().split_at_checked("Bearer ".len())?;
        scheme.eq_ignore_ascii_case(b"Bearer ").then(|| Digest::of(secret.trim_ascii()))
    });
    service.identify(secret.as_ref())
}

/// Receives the whole body within the limits of size and time, so that no handler waits for it.
pub(crate) async fn buffered(service: &Service, request: Request<Body>) -> Answer<Request<Body>> {
    let is_remote = request.uri().path() == snowmint::__private::store::remote::ROUTE;
    let limit = if is_remote { MAX_REMOTE_BODY_BYTES } else { MAX_BODY_BYTES };
    let too_large =
        || Reason::TooLarge.refusal(format!("a request's body may have at most {limit} bytes"));
    let (parts, body) = request.into_parts();
    if body.size_hint().lower() > limit as u64 {
        return Err(too_large());
    }
    match timeout(service.timeouts.client, Limited::new(body, limit).collect()).await {
        Ok(Ok(body)) => Ok(Request::from_parts(parts, body.to_bytes().into())),
        Ok(Err(error)) if error.is::<LengthLimitError>() => Err(too_large()),
        Ok(Err(error)) => Err(Refusal::invalid(format!("cannot read the body: {error}"))),
        Err(_) => Err(Refusal::too_slow(service.timeouts.client)),
    }
}
