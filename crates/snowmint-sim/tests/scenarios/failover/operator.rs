//! What an operator chooses for a loss, and is warned of.

use super::*;

#[tokio::test(start_paused = true)]
async fn policy_refuse_grants_nothing_until_recover_and_leaves_what_is_in_hand() {
    let (world, _) = copied(Definition::counter()).await;
    let operator = world.start(Settings::new()).await;
    operator.mint.set_failover_policy_async(FailoverPolicy::Refuse).await.unwrap();
    let copy = world.database.back_up();
    let (node, last) = drawing(&world, "").await;
    node.draw(DEFAULT).await.unwrap();
    world.database.fail_over(copy, Counted);

    let newcomer = world.start(Settings::new()).await;
    for node in [&node, &newcomer] {
        assert_refused(node.draw(NAME).await, ErrorKind::StoreRefused, &["snowmint recover"]);
        assert_eq!(node.count_of(LineageChanged), 1);
    }
    newcomer.stop().await;
    trickle(&node, DEFAULT, 5, secs(1)).await;
    let findings = operator.mint.check_async().await.unwrap();
    assert!(
        findings.iter().any(|it| it.subject == "fail-over" && it.severity == Severity::Failure)
    );
    assert_eq!(operator.mint.recover_async().await.unwrap().lagging_nodes, [""; 0]);
    assert!(node.draw(NAME).await.unwrap() > last);
}

#[tokio::test(start_paused = true)]
async fn policy_trust_only_notes_a_fail_over() {
    let (world, _) = copied(Definition::counter()).await;
    let (node, last) = drawing(&world, "").await;
    node.mint.set_failover_policy_async(FailoverPolicy::Trust).await.unwrap();
    world.database.fail_over(world.database.back_up(), Counted);
    assert_eq!(node.draw(NAME).await.unwrap().as_u64(), last.as_u64() + 1);
    assert_eq!((generation(&world), node.count_of(LineageChanged)), (0, 1));
}

#[tokio::test(start_paused = true)]
async fn check_warns_of_a_gap_or_a_max_lead_that_would_not_do() {
    let (world, _) = copied(Definition::counter().with_failover_gap(1000)).await;
    world.create("end", Definition::counter().with_start(Id::MAX.as_u64() - 9)).await;
    let (node, _) = drawing(&world, "max-lead=1m").await;
    sleep(secs(3)).await;
    let busy = trickle(&node, NAME, 100, ms(10));
    let findings = futures_util::future::join(node.mint.check_async(), busy).await.0.unwrap();
    let said =
        |subject: &str| findings.iter().find(|it| it.subject == subject).unwrap().seen.clone();
    assert!(said("fail-over").starts_with("protected"));
    assert!(said("ids: fail-over").contains("IDs in ten minutes, and its gap is 1000"));
    assert!(said("end: fail-over").contains("would pass its last ID"));
    assert!(said("default: fail-over").contains("new nodes refuse for 10m"));
}
