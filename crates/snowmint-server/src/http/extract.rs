//! Reads the parts of a request, with a [`Refusal`] for whatever is wrong with them.

use std::sync::Arc;

use axum::{
    body::Body,
    extract::{FromRequest, FromRequestParts, Path},
    http::request::Parts,
};
use bytes::Bytes;
use hyper::{Request, Uri};
use serde::de::DeserializeOwned;

use crate::{
    access::Caller,
    refusal::{Answer, Refusal},
    request::identify,
    service::Service,
};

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
pub(super) struct PathParams<T>(pub T);

impl<T: DeserializeOwned + Send, S: Send + Sync> FromRequestParts<S> for PathParams<T> {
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
        // Passing over `?start=…` would create another namespace than the one that was asked for.
        if request.uri().query().is_some_and(|query| !query.is_empty()) {
            return Err(Refusal::invalid("this route takes no query; put it in the JSON body"));
        }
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
