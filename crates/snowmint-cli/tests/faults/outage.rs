//! The store is killed under two nodes, whose callers are served from what `status` showed in hand.

use std::{
    thread::sleep,
    time::{Duration, Instant},
};

use serde_json::Value;
use snowmint_rig::Server;

use crate::{
    ids::Ids,
    node::{Node, draw},
    output,
};

/// Long enough for a heartbeat to fail.
const OUTAGE: Duration = Duration::from_secs(3);
const PATIENCE: Duration = Duration::from_secs(120);

pub fn run(server: &Server) {
    let store = &server.fresh_url();
    output(store, "create orders --kind segment");
    output(store, "create tickets --kind counter");
    let nodes = [(); 2].map(|()| Node::new(server, store, "--max-wait 500ms"));
    let addresses = nodes.each_ref().map(|node| node.start().unwrap());
    let mut drawn = ["default", "orders", "tickets"].map(|name| (name, Ids::default()));
    let mut draw_each = |kinds: usize| {
        for (name, ids) in &mut drawn[..kinds] {
            for address in addresses {
                draw(address, name, 10).unwrap()?.into_iter().for_each(|id| ids.add(id));
            }
        }
        Ok::<_, String>(())
    };
    let has_in_hand = |name: &str, field: &str, least: u64| {
        let status: Value =
            serde_json::from_str(&output(store, &format!("status {name} --json"))).unwrap();
        let holdings = status["namespaces"][0]["nodes"].as_array().unwrap();
        holdings.iter().filter(|holding| holding[field].as_u64() >= Some(least)).count() == 2
    };

    eventually(|| draw_each(3).is_ok());
    eventually(|| {
        has_in_hand("default", "time_in_hand_ms", 20_000)
            && has_in_hand("orders", "ids_in_hand", 5000)
    });
    server.kill();
    let killed = Instant::now();
    while killed.elapsed() < OUTAGE {
        draw_each(2).unwrap();
        sleep(Duration::from_millis(20));
    }
    assert!(draw(addresses[0], "tickets", 1).unwrap().is_err());

    server.restart();
    eventually(|| draw_each(3).is_ok());
    for (name, ids) in &mut drawn {
        assert!(ids.assert_unique(name) >= 40);
    }
}

#[track_caller]
pub fn eventually(mut is_done: impl FnMut() -> bool) {
    let began = Instant::now();
    while !is_done() {
        assert!(began.elapsed() < PATIENCE, "gave up waiting");
        sleep(Duration::from_millis(200));
    }
}
