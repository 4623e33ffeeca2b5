//! Every route but the one for IDs, and the OpenAPI document that describes them all.

use std::sync::{Arc, LazyLock};

use axum::{
    Json, Router,
    routing::{get, post},
};
use utoipa::{
    OpenApi,
    openapi::{
        self, Content, Ref, RefOr, Required, ResponseBuilder,
        security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme},
    },
};

use super::{console, ids, namespaces, node, problem, remote, tools};
use crate::{refusal::Reason, service::Service};

pub(super) fn router(service: Arc<Service>) -> Router {
    static DOCUMENT: LazyLock<openapi::OpenApi> = LazyLock::new(document);
    let namespace = get(namespaces::status).put(namespaces::create).patch(namespaces::alter);
    let unknown = "there is nothing at this path; IDs are at /v1/ids/NAME, and /openapi.json lists \
                   the rest";
    Router::new()
        .route("/v1/decode/{name}/{id}", get(tools::decode))
        .route("/v1/bounds/{name}", get(tools::bounds))
        .route("/v1/plan", get(tools::plan))
        .route("/v1/layouts", get(tools::layouts))
        .route("/v1/namespaces", get(namespaces::list))
        .route("/v1/namespaces/{name}", namespace)
        .route("/v1/namespaces/{name}/advance", post(namespaces::advance))
        .route("/v1/namespaces/{name}/retire", post(namespaces::retire))
        .route(snowmint::__private::store::remote::ROUTE, post(remote::call))
        .route("/v1/node", get(node::node))
        .route("/v1/store", get(node::store))
        .route("/healthz", get(node::health))
        .route("/readyz", get(node::readiness))
        .route("/metrics", get(node::metrics))
        .route("/openapi.json", get(async || Json(&*DOCUMENT)))
        .merge(console::router())
        .method_not_allowed_fallback(async || problem::wrong_method())
        .fallback(move || async move { Reason::UnknownRoute.refusal(unknown) })
        .with_state(service)
}

#[derive(OpenApi)]
#[openapi(
    info(
        title = "Snowmint",
        description = "Unique 64-bit IDs. They are strings in JSON, so that nothing rounds them.",
    ),
    paths(
        ids::draw,
        tools::decode,
        tools::bounds,
        tools::plan,
        tools::layouts,
        namespaces::list,
        namespaces::status,
        namespaces::create,
        namespaces::alter,
        namespaces::advance,
        namespaces::retire,
        remote::call,
        node::node,
        node::store,
        node::health,
        node::readiness,
        node::metrics,
    ),
    components(schemas(problem::Problem))
)]
struct Api;

/// The paths that refuse nobody.
const PROBES: [&str; 2] = ["/healthz", "/readyz"];

const REFUSALS: [(&str, &str); 7] = [
    ("400", "A name, count or other input is not acceptable"),
    ("401", "The server needs a token, and none that it knows was sent"),
    ("403", "The token does not allow it, or another site's page asked"),
    ("404", "No namespace has that name"),
    ("409", "The namespace is defined otherwise, retired or exhausted"),
    ("429", "The token's rate is used up; see `Retry-After`"),
    ("503", "This node cannot serve it now; see `Retry-After`, or try another node"),
];

/// Adds what all operations share to what their handlers declare.
fn document() -> openapi::OpenApi {
    let mut api = Api::openapi();
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    api.components.get_or_insert_default().add_security_scheme("token", bearer);
    // A server without tokens needs none.
    let with_token = SecurityRequirement::new("token", Vec::<String>::new());
    api.security = Some(vec![with_token, SecurityRequirement::default()]);

    for (path, item) in
        api.paths.paths.iter_mut().filter(|(path, _)| !PROBES.contains(&path.as_str()))
    {
        // One handler serves both methods here, and each operation needs a name of its own.
        if let Some(post) = item.post.as_mut().filter(|_| path.starts_with(ids::PREFIX)) {
            post.operation_id = Some("draw_by_post".into());
        }
        // A namespace may be created with no body, which leaves every option at its default.
        if let Some(RefOr::T(body)) = item.put.as_mut().and_then(|put| put.request_body.as_mut()) {
            body.required = Some(Required::False);
        }
        let operations = [&mut item.get, &mut item.put, &mut item.post, &mut item.patch];
        for operation in operations.into_iter().flatten() {
            operation.responses.responses.extend(REFUSALS.map(|(status, meaning)| {
                let content = Content::new(Some(Ref::from_schema_name("Problem")));
                let response = ResponseBuilder::new().description(meaning);
                (status.to_owned(), response.content(problem::MEDIA_TYPE, content).into())
            }));
        }
    }
    api
}
