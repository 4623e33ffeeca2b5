//! How many connections a server counts while it makes a node's requests wait.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use futures_util::future::join_all;
use snowmint::{__private::store::Store, ErrorKind::StoreUnavailable, Mint};
use snowmint_rig::{Backend, PgBouncer, Proxy, Server, Suite};
use tokio::time::{sleep, timeout};

use crate::support::{PATIENCE, block_on, named, patient, persist, prepared, refused};

const COUNTERS: [&str; 3] = ["a", "b", "c"];
/// Shorter than any wait for a lock, so that each call that is sent is abandoned.
const HASTE: Duration = Duration::from_millis(150);

pub fn add_to(suite: &mut Suite) {
    let locks = named![&Place:
        locked_table_holds_two_connections,
        locked_rows_hold_two_connections,
        locked_row_is_busy_and_costs_no_connection,
        locked_table_of_leaf_holds_two_connections,
    ];
    let standbys = named![&Place:
        absent_standby_holds_two_connections,
        dead_connections_of_waiting_requests_are_replaced,
    ];
    for (backend, is_pooled) in
        [(Backend::Postgres, false), (Backend::Postgres, true), (Backend::Mariadb, false)]
    {
        let tests = locks.map(|it| (it, false)).into_iter().chain(standbys.map(|it| (it, true)));
        for ((name, test), is_private) in tests {
            let name = format!("connections::{}{name}", if is_pooled { "pooled::" } else { "" });
            let add = if is_private { Suite::on_private } else { Suite::on_shared };
            let pooler = is_pooled.then_some(&[][..]);
            add(suite, backend, &name, move |server: &Server| test(&Place::new(server, pooler)));
            if is_pooled {
                suite.last_also_needs(PgBouncer::PACKAGE, PgBouncer::is_installed());
            }
        }
    }
    suite.on_private(
        Backend::Postgres,
        "connections::pooled::full_pool_is_not_emptied",
        |server| {
            block_on(full_pool_is_not_emptied(&Place::new(
                server,
                Some(&["default_pool_size = 2"]),
            )));
        },
    );
    suite.last_also_needs(PgBouncer::PACKAGE, PgBouncer::is_installed());
}

/// A store with the [`COUNTERS`] at 0, behind a proxy and perhaps a pooler.
struct Place<'a> {
    server: &'a Server,
    name: String,
    url: String,
    proxy: Proxy,
    pooler: Option<PgBouncer>,
}

impl<'a> Place<'a> {
    /// `pooler` is the settings of a PgBouncer, if there is to be one.
    fn new(server: &'a Server, pooler: Option<&[&str]>) -> Self {
        let (name, pooler) = (server.fresh_name(), pooler.map(|it| PgBouncer::before(server, it)));
        block_on(async {
            let store = prepared(&server.url(&name)).await;
            for counter in COUNTERS {
                persist(|| store.raise(counter, 0)).await;
            }
            store.close().await;
        });
        let proxy = Proxy::to(server.port());
        let url = proxy.reroute(&server.url(&name));
        pooler.iter().for_each(|pooler| proxy.point_at(pooler.port()));
        Self { server, name, url, proxy, pooler }
    }

    fn is_postgres(&self) -> bool {
        self.server.backend() == Backend::Postgres
    }

    /// The connections to this database that the server counts, and how many of them wait.
    fn count(&self) -> (usize, usize) {
        let (name, is_postgres) = (&self.name, self.is_postgres());
        let waits = if is_postgres {
            let sql = format!(
                "SELECT (wait_event_type IN ('Lock', 'IPC') IS TRUE)::int FROM pg_stat_activity \
                 WHERE datname = '{name}' AND backend_type = 'client backend'"
            );
            self.server.sql("postgres", &sql)
        } else {
            let sql = format!(
                "SELECT command = 'Query' AND (state LIKE 'Waiting%' OR state IN ('Updating', 'Commit')) \
                 FROM information_schema.processlist WHERE db = '{name}'"
            );
            self.server.sql("mysql", &sql)
        };
        (waits.lines().count(), waits.lines().filter(|line| *line == "1").count())
    }

    /// Asserts the bound, beside `others` that are not the node's, and returns how many wait.
    ///
    /// A server takes a moment to notice that an idle connection is closed, but not one that waits.
    async fn assert_bound(&self, others: usize) -> usize {
        let started = Instant::now();
        loop {
            let (all, waiting) = self.count();
            assert!(waiting <= 2, "{waiting} connections wait");
            // A pooler keeps its own idle ones.
            if all <= 3 + others || self.pooler.is_some() {
                return waiting;
            }
            assert!(started.elapsed() < PATIENCE, "the server counts {all} connections");
            sleep(Duration::from_millis(20)).await;
        }
    }

    /// Calls that cannot succeed and soon give up, in many rounds, in some of which two must wait.
    async fn press(&self, store: &dyn Store, others: usize) {
        let (mut rounds, mut most) = (0, 0);
        while rounds < 12 || most < 2 {
            let calls = COUNTERS.map(|counter| timeout(HASTE, store.add(counter, 1, i64::MAX)));
            let (outcomes, ()) = tokio::join!(join_all(calls), sleep(HASTE));
            for outcome in outcomes.into_iter().flatten() {
                refused(outcome, StoreUnavailable, "is busy");
            }
            (rounds, most) = (rounds + 1, most.max(self.assert_bound(others).await));
        }
    }

    async fn withstands(&self, lock: &str) {
        let store = prepared(&self.url).await;
        let lock = self.server.lock(&self.name, lock);
        self.press(&*store, 1).await;
        drop(lock);
        assert!(persist(|| store.add("a", 1, i64::MAX)).await.is_some());
    }

    /// A store whose two connections wait for a standby that is not there.
    async fn without_standby(&self) -> Arc<dyn Store> {
        if self.is_postgres() {
            self.server.sql("postgres", "ALTER SYSTEM SET synchronous_standby_names = absent");
            self.server.restart();
        } else {
            self.server.restart_with(&[
                "log_bin=binlog",
                "rpl_semi_sync_master_enabled=ON",
                "rpl_semi_sync_master_timeout=4294967295",
            ]);
        }
        let store = prepared(&self.url).await;
        self.press(&*store, 0).await;
        store
    }

    fn stop_waiting_for_the_standby(&self) {
        if self.is_postgres() {
            self.server.sql("postgres", "ALTER SYSTEM RESET synchronous_standby_names");
            self.server.sql("postgres", "SELECT pg_reload_conf()");
        } else {
            self.server.sql("mysql", "SET GLOBAL rpl_semi_sync_master_enabled = OFF");
        }
    }

    fn table_lock(&self, table: &str) -> String {
        format!("LOCK TABLE {table} {}", if self.is_postgres() { "" } else { "WRITE" })
    }
}

async fn locked_table_holds_two_connections(place: &Place<'_>) {
    place.withstands(&place.table_lock("snowmint_counters")).await;
}

async fn locked_rows_hold_two_connections(place: &Place<'_>) {
    place.withstands("SELECT name FROM snowmint_counters FOR UPDATE").await;
}

async fn locked_row_is_busy_and_costs_no_connection(place: &Place<'_>) {
    let store = prepared(&place.url).await;
    let sql = "SELECT name FROM snowmint_counters WHERE name = 'a' FOR UPDATE";
    let (lock, made) = (place.server.lock(&place.name, sql), place.proxy.connections_made());
    for sum in 1..=2 {
        refused(store.add("a", 1, 9).await, StoreUnavailable, "is busy");
        assert_eq!(store.add("b", 1, 9).await.unwrap(), Some(sum));
    }
    assert_eq!(place.proxy.connections_made(), made);
    drop(lock);
    assert_eq!(persist(|| store.counter("a")).await, Some(0));
}

async fn locked_table_of_leaf_holds_two_connections(place: &Place<'_>) {
    place.server.sql(
        &place.name,
        "CREATE TABLE leaf_alloc (biz_tag varchar(9) PRIMARY KEY, max_id bigint, step int); \
         INSERT INTO leaf_alloc VALUES ('a', 1, 10), ('b', 1, 10), ('c', 1, 10)",
    );
    let node =
        Mint::open_with(&place.url, patient().segment_table("leaf_alloc").store_timeout(HASTE));
    let node = node.unwrap();
    let lock = place.server.lock(&place.name, "SELECT step FROM leaf_alloc FOR UPDATE");
    let draws = COUNTERS.map(|tag| {
        let node = node.clone();
        std::thread::spawn(move || {
            loop {
                match node.generator(tag).and_then(|generator| generator.next_id()) {
                    Err(error) if error.kind() == StoreUnavailable => {}
                    outcome => return outcome,
                }
            }
        })
    });
    let mut full_rounds = 0;
    while full_rounds < 12 {
        full_rounds += usize::from(place.assert_bound(1).await == 2);
        sleep(HASTE).await;
    }
    drop(lock);
    for draw in draws {
        draw.join().unwrap().unwrap();
    }
}

async fn absent_standby_holds_two_connections(place: &Place<'_>) {
    let store = place.without_standby().await;
    let outcome = loop {
        if let Ok(outcome) = timeout(HASTE, store.add("c", 1, i64::MAX)).await {
            break outcome;
        }
    };
    refused(outcome, StoreUnavailable, "synchronous standby");
    assert_eq!(place.assert_bound(0).await, 2);

    // Nobody was given what the two requests added.
    place.stop_waiting_for_the_standby();
    let mut total = 0;
    for counter in COUNTERS {
        total += persist(|| store.add(counter, 1, i64::MAX)).await.unwrap();
    }
    assert!(total >= 5, "{total}");
}

/// The question about an abandoned request cannot reach the server, and goes unanswered.
async fn full_pool_is_not_emptied(place: &Place<'_>) {
    let store = place.without_standby().await;
    let made = place.proxy.connections_made();
    while place.proxy.connections_made() < made + 3 {
        place.press(&*store, 0).await;
    }
    place.stop_waiting_for_the_standby();
    assert!(persist(|| store.add("a", 1, i64::MAX)).await.is_some());
}

async fn dead_connections_of_waiting_requests_are_replaced(place: &Place<'_>) {
    let store = place.without_standby().await;
    place.proxy.black_hole();
    place.stop_waiting_for_the_standby();
    assert!(!matches!(timeout(HASTE, store.counter("a")).await, Ok(Ok(_))));
    place.proxy.heal();
    assert!(persist(|| store.add("a", 1, i64::MAX)).await.is_some());
}
