//! The key and the prefixes of public IDs, in a store that loses or damages them.

use serde_json::{Value, json};
use snowmint::{
    __private::{MintExt, StoreKey},
    Severity,
};
use snowmint_sim::Promotion::Uncounted;

use crate::support::*;

const NAME: &str = "orders";

fn public() -> Definition {
    Definition::segment().with_public_prefix("ord")
}

async fn text_of(node: &Node) -> snowmint::Result<String> {
    Ok(node.mint.public_codec_async(NAME).await?.encode(Id::new(1).unwrap()).to_string())
}

async fn text_on_new_node(world: &World) -> snowmint::Result<String> {
    text_of(&world.start(Settings::new()).await).await
}

async fn replace(node: &Node, key: &str, body: Option<&str>) {
    let store = node.mint.store();
    store.delete(key).await.unwrap();
    if let Some(body) = body {
        store.write(key, None, body).await.unwrap().unwrap();
    }
}

/// A copy of a store that had no key yet, and a node that has since drawn public IDs.
async fn upgraded() -> (World, usize, Node) {
    let world = World::new(0);
    world.database.keep_log();
    world.create(NAME, Definition::segment()).await;
    replace(&world.start(Settings::new()).await, "secret", None).await;
    let copy = world.database.back_up();
    let node = world.start(Settings::new()).await;
    assert_ne!(world.database.record("secret"), Value::Null, "opening makes the key");
    node.mint.set_public_prefix_async(NAME, "ord").await.unwrap();
    node.draw(NAME).await.unwrap();
    (world, copy, node)
}

/// Later releases must read these very texts.
#[tokio::test(start_paused = true)]
async fn stored_text_is_pinned() {
    const SECRET: &str =
        r#"{"key":"000102030405060708090a0b0c0d0e0f","fingerprint":"9418167dfba79c8c"}"#;
    let world = World::new(0);
    let node = world.start(Settings::new()).await;
    let store = node.mint.store();
    let read =
        async |key: &str| store.read(&[key.to_owned()]).await.unwrap().remove(0).unwrap().body;
    let made = world.database.record("secret");
    let form = format!(r#"{{"key":{},"fingerprint":{}}}"#, made["key"], made["fingerprint"]);
    assert_eq!((read("secret").await, form.len()), (form, SECRET.len()));

    replace(&node, "secret", Some(SECRET)).await;
    node.mint.create_async(NAME, public()).await.unwrap();
    node.mint.create_async("plain", Definition::segment()).await.unwrap();
    assert_eq!(read("public/orders").await, r#"{"prefix":"ord","fingerprint":"9418167dfba79c8c"}"#);
    assert_eq!(read("namespaces/orders").await, read("namespaces/plain").await, "0.1.0 reads it");
    assert_eq!(text_of(&node).await.unwrap(), "ord_2ttgdj4sh7xe5xd0kb9687acnq");
}

#[tokio::test(start_paused = true)]
async fn lost_prefix_that_is_set_again_gives_the_same_texts() {
    let world = World::new(0);
    world.database.keep_log();
    world.start(Settings::new()).await.stop().await;
    let copy = world.database.back_up();
    world.create(NAME, public()).await;
    let text = text_on_new_node(&world).await.unwrap();
    world.database.fail_over(copy, Uncounted);
    world.create(NAME, public()).await;
    assert_eq!(text_on_new_node(&world).await.unwrap(), text);
}

#[tokio::test(start_paused = true)]
async fn running_node_puts_back_the_key_and_the_prefix_even_over_an_unused_key() {
    for is_newcomer_first in [false, true] {
        let (world, copy, node) = upgraded().await;
        let (text, secret) = (text_of(&node).await.unwrap(), world.database.record("secret"));
        node.link.set_weather(Weather::Frozen);
        world.database.fail_over(copy, Uncounted);
        if is_newcomer_first {
            world.start(Settings::new()).await.stop().await;
        }
        assert_ne!(world.database.record("secret"), secret);
        node.link.set_weather(Weather::Clear);
        sleep(secs(10)).await;
        node.crash();
        assert_eq!(text_on_new_node(&world).await.unwrap(), text);
    }
}

#[tokio::test(start_paused = true)]
async fn node_whose_key_was_lost_and_succeeded_says_so_and_overwrites_nothing() {
    let (world, copy, node) = upgraded().await;
    node.link.set_weather(Weather::Frozen);
    world.database.fail_over(copy, Uncounted);
    let newcomer = world.start(Settings::new()).await;
    newcomer.mint.set_public_prefix_async(NAME, "ord").await.unwrap();
    let text = text_of(&newcomer).await.unwrap();
    node.link.set_weather(Weather::Clear);
    sleep(secs(10)).await;
    let events = node.mint.snapshot().events;
    assert!(events.iter().any(|it| it.message.contains("has since used another")), "{events:?}");
    assert_refused(text_of(&node).await, ErrorKind::StoreRefused, &["has since used another"]);
    assert_eq!(text_on_new_node(&world).await.unwrap(), text);
}

#[tokio::test(start_paused = true)]
async fn key_in_use_is_never_made_anew_and_never_quoted() {
    let world = World::new(0);
    world.create(NAME, public()).await;
    let (admin, secret) = (world.start(Settings::new()).await, world.database.record("secret"));
    let (key, text) = (secret["key"].as_str().unwrap(), text_of(&admin).await.unwrap());
    let other = json!({"key": "07".repeat(16), "fingerprint": StoreKey([7; 16]).fingerprint()});
    let mistyped = json!({"key": "07".repeat(16), "fingerprint": secret["fingerprint"]});
    for body in [Value::Null, other, mistyped, json!(key), json!({key: 1})] {
        replace(&admin, "secret", (!body.is_null()).then(|| body.to_string()).as_deref()).await;
        let node = world.start(Settings::new()).await;
        node.draw(NAME).await.unwrap();
        let words = ["record `secret`", "from a backup"];
        let refusal = assert_refused(text_of(&node).await, ErrorKind::StoreRefused, &words);
        let another = node.mint.set_public_prefix_async(DEFAULT, "evt").await;
        assert_refused(another, ErrorKind::StoreRefused, &words);
        let findings = node.mint.check_async().await.unwrap();
        let finding = findings.iter().find(|it| it.subject == "public IDs").unwrap();
        assert_eq!(finding.severity, Severity::Failure);
        assert!(!format!("{refusal}{findings:?}").contains(key));
        assert_eq!(world.database.record("secret"), body);
        node.stop().await;
    }
    replace(&admin, "secret", Some(&secret.to_string())).await;
    assert_eq!(text_on_new_node(&world).await.unwrap(), text);
}

#[tokio::test(start_paused = true)]
async fn damaged_prefix_stops_only_public_ids_and_is_not_replaced() {
    let world = World::new(0);
    world.create(NAME, public()).await;
    let node = world.start(Settings::new()).await;
    replace(&node, "public/orders", Some("{")).await;
    node.draw(NAME).await.unwrap();
    assert_refused(text_of(&node).await, ErrorKind::StoreRefused, &["`public/orders`"]);
    let again = node.mint.set_public_prefix_async(NAME, "new").await;
    assert_refused(again, ErrorKind::StoreRefused, &["`public/orders`"]);
}
