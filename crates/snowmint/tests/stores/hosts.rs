//! URLs that name several hosts of PostgreSQL or MariaDB.

use std::time::Duration;

use snowmint::{
    __private::store,
    ErrorKind::{InvalidInput, StoreRefused, StoreUnavailable},
};
use snowmint_rig::{Backend, Proxy, Server, Suite, free_port};
use tokio::time::timeout;

use crate::support::{block_on, named, prepared, refused, try_prepare, with_login};

pub fn add_to(suite: &mut Suite) {
    for backend in [Backend::Postgres, Backend::Mariadb] {
        suite.on_private(backend, "node_follows_the_primary_among_its_hosts", |server| {
            block_on(node_follows_the_primary_among_its_hosts(server));
        });
        let tests = named![&Server:
            silent_first_host_is_passed_over,
            refusal_is_final_only_if_every_host_gives_it,
        ];
        for (name, test) in tests {
            suite.on_shared(backend, name, test);
        }
    }
    suite.test("urls::lists_of_hosts_are_read_strictly", || {
        block_on(lists_of_hosts_are_read_strictly());
    });
}

/// The URL of the store called `name`, with the hosts at `ports` in the place of `server`.
fn url_with_hosts(server: &Server, name: &str, ports: &[u16]) -> String {
    let hosts: Vec<_> = ports.iter().map(|port| format!("127.0.0.1:{port}")).collect();
    server.url(name).replace(&format!("127.0.0.1:{}", server.port()), &hosts.join(","))
}

async fn node_follows_the_primary_among_its_hosts(primary: &Server) {
    let name = primary.fresh_name();
    let replica = primary.start_replica();
    let store = prepared(&url_with_hosts(primary, &name, &[replica.port(), primary.port()])).await;
    store.raise("orders", 0).await.unwrap();
    assert_eq!(store.add("orders", 1, 9).await.unwrap(), Some(1));
    replica.catch_up_with(primary);

    let picky = format!("{}?target_session_attrs=read-write", replica.url(&name));
    refused(try_prepare(&picky).await, StoreUnavailable, "no host that takes writes");

    // The connection stays open, and only what it may do changes.
    if primary.backend() == Backend::Postgres {
        primary.sql(&name, "ALTER SYSTEM SET default_transaction_read_only = on");
        primary.sql(&name, "SELECT pg_reload_conf()");
        while primary.sql(&name, "SHOW transaction_read_only") != "on" {}
    } else {
        primary.sql(&name, "SET GLOBAL read_only = ON");
    }
    refused(store.add("orders", 1, 9).await, StoreUnavailable, "no host that takes writes");
    let message = refused(store.counter("orders").await, StoreUnavailable, "no host");
    assert!([primary, &replica].iter().all(|it| message.contains(&format!(":{}: ", it.port()))));

    replica.promote();
    assert_eq!(store.add("orders", 1, 9).await.unwrap(), Some(2));
    assert_eq!(replica.sql(&name, "SELECT value FROM snowmint_counters"), "2");
    try_prepare(&picky).await.unwrap();
}

async fn silent_first_host_is_passed_over(server: &Server) {
    let (name, silent) = (server.fresh_name(), Proxy::to(server.port()));
    silent.black_hole();
    let url = url_with_hosts(server, &name, &[silent.port(), free_port(), server.port()]);
    try_prepare(&url).await.unwrap();

    // This caller gives up before a second host would be tried.
    let store = store::open(&url).await.unwrap();
    let hasty = || timeout(Duration::from_millis(200), store.counter("orders"));
    while hasty().await.is_err() {}
    assert_eq!(store.counter("orders").await.unwrap(), None);
}

async fn refusal_is_final_only_if_every_host_gives_it(server: &Server) {
    let name = server.fresh_name();
    let url = |ports| with_login(&url_with_hosts(server, &name, ports), "nobody:marlin");
    let (both_up, one_down) = ([server.port(); 2], [server.port(), free_port()]);
    let message = refused(try_prepare(&url(&both_up)).await, StoreRefused, "refused the login")
        + &refused(try_prepare(&url(&one_down)).await, StoreUnavailable, "nobody");
    assert!(!message.contains("marlin"), "{message}");
}

async fn lists_of_hosts_are_read_strictly() {
    for (url, address) in [
        (
            "postgres://me:a,b@localhost:1,[::1]:2/ids?target_session_attrs=read-write",
            "postgres://localhost:1,[::1]:2/ids",
        ),
        ("postgres:///ids?host=/run/a,b&port=1", "postgres:///run/a,b:1/ids"),
        ("mysql://me@localhost,[::1]:2/ids", "mysql://localhost,[::1]:2/ids"),
    ] {
        assert_eq!(store::open(url).await.unwrap().address(), address);
    }
    for (url, words) in [
        ("postgres://localhost,localhost/ids?host=localhost", "lists hosts wrongly"),
        ("postgres:///ids?host=localhost,localhost", "HOST:PORT,HOST:PORT"),
        ("mysql://localhost,localhost/ids?socket=/run/db", "lists hosts wrongly"),
        ("postgres://localhost/ids?target_session_attrs=standby", "must take writes"),
        ("mysql://localhost/ids?allow-replica=yes", "true or false"),
    ] {
        refused(store::open(url).await, InvalidInput, words);
    }
}
