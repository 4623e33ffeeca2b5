//! Deleting a namespace, beside first draws, outages and a store that forgets.

use snowmint_sim::Promotion::Uncounted;

use crate::support::*;

const NAME: &str = "typo";

fn every_kind() -> [Definition; 5] {
    [
        Definition::snowflake(),
        Definition::snowflake().with_once(true),
        Definition::segment(),
        Definition::counter(),
        Definition::serial("{yyyy}-{n:6}"),
    ]
}

async fn first_draw(node: &Node, definition: &Definition) -> snowmint::Result<()> {
    match definition.pattern() {
        Some(_) => node.mint.serials_async(NAME).await?.next_async("").await.map(drop),
        None => node.draw(NAME).await.map(drop),
    }
}

/// Each side starts at every half round trip of the other, and with a faster or a slower link.
#[tokio::test(start_paused = true)]
async fn of_a_deletion_and_a_first_draw_exactly_one_succeeds() {
    for definition in every_kind() {
        let mut wins = [0; 2];
        for (round_trip, start) in
            [1, 2, 7].into_iter().flat_map(|it| (0..110).map(move |at| (it, at)))
        {
            let world = World::new(start);
            world.create(NAME, definition.clone()).await;
            let (operator, node) =
                (world.start(Settings::new()).await, world.start(Settings::new()).await);
            operator.link.set_round_trip(ms(2));
            node.link.set_round_trip(ms(round_trip));
            let (deleted, drawn) = tokio::join!(
                async {
                    sleep(ms(50)).await;
                    operator.mint.delete_async(NAME).await
                },
                async {
                    sleep(ms(start)).await;
                    first_draw(&node, &definition).await
                }
            );
            wins[usize::from(deleted.is_ok())] += 1;
            match deleted {
                Ok(()) => _ = assert_refused(drawn, ErrorKind::UnknownNamespace, &[NAME]),
                refused => {
                    assert_refused(refused, ErrorKind::Conflict, &["reserved"]);
                    drawn.unwrap();
                }
            }
        }
        assert!(wins[0] > 0 && wins[1] > 0, "{definition}: {wins:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn deletion_that_stops_at_any_step_leaves_the_namespace_whole_or_gone() {
    let mut outcomes = [0; 2];
    for cut_after in 0..60 {
        let world = World::new(0);
        world.create(NAME, Definition::counter()).await;
        let operator = world.start(Settings::new()).await;
        operator.link.set_round_trip(ms(2));
        let _ = tokio::time::timeout(ms(cut_after), operator.mint.delete_async(NAME)).await;
        operator.link.set_weather(Weather::Silent);
        sleep(secs(1)).await;
        let node = world.start(Settings::new()).await;
        let is_new = node.mint.create_async(NAME, Definition::counter()).await.unwrap();
        outcomes[usize::from(is_new)] += 1;
        assert_eq!(node.draw(NAME).await.unwrap().as_u64(), 1);
        operator.link.set_weather(Weather::Clear);
        assert_eq!(trickle(&node, NAME, 1, MINUTE).await[0].as_u64(), 2);
    }
    assert!(outcomes[0] > 0 && outcomes[1] > 0, "{outcomes:?}");
}

#[tokio::test(start_paused = true)]
async fn node_that_missed_a_deletion_draws_only_by_the_next_definition() {
    let world = World::new(0);
    world.create(NAME, Definition::snowflake()).await;
    let (operator, node) = (world.start(Settings::new()).await, world.start(Settings::new()).await);
    node.mint.definition_async(NAME).await.unwrap();
    node.link.set_weather(Weather::Silent);
    operator.mint.delete_async(NAME).await.unwrap();
    operator.mint.create_async(NAME, Definition::counter().with_start(50)).await.unwrap();
    assert_eq!(operator.draw(NAME).await.unwrap().as_u64(), 50);
    node.link.set_weather(Weather::Clear);
    assert_eq!(node.draw(NAME).await.unwrap().as_u64(), 51);
}

#[tokio::test(start_paused = true)]
async fn node_that_only_looked_at_a_deleted_counter_draws_from_the_serial_after_it() {
    let world = World::new(0);
    world.create(NAME, Definition::counter()).await;
    let (operator, node) = (world.start(Settings::new()).await, world.start(Settings::new()).await);
    node.mint.definition_async(NAME).await.unwrap();
    operator.mint.delete_async(NAME).await.unwrap();
    operator.mint.create_async(NAME, Definition::serial("N{n:2}")).await.unwrap();
    assert_eq!(node.mint.serials_async(NAME).await.unwrap().next_async("").await.unwrap(), "N01");
}

#[tokio::test(start_paused = true)]
async fn namespace_whose_draws_the_store_may_have_lost_is_kept() {
    for definition in every_kind() {
        let world = World::new(0);
        world.database.keep_log();
        world.create(NAME, definition.clone()).await;
        let (copy, node) = (world.database.back_up(), world.start(Settings::new()).await);
        first_draw(&node, &definition).await.unwrap();
        node.crash();
        world.database.fail_over(copy, Uncounted);
        let operator = world.start(Settings::new()).await;
        assert_refused(operator.mint.delete_async(NAME).await, ErrorKind::Conflict, &["recovery"]);

        sleep(HOUR).await;
        operator.mint.create_async("later", definition).await.unwrap();
        operator.mint.delete_async("later").await.unwrap();
    }
}

#[tokio::test(start_paused = true)]
async fn namespace_that_comes_back_in_place_of_its_successor_is_retired() {
    let world = World::new(0);
    world.database.keep_log();
    world.create(NAME, Definition::counter()).await;
    let (copy, node) = (world.database.back_up(), world.start(Settings::new()).await);
    node.mint.delete_async(NAME).await.unwrap();
    node.mint.create_async(NAME, Definition::segment().with_start(1_000_001)).await.unwrap();
    node.draw(NAME).await.unwrap();
    world.database.fail_over(copy, Uncounted);
    sleep(secs(10)).await;
    assert_refused(world.start(Settings::new()).await.draw(NAME).await, ErrorKind::Retired, &[]);
}
