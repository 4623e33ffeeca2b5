//! Servers that copy another, or that wait for one that does.

use std::{sync::Arc, time::Duration};

use snowmint::{
    __private::store::Store,
    ErrorKind::{StoreRefused, StoreUnavailable},
    Mint,
    Severity::{self, Failure, Warning},
};
use snowmint_rig::{Backend, Server, Suite};
use tokio::{join, time::sleep};

use crate::{
    accounts::limited_account,
    support::{block_on, named, patient, persist, prepared, refused},
};

pub fn add_to(suite: &mut Suite) {
    let tests = named![&Server:
        replica_grants_nothing_until_it_is_promoted,
        semi_synchronous_replication_is_safe_only_without_a_time_out,
    ];
    for (name, test) in tests {
        suite.on_private(Backend::Mariadb, name, test);
    }
    suite.on_private(
        Backend::Postgres,
        "cancelled_wait_for_a_standby_confirms_nothing",
        |server| {
            block_on(cancelled_wait_for_a_standby_confirms_nothing(server));
        },
    );
    suite.on_shared(Backend::Postgres, "warning_of_a_trigger_is_no_failure", |server| {
        block_on(warning_of_a_trigger_is_no_failure(server));
    });
}

async fn assert_finding(store: &dyn Store, subject: &str, severity: Severity, words: &str) {
    let findings = persist(|| store.inspect()).await;
    let finding = findings.iter().find(|finding| finding.subject == subject).unwrap();
    assert!(finding.severity == severity && finding.seen.contains(words), "{finding:?}");
}

async fn with_counter(url: &str) -> Arc<dyn Store> {
    let store = prepared(url).await;
    store.raise("orders", 0).await.unwrap();
    store
}

async fn replica_grants_nothing_until_it_is_promoted(primary: &Server) {
    let (name, url) = limited_account(primary);
    let as_root = with_counter(&primary.url(&name)).await;
    let replica = primary.start_replica();
    let replica_url =
        url.replace(&format!(":{}/", primary.port()), &format!(":{}/", replica.port()));
    let on_replica = prepared(&replica_url).await;

    refused(on_replica.add("orders", 1, 99).await, StoreRefused, "is a replica");
    refused(on_replica.write("slot", None, "").await, StoreRefused, "is a replica");
    assert_finding(&*on_replica, "role", Failure, "replicating from another").await;
    // One that has lost touch with its primary is still a replica.
    replica.sql(&name, "STOP SLAVE IO_THREAD");
    refused(on_replica.raise("orders", 5).await, StoreRefused, "is a replica");
    assert_eq!(on_replica.counter("orders").await.unwrap(), Some(0));

    let allowed = prepared(&format!("{replica_url}?allow-replica=true")).await;
    assert_eq!(allowed.add("orders", 1, 99).await.unwrap(), Some(1));
    assert_finding(&*allowed, "role", Warning, "which the URL allows").await;

    replica.promote();
    assert_eq!(on_replica.add("orders", 1, 99).await.unwrap(), Some(2));
    assert_finding(&*on_replica, "role", Severity::Ok, "not replicating").await;

    // The old primary is demoted under open connections, first in one way and then in the other.
    assert_eq!(persist(|| as_root.add("orders", 1, 99)).await, Some(1));
    primary.sql(&name, "SET GLOBAL read_only = ON");
    refused(as_root.add("orders", 1, 99).await, StoreRefused, "is read-only");
    primary.sql(&name, "SET GLOBAL read_only = OFF");
    assert_eq!(as_root.add("orders", 1, 99).await.unwrap(), Some(2));
    primary.follow(&replica);
    sleep(Duration::from_millis(500)).await;
    refused(as_root.add("orders", 1, 99).await, StoreRefused, "is a replica");
}

async fn semi_synchronous_replication_is_safe_only_without_a_time_out(server: &Server) {
    let (name, url) = limited_account(server);
    prepared(&server.url(&name)).await;
    server.restart_with(&["log_bin=binlog", "rpl_semi_sync_master_enabled=ON"]);
    let store = prepared(&url).await;
    let set = |setting| server.sql(&name, &format!("SET GLOBAL rpl_semi_sync_master_{setting}"));
    assert_finding(&*store, "replicas", Warning, "silent for 10s; then asynchronous").await;

    set("timeout = 4294967295");
    assert_finding(&*store, "replicas", Severity::Ok, "semi-synchronous").await;

    set("timeout = 1");
    store.raise("orders", 0).await.unwrap();
    set("timeout = 4294967295");
    assert_finding(&*store, "replicas", Warning, "has turned asynchronous").await;

    set("enabled = OFF");
    set("wait_no_slave = OFF");
    set("enabled = ON");
    assert_finding(&*store, "replicas", Warning, "semi-synchronous").await;
}

async fn cancel_the_wait(server: &Server, after: Duration) {
    const WAITING: &str = "FROM pg_stat_activity WHERE wait_event = 'SyncRep'";
    while server.sql("postgres", &format!("SELECT 1 {WAITING}")).is_empty() {
        sleep(Duration::from_millis(10)).await;
    }
    sleep(after).await;
    server.sql("postgres", &format!("SELECT pg_cancel_backend(pid) {WAITING}"));
}

async fn cancelled_wait_for_a_standby_confirms_nothing(server: &Server) {
    let name = server.fresh_name();
    let url = server.url(&name);
    with_counter(&url).await;
    server.sql(
        &name,
        "CREATE TABLE leaf_alloc (biz_tag text PRIMARY KEY, max_id bigint, step int); \
         INSERT INTO leaf_alloc VALUES ('pay', 1, 1000)",
    );
    server.sql(&name, "ALTER SYSTEM SET client_min_messages = error");
    server.sql(&name, "ALTER SYSTEM SET synchronous_standby_names = absent");
    server.restart();

    let store = prepared(&url).await;
    let (added, ()) = join!(store.add("orders", 1, 9), cancel_the_wait(server, Duration::ZERO));
    refused(added, StoreUnavailable, "its standby may lack the change");
    let (written, ()) =
        join!(store.write("slot", None, ""), cancel_the_wait(server, Duration::ZERO));
    refused(written, StoreUnavailable, "its standby may lack the change");

    let hasty = prepared(&format!("{url}?options=-cstatement_timeout%3D500")).await;
    let (added, ()) =
        join!(hasty.add("orders", 1, 9), cancel_the_wait(server, Duration::from_millis(600)));
    refused(added, StoreUnavailable, "its standby may lack the change");

    let settings = patient().segment_table(&format!("{url}/leaf_alloc"));
    let draw = std::thread::spawn(move || {
        Mint::open_with("memory:", settings)?.generator("pay")?.next_id()
    });
    cancel_the_wait(server, Duration::ZERO).await;
    let unconfirmed: u64 = server.sql(&name, "SELECT max_id FROM leaf_alloc").parse().unwrap();
    server.sql(&name, "ALTER SYSTEM RESET synchronous_standby_names");
    server.sql(&name, "SELECT pg_reload_conf()");
    let id = draw.join().unwrap().unwrap().as_u64();
    assert!(id > 1000 && id >= unconfirmed, "{id} is from a range that was not confirmed");
}

async fn warning_of_a_trigger_is_no_failure(server: &Server) {
    let name = server.fresh_name();
    let store = with_counter(&server.url(&name)).await;
    server.sql(
        &name,
        "CREATE FUNCTION warn() RETURNS trigger LANGUAGE plpgsql \
         AS 'BEGIN RAISE WARNING ''audited''; RETURN NEW; END'; \
         CREATE TRIGGER audited AFTER UPDATE ON snowmint_counters EXECUTE FUNCTION warn()",
    );
    assert_eq!(store.add("orders", 1, 9).await.unwrap(), Some(1));
}
