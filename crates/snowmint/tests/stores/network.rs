//! A store behind a bad network, or on a server that dies.

use std::{sync::Arc, time::Duration};

use futures_util::future::join_all;
use snowmint::{
    __private::store::{self, Store},
    ErrorKind::StoreUnavailable,
};
use snowmint_rig::{Backend, Proxy, Server, Suite};
use tokio::time::timeout;

use crate::support::{block_on, named, persist, prepared, refused, try_prepare};

pub fn add_to(suite: &mut Suite) {
    let tests = named![&Server:
        many_callers_share_two_connections,
        lost_connection_heals_by_itself,
        black_hole_wedges_nothing,
        add_whose_reply_is_lost_is_not_repeated,
        write_whose_reply_is_lost_is_an_error,
    ];
    for backend in Backend::SERVERS {
        for (name, test) in tests {
            suite.on_shared(backend, name, test);
        }
        suite.on_private(backend, "confirmed_writes_outlive_kill_9", |server| {
            block_on(confirmed_writes_outlive_kill_9(server));
        });
    }
    let tests = named![&Server: any_live_host_will_do, deep_root_is_created_and_kept_apart];
    for (name, test) in tests {
        suite.on_shared(Backend::Zookeeper, name, test);
    }
}

/// A store with the counter `orders` at 0, reached through the proxy.
async fn behind_proxy(server: &Server) -> (Arc<dyn Store>, Proxy) {
    let proxy = Proxy::to(server.port());
    let store = prepared(&proxy.reroute(&server.fresh_url())).await;
    store.raise("orders", 0).await.unwrap();
    (store, proxy)
}

async fn many_callers_share_two_connections(server: &Server) {
    let (store, proxy) = behind_proxy(server).await;
    // Preparing an empty database spends one connection on finding that it is empty.
    let spent = proxy.connections_made() - 1;
    let values = join_all((0..50).map(|_| store.counter("orders"))).await;
    assert!(values.into_iter().all(|value| value.unwrap() == Some(0)));
    assert!(proxy.connections_made() - spent <= 2);
}

async fn lost_connection_heals_by_itself(server: &Server) {
    let (store, proxy) = behind_proxy(server).await;
    for sum in 1..=3 {
        proxy.cut();
        assert_eq!(persist(|| store.add("orders", 1, 9)).await, Some(sum));
    }
}

async fn black_hole_wedges_nothing(server: &Server) {
    let (store, proxy) = behind_proxy(server).await;
    proxy.black_hole();
    for _ in 0..3 {
        let calls = (0..3).map(|_| timeout(Duration::from_millis(50), store.counter("orders")));
        assert!(join_all(calls).await.iter().all(|outcome| !matches!(outcome, Ok(Ok(_)))));
    }
    proxy.heal();
    assert_eq!(persist(|| store.add("orders", 1, 9)).await, Some(1));
}

async fn add_whose_reply_is_lost_is_not_repeated(server: &Server) {
    let (store, proxy) = behind_proxy(server).await;
    // Only the write itself holds this number, not a read that may come before it.
    proxy.lose_reply_to("31337");
    refused(store.add("orders", 31337, i64::MAX).await, StoreUnavailable, "cannot be reached");
    assert_eq!(persist(|| store.counter("orders")).await, Some(31337));
}

async fn write_whose_reply_is_lost_is_an_error(server: &Server) {
    let (store, proxy) = behind_proxy(server).await;
    let version = store.write("slot", None, "old").await.unwrap();
    proxy.lose_reply_to("slot");
    refused(store.write("slot", version, "new").await, StoreUnavailable, "cannot be reached");
    let keys = ["slot".to_owned()];
    assert_eq!(persist(|| store.read(&keys)).await.remove(0).unwrap().body, "new");
}

async fn confirmed_writes_outlive_kill_9(server: &Server) {
    // Left to these defaults, the servers would forget the last writes.
    let name = server.fresh_name();
    match server.backend() {
        Backend::Postgres => {
            server.restart_with(&["synchronous_commit=off", "wal_writer_delay=10s"])
        }
        Backend::Mariadb => drop(server.sql(&name, "SET GLOBAL autocommit = 0")),
        Backend::Sqlite | Backend::Zookeeper => {}
    }
    let store = prepared(&server.url(&name)).await;
    store.raise("orders", 0).await.unwrap();
    let mut version = None;
    for _ in 0..20 {
        store.add("orders", 1, i64::MAX).await.unwrap();
        version = store.write("slot", version, "held").await.unwrap();
    }

    server.kill();
    refused(store.counter("orders").await, StoreUnavailable, "cannot be reached");
    refused(try_prepare(&server.url(&name)).await, StoreUnavailable, "Connection refused");
    server.restart();

    assert_eq!(persist(|| store.add("orders", 1, i64::MAX)).await, Some(21));
    assert!(version.is_some() && store.write("slot", version, "").await.unwrap().is_some());
}

async fn any_live_host_will_do(server: &Server) {
    let proxies = [(); 3].map(|()| Proxy::to(server.port()));
    let hosts = proxies.each_ref().map(|proxy| format!("127.0.0.1:{}", proxy.port())).join(",");
    let store = prepared(&format!("zk://{hosts}/{}", server.fresh_name())).await;
    store.raise("orders", 7).await.unwrap();

    let (used, mut unused): (Vec<_>, Vec<_>) =
        proxies.into_iter().partition(|it| it.connections_made() > 0);
    drop(used);
    unused.pop().expect("one session needs one host").black_hole();

    assert_eq!(persist(|| store.counter("orders")).await, Some(7));
}

async fn deep_root_is_created_and_kept_apart(server: &Server) {
    let url = server.fresh_url();
    let (one, other) =
        (prepared(&format!("{url}/a/b")).await, store::open(&format!("{url}/a/c")).await.unwrap());
    other.prepare().await.unwrap();
    one.raise("orders", 7).await.unwrap();
    assert_eq!(other.counter("orders").await.unwrap(), None);
    assert_eq!(one.counter("orders").await.unwrap(), Some(7));
}
