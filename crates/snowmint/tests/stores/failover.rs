//! The whole library through real promotions, restores, copies and moves.
//!
//! `PROMOTIONS=50` makes the first test that many promotions long.

use std::{
    fs,
    sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst},
    thread,
    time::{Duration, Instant},
};

use snowmint::{
    __private::MintExt,
    Definition,
    ErrorKind::{Conflict, StoreRefused, StoreUnavailable},
    EventKind, Id, Mint, Severity,
};
use snowmint_rig::{Backend, Proxy, Server, Suite};

use crate::support::{PATIENCE, block_on, patient, prepared, refused, without_time_outs};

const NAMES: [&str; 4] = ["default", "once", "segment", "counter"];

pub fn add_to(suite: &mut Suite) {
    for backend in [Backend::Postgres, Backend::Mariadb] {
        suite.on_private(backend, "failover::lagging_replica_is_promoted_under_load", promote);
        suite.on_shared(backend, "failover::dump_is_restored_after_every_node_has_gone", restore);
    }
    for backend in Backend::SERVERS {
        suite.on_private(backend, "failover::restart_skips_nothing", restart);
    }
    for backend in Backend::ALL {
        suite.on_shared(
            backend,
            "failover::store_moves_here_and_away_with_a_node_running",
            relocate,
        );
    }
    suite.on_private(
        Backend::Postgres,
        "failover::copy_of_the_database_repeats_nothing",
        copy_database,
    );
    suite.test("sqlite::failover::copy_of_the_file_repeats_nothing", copy);
    suite.test("sqlite::failover::move_is_refused_unless_it_is_safe", refuse_moves);
    suite.test("sqlite::failover::move_is_finished_after_a_crash_at_any_write", resume_moves);
    suite.test("sqlite::failover::move_whose_end_the_new_database_lost_skips_a_gap", lose_a_move);
    suite.test("sqlite::failover::move_that_the_new_database_lost_whole_skips_a_gap", lose_a_copy);
    suite.test("sqlite::failover::move_seals_an_old_database_that_lost_its_seal", lose_a_seal);
}

fn open(url: &str) -> Mint {
    Mint::open_with(url, without_time_outs()).unwrap()
}

fn create(url: &str) {
    let mint = open(url);
    mint.create("once", Definition::snowflake().with_once(true)).unwrap();
    mint.create("segment", Definition::segment().with_step(100).with_max_step(100_000)).unwrap();
    mint.create("counter", Definition::counter()).unwrap();
}

/// A hundred IDs of each namespace.
fn draw(mint: &Mint) -> [Vec<Id>; 4] {
    NAMES.map(|name| {
        let mut ids = vec![Id::default(); 100];
        mint.generator(name).unwrap().fill(&mut ids).unwrap();
        ids
    })
}

#[track_caller]
fn assert_above(later: &[Vec<Id>; 4], earlier: &[Vec<Id>; 4]) {
    for ((name, later), earlier) in NAMES.iter().zip(later).zip(earlier) {
        assert!(later[0] > earlier[99], "{name}: {} after {}", later[0], earlier[99]);
    }
}

fn generation(mint: &Mint) -> u64 {
    mint.store_status().unwrap().generation.unwrap().number
}

fn promote(first: &Server) {
    let promotions = std::env::var("PROMOTIONS").map_or(1, |count| count.parse().unwrap());
    let address = Proxy::to(first.port());
    let url = address.reroute(&first.fresh_url());
    create(&url);
    let (is_over, rounds) = (AtomicBool::new(false), [0, 0].map(AtomicU64::new));
    // No call may fail, and none is tried again.
    let run_node = |rounds: &AtomicU64| {
        let (mint, mut drawn) = (Mint::open_with(&url, patient()).unwrap(), Vec::new());
        while !is_over.load(SeqCst) {
            drawn.push(draw(&mint));
            rounds.fetch_add(1, SeqCst);
            thread::sleep(Duration::from_millis(5));
        }
        assert!(!mint.snapshot().event_counts.contains_key(&EventKind::GapTooSmall));
        drawn
    };
    let let_nodes_draw = || {
        let (started, before) = (Instant::now(), rounds.each_ref().map(|it| it.load(SeqCst)));
        while rounds.iter().zip(before).any(|(rounds, before)| rounds.load(SeqCst) < before + 5) {
            assert!(started.elapsed() < PATIENCE, "a node has stopped");
            thread::sleep(Duration::from_millis(10));
        }
    };
    let passing_node = || draw(&Mint::open_with(&url, patient()).unwrap());

    let drawn = thread::scope(|scope| {
        let _ends_the_nodes = SetOnDrop(&is_over);
        let (mut promoted, mut nodes, mut drawn) = (None::<Server>, Vec::new(), Vec::new());
        for _ in 0..promotions {
            let primary = promoted.as_ref().unwrap_or(first);
            let replica = primary.start_replica();
            replica.cut_off();
            // The first time, even their claims are among the lost writes.
            if nodes.is_empty() {
                nodes.extend(rounds.iter().map(|rounds| scope.spawn(|| run_node(rounds))));
            }
            let_nodes_draw();
            drawn.push(passing_node());
            primary.kill();
            replica.promote();
            address.point_at(replica.port());
            address.cut();
            drawn.push(passing_node());
            let_nodes_draw();
            promoted = Some(replica);
        }
        assert_eq!(generation(&open(&url)), promotions);
        is_over.store(true, SeqCst);
        drawn.extend(nodes.into_iter().flat_map(|node| node.join().unwrap()));
        drawn
    });
    for (index, name) in NAMES.into_iter().enumerate() {
        let mut ids: Vec<_> = drawn.iter().flat_map(|round| &round[index]).collect();
        ids.sort_unstable();
        assert_eq!(ids.windows(2).find(|pair| pair[0] == pair[1]), None, "in {name}");
    }
    if promotions > 1 {
        println!("{promotions} promotions, {} IDs, no duplicate", drawn.len() * 400);
    }
}

struct SetOnDrop<'a>(&'a AtomicBool);

impl Drop for SetOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(true, SeqCst);
    }
}

fn restore(server: &Server) {
    let name = server.fresh_name();
    let url = server.url(&name);
    create(&url);
    let dump = server.dump(&name);
    let before = draw(&open(&url));
    // MariaDB tells the time of a table's creation in whole seconds.
    thread::sleep(Duration::from_millis(1050));
    server.restore(&name, &dump);
    let mint = open(&url);
    assert!(mint.store_status().unwrap().generation.unwrap().awaits_recovery);
    assert_above(&draw(&mint), &before);
    assert_eq!(generation(&mint), 1);
}

fn copy_database(server: &Server) {
    let url = |name| format!("postgres://root@127.0.0.1:{}/{name}", server.port());
    server.sql("postgres", "CREATE DATABASE live");
    create(&url("live"));
    server.sql("postgres", "CREATE DATABASE backup TEMPLATE live");
    let before = draw(&open(&url("live")));
    assert_above(&draw(&open(&url("backup"))), &before);
}

fn restart(server: &Server) {
    let url = server.fresh_url();
    create(&url);
    let before = draw(&open(&url));
    server.restart();
    let mint = open(&url);
    assert_eq!(draw(&mint)[3][0].as_u64(), before[3][99].as_u64() + 1);
    assert_eq!(generation(&mint), 0);
    let findings = mint.check().unwrap();
    let finding = findings.iter().find(|finding| finding.subject == "fail-over").unwrap();
    assert_eq!(finding.severity, Severity::Ok, "{finding:?}");
}

fn sqlite(folder: &tempfile::TempDir, name: &str) -> String {
    format!("sqlite://{}", folder.path().join(name).display())
}

fn copy() {
    let folder = tempfile::tempdir().unwrap();
    let file = |name| folder.path().join(name);
    create(&sqlite(&folder, "ids.db"));
    fs::copy(file("ids.db"), file("backup.db")).unwrap();
    let before = draw(&open(&sqlite(&folder, "ids.db")));
    fs::copy(file("backup.db"), file("ids.db")).unwrap();
    for name in ["backup.db", "ids.db"] {
        assert_above(&draw(&open(&sqlite(&folder, name))), &before);
    }
}

/// A move waits for twice `store-timeout`, so it has the default, and is run again as a user would.
fn move_store(from: &str, to: &str) {
    let mint = Mint::open_with(from, patient()).unwrap();
    while let Err(failure) = mint.move_to(to, true) {
        assert_eq!(failure.kind(), StoreUnavailable, "{failure}");
    }
}

fn relocate(server: &Server) {
    let folder = tempfile::tempdir().unwrap();
    let urls = [sqlite(&folder, "first.db"), server.fresh_url(), sqlite(&folder, "last.db")];
    create(&urls[0]);
    assert_eq!(open(&urls[0]).recover().unwrap().lagging_nodes, [""; 0]);
    open(&urls[0]).create("serial", Definition::serial("{scope}{n:3}")).unwrap();
    let serial = |mint: &Mint| {
        mint.serials("serial").unwrap().next("..").unwrap()[2..].parse::<u64>().unwrap()
    };
    for (from, to) in urls.iter().zip(&urls[1..]) {
        let running = open(from);
        let number = serial(&running);
        let before = draw(&running);
        assert_eq!(running.move_to(to, false).unwrap().len(), 3);
        let last = running.generator("counter").unwrap().next_id().unwrap();
        move_store(from, to);

        let (counter, snowflake) = (running.generator("counter"), running.generator("default"));
        refused(counter.and_then(|it| it.next_id()), StoreRefused, "was moved to");
        refused(running.create("more", Definition::counter()), StoreRefused, "was moved to");
        let moved = open(to);
        let after = draw(&moved);
        assert_eq!(serial(&moved), number + 1);
        assert_eq!(after[3][0].as_u64(), last.as_u64() + 1);
        assert!(
            after[2][0] > before[2][99] && after[2][0].as_u64() < before[2][99].as_u64() + 1000
        );
        let worker = |id| snowmint::Layout::standard().decode(id).worker();
        assert!(worker(after[1][0]) > worker(before[1][0]));
        // It may have run out meanwhile, on a loaded machine, and must otherwise be its own.
        if let Ok(id) = snowflake.and_then(|it| it.try_next_id()) {
            assert!(!after[0].contains(&id));
        }
        assert_eq!(moved.list().unwrap(), running.list().unwrap());
        assert_eq!(moved.store_status().unwrap().id, running.store_status().unwrap().id);
        assert_eq!(running.move_to(to, true).unwrap(), [""; 0]);
        running.close().unwrap();
    }
}

fn refuse_moves() {
    let folder = tempfile::tempdir().unwrap();
    let [old, used, empty] = ["old.db", "used.db", "empty.db"].map(|name| sqlite(&folder, name));
    create(&old);
    create(&used);
    let mint = open(&old);
    refused(mint.move_to(&used, true), Conflict, "another store that has been used");
    refused(mint.move_to(&old, true), Conflict, "this very store");
    let beat = r#"{"label":"old node","beats":0,"revision":0,"in_hand":{},"events":[]}"#;
    block_on(async { prepared(&old).await.write("nodes/1", None, beat).await.unwrap() });
    refused(mint.move_to(&empty, true), Conflict, "old node runs Snowmint 0.1.0");
    assert_eq!(draw(&mint)[3][0].as_u64(), 1);
}

/// Makes every write to a SQLite store fail, after this many more.
fn allow(url: &str, writes: u32) {
    let mut sql = format!(
        "CREATE TABLE IF NOT EXISTS allowed (writes); DELETE FROM allowed; INSERT INTO allowed VALUES ({writes});"
    );
    for table in ["snowmint_records", "snowmint_counters"] {
        for change in ["INSERT", "UPDATE"] {
            sql += &format!(
                "CREATE TRIGGER IF NOT EXISTS {table}_{change} AFTER {change} ON {table} BEGIN \
                 SELECT RAISE(ABORT, 'crash') FROM allowed WHERE writes = 0; \
                 UPDATE allowed SET writes = writes - 1; END;"
            );
        }
    }
    execute(url, sql);
}

fn execute(url: &str, sql: String) {
    block_on(async {
        let mut connection =
            <sqlx::SqliteConnection as sqlx::Connection>::connect(url).await.unwrap();
        sqlx::raw_sql(sqlx::AssertSqlSafe(sql)).execute(&mut connection).await.unwrap();
        sqlx::Connection::close(connection).await.unwrap();
    });
}

/// A replica that has only the move's first write takes over, after the new store was used.
fn lose_a_move() {
    let folder = tempfile::tempdir().unwrap();
    let (old, new) = (sqlite(&folder, "old.db"), sqlite(&folder, "new.db"));
    let [file, replica] = ["new.db", "replica.db"].map(|name| folder.path().join(name));
    create(&old);
    draw(&open(&old));
    allow(&old, 0);
    refused(open(&old).move_to(&new, true), StoreRefused, "crash");
    fs::copy(&file, &replica).unwrap();
    allow(&old, u32::MAX);
    move_store(&old, &new);
    let before = draw(&open(&new));

    fs::copy(&replica, &file).unwrap();
    refused(Mint::open(&new), StoreRefused, "finish its move");
    move_store(&old, &new);
    assert_above(&draw(&open(&new)), &before);
}

fn lose_a_copy() {
    let folder = tempfile::tempdir().unwrap();
    let (old, new) = (sqlite(&folder, "old.db"), sqlite(&folder, "new.db"));
    let [file, replica] = ["new.db", "replica.db"].map(|name| folder.path().join(name));
    create(&old);
    draw(&open(&old));
    open(&old).move_to(&new, false).unwrap();
    fs::copy(&file, &replica).unwrap();
    move_store(&old, &new);
    let before = draw(&open(&new));

    fs::copy(&replica, &file).unwrap();
    create(&new);
    refused(open(&old).move_to(&new, true), Conflict, "has lost the store that was moved there");
    fs::copy(&replica, &file).unwrap();
    move_store(&old, &new);
    assert_above(&draw(&open(&new)), &before);

    fs::copy(&replica, &file).unwrap();
    execute(&old, "UPDATE snowmint_records SET written_ms = 0 WHERE name = 'store'".to_owned());
    refused(open(&old).move_to(&new, true), Conflict, "over a day ago");
}

fn lose_a_seal() {
    let folder = tempfile::tempdir().unwrap();
    let (old, new) = (sqlite(&folder, "old.db"), sqlite(&folder, "new.db"));
    let [file, replica] = ["old.db", "replica.db"].map(|name| folder.path().join(name));
    create(&old);
    draw(&open(&old));
    fs::copy(&file, &replica).unwrap();
    move_store(&old, &new);

    fs::copy(&replica, &file).unwrap();
    let running = open(&old);
    let counter = running.generator("counter").unwrap();
    counter.next_id().unwrap();
    assert!(running.move_to(&new, false).unwrap()[0].contains("has lost its seal"));
    move_store(&old, &new);
    refused(counter.next_id(), StoreRefused, "was moved to");
    assert_eq!(running.move_to(&new, true).unwrap(), [""; 0]);
    assert_eq!(draw(&open(&new))[3][0].as_u64(), 101);
    drop((counter, running));

    fs::copy(folder.path().join("new.db"), &file).unwrap();
    refused(open(&old).move_to(&new, true), Conflict, "or a copy of it");
}

/// The move's first write fails, then its second, and so on, in either store.
fn resume_moves() {
    let folder = tempfile::tempdir().unwrap();
    let (old, new) = (sqlite(&folder, "old.db"), sqlite(&folder, "new.db"));
    create(&old);
    let before = draw(&open(&old));
    open(&new).close().unwrap();
    let quick = patient().store_timeout(Duration::from_millis(50));
    let mut crashes = 0;
    for writes in 0u32.. {
        let (old_writes, new_writes) = (writes / 2, writes.div_ceil(2));
        allow(&old, old_writes);
        allow(&new, new_writes);
        if Mint::open_with(&old, quick.clone()).unwrap().move_to(&new, true).is_ok() {
            break;
        }
        crashes += 1;
        assert!(crashes < 1000, "the move never ends");
    }
    allow(&new, u32::MAX);
    let after = draw(&open(&new));
    assert_above(&after, &before);
    assert_eq!((after[3][0].as_u64(), crashes > 10), (101, true));
    refused(open(&old).generator("counter"), StoreRefused, "was moved to");
}
