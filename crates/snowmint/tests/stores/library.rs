//! The whole library on each durable store.

use std::{
    collections::HashSet,
    sync::Barrier,
    thread,
    time::{Duration, Instant},
};

use snowmint::{
    Definition,
    ErrorKind::{Exhausted, InvalidInput, StoreRefused, StoreUnavailable, WouldBlock},
    Generator, Id, Kind, Mint, Result,
};
use snowmint_rig::{Backend, Proxy, Server, Suite};

use crate::{
    accounts::limited_account,
    support::{PATIENCE, given_url, patient, refused, with_login, without_time_outs},
};

const KINDS: [(&str, Kind); 3] =
    [("snowflake", Kind::Snowflake), ("segment", Kind::Segment), ("counter", Kind::Counter)];

pub fn add_to(suite: &mut Suite) {
    macro_rules! add {
        ($on:ident, $backends:expr, $($test:ident),+) => {
            for backend in $backends {
                $(suite.$on(backend, concat!("mint::", stringify!($test)), $test);)+
            }
        };
    }
    let sql_servers = [Backend::Postgres, Backend::Mariadb];
    add!(
        on_shared,
        Backend::ALL,
        nodes_starting_together_share_no_id,
        ids_go_on_rising_after_a_clean_stop,
        counter_rises_across_nodes,
        nodes_starting_together_agree_on_public_ids,
        impossible_definitions_are_named,
        last_ids_are_issued_and_then_the_end_is_named
    );
    add!(on_shared, [Backend::Sqlite], locked_file_is_ridden_out);
    add!(on_shared, Backend::SERVERS, black_hole_is_ridden_out, wrong_password_is_named);
    add!(on_private, Backend::SERVERS, killed_server_is_ridden_out);
    add!(on_shared, sql_servers, missing_database_is_named);
    add!(on_private, sql_servers, read_only_server_is_named);
    if let Some(url) = given_url() {
        suite
            .test("given::mint::nodes_starting_together_share_no_id", move || start_together(&url));
    }
}

fn open(url: &str) -> Mint {
    Mint::open_with(url, patient()).unwrap()
}

fn open_without_time_outs(url: &str) -> Mint {
    Mint::open_with(url, without_time_outs()).unwrap()
}

/// A generator of each of `KINDS`.
fn generators(mint: &Mint) -> [Generator; 3] {
    KINDS.map(|(name, kind)| {
        eventually(|| mint.create(name, Definition::new(kind)));
        mint.generator(name).unwrap()
    })
}

fn draw(generator: &Generator, count: usize) -> Vec<Id> {
    (0..count).map(|_| generator.next_id().unwrap()).collect()
}

#[track_caller]
fn assert_rising(ids: &[Id]) {
    assert_eq!(ids.windows(2).find(|pair| pair[0] >= pair[1]), None);
}

/// Repeats a call for as long as its error is one that the manual says to try again.
fn eventually<T>(call: impl Fn() -> Result<T>) -> T {
    let started = Instant::now();
    loop {
        match call() {
            Ok(value) => return value,
            Err(error) => {
                let may_pass = matches!(error.kind(), StoreUnavailable | WouldBlock);
                assert!(may_pass && started.elapsed() < PATIENCE, "{error:?}");
            }
        }
        thread::sleep(Duration::from_millis(50));
    }
}

fn nodes_starting_together_share_no_id(server: &Server) {
    start_together(&server.fresh_url());
}

fn start_together(url: &str) {
    const NODES: usize = 8;
    let start = Barrier::new(NODES);
    let node = || {
        start.wait();
        let mint = open(url);
        let [snowflake, segment, counter] = generators(&mint);
        let ids = [draw(&snowflake, 25_000), draw(&segment, 25_000), draw(&counter, 25)];
        (mint, ids)
    };
    let nodes =
        thread::scope(|scope| [(); NODES].map(|()| scope.spawn(node)).map(|it| it.join().unwrap()));

    for kind in 0..KINDS.len() {
        let mut seen = HashSet::new();
        for (_, ids) in &nodes {
            assert_rising(&ids[kind]);
            assert!(ids[kind].iter().all(|&id| seen.insert(id)), "{:?} repeated", KINDS[kind]);
        }
    }
    let stores: HashSet<_> =
        nodes.iter().map(|(mint, _)| eventually(|| mint.store_status()).id).collect();
    assert_eq!(stores.len(), 1);
}

fn ids_go_on_rising_after_a_clean_stop(server: &Server) {
    let url = server.fresh_url();
    let runs = [(); 3].map(|()| {
        let mint = open(&url);
        let ids = generators(&mint).map(|generator| draw(&generator, 5));
        mint.close().unwrap();
        ids
    });
    for kind in 0..KINDS.len() {
        assert_rising(&runs.each_ref().map(|ids| &ids[kind][..]).concat());
    }
}

fn counter_rises_across_nodes(server: &Server) {
    let url = server.fresh_url();
    let counters = [(); 2].map(|()| generators(&open_without_time_outs(&url))[2].clone());
    let ids: Vec<_> = counters.iter().cycle().take(20).map(|it| it.next_id().unwrap()).collect();
    assert_rising(&ids);
    assert_eq!(u64::from(ids[0]), 1);
}

fn impossible_definitions_are_named(server: &Server) {
    let mint = open(&server.fresh_url());
    refused(mint.create("a", Definition::segment().with_step(0)), InvalidInput, "step 0");
    let past_the_end = Definition::counter().with_start(1 << 63);
    refused(mint.create("b", past_the_end), InvalidInput, "past the highest ID");
    assert_eq!(eventually(|| mint.list()).len(), 1, "only `default` should exist");
}

fn last_ids_are_issued_and_then_the_end_is_named(server: &Server) {
    const LAST: u64 = i64::MAX as u64;
    let mint = open_without_time_outs(&server.fresh_url());
    for (name, kind) in &KINDS[1..] {
        mint.create(name, Definition::new(*kind).with_start(LAST - 2)).unwrap();
        let generator = mint.generator(name).unwrap();
        let ids: Vec<u64> = draw(&generator, 3).into_iter().map(u64::from).collect();
        assert_eq!(ids, [LAST - 2, LAST - 1, LAST]);
        refused(generator.next_id(), Exhausted, name);
    }
}

/// What is in hand is served during an outage, a counter refuses, and all three go on afterwards.
fn ride_out<T>(url: &str, begin_outage: impl FnOnce() -> T, end_outage: impl FnOnce(T)) {
    let mint = Mint::open_with(url, patient().max_wait(Duration::from_secs(1))).unwrap();
    let all = generators(&mint);
    let mut ids = all.each_ref().map(|generator| vec![eventually(|| generator.next_id())]);

    let outage = begin_outage();
    for kind in 0..2 {
        ids[kind].extend(draw(&all[kind], 5_000));
    }
    // It would block for as long as the store's silence has not yet counted as a failure.
    let error = all[2].next_id().unwrap_err();
    assert!(matches!(error.kind(), StoreUnavailable | WouldBlock), "{error:?}");
    end_outage(outage);

    // More than the segment had in hand, so that it must have reserved again.
    for (kind, count) in [(0, 1_000), (1, 50_000), (2, 3)] {
        ids[kind].extend((0..count).map(|_| eventually(|| all[kind].next_id())));
        assert_rising(&ids[kind]);
    }
    let newcomer = generators(&open(url));
    for kind in 1..3 {
        assert!(newcomer[kind].next_id().ok() > ids[kind].last().copied());
    }
    mint.close().unwrap();
}

fn killed_server_is_ridden_out(server: &Server) {
    ride_out(&server.fresh_url(), || server.kill(), |()| server.restart());
}

fn black_hole_is_ridden_out(server: &Server) {
    let proxy = Proxy::to(server.port());
    ride_out(&proxy.reroute(&server.fresh_url()), || proxy.black_hole(), |()| proxy.heal());
}

fn locked_file_is_ridden_out(server: &Server) {
    use sqlx::{Connection, SqliteConnection};

    let url = server.fresh_url();
    let lock = || {
        crate::support::block_on(async {
            let mut other = SqliteConnection::connect(&url).await.unwrap();
            sqlx::raw_sql("BEGIN IMMEDIATE").execute(&mut other).await.unwrap();
            other
        })
    };
    ride_out(&url, lock, drop);
}

fn wrong_password_is_named(server: &Server) {
    let (name, url) = limited_account(server);
    open_without_time_outs(&if server.backend() == Backend::Zookeeper {
        url
    } else {
        server.url(&name)
    });
    let wrong = with_login(&server.url(&name), &format!("{name}:swordfish"));
    let message = refused(Mint::open_with(&wrong, without_time_outs()), StoreRefused, "password");
    assert!(!message.contains("swordfish"), "{message}");
}

fn missing_database_is_named(server: &Server) {
    refused(Mint::open_with(&server.url("absent"), patient()), StoreRefused, "no such database");
}

fn read_only_server_is_named(server: &Server) {
    let (name, url) = limited_account(server);
    let mint = open_without_time_outs(&server.url(&name));
    generators(&mint);
    mint.close().unwrap();
    let replica = (server.backend() == Backend::Postgres).then(|| server.start_replica());
    let url = replica.as_ref().map(|replica| replica.url(&name)).unwrap_or_else(|| {
        server.sql(&name, "SET GLOBAL read_only = ON");
        url
    });

    // It can still be opened, so that `check` and `status` can say what is wrong.
    let mint = open_without_time_outs(&url);
    assert!(
        mint.check().unwrap().iter().any(|it| it.subject == "read-only" && it.repair.is_some())
    );
    for (name, _) in KINDS {
        refused(mint.generator(name).and_then(|it| it.next_id()), StoreRefused, "is read-only");
    }
}

fn nodes_starting_together_agree_on_public_ids(server: &Server) {
    let (url, start) = (server.url(&server.fresh_name()), Barrier::new(3));
    let text = || {
        start.wait();
        let mint = open_without_time_outs(&url);
        mint.create("orders", Definition::segment().with_public_prefix("ord")).unwrap();
        mint.public_codec("orders").unwrap().encode(Id::MAX)
    };
    let texts = thread::scope(|scope| [(); 3].map(|()| scope.spawn(text)).map(|it| it.join()));
    let later = open_without_time_outs(&url).public_codec("orders").unwrap();
    assert_eq!(texts.map(|text| later.decode(&text.unwrap()).unwrap()), [Id::MAX; 3]);
}
