//! Keeps other sites' pages from administering a server that has no tokens.
//!
//! A browser reaches loopback on behalf of any page that it shows. With tokens that is harmless,
//! since a browser never sends one by itself.

use std::{net::IpAddr, sync::Arc};

use axum::{
    extract::FromRequestParts,
    http::{request::Parts, uri::Authority},
};
use hyper::header::{HOST, ORIGIN};

use crate::{
    access::Caller,
    refusal::{Answer, Reason, Refusal},
    request::identify,
    service::Service,
};

/// A caller who is known not to be another site's page.
pub(super) struct SameOrigin(pub Caller);

impl FromRequestParts<Arc<Service>> for SameOrigin {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, service: &Arc<Service>) -> Answer<Self> {
        let caller = identify(service, &parts.headers)?;
        if caller.token().is_none() {
            let header = |name| Some(parts.headers.get(name)?.to_str().unwrap_or("?"));
            let host = parts.uri.authority().map(Authority::as_str).or(header(HOST));
            check(host, header(ORIGIN), service.is_loopback_only)?;
        }
        Ok(Self(caller))
    }
}

fn check(host: Option<&str>, origin: Option<&str>, is_loopback_only: bool) -> Answer<()> {
    if let Some(origin) = origin
        && origin.split_once("://").is_none_or(|(_, origin)| Some(origin) != host)
    {
        return Err(Reason::Forbidden.refusal(format!(
            "a page from {origin:.80} may not administer this server; use its own console"
        )));
    }
    // In DNS rebinding, a site points its own host name at this server, which makes its page
    // same-origin. So on loopback, host names are refused. On a network programs need them, so they
    // are refused only with `Origin`, which a browser sends with every request that changes state.
    match host {
        Some(host) if (is_loopback_only || origin.is_some()) && is_foreign_name(host) => {
            Err(Reason::Forbidden.refusal(format!(
                "without tokens, this server is not administered under the name {host:.80}; use \
                 localhost or its IP address, or start it with --tokens"
            )))
        }
        _ => Ok(()),
    }
}

fn is_foreign_name(host: &str) -> bool {
    let is_own = |authority: Authority| {
        let host = authority.host().trim_matches(['[', ']']);
        host.eq_ignore_ascii_case("localhost") || host.parse::<IpAddr>().is_ok()
    };
    !host.parse().is_ok_and(is_own)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_programs_and_the_servers_own_pages_pass() {
        // The host, the origin, and whether they pass on loopback and on a network.
        for (host, origin, expected) in [
            ("127.0.0.1:7669", None, [true, true]),
            ("[::1]:7669", Some("http://[::1]:7669"), [true, true]),
            ("localhost:7669", Some("https://localhost:7669"), [true, true]),
            ("localhost:7669", Some("http://localhost:3000"), [false, false]),
            ("localhost:7669", Some("null"), [false, false]),
            ("ids.test:7669", None, [false, true]),
            ("ids.test:7669", Some("http://ids.test:7669"), [false, false]),
            ("127.0.0.1.ids.test", Some("http://127.0.0.1.ids.test"), [false, false]),
        ] {
            let passes = [true, false].map(|is_local| check(Some(host), origin, is_local).is_ok());
            assert_eq!(passes, expected, "{host} from {origin:?}");
        }
    }
}
