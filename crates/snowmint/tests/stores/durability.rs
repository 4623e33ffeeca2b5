//! Servers set up so that they can lose a confirmed write, or take none.

use std::time::{Duration, Instant};

use snowmint::{
    __private::store::Store,
    ErrorKind::StoreRefused,
    Severity::{self, Failure, Warning},
};
use snowmint_rig::{Backend, Server, Suite};

use crate::{
    accounts::limited_account,
    support::{PATIENCE, named, persist, prepared, refused},
};

pub fn add_to(suite: &mut Suite) {
    let tests = named![&Server:
        replica_and_risky_settings_are_reported,
        read_only_server_and_risky_settings_are_reported,
        force_sync_is_reported_where_the_server_tells,
    ];
    for (backend, (name, test)) in Backend::SERVERS.into_iter().zip(tests) {
        suite.on_private(backend, name, test);
    }
}

/// Asserts which subjects are flagged with a repair, once a slow server has caught up.
async fn assert_problems(store: &dyn Store, expected: &[(&str, Severity)]) {
    let started = Instant::now();
    loop {
        let findings = persist(|| store.inspect()).await;
        let problems = findings.iter().filter(|finding| finding.repair.is_some());
        if problems.map(|it| (&*it.subject, it.severity)).eq(expected.iter().copied()) {
            return;
        }
        assert!(started.elapsed() < PATIENCE, "expected {expected:?} in {findings:#?}");
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
}

async fn replica_and_risky_settings_are_reported(server: &Server) {
    let (name, url) = limited_account(server);
    prepared(&server.url(&name)).await.raise("orders", 0).await.unwrap();
    let store = prepared(&url).await;
    assert_problems(&*store, &[]).await;

    let replica = server.start_replica();
    let on_replica = prepared(&replica.url(&name)).await;
    refused(on_replica.add("orders", 1, 9).await, StoreRefused, "is read-only");
    assert_problems(&*on_replica, &[("read-only", Failure)]).await;
    assert_problems(&*store, &[("replicas", Warning)]).await;

    server.sql(&name, "ALTER TABLE snowmint_counters SET UNLOGGED");
    server.restart_with(&["fsync=off", "synchronous_standby_names=*"]);
    assert_problems(&*store, &[("fsync", Failure), ("tables", Failure)]).await;
}

async fn read_only_server_and_risky_settings_are_reported(server: &Server) {
    let (name, url) = limited_account(server);
    prepared(&server.url(&name)).await.raise("orders", 0).await.unwrap();
    let store = prepared(&url).await;
    assert_problems(&*store, &[]).await;

    server.sql(&name, "SET GLOBAL read_only = ON");
    refused(store.add("orders", 1, 9).await, StoreRefused, "is read-only");
    assert_problems(&*store, &[("read-only", Failure)]).await;

    server.sql(&name, "ALTER TABLE snowmint_counters ENGINE = MyISAM");
    server.restart_with(&["innodb_flush_log_at_trx_commit=2", "log_bin=binlog", "sync_binlog=0"]);
    let expected = [
        ("innodb_flush_log_at_trx_commit", Failure),
        ("sync_binlog", Failure),
        ("storage engine", Failure),
        ("replicas", Warning),
    ];
    assert_problems(&*store, &expected).await;
}

async fn force_sync_is_reported_where_the_server_tells(server: &Server) {
    let store = prepared(&server.fresh_url()).await;
    assert_problems(&*store, &[]).await;
    server.restart_with(&["forceSync=no"]);
    assert_problems(&*store, &[("forceSync", Failure)]).await;
    server.restart_with(&["4lw.commands.whitelist=srvr"]);
    assert_problems(&*store, &[("forceSync", Warning)]).await;
}
