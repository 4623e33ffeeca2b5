//! The table of routes, from which both the router and the OpenAPI document are built.
//!
//! A route's path and methods are written once, in its handler's `#[utoipa::path]`. So no route can
//! be served without being described, or described without being served.

use std::sync::Arc;

use axum::{
    Json, Router,
    handler::Handler,
    response::IntoResponse,
    routing::{MethodFilter, get, on},
};
use utoipa::{
    OpenApi as _,
    openapi::{
        Content, OpenApi, PathItem, Ref, RefOr, Required, ResponseBuilder,
        path::Operation,
        security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme},
    },
};

use super::{
    batches, caller, console, decode, fleet, ids, json, namespaces, node, problem, public,
    recovery, remote, serials, tools,
};
use crate::{refusal::Reason, service::Service};

/// A document of one handler's operations, with the schemas that they refer to.
macro_rules! describe {
    ($module:ident::$handler:ident) => {{
        #[derive(utoipa::OpenApi)]
        #[openapi(paths($module::$handler))]
        struct Description;

        Description::openapi()
    }};
}

macro_rules! route {
    ($module:ident::$handler:ident) => {
        Route::new(describe!($module::$handler), $module::$handler)
    };
}

fn routes() -> impl Iterator<Item = Route> {
    let api = [
        draw(),
        route!(batches::batch),
        route!(decode::decode),
        route!(decode::examine),
        route!(public::encode_one),
        route!(public::decode_one),
        route!(public::encode_many),
        route!(public::decode_many),
        route!(serials::decode_serial),
        route!(serials::scope_status),
        route!(serials::advance_scopes),
        route!(tools::bounds),
        route!(tools::plan),
        route!(tools::layouts),
        route!(namespaces::list),
        route!(namespaces::status),
        route!(namespaces::create).with_optional_body(),
        route!(namespaces::alter),
        route!(namespaces::advance),
        route!(namespaces::retire),
        route!(namespaces::delete),
        route!(remote::call),
        route!(caller::caller),
        route!(fleet::fleet),
        route!(node::node),
        route!(node::store),
        route!(recovery::alter_store),
        route!(recovery::recover),
        route!(node::metrics),
    ];
    // Probes answer every caller, so they have no refusals to describe.
    let probes = [route!(node::health), route!(node::readiness)];
    api.into_iter().map(Route::with_refusals).chain(probes)
}

/// Requests for IDs are answered before the router, which is faster, so this route only describes.
fn draw() -> Route {
    let mut description = describe!(ids::draw);
    // One handler serves both methods, and OpenAPI needs a different name for each operation.
    for post in description.paths.paths.values_mut().flat_map(|item| &mut item.post) {
        post.operation_id = Some("draw_by_post".into());
    }
    for get in description.paths.paths.values_mut().flat_map(|item| &mut item.get) {
        get.request_body = None;
    }
    Route { description, router: Router::new() }.with_optional_body()
}

pub(super) fn router(service: Arc<Service>) -> Router {
    let (mut router, mut document) = (console::router(), empty_document());
    for route in routes() {
        router = router.merge(route.router);
        document.merge(route.description);
    }
    json::describe_twins(&mut document);
    tools::describe_request(&mut document);
    let document = Arc::new(document);
    let unknown = "there is nothing at this path; IDs are at /v1/ids/NAME, and /openapi.json lists \
                   the rest";
    router
        .route("/openapi.json", get(async move || Json(&*document).into_response()))
        .method_not_allowed_fallback(async || problem::wrong_method())
        .fallback(move || async move { Reason::UnknownRoute.refusal(unknown) })
        .with_state(service)
}

/// The parts of the document that belong to no route.
fn empty_document() -> OpenApi {
    #[derive(utoipa::OpenApi)]
    #[openapi(
        info(
            title = "Snowmint",
            description = "Unique 64-bit IDs. They are strings in JSON, so that nothing rounds them.",
        ),
        components(schemas(problem::Problem))
    )]
    struct Api;

    let mut api = Api::openapi();
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    api.components.get_or_insert_default().add_security_scheme("token", bearer);
    // The empty requirement makes the token optional, as it is on a server without tokens.
    let with_token = SecurityRequirement::new("token", Vec::<String>::new());
    api.security = Some(vec![with_token, SecurityRequirement::default()]);
    api
}

const REFUSALS: [(&str, &str); 7] = [
    ("400", "A name, count or other input is not acceptable"),
    ("401", "The server needs a token, and none that it knows was sent"),
    ("403", "The token does not allow it, or another site's page asked"),
    ("404", "No namespace has that name"),
    ("409", "The namespace is defined otherwise, retired or exhausted"),
    ("429", "The token's rate is used up; see `Retry-After`"),
    ("503", "This node cannot serve it now; see `Retry-After`, or try another node"),
];

/// One handler's part of the document, and its part of the router.
struct Route {
    description: OpenApi,
    router: Router<Arc<Service>>,
}

impl Route {
    /// Serves `handler` at each path and method of `description`.
    fn new<T: 'static>(mut description: OpenApi, handler: impl Handler<T, Arc<Service>>) -> Self {
        let mut router = Router::new();
        for (path, item) in &mut description.paths.paths {
            for (method, _) in operations(item) {
                router = router.route(path, on(method, handler.clone()));
            }
        }
        Self { description, router }
    }

    /// For a handler that reads a missing body as `{}`.
    fn with_optional_body(self) -> Self {
        self.amend(|operation| {
            if let Some(RefOr::T(body)) = &mut operation.request_body {
                body.required = Some(Required::False);
            }
        })
    }

    fn with_refusals(self) -> Self {
        self.amend(|operation| {
            operation.responses.responses.extend(REFUSALS.map(|(status, meaning)| {
                let content = Content::new(Some(Ref::from_schema_name("Problem")));
                let response = ResponseBuilder::new().description(meaning);
                (status.to_owned(), response.content(problem::MEDIA_TYPE, content).into())
            }));
        })
    }

    fn amend(mut self, change: impl Fn(&mut Operation)) -> Self {
        let items = self.description.paths.paths.values_mut();
        items.flat_map(operations).for_each(|(_, operation)| change(operation));
        self
    }
}

fn operations(item: &mut PathItem) -> impl Iterator<Item = (MethodFilter, &mut Operation)> {
    let all = [
        (MethodFilter::GET, &mut item.get),
        (MethodFilter::PUT, &mut item.put),
        (MethodFilter::POST, &mut item.post),
        (MethodFilter::PATCH, &mut item.patch),
        (MethodFilter::DELETE, &mut item.delete),
    ];
    all.into_iter().filter_map(|(method, operation)| Some((method, operation.as_mut()?)))
}
