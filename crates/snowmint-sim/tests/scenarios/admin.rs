//! Creating and changing namespaces under running nodes.

use crate::support::*;

fn id_at(unix_ms: i64) -> Id {
    let layout = Layout::standard();
    layout.compose((unix_ms - layout.epoch_ms()) as u64, 1023, 4095).unwrap()
}

#[tokio::test(start_paused = true)]
async fn creating_a_name_with_another_epoch_is_refused_showing_both() {
    let node = World::new(0).start(Settings::new()).await;
    let other = Layout::standard().with_epoch_ms(1_577_836_800_000).unwrap();
    let created = node.mint.create_async(DEFAULT, Definition::snowflake().with_layout(other)).await;
    assert_refused(created, ErrorKind::Conflict, &["standard", "2020-01-01"]);
}

#[tokio::test(start_paused = true)]
async fn advance_returns_once_running_nodes_issue_above_it() {
    let million = Id::new(1_000_000).unwrap();
    for (definition, text, past) in [
        (Definition::segment(), "", million),
        (Definition::counter(), "", million),
        (Definition::snowflake(), "", id_at(START_MS + 600_000)),
        (Definition::snowflake(), "cache=on", id_at(START_MS + 600_000)),
    ] {
        let (world, node) = running("orders", definition, text).await;
        let mut local = node.generator("orders").await.unwrap().local();
        node.draw("orders").await.unwrap();
        for _ in 0..4 {
            local.try_next_id().ok();
        }
        let operator = world.start(Settings::new()).await;
        assert_eq!(
            operator.mint.advance_async("orders", past).await.unwrap().lagging_nodes,
            [""; 0]
        );
        assert!(node.draw("orders").await.unwrap() > past);
        assert!(local.try_next_id().ok().is_none_or(|id| id > past));
        assert!(operator.draw("orders").await.unwrap() > past);
    }
}

#[tokio::test(start_paused = true)]
async fn advance_names_a_node_that_has_not_complied() {
    let world = World::new(0);
    world.create("orders", Definition::segment()).await;
    let parted = world.start_on(&world.machine("parted"), Settings::new()).await;
    parted.draw("orders").await.unwrap();
    parted.link.set_weather(Weather::Silent);
    let (operator, past) = (world.start(Settings::new()).await, Id::new(50_000).unwrap());
    let late = operator.mint.advance_async("orders", past).await.unwrap().lagging_nodes;
    assert!(late.len() == 1 && late[0].starts_with("parted"), "{late:?}");

    parted.link.set_weather(Weather::Clear);
    assert!(trickle(&parted, "orders", 1, secs(3)).await[0] > past);
}

#[tokio::test(start_paused = true)]
async fn advance_further_ahead_than_max_lead_is_refused() {
    let (world, node, _) = issuing("").await;
    let advanced = node.mint.advance_async(DEFAULT, id_at(world.now_ms() + 3_600_000)).await;
    assert_refused(advanced, ErrorKind::InvalidInput, &["max-lead (15m)"]);
}

#[tokio::test(start_paused = true)]
async fn running_node_follows_an_altered_step() {
    let (world, node) =
        running("orders", Definition::segment().with_step(10).with_max_step(10), "").await;
    let operator = world.start(Settings::new()).await;
    operator.mint.alter_async("orders", Some(500), Some(500)).await.unwrap();
    trickle(&node, "orders", 2, secs(3)).await;
    assert_eq!(world.database.counter("ids/orders"), Some(510));
}

#[tokio::test(start_paused = true)]
async fn retire_stops_running_nodes_and_keeps_the_name() {
    let (world, node) = running("orders", Definition::snowflake(), "").await;
    let generator = node.generator("orders").await.unwrap();
    let mut local = generator.local();
    local.try_next_id().unwrap();
    let operator = world.start(Settings::new()).await;
    assert_eq!(operator.mint.retire_async("orders").await.unwrap().lagging_nodes, [""; 0]);

    assert_refused(generator.try_next_id(), ErrorKind::Retired, &[]);
    assert_refused(local.try_next_id(), ErrorKind::Retired, &[]);
    let created = operator.mint.create_async("orders", Definition::snowflake()).await;
    assert_refused(created, ErrorKind::Retired, &[]);
    assert!(world.database.slots("orders")[0].holder.is_none());
}
