//! Reads the parts of a request, with a [`Refusal`] for whatever is wrong with them.

use std::sync::Arc;

use axum::{
    body::Body,
    extract::{FromRequest, FromRequestParts, Path},
    http::request::Parts,
};
use bytes::Bytes;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::{HeaderMap, Request, Uri, body::Body as _, header::AUTHORIZATION};
use serde::de::DeserializeOwned;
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

pub(super) fn query<T: DeserializeOwned>(uri: &Uri) -> Answer<T> {
    let pairs = form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes());
    serde_path_to_error::deserialize(serde_urlencoded::Deserializer::new(pairs))
        .map_err(|error| Refusal::invalid(format!("cannot read the query: {error}")))
}

impl FromRequestParts<Arc<Service>> for Caller {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, service: &Arc<Service>) -> Answer<Self> {
        identify(service, &parts.headers)
    }
}

/// The variable parts of the path.
pub(super) struct Segments<T>(pub T);

impl<T: DeserializeOwned + Send, S: Send + Sync> FromRequestParts<S> for Segments<T> {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Answer<Self> {
        let path = Path::from_request_parts(parts, state).await;
        path.map(|Path(segments)| Self(segments)).map_err(|why| Refusal::invalid(why.body_text()))
    }
}

/// An object in JSON, whatever type it claims: `curl -d` calls everything a form. None means `{}`.
pub(super) struct JsonBody<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for JsonBody<T> {
    type Rejection = Refusal;

    async fn from_request(request: Request<Body>, state: &S) -> Answer<Self> {
        let unreadable =
            |cause: String| Refusal::invalid(format!("cannot read the JSON body: {cause}"));
        let bytes = Bytes::from_request(request, state).await;
        let bytes = bytes.map_err(|error| unreadable(error.body_text()))?;
        let object: serde_json::Map<_, _> = match bytes.trim_ascii() {
            [] => serde_json::Map::new(),
            json => serde_json::from_slice(json).map_err(|error| unreadable(error.to_string()))?,
        };
        let body = serde_path_to_error::deserialize(serde_json::Value::Object(object));
        body.map(Self).map_err(|error| unreadable(error.to_string()))
    }
}
