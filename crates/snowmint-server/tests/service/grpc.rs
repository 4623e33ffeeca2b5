//! The generated clients of other languages are tested in `e2e/`.

use bytes::Bytes;
use hyper::Request;
use prost::Message;
use tokio::net::TcpStream;
use tonic_health::pb::{
    HealthCheckRequest, HealthCheckResponse, health_check_response::ServingStatus,
};

use crate::support::{Node, SHOP, block_on, eventually};

include!("../../src/grpc/generated/snowmint.v1.rs");

/// The reply, or else gRPC's status and the stable code.
fn call<Out: Message + Default>(
    node: &Node,
    method: &str,
    secret: &str,
    message: impl Message,
) -> Result<Out, String> {
    block_on(async {
        let stream = TcpStream::connect(node.server.address()).await.unwrap();
        let (mut client, connection) = h2::client::handshake(stream).await.unwrap();
        tokio::spawn(connection);
        let request = Request::post(format!("http://localhost/{method}"))
            .header("content-type", "application/grpc")
            .header("authorization", format!("Bearer {secret}"));
        let (response, mut sender) = client.send_request(request.body(()).unwrap(), false).unwrap();
        let len = (message.encoded_len() as u32).to_be_bytes();
        sender.send_data([&[0], &len[..], &message.encode_to_vec()].concat().into(), true).unwrap();

        let (head, mut body) = response.await.unwrap().into_parts();
        if let Some(status) = head.headers.get("grpc-status") {
            let code = head.headers["snowmint-code"].to_str().unwrap();
            return Err(format!("{} {code}", status.to_str().unwrap()));
        }
        let mut framed = Vec::<Bytes>::new();
        while let Some(part) = body.data().await {
            framed.push(part.unwrap());
        }
        Ok(Out::decode(&framed.concat()[5..]).unwrap())
    })
}

fn next_ids(node: &Node, secret: &str, name: &str, count: u32) -> Result<Vec<i64>, String> {
    let request = NextIdsRequest { name: name.into(), count, routing: None };
    call(node, "snowmint.v1.Snowmint/NextIds", secret, request)
        .map(|reply: NextIdsResponse| reply.ids)
}

#[test]
fn ids_are_drawn_routed_and_decoded() {
    let node = Node::start();
    assert_eq!(next_ids(&node, "", "orders", 3), Ok(vec![1, 2, 3]));

    let routing = Some(Routing { shards: 10, into: "7".into() });
    let request = NextIdRequest { name: "orders".into(), routing };
    assert_eq!(
        call(&node, "snowmint.v1.Snowmint/NextId", "", request),
        Ok(NextIdResponse { id: 7 })
    );

    let request = DecodeRequest { name: "default".into(), id: 176_181_250 };
    let parts: DecodeResponse = call(&node, "snowmint.v1.Snowmint/Decode", "", request).unwrap();
    assert_eq!((&*parts.time, parts.fields["worker"]), ("2026-01-01T00:00:00.042Z", 5));
}

#[test]
fn refusals_have_grpcs_status_and_the_stable_code() {
    let node = Node::with_tokens();
    for (secret, name, count, expected) in [
        ("wrong", "orders", 1, "16 unauthenticated"),
        (SHOP, "default", 1, "7 forbidden"),
        (SHOP, "orders", 0, "3 invalid-input"),
        (SHOP, "orders", 100_001, "3 invalid-input"),
        (SHOP, &"x".repeat(17_000), 1, "8 too-large"),
    ] {
        assert_eq!(next_ids(&node, secret, name, count), Err(expected.into()));
    }
    assert_eq!(
        call::<()>(&node, "snowmint.v1.Snowmint/Nope", SHOP, ()),
        Err("12 unknown-route".into())
    );
    assert_eq!(next_ids(&node, SHOP, "orders", 1), Ok(vec![1]));
}

#[test]
fn health_needs_no_token_and_follows_readiness() {
    let node = Node::with_tokens();
    let status = || {
        let request = HealthCheckRequest::default();
        let reply = call::<HealthCheckResponse>(&node, "grpc.health.v1.Health/Check", "", request);
        reply.unwrap().status()
    };
    assert_eq!(status(), ServingStatus::Serving);
    node.server.drain();
    eventually(|| status() == ServingStatus::NotServing);
}

#[test]
fn public_ids_are_drawn_and_converted_both_ways() {
    let node = Node::with_tokens();
    let [one, two, _] = crate::public::make_public(&node);
    let both = Ok(PublicIds { ids: vec![1, 2], public_ids: vec![one.clone(), two.clone()] });
    let name = || "orders".to_owned();
    let request = NextIdsRequest { name: name(), count: 2, routing: None };
    assert_eq!(call(&node, "snowmint.v1.Snowmint/NextPublicIds", SHOP, request), both);
    let encode = |ids| {
        let request = EncodePublicIdsRequest { name: name(), ids };
        call(&node, "snowmint.v1.Snowmint/EncodePublicIds", SHOP, request)
    };
    let decode = |public_ids| {
        let request = DecodePublicIdsRequest { name: name(), public_ids };
        call(&node, "snowmint.v1.Snowmint/DecodePublicIds", SHOP, request)
    };
    assert_eq!(encode(vec![1, 2]), both);
    assert_eq!(decode(vec![one, two]), both);
    assert_eq!(encode(vec![-1]), Err("3 invalid-input".into()));
    assert_eq!(decode(vec!["1".into()]), Err("3 invalid-input".into()));
}

#[test]
fn serial_numbers_have_a_call_of_their_own() {
    let node = Node::for_serials(|_, _| {});
    node.mint.create("tickets", snowmint::Definition::serial("{scope}/{n:2}")).unwrap();
    let next = |name: &str, scope: &str| {
        let request = NextSerialsRequest { name: name.into(), scope: scope.into(), count: 2 };
        call(&node, "snowmint.v1.Snowmint/NextSerials", "", request)
            .map(|reply: NextSerialsResponse| reply.serials)
    };
    assert_eq!(next_ids(&node, "", "tickets", 1), Err("3 invalid-input".into()));
    assert_eq!(next("tickets", ""), Err("3 invalid-input".into()));
    assert_eq!(next("orders", ""), Err("3 invalid-input".into()));
    assert_eq!(next("tickets", "a").unwrap(), ["a/01", "a/02"]);
}
