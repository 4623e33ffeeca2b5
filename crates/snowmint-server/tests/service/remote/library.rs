use std::{
    collections::HashSet,
    fs,
    sync::{Arc, atomic::Ordering::SeqCst},
};

use snowmint::{
    __private::{DefinitionExt, MintExt, store},
    Definition,
    ErrorKind::{Conflict, InvalidInput, Retired, StoreRefused},
    EventKind, Id, Mint, Severity,
};
use snowmint_server::{Options, Server, TlsFiles};

use super::{SECRET, Site, open, patient, refused, url};
use crate::{
    faults::Clock,
    support::{Client, Node, block_on, eventually},
};

#[test]
fn serials_are_drawn_and_advanced_through_a_server_within_the_tokens_scopes() {
    let site = Site::start();
    site.mint.create("shop.no", snowmint::Definition::serial("{scope}-{n:2}-{yyyy}")).unwrap();
    let small = site.open("small");
    let serials = small.serials("shop.no").unwrap();
    let number = |scope| serials.next(scope).map(|text| text[..4].to_owned());
    assert_eq!(["a", "b", "a"].map(|scope| number(scope).unwrap()), ["a-01", "b-01", "a-02"]);
    super::refused(number("c"), snowmint::ErrorKind::StoreRefused, "max-scopes");
    let past = serials.next("b").unwrap().replace("b-02", "b-98");
    super::refused(
        small.advance_serial("shop.no", &past),
        snowmint::ErrorKind::StoreRefused,
        "`admin` scope",
    );
    _ = site.open("admin").advance_serial("shop.no", &past).unwrap();
    assert_eq!(number("b").unwrap(), "b-99");
    super::refused(number("b"), snowmint::ErrorKind::Exhausted, "next period");
}

#[test]
fn remote_and_direct_nodes_share_every_kind_without_a_duplicate() {
    let site = Site::start();
    let mints = [site.mint.clone(), site.open("shop"), open("rival", &[site.port(1)])];
    for name in ["shop.events", "shop.jobs", "shop.orders", "shop.invoices"] {
        let mut seen = HashSet::new();
        for mint in mints.iter().cycle().take(9) {
            let mut ids = vec![Id::default(); 12_000];
            mint.generator(name).unwrap().fill(&mut ids).unwrap();
            assert!(ids.is_sorted() && ids.into_iter().all(|id| seen.insert(id)), "{name}");
        }
    }
    assert_eq!(mints[1].generator("shop.invoices").unwrap().next_id().unwrap().as_u64(), 108_001);
}

#[test]
fn closing_releases_the_slot_and_removes_the_heartbeat() {
    let site = Site::start();
    let remote = site.open("shop");
    let last = remote.generator("shop.events").unwrap().next_id().unwrap();
    assert!(site.mint.status("shop.events").unwrap().slots[0].holder.is_some());
    remote.close().unwrap();

    assert_eq!(site.mint.status("shop.events").unwrap().slots[0].holder, None);
    assert_eq!(site.raw("shop").nodes().len(), 2, "only the servers are left");
    assert_ne!(site.mint.generator("shop.events").unwrap().next_id().unwrap(), last);
}

#[test]
fn an_application_may_create_only_what_exists_already() {
    let site = Site::start();
    let remote = site.open("shop");
    assert!(!remote.create("shop.invoices", Definition::counter()).unwrap());
    refused(remote.create("shop.invoices", Definition::segment()), Conflict, "exists as");
    refused(remote.create("shop.new", Definition::segment()), StoreRefused, "`admin` scope");
    refused(remote.advance("shop.orders", Id::new(5).unwrap()), StoreRefused, "`admin` scope");
    refused(remote.retire("shop.orders"), StoreRefused, "`admin` scope");
    refused(remote.generator("payroll").map(drop), StoreRefused, "does not cover");
    assert!(remote.list().unwrap().iter().all(|namespace| namespace.name.starts_with("shop.")));
}

#[test]
fn an_administrators_changes_reach_a_remote_node() {
    let site = Site::start();
    let (admin, remote) = (site.open("admin"), site.open("shop"));
    assert!(admin.create("shop.carts", Definition::segment().with_start(7)).unwrap());
    assert_eq!(admin.alter("shop.carts", Some(50), None).unwrap().step(), 50);
    let carts = remote.generator("shop.carts").unwrap();
    assert_eq!(carts.next_id().unwrap().as_u64(), 7);
    refused(admin.generator("shop.carts").map(drop), StoreRefused, "`reserve` scope");

    let past = Id::new(1 << 40).unwrap();
    let lagging = admin.advance("shop.carts", past).unwrap().lagging_nodes;
    assert!(carts.next_id().unwrap() > past || !lagging.is_empty());
    eventually(|| carts.next_id().unwrap() > past);

    _ = admin.retire("shop.carts").unwrap();
    eventually(|| carts.next_id().is_err_and(|error| error.kind() == Retired));
}

#[test]
fn a_server_without_tokens_serves_anyone() {
    let node = Node::start();
    let remote = Mint::open_with(&format!("HTTP://{}/", node.server.address()), patient()).unwrap();
    assert_eq!(remote.generator("orders").unwrap().next_id().unwrap().as_u64(), 1);
    assert_eq!(remote.store_status().unwrap().id, node.mint.store_status().unwrap().id);
}

#[test]
fn a_token_that_is_missing_wrong_or_too_weak_is_named_at_once() {
    let site = Site::start();
    let host = format!("127.0.0.1:{}", site.port(0));
    for (url, words) in [
        (format!("http://{host}"), "https://TOKEN@HOST"),
        (format!("http://nobody{SECRET}@{host}"), "not revoked"),
        (format!("http://drawer{SECRET}@{host}"), "`reserve` scope"),
        (format!("http://{host}?token-file=shop{SECRET}").replace("==", ""), "`token-file`"),
        (format!("http://shop{SECRET}@{host}/elsewhere"), "nothing at this path"),
    ] {
        refused(Mint::open_with(&url, patient()), StoreRefused, words);
    }
}

#[test]
fn a_mistyped_url_is_refused_without_showing_the_token() {
    for (url, words) in [
        ("https:TOKEN@localhost", "must start with https://"),
        ("http://TOKEN@", "missing or misspelt"),
        ("http://TOKEN@localhost,", "missing or misspelt"),
        ("http://TOKEN/x@localhost", "%2F"),
        ("http://TOKEN x@localhost", "one word"),
        ("http://TOKEN@localhost:0", "port"),
        ("http://localhost?token=TOKEN", "takes token-file"),
        ("http://TOKEN@localhost?token-file=a", "give one"),
        ("http://TOKEN@localhost?ca-file=ca.pem", "unknown parameter `ca-file`"),
        ("https://TOKEN@localhost?ca-file=Cargo.toml", "holds no certificate"),
        ("https://TOKEN@localhost?ca-file=missing.pem", "cannot read `ca-file`"),
    ] {
        refused(Mint::open(&url.replace("TOKEN", "a-secret-0123456789")), InvalidInput, words);
    }
}

#[test]
fn tls_trusts_only_the_given_authority_and_the_token_file_may_be_replaced() {
    let site = Site::with(|options, folder| {
        let [certificate, key, other] =
            ["ca.pem", "key.pem", "other.pem"].map(|name| folder.path().join(name));
        let certify = || rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        let made = certify();
        fs::write(&certificate, made.cert.pem()).unwrap();
        fs::write(&key, made.signing_key.serialize_pem()).unwrap();
        fs::write(other, certify().cert.pem()).unwrap();
        options.tls = Some(TlsFiles { certificate, key });
    });
    let (folder, port) = (site.folder.path().display(), site.port(0));
    let open = |host: &str, ca: &str| {
        let url = format!("https://{host}:{port}?token-file={folder}/token&ca-file={folder}/{ca}");
        Mint::open_with(&url, patient())
    };
    fs::write(format!("{folder}/token"), format!("\u{feff}shop{SECRET}\r\n")).unwrap();
    refused(open("127.0.0.1", "other.pem"), StoreRefused, "over TLS");
    refused(open("localhost", "ca.pem"), StoreRefused, "over TLS");

    let remote = open("127.0.0.1", "ca.pem").unwrap();
    assert_eq!(
        format!("{remote:?}"),
        format!("Mint {{ store: \"https://127.0.0.1:{port}\", .. }}")
    );
    assert_eq!(remote.reserve("shop.orders", 2).unwrap(), 1..=2);
    assert!(remote.check().unwrap().iter().all(|finding| finding.severity < Severity::Failure));
    fs::write(format!("{folder}/token"), format!("all{SECRET}")).unwrap();
    assert_eq!(remote.reserve("payroll", 2).unwrap(), 1..=2);
}

#[test]
fn a_node_whose_clock_goes_back_falls_back_with_the_reserve_scope_alone() {
    let site = Site::start();
    let (clock, url) = (Arc::new(Clock::default()), url("shop", &[site.port(0)]));
    let opening =
        Mint::open_threaded(async move { store::open(&url).await }, clock.clone(), patient());
    let events = block_on(opening).unwrap().generator("shop.events").unwrap();
    events.next_id().unwrap();
    clock.offset_s.store(-3600, SeqCst);
    eventually(|| events.definition().is_fallback_id(events.next_id().unwrap()));
}

#[test]
fn a_node_that_may_not_raise_a_counter_that_went_back_raises_the_alarm() {
    let site = Site::start();
    let remote = site.open("shop");
    let invoices = remote.generator("shop.invoices").unwrap();
    invoices.fill(&mut [Id::default(); 100]).unwrap();
    block_on(site.mint.store().add("ids/shop.invoices", -90, i64::MAX)).unwrap();
    refused(invoices.next_id(), StoreRefused, "may not run `snowmint recover`");
    assert!(remote.snapshot().event_counts.contains_key(&EventKind::StoreWentBack));
    _ = site.mint.recover().unwrap();
    assert!(invoices.next_id().unwrap().as_u64() > 1_000_000);
}

#[test]
fn a_server_on_a_remote_store_gives_ids_and_does_not_lend_the_store_on() {
    let site = Site::start();
    let options = Options { listen: "127.0.0.1:0".parse().unwrap(), ..Options::default() };
    let edge = Server::start(site.open("all"), &options).unwrap();
    assert_eq!(Client::to(edge.address()).call("GET /v1/ids/payroll", &[], "").ids(), [1]);
    let outcome = Mint::open_with(&format!("http://{}", edge.address()), patient());
    refused(outcome, StoreRefused, "own store is remote");
}

#[test]
fn a_remote_admin_deletes_only_what_no_remote_node_has_drawn_from() {
    let site = Site::start();
    let (admin, shop) = (site.open("admin"), site.open("shop"));
    refused(shop.delete("shop.invoices"), StoreRefused, "`admin` scope");
    shop.generator("shop.orders").unwrap();
    refused(admin.delete("shop.orders"), Conflict, "reserved");
    shop.definition("shop.invoices").unwrap();
    admin.delete("shop.invoices").unwrap();
    assert!(admin.create("shop.invoices", Definition::segment().with_start(70)).unwrap());
    assert_eq!(shop.generator("shop.invoices").unwrap().next_id().unwrap().as_u64(), 70);
}
