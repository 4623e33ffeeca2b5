//! Who gets which slot, and what becomes of it.

use futures_util::future::join_all;
use snowmint::__private::store::Store;

use crate::support::*;

const FOUR_SLOTS: &str = "time:41,worker:2,sequence:20";

async fn fleet(world: &World, name: &str, count: usize) -> Vec<Node> {
    let start = async |_| {
        let node = world.start(Settings::new()).await;
        node.draw(name).await.unwrap();
        node
    };
    join_all((0..count).map(start)).await
}

#[tokio::test(start_paused = true)]
async fn three_nodes_with_the_same_name_and_settings_get_three_workers() {
    let nodes = fleet(&World::new(0), DEFAULT, 3).await;
    let workers = nodes.iter().flat_map(|node| node.health(DEFAULT).workers);
    assert_eq!(workers.collect::<std::collections::BTreeSet<_>>().len(), 3);
}

#[tokio::test(start_paused = true)]
async fn second_node_pinned_to_a_worker_is_told_who_holds_it() {
    let world = World::new(0);
    let holder = world.start_on(&world.machine("alpha"), settings("worker=7")).await;
    assert_eq!(worker(holder.draw(DEFAULT).await.unwrap()), 7);
    let second = world.start(settings("worker=7")).await;
    let words = ["worker 7 is held by alpha"];
    assert_refused(second.draw(DEFAULT).await, ErrorKind::WorkerUnavailable, &words);
    assert!(world.elapsed() < secs(3));
}

#[tokio::test(start_paused = true)]
async fn pinned_node_waits_for_its_crashed_predecessor_and_inherits_a_lead() {
    let (world, node, _) = issuing("worker=7").await;
    sleep(MINUTE).await;
    node.crash();
    let (node, began) = (world.start(settings("worker=7")).await, world.elapsed());
    let id = node.draw(DEFAULT).await.unwrap();
    assert!((secs(8)..secs(11)).contains(&(world.elapsed() - began)));
    assert!((40_000..=52_000).contains(&(time_ms(id) - world.now_ms())));
}

#[tokio::test(start_paused = true)]
async fn open_draw_and_stop_a_thousand_times_repeats_nothing() {
    let world = World::on_one_machine(0);
    let mut ids = Vec::new();
    for _ in 0..1_000 {
        let link = world.link();
        link.set_round_trip(Duration::ZERO);
        let node = world.open(&world.machine("host"), link, settings("worker=0")).await.unwrap();
        ids.push(node.draw(DEFAULT).await.unwrap());
        node.stop().await;
    }
    assert_eq!(steps_back(&ids), 0);
}

#[tokio::test(start_paused = true)]
async fn four_slots_serve_fifty_clean_restarts_under_new_names() {
    let (world, _stays) = running("few", snowflake(FOUR_SLOTS), "").await;
    for life in 0..50 {
        let node = world.start_on(&world.machine(&format!("pod-{life}")), Settings::new()).await;
        node.draw("few").await.unwrap();
        node.stop().await;
    }
    assert!(world.elapsed() < secs(2));
}

#[tokio::test(start_paused = true)]
async fn fifth_node_on_four_slots_is_refused_and_later_takes_a_dead_ones() {
    let world = World::new(0);
    world.create("few", snowflake(FOUR_SLOTS)).await;
    let mut nodes = fleet(&world, "few", 4).await;
    let fifth = world.start(Settings::new()).await;
    assert_refused(fifth.draw("few").await, ErrorKind::WorkerUnavailable, &["no worker of the 4"]);

    let freed = nodes[3].health("few").workers;
    nodes.pop().unwrap().crash();
    sleep(secs(11)).await;
    fifth.draw("few").await.unwrap();
    assert_eq!(fifth.health("few").workers, freed);
}

#[tokio::test(start_paused = true)]
async fn crash_every_300_ms_for_a_minute_on_32_slots_never_fails_a_start() {
    let world = World::new(0);
    world.create("few", snowflake("time:41,worker:5,sequence:17")).await;
    while world.elapsed() < MINUTE {
        let node = world.start(Settings::new()).await;
        node.draw("few").await.unwrap();
        sleep(ms(300)).await;
    }
}

#[tokio::test(start_paused = true)]
async fn thawed_holder_never_overlaps_its_successor_and_claims_again() {
    let (world, frozen, _) = issuing("sequence-start=zero").await;
    frozen.link.set_weather(Weather::Frozen);
    sleep(secs(30)).await;
    let successor = world.start(settings("sequence-start=zero")).await;
    assert_eq!(worker(successor.draw(DEFAULT).await.unwrap()), 0);

    frozen.link.set_weather(Weather::Clear);
    for _ in 0..100 {
        assert_eq!(worker(frozen.draw(DEFAULT).await.unwrap()), 1);
        assert_eq!(worker(successor.draw(DEFAULT).await.unwrap()), 0);
        sleep(ms(1)).await;
    }
    assert_eq!(frozen.count_of(SlotLost), 1);
}

#[tokio::test(start_paused = true)]
async fn parted_holder_finishes_its_grant_while_its_successor_starts_above_it() {
    let (world, parted, _) = issuing("worker=7").await;
    sleep(MINUTE).await;
    parted.link.set_weather(Weather::Silent);
    let successor = world.start(settings("worker=7")).await;
    let first = successor.draw(DEFAULT).await.unwrap();
    let mut served = 0;
    while let Ok(id) = parted.try_draw(DEFAULT).await {
        assert!(id < first);
        served += 1;
        sleep(secs(1)).await;
    }
    assert!(served >= 40, "{served}");
}

#[tokio::test(start_paused = true)]
async fn two_namespaces_are_both_renewed_and_both_released() {
    let (world, node) = running("other", Definition::snowflake(), "reserve=10s").await;
    node.draw(DEFAULT).await.unwrap();
    sleep(secs(30)).await;
    let mut last = Vec::new();
    for name in [DEFAULT, "other"] {
        last.push((name, node.try_draw(name).await.unwrap()));
    }
    node.stop().await;
    for (name, id) in last {
        let slot = &world.database.slots(name)[0];
        assert!(slot.holder.is_none());
        assert_eq!(slot.until, Layout::standard().decode(id).tick() + 1);
    }
}

#[tokio::test(start_paused = true)]
async fn claim_survives_every_fate_of_its_write_on_one_slot() {
    use Fate::*;
    let late = secs(5);
    let fates = [Refused, RequestLost, ReplyLost, CutAfterCommit, Resent];
    for fate in fates.into_iter().chain([RequestLate(late), ReplyLate(late), Echoed(late)]) {
        let world = World::new(0);
        let node = world.start(Settings::new()).await;
        node.link.doom_next_reservation(fate);
        node.draw(DEFAULT).await.unwrap();
        assert!(world.elapsed() < secs(2), "{fate:?}");
        trickle(&node, DEFAULT, 20, secs(1)).await;
        assert_eq!((world.database.slots(DEFAULT).len(), node.events()), (1, vec![]), "{fate:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn worker_is_picked_by_ordinal_hostname_address_or_datacenter() {
    for (layout, text, expected) in [
        ("standard", "worker=1023", 1023),
        ("standard", "worker=ordinal", 12),
        ("standard", "worker=ordinal worker-count=4", 48),
        ("standard", "worker=hostname", 131),
        ("standard", "worker=ip", 2 << 8 | 9),
        ("twitter", "datacenter=3", 3 << 5),
        ("twitter", "datacenter=3 worker=ordinal", 3 << 5 | 12),
    ] {
        let world = World::new(0);
        world.create("ids", snowflake(layout)).await;
        let machine = world.machine("ids-12.shop.svc");
        machine.set_address([10, 0, 6, 9].into());
        let node = world.start_on(&machine, settings(text)).await;
        assert_eq!(worker(node.draw("ids").await.unwrap()), expected, "{text}");
    }
}

#[tokio::test(start_paused = true)]
async fn worker_that_does_not_fit_is_refused() {
    let node = World::new(0).start(Settings::new().worker(Worker::Number(1024))).await;
    assert_refused(node.draw(DEFAULT).await, ErrorKind::InvalidInput, &["1024", "0 to 1023"]);
    assert_refused(Settings::new().set("worker", "-1"), ErrorKind::InvalidInput, &["-1"]);
}

#[tokio::test(start_paused = true)]
async fn auto_takes_a_slot_that_was_pinned_only_when_no_other_is_left() {
    let (world, pinned) =
        running("two", snowflake("time:41,worker:1,sequence:21"), "worker=0").await;
    pinned.stop().await;
    let mut nodes = fleet(&world, "two", 1).await;
    nodes.extend(fleet(&world, "two", 1).await);
    assert_eq!([0, 1].map(|index| nodes[index].health("two").workers), [[1], [0]]);
}

#[tokio::test(start_paused = true)]
async fn single_use_workers_warn_near_their_end_and_then_refuse() {
    let world = World::new(0);
    world.create("once", snowflake("time:41,worker:5,sequence:17").with_once(true)).await;
    for life in 0..32 {
        let node = world.start(Settings::new()).await;
        node.draw("once").await.unwrap();
        assert_eq!(node.health("once").workers, [life]);
        assert_eq!(node.count_of(NearEnd), u64::from(life >= 28), "{life}");
        node.stop().await;
    }
    let node = world.start(Settings::new()).await;
    assert_refused(node.draw("once").await, ErrorKind::Exhausted, &["all 32 are spent"]);
}

#[tokio::test(start_paused = true)]
async fn node_that_waits_for_a_dead_ones_slot_pauses_between_its_searches() {
    let world = World::new(0);
    world.create("full", snowflake("time:41,worker:8,sequence:14")).await;
    let mut nodes = fleet(&world, "full", 256).await;
    nodes.pop().unwrap().crash();
    let (heir, began) = (world.start(Settings::new()).await, world.elapsed());
    heir.link.set_round_trip(ms(4));
    heir.draw("full").await.unwrap();
    let (took, traffic) = (world.elapsed() - began, heir.link.traffic());
    assert!(took < secs(12) && traffic.slots_read <= 30 * 256, "{took:?} {traffic:?}");
}

#[tokio::test(start_paused = true)]
async fn strict_node_takes_a_slot_that_comes_free_while_the_only_other_lies_ahead() {
    let world = World::new(0);
    world.create("few", snowflake("time:41,worker:1,sequence:21")).await;
    let mut nodes = fleet(&world, "few", 2).await;
    sleep(2 * MINUTE).await;
    nodes.remove(0).crash();
    sleep(secs(11)).await;
    let strict = world.start(settings("max-lead=0 on-rollback=reject")).await;
    assert_refused(strict.draw("few").await, ErrorKind::ClockBehind, &["every free worker"]);

    nodes.remove(0).stop().await;
    sleep(secs(1)).await;
    strict.draw("few").await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn release_leaves_alone_a_slot_that_another_node_has_taken() {
    let (world, parted, _) = issuing("worker=0").await;
    parted.link.set_weather(Weather::Frozen);
    sleep(secs(11)).await;
    let successor = world.start(settings("worker=0 sequence-start=zero")).await;
    let last = successor.fill(DEFAULT, 100_000).await.unwrap().pop().unwrap();
    let granted_until = world.database.slots(DEFAULT)[0].until;

    // It stops before it has heard of its loss.
    let link = parted.link.clone();
    futures_util::future::join(parted.stop(), async {
        sleep(ms(1)).await;
        link.set_weather(Weather::Clear);
    })
    .await;
    let slot = world.database.slots(DEFAULT).remove(0);
    assert!(slot.holder.is_some() && slot.until == granted_until);
    successor.stop().await;
    assert!(world.start(settings("worker=0")).await.draw(DEFAULT).await.unwrap() > last);
}

#[tokio::test(start_paused = true)]
async fn pinned_successor_leads_by_at_most_its_reserve_however_many_have_crashed() {
    for uptime in [ms(1), secs(7), secs(45), secs(100)] {
        let world = World::new(0);
        for _ in 0..30 {
            let node = world.start(settings("worker=3")).await;
            let lead_ms = time_ms(node.draw(DEFAULT).await.unwrap()) - world.now_ms();
            assert!(lead_ms <= 60_000, "{lead_ms} after crashes at {uptime:?}");
            trickle(&node, DEFAULT, 10, uptime / 10).await;
            node.crash();
        }
    }
}

#[tokio::test(start_paused = true)]
async fn worker_range_is_stored_only_when_set_and_keeps_its_meaning() {
    let world = World::new(0);
    world.create("high", Definition::snowflake().with_worker_range(512..=1023)).await;
    assert_eq!(world.database.record("namespaces/high")["worker_range"].to_string(), "[512,1023]");
    assert!(world.database.record("namespaces/default").get("worker_range").is_none());

    let record = r#"{"kind":"snowflake","layout":{"fields":"time:41,worker:10,sequence:12","tick_ms":1,"epoch_ms":1767225600000},"fallback":false,"once":false,"worker_range":[600,601],"js_safe":false,"start":null,"step":null,"max_step":null,"pending":false,"retired":false,"floor":null,"edits":0}"#;
    world.link().write("namespaces/kept", None, record).await.unwrap().unwrap();
    let nodes = fleet(&world, "kept", 2).await;
    let mut workers: Vec<_> = nodes.iter().flat_map(|node| node.health("kept").workers).collect();
    workers.sort_unstable();
    assert_eq!(workers, [600, 601]);
    let third = world.start(Settings::new()).await;
    assert_refused(third.draw("kept").await, ErrorKind::WorkerUnavailable, &["of the 2"]);
}

#[tokio::test(start_paused = true)]
async fn ordinals_are_counted_within_the_worker_range() {
    let world = World::new(0);
    world.create("high", Definition::snowflake().with_worker_range(512..=515)).await;
    let node = world.start_on(&world.machine("ids-3"), settings("worker=ordinal")).await;
    assert_eq!(worker(node.draw("high").await.unwrap()), 515);
    let node = world.start_on(&world.machine("ids-4"), settings("worker=ordinal")).await;
    assert_refused(node.draw("high").await, ErrorKind::InvalidInput, &["the 4 workers"]);
}
