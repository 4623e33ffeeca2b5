//! Segments and counters.

use futures_util::future::{join, join_all};
use tokio::time::timeout;

use crate::support::*;

fn step_of(step: u64) -> Definition {
    Definition::segment().with_step(step).with_max_step(step)
}

fn numbers(ids: Vec<Id>) -> Vec<u64> {
    ids.into_iter().map(Id::as_u64).collect()
}

#[tokio::test(start_paused = true)]
async fn two_cold_starts_at_once_get_disjoint_ranges() {
    let world = World::new(0);
    let start = async || {
        let node = world.start(Settings::new()).await;
        node.mint.create_async("orders", step_of(100)).await.unwrap();
        node.draw("orders").await.unwrap().as_u64()
    };
    let (first, second) = join(start(), start()).await;
    assert_eq!((first.min(second), first.max(second)), (1, 101));
}

#[tokio::test(start_paused = true)]
async fn lone_node_counts_densely_and_never_waits() {
    let (_world, node) = running("orders", step_of(100), "").await;
    for expected in 1..=1_000 {
        assert_eq!(node.try_draw("orders").await.unwrap().as_u64(), expected);
        sleep(ms(1)).await;
    }
}

#[tokio::test(start_paused = true)]
async fn ranges_grow_with_demand_to_ride_out_an_outage() {
    let (_world, node) = running("orders", Definition::segment().with_step(10), "reserve=1m").await;
    trickle(&node, "orders", 6_000, ms(10)).await;
    node.link.set_weather(Weather::Silent);
    trickle(&node, "orders", 5_000, ms(10)).await;
    assert!(node.health("orders").ids_in_hand < Some(12_000));
}

#[tokio::test(start_paused = true)]
async fn prefetch_that_arrives_after_the_range_is_empty_keeps_ids_rising() {
    let (_world, node) = running("orders", step_of(10), "").await;
    node.link.doom_next_reservation(Fate::ReplyLate(secs(1)));
    assert_eq!(numbers(trickle(&node, "orders", 40, ms(1)).await), Vec::from_iter(1..=40));
}

#[tokio::test(start_paused = true)]
async fn range_whose_reply_was_lost_is_abandoned() {
    for fate in [Fate::ReplyLost, Fate::CutAfterCommit, Fate::ReplyLate(secs(3))] {
        let (_world, node) = running("orders", step_of(10), "").await;
        node.link.doom_next_reservation(fate);
        let ids = numbers(trickle(&node, "orders", 20, ms(1)).await);
        assert_eq!(ids, Vec::from_iter((1..=10).chain(21..=30)), "{fate:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn prefetch_goes_on_after_a_failed_refill_and_a_cancelled_caller() {
    let (_world, node) = running("orders", step_of(10), "").await;
    node.link.set_weather(Weather::Refusing);
    node.fill("orders", 10).await.unwrap();
    assert!(timeout(ms(100), node.draw("orders")).await.is_err());
    node.link.set_weather(Weather::Clear);
    sleep(secs(2)).await;
    assert_eq!(node.try_draw("orders").await.unwrap().as_u64(), 11);
}

#[tokio::test(start_paused = true)]
async fn batch_of_one_more_than_the_step_is_served() {
    let (_world, node) = running("orders", step_of(100), "").await;
    assert_eq!(numbers(node.fill("orders", 101).await.unwrap()), Vec::from_iter(1..=101));
}

#[tokio::test(start_paused = true)]
async fn refused_batch_uses_nothing_up() {
    let (_world, node) = running("orders", step_of(100), "").await;
    node.link.set_weather(Weather::Refusing);
    assert_refused(node.fill("orders", 101).await, ErrorKind::StoreUnavailable, &[]);
    assert_eq!(node.draw("orders").await.unwrap().as_u64(), 1);
}

#[tokio::test(start_paused = true)]
async fn last_value_is_issued_and_then_none() {
    for kind in [Definition::segment(), Definition::counter()] {
        for last in [Id::MAX_JS_SAFE, Id::MAX] {
            let definition =
                kind.clone().with_js_safe(last < Id::MAX).with_start(last.as_u64() - 4);
            let (_world, node) = running("orders", definition, "").await;
            assert_eq!(trickle(&node, "orders", 5, ms(1)).await[4], last);
            assert_refused(node.draw("orders").await, ErrorKind::Exhausted, &["0 IDs left"]);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn counter_rises_by_one_across_nodes() {
    let (world, first) = running("tickets", Definition::counter(), "").await;
    let nodes = [first, world.start(Settings::new()).await];
    for expected in 1..=20 {
        assert_eq!(nodes[expected % 2].draw("tickets").await.unwrap().as_u64(), expected as u64);
    }
    assert_refused(nodes[0].try_draw("tickets").await, ErrorKind::WouldBlock, &[]);
}

#[tokio::test(start_paused = true)]
async fn callers_who_wait_together_share_a_round_trip() {
    let (_world, node) = running("tickets", Definition::counter(), "").await;
    let ids = join_all((0..25).map(|_| node.draw("tickets"))).await;
    assert_eq!(numbers(ids.into_iter().flatten().collect()), Vec::from_iter(1..=25));
    assert_eq!(node.link.traffic().additions, 1);
}

#[tokio::test(start_paused = true)]
async fn late_caller_never_joins_a_call_that_was_already_sent() {
    let (world, slow) = running("tickets", Definition::counter(), "").await;
    let quick = world.start(Settings::new()).await;
    // A node's first draw has more to ask of the store.
    for node in [&slow, &quick] {
        node.draw("tickets").await.unwrap();
    }
    slow.link.set_round_trip(ms(100));
    let one_after_the_other = async {
        sleep(ms(10)).await;
        vec![quick.draw("tickets").await.unwrap(), slow.draw("tickets").await.unwrap()]
    };
    let (first, later) = join(slow.draw("tickets"), one_after_the_other).await;
    assert_eq!((first.unwrap().as_u64(), numbers(later)), (3, vec![4, 5]));
}

#[tokio::test(start_paused = true)]
async fn handle_keeps_its_block_when_another_namespace_recalls_its_own() {
    let (world, node) = running("orders", Definition::segment(), "").await;
    let mut local = node.generator("orders").await.unwrap().local();
    for expected in 1..=20 {
        assert_eq!(local.try_next_id().unwrap().as_u64(), expected);
        let other = world.start(Settings::new()).await;
        other.draw(DEFAULT).await.unwrap();
        other.stop().await;
    }
}

#[tokio::test(start_paused = true)]
async fn counter_goes_on_when_a_caller_never_collects_its_id() {
    let (world, node) = running("tickets", Definition::counter(), "").await;
    let tickets = node.generator("tickets").await.unwrap();
    let mut forgotten = Box::pin(tickets.next_id_async());
    assert!(futures_util::FutureExt::now_or_never(&mut forgotten).is_none());
    let began = world.elapsed();
    for expected in 2..=4 {
        assert_eq!(node.draw("tickets").await.unwrap().as_u64(), expected);
    }
    assert!(world.elapsed() - began < ms(10));
    assert_eq!(forgotten.await.unwrap().as_u64(), 1);
}
