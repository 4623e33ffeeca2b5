//! The console's files, which are part of the binary.

use axum::{Router, routing::get};
use hyper::header::{CONTENT_SECURITY_POLICY, CONTENT_TYPE};

/// Only the console's own files run, no text becomes markup, and no other page may frame it.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
                      connect-src 'self'; base-uri 'none'; form-action 'none'; \
                      frame-ancestors 'none'; require-trusted-types-for 'script'";

const SCRIPT: &str = "text/javascript; charset=utf-8";

macro_rules! asset {
    ($name:literal, $media_type:expr) => {
        (concat!("/console/", $name), $media_type, include_str!(concat!("../../console/", $name)))
    };
}

const FILES: &[(&str, &str, &str)] = &[
    ("/", "text/html; charset=utf-8", include_str!("../../console/index.html")),
    asset!("icon.svg", "image/svg+xml"),
    asset!("style.css", "text/css; charset=utf-8"),
    asset!("actions.js", SCRIPT),
    asset!("address.js", SCRIPT),
    asset!("api.js", SCRIPT),
    asset!("bits.js", SCRIPT),
    asset!("chart.js", SCRIPT),
    asset!("create.js", SCRIPT),
    asset!("decoded.js", SCRIPT),
    asset!("decoder.js", SCRIPT),
    asset!("definition.js", SCRIPT),
    asset!("dialog.js", SCRIPT),
    asset!("dom.js", SCRIPT),
    asset!("draw.js", SCRIPT),
    asset!("fields.js", SCRIPT),
    asset!("figures.js", SCRIPT),
    asset!("fleet.js", SCRIPT),
    asset!("form.js", SCRIPT),
    asset!("format.js", SCRIPT),
    asset!("frame.js", SCRIPT),
    asset!("http.js", SCRIPT),
    asset!("list.js", SCRIPT),
    asset!("main.js", SCRIPT),
    asset!("monitor.js", SCRIPT),
    asset!("namespace.js", SCRIPT),
    asset!("numbers.js", SCRIPT),
    asset!("options.js", SCRIPT),
    asset!("overview.js", SCRIPT),
    asset!("planner.js", SCRIPT),
    asset!("rates.js", SCRIPT),
    asset!("session.js", SCRIPT),
    asset!("sign-in.js", SCRIPT),
    asset!("slots.js", SCRIPT),
    asset!("snippets.js", SCRIPT),
    asset!("watch.js", SCRIPT),
    asset!("widgets.js", SCRIPT),
];

pub(super) fn router<S: Clone + Send + Sync + 'static>() -> Router<S> {
    FILES.iter().fold(Router::new(), |router, &(path, media_type, text)| {
        let headers = [(CONTENT_TYPE, media_type), (CONTENT_SECURITY_POLICY, POLICY)];
        router.route(path, get(move || async move { (headers, text) }))
    })
}
