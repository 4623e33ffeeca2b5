//! What changes a store's lineage and what does not, with real restarts, promotions and restores.

use std::{fs, path::Path, time::Duration};

use futures_util::future::join_all;
use snowmint::ErrorKind::StoreRefused;
use snowmint_rig::{Backend, Proxy, Server, Suite};
use sqlx::{ConnectOptions, Connection, sqlite::SqliteConnectOptions};
use tokio::time::sleep;
use zookeeper_client::Client;

use crate::{
    accounts::limited_account,
    fences::{Place, lineage},
    support::{PATIENCE, block_on, named, prepared, refused},
};

pub fn add_to(suite: &mut Suite) {
    for backend in Backend::SERVERS {
        suite.on_private(
            backend,
            "restart_keeps_the_lineage_unless_a_crash_can_lose_writes",
            |server| {
                block_on(restart_keeps_the_lineage_unless_a_crash_can_lose_writes(server));
            },
        );
    }
    for backend in [Backend::Postgres, Backend::Mariadb] {
        suite.on_private(backend, "promotion_changes_the_lineage", |server| {
            block_on(promotion_changes_the_lineage(server));
        });
        suite.on_shared(backend, "loaded_dump_changes_the_lineage", |server| {
            block_on(loaded_dump_changes_the_lineage(server));
        });
        suite.on_shared(backend, "new_connection_checks_a_busy_counter_in_full", |server| {
            block_on(new_connection_checks_a_busy_counter_in_full(server));
        });
    }
    suite.on_shared(Backend::Postgres, "server_that_withholds_its_lineage_cannot_tell", |server| {
        block_on(server_that_withholds_its_lineage_cannot_tell(server));
    });
    suite.on_shared(Backend::Zookeeper, "root_made_again_changes_the_lineage", |server| {
        block_on(root_made_again_changes_the_lineage(server));
    });
    let tests = named![&Path:
        copy_has_a_lineage_of_its_own,
        backup_copied_over_the_file_changes_the_lineage,
        lineage_outlasts_other_names_and_the_first_release,
        loss_of_a_busy_counters_last_add_changes_the_lineage,
        damaged_mark_starts_a_lineage_and_an_unusable_one_is_named,
    ];
    for (name, test) in tests {
        suite.test(&format!("sqlite::{name}"), move || {
            test(&tempfile::tempdir().unwrap().path().join("ids.db"));
        });
    }
}

/// MariaDB tells the time of a table's creation, and of its own start, in whole seconds.
async fn next_second(server: &Server) {
    if server.backend() == Backend::Mariadb {
        sleep(Duration::from_millis(1050)).await;
    }
}

async fn restart_keeps_the_lineage_unless_a_crash_can_lose_writes(server: &Server) {
    let name = server.fresh_name();
    let place = Place::new(server.url(&name));
    let store = place.first_node().await;
    let (view, before) = (place.view(&store).await, lineage(&store).await);
    assert_eq!(place.add(&view).await, Some(1));

    next_second(server).await;
    if server.backend() == Backend::Zookeeper {
        server.restart();
    } else {
        // This restarts the original too.
        let copy = server.start_copy();
        assert_ne!(lineage(&prepared(&copy.url(&name)).await).await, before);
    }
    assert_eq!(lineage(&store).await, before);
    assert_eq!(place.add(&view).await, Some(2));

    match server.backend() {
        Backend::Postgres => server.restart_with(&["fsync=off"]),
        Backend::Mariadb => server.restart_with(&["innodb_flush_log_at_trx_commit=2"]),
        Backend::Sqlite | Backend::Zookeeper => return,
    }
    let view = place.view(&store).await;
    next_second(server).await;
    assert_eq!(place.add(&view).await, Some(3));
    server.restart();
    place.assert_shut(&view, &store).await;
}

async fn promotion_changes_the_lineage(primary: &Server) {
    let (name, url) = limited_account(primary);
    prepared(&primary.url(&name)).await;
    let (replica, address) = (primary.start_replica(), Proxy::to(primary.port()));
    let place = Place::new(address.reroute(&url));
    let store = place.first_node().await;
    let (view, before) = (place.view(&store).await, store.lineage().await.unwrap().unwrap());

    // A replica must apply a fenced change, though the fence does not hold there.
    for (round, format) in (0..).zip(["STATEMENT", "MIXED"]) {
        if primary.backend() == Backend::Mariadb {
            primary.sql(&name, &format!("SET GLOBAL binlog_format = {format}"));
            store.close().await;
        }
        assert_eq!(view.write(&place.slot, Some(round), "").await.unwrap(), Some(round + 1));
        assert_eq!(place.add(&view).await, Some(2 * round + 1));
        assert_eq!(place.add(&view).await, Some(2 * round + 2));
    }
    replica.catch_up_with(primary);
    if primary.backend() == Backend::Postgres {
        refused(prepared(&replica.url(&name)).await.lineage().await, StoreRefused, "is read-only");
    }
    replica.cut_off();
    replica.promote();

    // This node's last sum survives, and only another's is lost.
    assert_eq!(place.add(&place.node().await).await, Some(5));
    address.point_at(replica.port());
    address.cut();

    place.assert_shut(&view, &store).await;
    let after = store.lineage().await.unwrap().unwrap();
    let timelines = if primary.backend() == Backend::Postgres { (1, 2) } else { (0, 0) };
    assert_eq!((before.timeline, after.timeline), timelines);
    let view = place.view(&store).await;
    assert_eq!(view.write(&place.slot, Some(2), "").await.unwrap(), Some(3));

    // Nor does a busy counter pass to a server that has its last sum.
    let old_primary = prepared(&primary.url(&name)).await;
    assert_eq!(place.add(&view).await, Some(5));
    address.point_at(primary.port());
    store.close().await;
    assert_eq!(place.add(&view).await, None);
    assert_eq!(old_primary.counter(&place.counter).await.unwrap(), Some(5));

    replica.restart();
    assert_eq!(lineage(&prepared(&replica.url(&name)).await).await, after.text);
}

/// A quick restart looks like this: the same server and the same last sum, on a new connection.
async fn new_connection_checks_a_busy_counter_in_full(server: &Server) {
    let name = server.fresh_name();
    let place = Place::new(server.url(&name));
    let store = place.first_node().await;
    let view = place.view(&store).await;
    next_second(server).await;
    assert_eq!(place.add(&view).await, Some(1));

    server.sql(
        &name,
        "CREATE TABLE twin AS SELECT * FROM snowmint_counters; DROP TABLE snowmint_counters; \
         ALTER TABLE twin RENAME TO snowmint_counters",
    );
    store.close().await;
    place.assert_shut(&view, &store).await;
}

async fn loaded_dump_changes_the_lineage(server: &Server) {
    let (name, other_name) = (server.fresh_name(), server.fresh_name());
    let place = Place::new(server.url(&name));
    let store = place.first_node().await;
    let (view, before) = (place.view(&store).await, lineage(&store).await);
    let dump = server.dump(&name);
    next_second(server).await;
    assert_eq!(place.add(&view).await, Some(1));

    server.restore(&name, &dump);
    place.assert_shut(&view, &store).await;
    assert_eq!(place.add(&place.view(&store).await).await, Some(1));

    server.restore(&other_name, &dump);
    assert_ne!(lineage(&prepared(&server.url(&other_name)).await).await, before);

    // Half-way through a restore, a missing table must not pass for a server that cannot tell.
    server.sql(&name, "DROP TABLE snowmint_counters");
    refused(store.lineage().await, StoreRefused, "does not hold Snowmint's data");
}

async fn server_that_withholds_its_lineage_cannot_tell(server: &Server) {
    let (name, url) = limited_account(server);
    prepared(&server.url(&name)).await;
    server.sql(&name, "REVOKE EXECUTE ON FUNCTION pg_control_system FROM public");
    assert_eq!(prepared(&url).await.lineage().await.unwrap(), None);
}

async fn root_made_again_changes_the_lineage(server: &Server) {
    let name = server.fresh_name();
    let place = Place::new(server.url(&name));
    let view = place.view(&place.first_node().await).await;

    let connector = Client::connector().with_session_timeout(PATIENCE);
    let client = connector.connect(&format!("127.0.0.1:{}", server.port())).await.unwrap();
    let mut paths = vec![format!("/{name}")];
    while let Some(path) = paths.last().cloned() {
        match &client.list_children(&path).await.unwrap()[..] {
            [] => client.delete(&paths.pop().unwrap(), None).await.unwrap(),
            children => paths.extend(children.iter().map(|child| format!("{path}/{child}"))),
        }
    }

    place.assert_shut(&view, &place.first_node().await).await;
}

fn url(file: &Path) -> String {
    format!("sqlite://{}", file.display())
}

/// The lineage on which several processes agree when they start together.
async fn lineage_at(file: &Path) -> String {
    let mut stores = Vec::new();
    for _ in 0..3 {
        stores.push(prepared(&url(file)).await);
    }
    let texts = join_all(stores.iter().map(lineage)).await;
    for store in stores {
        store.close().await;
    }
    assert!(texts.iter().all(|text| *text == texts[0]), "{texts:?}");
    texts[0].clone()
}

async fn copy_has_a_lineage_of_its_own(file: &Path) {
    let original = lineage_at(file).await;
    let (alone, with_mark) = (file.with_file_name("alone.db"), file.with_file_name("marked.db"));
    fs::copy(file.with_extension("db-mark"), with_mark.with_extension("db-mark")).unwrap();
    for copy in [alone, with_mark] {
        fs::copy(file, &copy).unwrap();
        let own = lineage_at(&copy).await;
        assert_ne!(own, original);
        assert_eq!(lineage_at(&copy).await, own);
    }
    assert_eq!(lineage_at(file).await, original);
}

async fn backup_copied_over_the_file_changes_the_lineage(file: &Path) {
    let (place, backup) = (Place::new(url(file)), file.with_file_name("backup.db"));
    let store = place.first_node().await;
    let mut seen = vec![lineage(&store).await];
    store.close().await;
    fs::copy(file, &backup).unwrap();

    // The second time, it is the same backup again.
    for _ in 0..2 {
        let view = place.view(&store).await;
        assert!(place.add(&view).await.is_some());
        store.close().await;
        fs::copy(&backup, file).unwrap();

        // Later writes do not make up for the one that was lost.
        for value in 1..=3 {
            store.raise(&place.counter, value).await.unwrap();
        }
        place.assert_shut(&view, &store).await;
        let text = lineage_at(file).await;
        assert!(!seen.contains(&text));
        assert_eq!(lineage(&store).await, text);
        seen.push(text);
    }
}

async fn loss_of_a_busy_counters_last_add_changes_the_lineage(file: &Path) {
    let (place, backup) = (Place::new(url(file)), file.with_file_name("backup.db"));
    let store = place.first_node().await;
    let (view, before) = (place.view(&store).await, lineage(&store).await);
    let mut other = SqliteConnectOptions::new().filename(file).connect().await.unwrap();
    assert_eq!([place.add(&view).await, place.add(&view).await], [Some(1), Some(2)]);
    sqlx::query("VACUUM INTO ?").bind(backup.to_str()).execute(&mut other).await.unwrap();
    assert_eq!(place.add(&view).await, Some(3));
    assert_eq!(view.add(&place.counter, 1, 3).await.unwrap(), None);
    assert_eq!(store.counter(&place.counter).await.unwrap(), Some(3));
    other.close().await.unwrap();
    store.close().await;
    assert_eq!(lineage_at(file).await, before);

    fs::copy(&backup, file).unwrap();

    assert_ne!(lineage_at(file).await, before);
}

async fn lineage_outlasts_other_names_and_the_first_release(file: &Path) {
    let place = Place::new(url(file));
    let store = place.first_node().await;
    let (view, before) = (place.view(&store).await, lineage(&store).await);
    assert_eq!(place.add(&view).await, Some(1));
    store.close().await;

    // The first release knows nothing of the mark.
    let mut old = SqliteConnectOptions::new().filename(file).connect().await.unwrap();
    let add = "UPDATE snowmint_counters SET value = value + 1 WHERE name LIKE '%/ids'; VACUUM";
    sqlx::raw_sql(add).execute(&mut old).await.unwrap();
    old.close().await.unwrap();
    assert_eq!(place.add(&view).await, Some(3));
    store.close().await;

    // As in a new container, which mounts the volume elsewhere.
    let outer = tempfile::tempdir().unwrap();
    let (moved, link) = (outer.path().join("volume"), outer.path().join("link.db"));
    fs::rename(file.parent().unwrap(), &moved).unwrap();
    std::os::unix::fs::symlink(moved.join("ids.db"), &link).unwrap();
    assert_eq!(lineage_at(&moved.join("ids.db")).await, before);
    assert_eq!(lineage_at(&link).await, before);
}

async fn damaged_mark_starts_a_lineage_and_an_unusable_one_is_named(file: &Path) {
    let (before, mark) = (lineage_at(file).await, file.with_extension("db-mark"));
    fs::write(&mark, [0xff; 200]).unwrap();
    let after = lineage_at(file).await;
    assert_ne!(after, before);
    assert_eq!(lineage_at(file).await, after);

    fs::remove_file(&mark).unwrap();
    fs::create_dir(&mark).unwrap();
    refused(prepared(&url(file)).await.lineage().await, StoreRefused, "ids.db-mark");
}
