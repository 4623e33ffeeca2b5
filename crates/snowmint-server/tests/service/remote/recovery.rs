use std::{
    collections::HashSet,
    sync::atomic::{AtomicBool, Ordering::SeqCst},
    thread,
    time::Duration,
};

use serde_json::{Value, json};
use snowmint::{
    __private::{MintExt, store::Fence},
    Definition,
    ErrorKind::{InvalidInput, StoreRefused, StoreUnavailable},
    FailoverPolicy, Layout,
};

use super::{Raw, Site, refused};
use crate::support::{block_on, eventually};

impl Raw {
    fn within(&self, lineage: Option<&str>, key: &str, prefix: &str) -> Self {
        // This is where it learns that the server checks fences.
        block_on(self.0.prepare()).unwrap();
        let lineage = lineage.map(str::to_owned);
        let fence = Fence { lineage, key: key.to_owned(), prefix: prefix.to_owned() };
        Self(self.0.clone().fenced(fence).unwrap())
    }
}

#[test]
fn a_node_goes_through_a_recovery_with_no_failed_call_and_skips_the_gap() {
    let site = Site::start();
    let segment = Definition::segment().with_step(20).with_max_step(20).with_failover_gap(1 << 30);
    site.mint.create("shop.carts", segment).unwrap();
    let remote = site.open("shop");
    let is_done = AtomicBool::new(false);
    let draw = |name| {
        let generator = remote.generator(name).unwrap();
        let is_done = &is_done;
        move || {
            let mut ids = vec![generator.next_id().unwrap()];
            while !is_done.load(SeqCst) {
                thread::sleep(Duration::from_millis(5));
                ids.push(generator.next_id().unwrap());
            }
            ids.extend((0..100).map(|_| generator.next_id().unwrap()));
            ids
        }
    };
    let invoices = remote.generator("shop.invoices").unwrap();
    assert_eq!(invoices.next_id().unwrap().as_u64(), 1);
    let [carts, events, jobs] = thread::scope(|scope| {
        let callers = ["shop.carts", "shop.events", "shop.jobs"].map(draw);
        let callers = callers.map(|caller| scope.spawn(caller));
        let compliance = site.mint.recover();
        is_done.store(true, SeqCst);
        assert_eq!(compliance.unwrap().lagging_nodes, [""; 0]);
        callers.map(|caller| caller.join().unwrap())
    });
    assert!([&carts, &events, &jobs].iter().all(|ids| ids.is_sorted_by(|a, b| a < b)));
    assert_eq!(remote.snapshot().store.generation, Some(1));

    let skipped = remote.status("shop.carts").unwrap().skipped.unwrap();
    let skipped = skipped.first_id.unwrap()..=skipped.last_id.unwrap();
    assert_eq!(skipped.end().as_u64() - skipped.start().as_u64() + 1, 1 << 30);
    assert!(!carts.iter().any(|id| skipped.contains(id)) && carts.last() > Some(skipped.end()));
    assert_eq!(invoices.next_id().unwrap().as_u64(), 1_000_002);
}

#[test]
fn a_node_that_starts_after_a_recovery_begins_above_all_that_was_skipped() {
    let site = Site::start();
    _ = site.mint.recover().unwrap();
    let remote = site.open("shop");
    let first = |name| remote.generator(name).unwrap().next_id().unwrap();
    assert_eq!(first("shop.orders").as_u64(), 1_000_000_001);
    for name in ["shop.events", "shop.jobs"] {
        let (layout, id) = (Layout::standard(), first(name));
        let skipped = remote.status(name).unwrap().skipped.unwrap();
        assert!(layout.decode(id).unix_ms() >= skipped.until_ms.unwrap(), "{name}");
        assert!(layout.decode(id).worker() >= skipped.workers.unwrap_or(0), "{name}");
    }
}

#[test]
fn a_server_puts_back_a_lost_namespace_that_only_a_remote_node_uses() {
    let site = Site::start();
    let remote = site.open("shop");
    let invoices = remote.generator("shop.invoices").unwrap();
    let before = invoices.next_id().unwrap();
    block_on(site.mint.store().delete("namespaces/shop.invoices")).unwrap();
    _ = site.mint.recover().unwrap();
    assert!(invoices.next_id().unwrap() > before);
}

#[test]
fn slots_from_before_a_recovery_count_against_no_token() {
    let site = Site::start();
    let (small, raw) = (site.raw("small"), site.raw("shop"));
    assert!(
        small.hold(0, 1, 9).unwrap() && small.hold(1, 1, 9).unwrap() && raw.hold(2, 2, 9).unwrap()
    );
    _ = site.mint.recover().unwrap();
    let remote = site.open("small");
    let settled = remote.generator("shop.events").unwrap().next_id().unwrap();
    assert_eq!(Layout::standard().decode(settled).worker(), 0);
    assert!(site.raw("rival").hold(2, 3, 10).unwrap());
    assert!(
        !site.raw("rival").hold(0, 3, Layout::standard().decode(settled).tick() + 999_999).unwrap()
    );
}

#[test]
fn only_an_administrator_of_every_namespace_recovers_or_sets_the_policy() {
    let site = Site::start();
    let generation = || site.mint.store_status().unwrap().generation.unwrap();
    for (token, words) in
        [("shop", "`admin` scope"), ("small", "`admin` scope"), ("admin", "every namespace")]
    {
        let remote = site.open(token);
        refused(remote.recover(), StoreRefused, words);
        refused(remote.set_failover_policy(FailoverPolicy::Trust), StoreRefused, words);
    }
    assert_eq!((generation().number, generation().policy), (0, FailoverPolicy::Skip));

    let all = site.open("all");
    all.set_failover_policy(FailoverPolicy::Refuse).unwrap();
    assert_eq!(all.recover().unwrap().lagging_nodes, [""; 0]);
    assert_eq!((generation().number, generation().policy), (1, FailoverPolicy::Refuse));
    eventually(|| site.mint.snapshot().store.generation == Some(1));
}

#[test]
fn only_an_administrator_of_the_namespace_sets_its_gap() {
    let site = Site::start();
    let (shop, admin) = (site.open("shop"), site.open("admin"));
    let with_gap = || Definition::counter().with_failover_gap(5);
    refused(shop.set_failover_gap("shop.invoices", 5), StoreRefused, "`admin` scope");
    refused(shop.create("shop.tickets", with_gap()), StoreRefused, "`admin` scope");
    refused(admin.set_failover_gap("payroll", 5), StoreRefused, "does not cover");
    let gap = |name| site.mint.status(name).unwrap().namespace.definition.failover_gap();
    assert_eq!(gap("shop.invoices"), Some(1_000_000));

    admin.set_failover_gap("shop.invoices", 5).unwrap();
    assert!(admin.create("shop.tickets", with_gap()).unwrap());
    assert_eq!(["shop.invoices", "shop.tickets"].map(gap), [Some(5); 2]);
    assert!(!shop.create("shop.tickets", with_gap()).unwrap());
}

#[test]
fn a_node_may_raise_the_horizon_and_change_nothing_else_of_how_a_namespace_recovers() {
    let site = Site::start();
    _ = site.mint.recover().unwrap();
    site.mint.generator("shop.events").unwrap();
    let (raw, key) = (site.raw("shop"), "failover/shop.events");
    let (version, mut record) = raw.read(key).unwrap().unwrap();
    let until = block_on(raw.0.now_ms()).unwrap() + 3_600_000;
    record["horizons"] = json!({"1800000": until});
    let version = Some(raw.write(key, Some(version), &record).unwrap().unwrap());

    for (field, value) in [
        ("gap", json!(1)),
        ("generation", json!("another")),
        ("gaps", json!(9)),
        ("ids", Value::Null),
        ("workers", json!({"from": 0, "to": 9})),
        ("floor_ms", json!(0)),
        ("horizons", json!({})),
        ("horizons", json!({"1800000": until - 1})),
        ("horizons", json!({"1800000": until, "600000000000": until})),
    ] {
        let mut changed = record.clone();
        changed[field] = value;
        refused(raw.write(key, version, &changed), StoreRefused, "`admin` scope");
    }
    assert_eq!(raw.read(key).unwrap().unwrap().1, record);
}

#[test]
fn a_token_learns_nothing_of_how_other_namespaces_recover() {
    let site = Site::start();
    site.mint.set_failover_gap("payroll", 5).unwrap();
    let raw = site.raw("shop");
    refused(raw.read("failover/payroll"), StoreRefused, "does not cover");
    refused(raw.write("failover/payroll", None, &json!({})), StoreRefused, "does not cover");
    refused(block_on(raw.0.list("failover")), StoreRefused, "no remote node may");
    let read =
        |keys: &[&str]| block_on(raw.0.read(&Vec::from_iter(keys.iter().map(|&k| k.into()))));

    let records = read(&["failover/payroll", "namespaces/payroll", "namespaces/shop.orders"]);
    assert!(matches!(records.unwrap()[..], [None, None, Some(_)]));
}

#[test]
fn a_call_whose_fence_is_bad_or_does_not_hold_changes_nothing() {
    let site = Site::start();
    let (raw, counter) = (site.raw("shop"), "ids/shop.invoices");
    let long = "a".repeat(201);
    for (lineage, key, prefix) in [
        (None, "namespaces/payroll", ""),
        (None, "generation", "it's"),
        (None, "generation", &*long),
        (Some("it's"), "generation", ""),
    ] {
        refused(raw.within(lineage, key, prefix).add(counter, 1), InvalidInput, "`fence`");
    }
    for (lineage, prefix) in [(Some("another"), ""), (None, r#"{"token":"another"#)] {
        let outcome = raw.within(lineage, "generation", prefix).add(counter, 1);
        refused(outcome, StoreUnavailable, "is not as it was");
    }
    let lineage = block_on(raw.0.lineage()).unwrap().unwrap().text;
    assert_eq!(raw.within(Some(&lineage), "generation", "{").add(counter, 1).unwrap(), Some(1));
}

#[test]
fn a_node_of_the_first_release_sends_no_fence_and_still_gets_ranges_above_the_gap() {
    let site = Site::start();
    // The second server did not run the recovery, and must find out.
    let raws = [1, 0].map(|server| Raw::at("shop", &[site.port(server)]));
    assert_eq!(raws[0].add("ids/shop.invoices", 5).unwrap(), Some(5));
    _ = site.mint.recover().unwrap();
    let ends: HashSet<_> =
        raws.iter().map(|raw| raw.add("ids/shop.invoices", 5).unwrap()).collect();
    assert_eq!(ends, [Some(1_000_010), Some(1_000_015)].into());
    assert_eq!(raws[0].add("ids/shop.orders", 5).unwrap(), Some(1_000_000_005));
}
