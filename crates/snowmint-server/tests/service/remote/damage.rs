//! Damaged slots and heartbeats, met through a server.

use snowmint::Layout;

use super::*;
use crate::support::rewrite;

#[test]
fn a_remote_node_passes_damaged_records_over_and_cannot_write_on_a_damaged_slot() {
    let site = Site::start();
    let (store, holder) = (site.mint.store(), site.open("small"));
    let worker_of = |mint: &Mint| {
        let id = mint.generator("shop.events").unwrap().next_id().unwrap();
        Layout::standard().decode(id).worker()
    };
    assert_eq!(worker_of(&holder), 0);
    rewrite(&*store, "slots/shop.events/0", |_| "{".into());
    for id in block_on(store.list("nodes")).unwrap() {
        rewrite(&*store, &format!("nodes/{id}"), |_| "{".into());
    }

    let newcomer = site.open("small");
    assert_eq!(worker_of(&newcomer), 1);
    let slots = newcomer.status("shop.events").unwrap().slots;
    assert_eq!(slots.iter().map(|slot| slot.is_damaged).collect::<Vec<_>>(), [true, false]);

    let key = "slots/shop.events/0".to_owned();
    let version =
        block_on(store.read(std::slice::from_ref(&key))).unwrap().remove(0).unwrap().version;
    let raw = site.raw("all");
    let free = json!({"until": 0, "holder": null, "pinned": false});
    assert_eq!(raw.write(&key, Some(version), &free).unwrap(), None);

    // Every node writes its heartbeat anew, and so gets to confirm a change.
    crate::support::eventually(|| site.mint.retire("payroll").unwrap().lagging_nodes.is_empty());
    holder.close().unwrap();
}
