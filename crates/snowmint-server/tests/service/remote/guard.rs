use std::{sync::atomic::Ordering::SeqCst, thread};

use serde_json::json;
use snowmint::{
    Definition,
    ErrorKind::{InvalidInput, Retired, StoreRefused, StoreUnavailable},
    Layout,
};

use super::{Raw, Site, refused};
use crate::support::{Node, block_on, eventually};

impl Raw {
    /// The keys of all heartbeats.
    pub(super) fn nodes(&self) -> Vec<String> {
        block_on(self.0.list("nodes")).unwrap().iter().map(|id| format!("nodes/{id}")).collect()
    }
}

/// The tick of the `standard` layout that is `hours` from now.
fn tick_in(raw: &Raw, hours: i64) -> u64 {
    (block_on(raw.0.now_ms()).unwrap() + hours * 3_600_000 - Layout::standard().epoch_ms()) as u64
}

#[test]
fn keys_and_counters_that_a_node_has_no_use_for_are_refused() {
    let site = Site::start();
    let raw = site.raw("all");
    for key in ["", "seats/a/0", "nodes/a", "slots/shop.events/01", "slots/a/1/2", "namespaces/a b"]
    {
        refused(raw.read(key), StoreRefused, "no remote node may");
        refused(raw.write(key, None, &json!({})), StoreRefused, "no remote node may");
    }
    for key in ["store", "drawn/payroll", "slots/default/0"] {
        refused(block_on(raw.0.delete(key)), StoreRefused, "no remote node may");
    }
    for counter in ["payroll", "workers/payroll", "ids/default", "other/payroll"] {
        refused(raw.add(counter, 1), StoreRefused, "no remote node may");
    }
    refused(block_on(raw.0.list("seats")), StoreRefused, "no remote node may");
    refused(block_on(raw.0.read(&vec!["store".into(); 257])), InvalidInput, "1 to 256");
    refused(raw.write("slots/default/9", None, &json!({})), InvalidInput, "cannot be read");
    assert_eq!(raw.write("tidy", None, &json!("me")).unwrap(), None);
}

#[test]
fn the_longest_read_that_a_ledger_makes_is_served() {
    let keys = vec![format!("slots/{}/{}", "n".repeat(128), u64::MAX); 256];
    assert_eq!(block_on(Site::start().raw("all").0.read(&keys)).unwrap(), vec![None; 256]);
}

#[test]
fn a_token_learns_nothing_of_namespaces_that_it_does_not_cover() {
    let site = Site::start();
    let (raw, all) = (site.raw("shop"), site.raw("all"));
    refused(raw.read("namespaces/payroll"), StoreRefused, "does not cover");
    refused(raw.read("slots/default/0"), StoreRefused, "does not cover");
    refused(block_on(raw.0.list("slots/default")), StoreRefused, "does not cover");
    refused(block_on(raw.0.counter("ids/payroll")), StoreRefused, "does not cover");
    refused(raw.add("ids/unknown", 1), StoreRefused, "does not cover");
    let keys = ["namespaces/payroll", "namespaces/shop.orders"].map(String::from);
    assert!(matches!(block_on(raw.0.read(&keys)).unwrap()[..], [None, Some(_)]));

    let events = ["payroll", "shop.orders"].map(|name| json!({"namespace": name}));
    let heartbeat =
        json!({"label": "", "beats": 0, "revision": 0, "in_hand": {}, "events": events});
    all.write(&format!("nodes/{:032x}", 1), None, &heartbeat).unwrap();
    let heartbeats = |raw: &Raw| {
        format!("{:?}", raw.nodes().iter().map(|key| raw.read(key).unwrap()).collect::<Vec<_>>())
    };
    eventually(|| ["default", "payroll"].iter().all(|name| heartbeats(&all).contains(name)));
    let shown = heartbeats(&raw);
    assert!(
        shown.contains("shop.orders") && !shown.contains("default") && !shown.contains("payroll")
    );
}

#[test]
fn only_its_own_token_may_change_a_heartbeat() {
    let site = Site::start();
    site.raw("shop").beat(1).unwrap().unwrap();
    let rival = site.raw("rival");
    for key in rival.nodes() {
        let (version, body) = rival.read(&key).unwrap().unwrap();
        refused(rival.write(&key, Some(version), &body), StoreRefused, "did not write");
        refused(block_on(rival.0.delete(&key)), StoreRefused, "did not write");
    }
    assert_eq!(rival.nodes().len(), 3);
    refused(rival.set_slot(0, Some(1), 9), StoreRefused, "did not write");
    refused(rival.set_slot(0, Some(2), 9), StoreUnavailable, "no heartbeat");
}

#[test]
fn another_tokens_slot_is_taken_only_from_the_dead_and_never_lowered() {
    let site = Site::start();
    let (shop, rival) = (site.raw("shop"), site.raw("rival"));
    assert!(shop.hold(0, 1, 100).unwrap());
    assert!(!rival.hold(0, 2, 200).unwrap());

    site.store_clock.pass(11);
    assert_eq!(rival.set_slot(0, None, 99).unwrap(), None);
    assert!(!rival.hold(0, 2, 99).unwrap());
    assert!(rival.hold(0, 2, 200).unwrap());
    assert!(rival.set_slot(0, None, 150).unwrap().is_some());
    assert_eq!(rival.set_slot(0, None, 149).unwrap(), None, "a released slot is nobody's");
}

/// Two tokens, each with two nodes, send whatever they like, and any node may fall silent.
#[test]
fn no_sequence_of_calls_lowers_what_another_token_was_granted() {
    let site = Site::start();
    let raws = [site.raw("shop"), site.raw("rival")];
    let (mut rng, mut lowered) = (fastrand::Rng::with_seed(1), 0);
    for worker in 0..20 {
        let key = format!("slots/shop.events/{worker}");
        let until = || raws[0].read(&key).unwrap().map_or(0, |it| it.1["until"].as_u64().unwrap());
        // For each token, the end of what it was granted and has not handed back.
        let mut granted = [0; 2];
        for _ in 0..25 {
            let (token, before) = (rng.usize(..2), until());
            let (raw, node) = (&raws[token], 2 * token as u8 + rng.u8(..2));
            let wanted = rng.u64(..before + 20);
            let is_confirmed = match rng.u8(..4) {
                0 => {
                    site.store_clock.pass(11);
                    false
                }
                1 => raw.set_slot(worker, None, wanted / 2).unwrap().is_some(),
                _ => raw.hold(worker, node, wanted).unwrap(),
            };
            let after = until();
            assert!(after >= granted[1 - token], "{key} fell to {after}, below {granted:?}");
            if is_confirmed {
                granted[token] = after;
                lowered += u32::from(after < before);
            }
        }
    }
    assert!(lowered > 10, "releases must still hand ticks back");
}

#[test]
fn a_slot_must_exist_in_the_layout_and_end_within_a_day() {
    let site = Site::start();
    let raw = site.raw("shop");
    refused(raw.hold(1023, 1, 9), InvalidInput, "from 0 to 1022");
    for until in [tick_in(&raw, 25), u64::MAX] {
        refused(raw.hold(0, 1, until), InvalidInput, "one day ahead");
        refused(raw.set_slot(0, None, until), InvalidInput, "one day ahead");
    }
    assert!(raw.hold(0, 1, tick_in(&raw, 23)).unwrap());
}

#[test]
fn no_caller_leaves_or_widens_a_worker_range() {
    let site = Site::start();
    let (node, raw) = (site.open("all"), site.raw("all"));
    node.create("high", Definition::snowflake().with_worker_range(512..=600)).unwrap();
    let id = node.generator("high").unwrap().next_id().unwrap();
    assert_eq!(Layout::standard().decode(id).worker(), 512);
    let slot = json!({"until": 9, "holder": null, "pinned": false});
    for key in ["slots/high/511", "slots/high/601"] {
        refused(raw.write(key, None, &slot), InvalidInput, "from 512 to 600");
    }
    let (version, mut record) = raw.read("namespaces/high").unwrap().unwrap();
    (record["worker_range"], record["edits"]) = (json!(null), json!(1));
    refused(raw.write("namespaces/high", Some(version), &record), InvalidInput, "could repeat");
}

#[test]
fn a_retired_namespace_takes_only_releases() {
    let site = Site::start();
    let raw = site.raw("shop");
    assert!(raw.hold(0, 1, 9).unwrap());
    block_on(raw.0.delete(&format!("nodes/{:032x}", 1))).unwrap();
    _ = site.mint.retire("shop.events").unwrap();
    refused(raw.hold(0, 1, 10), Retired, "was retired");
    refused(raw.add("ids/shop.events", 1), Retired, "was retired");
    assert!(raw.set_slot(0, None, 5).unwrap().is_some());
}

#[test]
fn counters_keep_to_the_stored_definition() {
    let site = Site::start();
    let (raw, admin) = (site.raw("shop"), site.raw("admin"));
    for count in [0, -1, 100_000_001] {
        refused(raw.add("ids/shop.orders", count), InvalidInput, "1 to 100000000");
    }
    refused(raw.add("workers/shop.jobs", 2), InvalidInput, "1 to 1 ");
    refused(raw.raise("ids/shop.orders", 5), StoreRefused, "`admin` scope");
    refused(raw.raise("workers/shop.jobs", 5), StoreRefused, "`admin` scope");

    raw.raise("ids/shop.events", tick_in(&raw, 0) as i64 * 4096).unwrap();
    refused(raw.raise("ids/shop.events", tick_in(&raw, 25) as i64 * 4096), InvalidInput, "one day");

    refused(admin.raise("ids/shop.orders", 1 << 53), InvalidInput, "ends at");
    admin.raise("ids/shop.orders", (1 << 53) - 2).unwrap();
    assert_eq!(raw.add("ids/shop.orders", 2).unwrap(), None);
    assert_eq!(raw.add("ids/shop.orders", 1).unwrap(), Some((1 << 53) - 1));
}

#[test]
fn not_even_an_administrator_changes_what_is_for_good() {
    let site = Site::start();
    let (admin, key) = (site.raw("admin"), "namespaces/shop.events");
    let (version, mut record) = admin.read(key).unwrap().unwrap();
    (record["edits"], record["retired"], record["floor"]) = (json!(1), json!(true), json!("9"));
    let version = admin.write(key, Some(version), &record).unwrap();
    record["edits"] = json!(2);
    for (field, value) in [
        ("/layout/epoch_ms", json!(0)),
        ("/fallback", json!(false)),
        ("/retired", json!(false)),
        ("/floor", json!("8")),
        ("/pending", json!(true)),
    ] {
        let mut changed = record.clone();
        *changed.pointer_mut(field).unwrap() = value;
        refused(admin.write(key, version, &changed), InvalidInput, "could repeat its IDs");
    }

    let (version, mut identity) = admin.read("store").unwrap().unwrap();
    identity["revision"] = json!(1);
    refused(site.raw("shop").write("store", Some(version), &identity), StoreRefused, "`admin`");
    identity["id"] = json!("another");
    refused(admin.write("store", Some(version), &identity), StoreRefused, "only add one");
}

#[test]
fn remote_nodes_take_turns_and_never_hold_up_the_servers_own_grants() {
    let node = Node::build(&[("store-timeout", "60s")], |_, _| {});
    node.store.is_stalling.store(true, SeqCst);
    let port = node.server.address().port();
    let add = move || Raw::at("anyone", &[port]).add("ids/invoices", 1);
    let calls = [(); 8].map(|()| thread::spawn(add));
    eventually(|| calls.iter().filter(|call| call.is_finished()).count() == 6);
    node.mint.create("events", Definition::snowflake()).unwrap();
    assert_eq!(node.get("/v1/ids/events").ids().len(), 1);

    node.store.is_stalling.store(false, SeqCst);
    let (served, busy): (Vec<_>, _) =
        calls.into_iter().map(|call| call.join().unwrap()).partition(Result::is_ok);
    assert_eq!(served.len(), 2);
    busy.into_iter().for_each(|outcome| refused(outcome, StoreUnavailable, "busy"));
}
