//! Refusals as `application/problem+json`.

use axum::{
    Json,
    response::{IntoResponse, Response},
};
use hyper::header::{CONTENT_TYPE, HeaderValue, RETRY_AFTER, WWW_AUTHENTICATE};
use serde::Serialize;
use utoipa::ToSchema;

use crate::refusal::{Reason, Refusal};

pub(super) const MEDIA_TYPE: &str = "application/problem+json";

/// A refusal, in the form of RFC 9457.
#[derive(Serialize, ToSchema)]
pub(super) struct Problem<'a> {
    /// The name of the HTTP status.
    title: &'a str,
    status: u16,
    /// A stable name for the cause, such as `unknown-namespace`. Programs should match on this.
    code: &'a str,
    /// What was seen, what the limit is and what to do. The wording may change.
    detail: &'a str,
}

impl<'a> From<&'a Refusal> for Problem<'a> {
    fn from(refusal: &'a Refusal) -> Self {
        let (status, code) = (refusal.reason.status(), refusal.reason.code());
        let title = status.canonical_reason().unwrap_or(code);
        Self { title, status: status.as_u16(), code, detail: &refusal.message }
    }
}

fn retry_seconds(refusal: &Refusal) -> Option<u64> {
    refusal.reason.is_retryable().then(|| refusal.retry_after.map_or(1, |wait| wait.as_secs() + 1))
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let mut response = (self.reason.status(), Json(Problem::from(&self))).into_response();
        response.extensions_mut().insert(self.reason);
        let headers = response.headers_mut();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static(MEDIA_TYPE));
        headers
            .extend(retry_seconds(&self).map(|seconds| (RETRY_AFTER, HeaderValue::from(seconds))));
        if self.reason == Reason::Unauthenticated {
            headers.insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}

pub(super) fn wrong_method() -> Refusal {
    Reason::WrongMethod.refusal("this path does not take that method; see the `Allow` header")
}

/// A whole HTTP/1.1 response, for a connection on which no request could be read.
pub(super) fn raw_response(refusal: &Refusal) -> Vec<u8> {
    let body = serde_json::to_string(&Problem::from(refusal)).unwrap_or_default();
    let retry = retry_seconds(refusal).map(|seconds| format!("retry-after: {seconds}\r\n"));
    format!(
        "HTTP/1.1 {}\r\ncontent-type: {MEDIA_TYPE}\r\ncontent-length: {}\r\n{}\
         cache-control: no-store\r\nconnection: close\r\n\r\n{body}",
        refusal.reason.status(),
        body.len(),
        retry.unwrap_or_default()
    )
    .into_bytes()
}
