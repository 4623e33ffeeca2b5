//! Failures in the form of Leaf's framework. Only a header tells Snowmint's own reason.

use hyper::{HeaderMap, StatusCode, header::HeaderValue};
use serde::Serialize;
use snowmint::ErrorKind::InvalidInput;

use super::{Reply, is_unknown, local_time, media, pages::escaped, typed};
use crate::{
    metrics::Protocol,
    refusal::{CODE_HEADER, Reason, Refusal},
    service::{Service, now_ms},
};

const SERVER_EXCEPTION: &str = "com.sankuai.inf.leaf.server.exception.LeafServerException";

pub(super) struct Failure {
    status: StatusCode,
    exception: Option<&'static str>,
    message: String,
    reason: Option<Reason>,
}

#[derive(Serialize)]
struct Body<'a> {
    timestamp: i64,
    status: u16,
    error: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    exception: Option<&'a str>,
    message: &'a str,
    path: &'a str,
}

impl Failure {
    fn new(status: StatusCode, exception: Option<&'static str>, message: &str) -> Self {
        Self { status, exception, message: message.to_owned(), reason: None }
    }

    fn thrown(exception: &'static str, message: &str) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, Some(exception), message)
    }

    fn with_code(code: i8, refusal: &Refusal) -> Self {
        let message = format!("Result{{id={code}, status=EXCEPTION}}");
        Self { reason: Some(refusal.reason), ..Self::thrown(SERVER_EXCEPTION, &message) }
    }

    pub fn of_segment(refusal: Refusal) -> Self {
        // Leaf has no code for a tag that is a serial, so the message says it.
        if refusal.reason == Reason::Library(InvalidInput) {
            return Self::of_page(refusal);
        }
        Self::with_code(if is_unknown(refusal.reason) { -2 } else { -3 }, &refusal)
    }

    pub fn of_snowflake(refusal: Refusal) -> Self {
        Self::with_code(-3, &refusal)
    }

    pub fn of_page(refusal: Refusal) -> Self {
        Self { reason: Some(refusal.reason), ..Self::thrown(SERVER_EXCEPTION, &refusal.message) }
    }

    /// For a mode that is off. Leaf fails like this only on its pages: asked for an ID, it answers
    /// 200 with `0`. That would be a duplicate, so here those routes fail too.
    pub fn off(mode: &str) -> Self {
        let message = format!("You should config leaf.{mode}.enable=true first");
        Self::thrown("java.lang.IllegalArgumentException", &message)
    }

    pub fn no_key() -> Self {
        Self::thrown("com.sankuai.inf.leaf.server.exception.NoKeyException", "Key is none")
    }

    pub fn no_parameter() -> Self {
        Self::new(
            StatusCode::BAD_REQUEST,
            Some("org.springframework.web.bind.MissingServletRequestParameterException"),
            "Required String parameter 'snowflakeId' is not present",
        )
    }

    pub fn not_found() -> Self {
        let failure = Self::new(StatusCode::NOT_FOUND, None, "No message available");
        Self { reason: Some(Reason::UnknownRoute), ..failure }
    }

    pub fn reply(self, service: &Service, path: &str, headers: &HeaderMap) -> Reply {
        let (timestamp, status) = (now_ms(), self.status.as_u16());
        let (error, message) = (self.status.canonical_reason().unwrap_or_default(), &self.message);
        let mut reply = if media::wants_html(headers) {
            let page = format!(
                "<html><body><h1>Whitelabel Error Page</h1><p>This application has no explicit \
                 mapping for /error, so you are seeing this as a fallback.</p><div id='created'>{}\
                 </div><div>There was an unexpected error (type={error}, status={status}).</div>\
                 <div>{}</div></body></html>",
                local_time(timestamp, "%a %b %d %H:%M:%S %Z %Y"),
                escaped(message)
            );
            typed(page, media::HTML)
        } else {
            let body = Body { timestamp, status, error, exception: self.exception, message, path };
            typed(serde_json::to_vec(&body).unwrap_or_default(), media::JSON)
        };
        *reply.status_mut() = self.status;
        if let Some(reason) = self.reason {
            service.metrics.count_refusal(Protocol::Http, reason);
            reply.headers_mut().insert(CODE_HEADER, HeaderValue::from_static(reason.code()));
        }
        reply
    }
}
