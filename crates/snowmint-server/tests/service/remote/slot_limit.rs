use std::thread;

use snowmint::{__private::MintExt, ErrorKind::WorkerUnavailable};

use super::{Raw, Site, refused};
use crate::support::{block_on, eventually};

const FULL: &str = "token \"small\" holds all of its 2 slots";

#[test]
fn claims_that_race_through_two_servers_stay_within_the_limit() {
    let site = Site::start();
    let ports = [site.port(0), site.port(1)];
    let claim = |node: u8| {
        thread::spawn(move || {
            Raw::at("small", &[ports[node as usize % 2]]).hold(node.into(), node, 9)
        })
    };
    let claims: Vec<_> = (0..12).map(claim).collect();
    let outcomes = claims.into_iter().map(|claim| claim.join().unwrap());
    assert_eq!(outcomes.filter(|outcome| matches!(outcome, Ok(true))).count(), 2);
    assert!(site.raw("shop").hold(20, 20, 9).unwrap(), "other tokens are not held back");
}

#[test]
fn a_slot_counts_until_it_is_released_or_its_node_dies() {
    let site = Site::start();
    let raw = site.raw("small");
    assert!(raw.hold(1, 1, 9).unwrap() && raw.hold(2, 2, 9).unwrap());
    refused(raw.hold(3, 3, 9), WorkerUnavailable, FULL);
    assert!(raw.hold(1, 1, 10).unwrap(), "an extension needs no further seat");

    raw.set_slot(1, None, 5).unwrap().unwrap();
    assert!(raw.hold(3, 3, 9).unwrap());

    site.store_clock.pass(11);
    raw.beat(3).unwrap();
    assert!(raw.hold(4, 4, 9).unwrap());
    refused(raw.hold(2, 2, 10), WorkerUnavailable, FULL);
}

#[test]
fn a_node_waits_for_a_slot_of_its_token_in_any_namespace() {
    let site = Site::start();
    let (first, second) = (site.open("small"), site.open("small"));
    first.generator("default").unwrap();
    first.generator("shop.events").unwrap();
    let waiter = second.clone();
    let waiting = thread::spawn(move || waiter.generator("shop.events").unwrap().next_id());
    eventually(|| second.snapshot().store.failures > 0);
    assert!(!waiting.is_finished());
    first.close().unwrap();
    waiting.join().unwrap().unwrap();
}

#[test]
fn a_damaged_count_of_a_slot_stops_no_node() {
    let site = Site::start();
    let (raw, store) = (site.raw("small"), site.mint.store());
    assert!(raw.hold(1, 1, 9).unwrap());
    let owner = raw.read("slots/shop.events/1").unwrap().unwrap().1["owner"].take();
    let key = format!("seats/{}/0", owner.as_str().unwrap());
    block_on(store.write(&key, Some(0), "{")).unwrap().unwrap();
    assert!(raw.hold(1, 1, 10).unwrap() && raw.hold(2, 2, 9).unwrap());
    refused(raw.hold(3, 3, 9), WorkerUnavailable, FULL);
}
