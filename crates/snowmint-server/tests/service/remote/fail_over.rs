use snowmint::{
    __private::MintExt,
    ErrorKind::{StoreRefused, StoreUnavailable},
    Severity,
};
use snowmint_rig::Proxy;

use super::{Raw, Site, open, refused};
use crate::support::{block_on, eventually};

#[test]
fn a_change_goes_to_the_next_server_if_the_first_cannot_be_reached() {
    let mut site = Site::start();
    let raw = Raw::at("shop", &[site.port(0), site.port(1)]);
    assert_eq!(raw.add("ids/shop.invoices", 1).unwrap(), Some(1));
    site.servers.remove(0).stop();
    assert_eq!(raw.add("ids/shop.invoices", 1).unwrap(), Some(2));
    site.servers.remove(0).stop();
    refused(raw.add("ids/shop.invoices", 1), StoreUnavailable, "cannot be reached");
}

#[test]
fn a_change_whose_reply_is_lost_is_not_sent_again() {
    let site = Site::start();
    let proxy = Proxy::to(site.port(0));
    let raw = Raw::at("shop", &[proxy.port(), site.port(1)]);
    proxy.lose_reply_to("ids/shop.invoices");
    refused(raw.add("ids/shop.invoices", 5), StoreUnavailable, "did not answer");
    assert_eq!(raw.add("ids/shop.invoices", 1).unwrap(), Some(6));
    assert_eq!(proxy.connections_made(), 1, "the next call went to the next server");
}

#[test]
fn a_read_whose_reply_is_lost_goes_to_the_next_server_at_once() {
    let site = Site::start();
    let proxy = Proxy::to(site.port(0));
    proxy.lose_reply_to("ids/shop.invoices");
    let raw = Raw::at("shop", &[proxy.port(), site.port(1)]);
    assert_eq!(block_on(raw.0.counter("ids/shop.invoices")).unwrap(), Some(0));
}

#[test]
fn a_claim_whose_reply_is_lost_ends_with_one_slot() {
    let site = Site::start();
    let proxy = Proxy::to(site.port(0));
    let remote = open("small", &[proxy.port(), site.port(1)]);
    proxy.lose_reply_to(r#""key":"slots/"#);
    remote.generator("shop.events").unwrap().next_id().unwrap();
    assert_eq!(site.mint.status("shop.events").unwrap().slots.len(), 1);
    assert!(remote.snapshot().store.failures >= 1);
}

#[test]
fn a_server_that_falls_silent_is_left_behind() {
    let site = Site::start();
    let proxy = Proxy::to(site.port(0));
    let remote = open("shop", &[proxy.port(), site.port(1)]);
    let invoices = remote.generator("shop.invoices").unwrap();
    let before = invoices.next_id().unwrap();
    proxy.black_hole();
    assert!(invoices.next_id().unwrap() > before);
}

#[test]
fn a_server_with_another_store_reserves_nothing_and_stops_the_node() {
    let (mut site, stranger) = (Site::start(), Site::start());
    let remote = open("shop", &[site.port(0), stranger.port(0)]);
    let orders = remote.generator("shop.orders").unwrap();
    eventually(|| remote.check().unwrap().iter().any(|it| it.severity == Severity::Failure));

    site.servers.clear();
    refused(remote.reserve("shop.invoices", 1), StoreRefused, "store");
    assert_eq!(stranger.mint.reserve("shop.invoices", 1).unwrap(), 1..=1);
    eventually(|| orders.next_id().is_err_and(|e| e.to_string().contains("is no longer store")));
}
