use std::{fs, io::BufReader, sync::Arc};

use snowmint_server::TlsFiles;
use tokio_rustls::rustls::{
    ClientConfig, ClientConnection, RootCertStore, StreamOwned, pki_types::CertificateDer,
};

use crate::support::{ADMIN, Client, Node, SHOP, SLOW};

#[test]
fn only_probes_and_the_console_are_open_without_a_token() {
    let node = Node::with_tokens();
    let document = node.get("/openapi.json").json(200);
    for (path, item) in document["paths"].as_object().unwrap() {
        for method in item.as_object().unwrap().keys() {
            let path = path.replace("{name}", "orders").replace("{id}", "1");
            let line = format!("{} {path}", method.to_uppercase());
            let (bare, wrong) = (node.call(&line, &[], ""), node.call_as(&SHOP[1..], &line, ""));
            if ["/healthz", "/readyz"].contains(&&*path) {
                assert_eq!(bare.status, 200);
            } else {
                bare.refused(401, "unauthenticated", "needs a token");
                wrong.refused(401, "unauthenticated", "not one that this server knows");
                assert_eq!(bare.headers["www-authenticate"], "Bearer");
            }
        }
    }
    assert!(node.get("/").headers["content-security-policy"].starts_with("default-src 'none'"));
}

#[test]
fn a_token_is_held_to_its_scopes_and_namespaces() {
    let node = Node::with_tokens();
    assert_eq!(node.call_as(SHOP, "GET /v1/ids/orders", "").ids(), [1]);
    for path in ["ids/default", "ids/absent", "decode/default/1", "namespaces/default"] {
        node.call_as(SHOP, &format!("GET /v1/{path}"), "").refused(
            403,
            "forbidden",
            "does not cover",
        );
    }
    for (line, body) in [
        ("PUT /v1/namespaces/orders", ""),
        ("PATCH /v1/namespaces/orders", r#"{"step":5}"#),
        ("POST /v1/namespaces/orders/advance", r#"{"past":5}"#),
        ("POST /v1/namespaces/orders/retire", ""),
    ] {
        node.call_as(SHOP, line, body).refused(403, "forbidden", "`admin` scope");
    }
    node.call_as(ADMIN, "GET /v1/ids/orders", "").refused(403, "forbidden", "`draw` scope");
    assert_eq!(node.call_as(ADMIN, "PUT /v1/namespaces/new", "").status, 201);
}

#[test]
fn reports_leave_out_the_namespaces_that_a_token_does_not_cover() {
    let node = Node::with_tokens();
    node.call_as(SHOP, "GET /v1/ids/orders", "").ids();
    for line in ["GET /v1/namespaces", "GET /v1/node", "GET /metrics"] {
        let (own, all) = (node.call_as(SHOP, line, "").body, node.call_as(ADMIN, line, "").body);
        assert!(
            own.contains("orders") && !own.contains("default") && all.contains("default"),
            "{line}"
        );
    }
}

#[test]
fn a_rate_limits_its_own_token_alone() {
    let node = Node::with_tokens();
    let draw =
        |secret, count| node.call_as(secret, &format!("GET /v1/ids/orders?count={count}"), "");
    draw(SLOW, 11).refused(400, "invalid-input", "rate of 10 a second");
    let refusal = (0..100).map(|_| draw(SLOW, 10)).find(|reply| reply.status != 200).unwrap();
    refusal.refused(429, "rate-limited", "10 IDs a second");
    assert_eq!(draw(SHOP, 100).ids().len(), 100);
}

#[test]
fn a_reload_revokes_a_token_even_on_an_open_connection() {
    let node = Node::with_tokens();
    let mut redis = node.resp();
    assert!(redis.ask("INCR orders").starts_with("-NOAUTH"));
    assert!(redis.ask("AUTH wrong").starts_with("-WRONGPASS"));
    assert_eq!(redis.ask(&format!("AUTH default {SHOP}")), "+OK");
    assert!(redis.ask("INCR default").starts_with("-NOPERM"));
    assert!(redis.ask("INCRBY default 2").starts_with("-NOPERM"));

    let path = node.folder.path().join("tokens.toml");
    let rotated = fs::read_to_string(&path).unwrap().replace(SHOP, "the-new-secret-0123456789");
    fs::write(&path, "[[token").unwrap();
    node.server.reload();
    assert_eq!(redis.ask("INCR orders"), ":1");
    assert!(node.call_as(SHOP, "GET /metrics", "").body.contains("snowmint_reload_failing 1"));

    fs::write(&path, rotated).unwrap();
    node.server.reload();
    assert!(redis.ask("INCR orders").starts_with("-NOAUTH"));
    assert_eq!(node.call_as(SHOP, "GET /v1/ids/orders", "").status, 401);
    assert_eq!(node.call_as("the-new-secret-0123456789", "GET /v1/ids/orders", "").ids(), [2]);
}

#[test]
fn another_sites_page_cannot_administer_an_open_server() {
    let node = Node::start();
    let cross_site = ["Origin: https://site.test"];
    let rebound = ["Host: site.test:7669", "Origin: http://site.test:7669"];
    for headers in [&cross_site[..], &rebound, &rebound[..1]] {
        for line in ["POST /v1/namespaces/orders/retire", "PUT /v1/namespaces/new", "GET /v1/store"]
        {
            node.call(line, headers, "").refused(403, "forbidden", "site.test");
        }
    }
    assert_eq!(node.call("PUT /v1/namespaces/new", &["Origin: http://localhost"], "").status, 201);
    // A proxy may pass on any name.
    assert_eq!(node.call("GET /v1/ids/orders", &["Host: ids.test"], "").ids(), [1]);
}

/// Writes a new certificate and its key.
fn certify(files: &TlsFiles) -> CertificateDer<'static> {
    let made = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
    fs::write(&files.certificate, made.cert.pem()).unwrap();
    fs::write(&files.key, made.signing_key.serialize_pem()).unwrap();
    made.cert.der().clone()
}

fn trusting(
    certificate: &CertificateDer<'static>,
    client: Client,
) -> Client<StreamOwned<ClientConnection, std::net::TcpStream>> {
    let mut roots = RootCertStore::empty();
    roots.add(certificate.clone()).unwrap();
    #[expect(deprecated, reason = "it picks ring, as the server does")]
    let config = ClientConfig::builder().with_root_certificates(roots).with_no_client_auth();
    let tls = ClientConnection::new(Arc::new(config), "localhost".try_into().unwrap()).unwrap();
    Client(BufReader::new(StreamOwned::new(tls, client.0.into_inner())))
}

#[test]
fn both_listeners_speak_tls_and_take_up_a_renewed_certificate() {
    let folder = tempfile::tempdir().unwrap();
    let files = TlsFiles {
        certificate: folder.path().join("cert.pem"),
        key: folder.path().join("key.pem"),
    };
    let first = certify(&files);
    let node = Node::with(|options| options.tls = Some(files.clone()));
    let mut http = trusting(&first, node.http());
    assert_eq!(http.call("GET /v1/ids/orders?count=100000", &[], "").ids().len(), 100_000);

    let second = certify(&files);
    node.server.reload();
    assert_eq!(trusting(&second, node.resp()).ask("INCR invoices"), ":1");
    assert_eq!(http.call("GET /v1/ids/invoices", &[], "").ids(), [2]);
}
