//! Many changes in one round trip.

use std::{collections::HashSet, sync::Arc, time::Duration};

use futures_util::future::{join, join_all};
use snowmint::{
    __private::store::{Addition, Fence, Opening, Rewrite, Store},
    Definition,
    ErrorKind::StoreUnavailable,
    Mint,
};
use snowmint_rig::{Backend, Proxy, Server, Suite};

use crate::support::{named, persist, prepared, refused, without_time_outs};

pub fn add_to(suite: &mut Suite) {
    for backend in Backend::ALL {
        let tests = named![&Server:
            each_change_has_its_own_outcome,
            nothing_changes_unless_the_fence_holds,
            opening_creates_or_raises_and_then_adds,
            nodes_that_add_to_the_same_counters_get_different_sums,
        ];
        for (name, test) in tests {
            suite.on_shared(backend, &format!("batches::{name}"), test);
        }
    }
    for backend in [Backend::Sqlite, Backend::Postgres, Backend::Mariadb] {
        let [(name, test)] = named![&Server: new_scope_or_period_costs_one_call];
        suite.on_shared(backend, &format!("batches::{name}"), test);
    }
    for backend in [Backend::Postgres, Backend::Mariadb] {
        let tests = named![&Server:
            locked_row_fails_one_batch_and_then_only_itself,
            busy_counters_and_releases_share_their_round_trips,
        ];
        for (name, test) in tests {
            suite.on_shared(backend, &format!("batches::{name}"), test);
        }
    }
}

/// A view of the store, whose fence holds, with the counters `c/0` and on at 0.
async fn fenced(url: &str, counters: usize) -> Arc<dyn Store> {
    let store = prepared(url).await;
    store.write("fence", None, "up").await.unwrap();
    for index in 0..counters {
        store.raise(&format!("c/{index}"), 0).await.unwrap();
    }
    let lineage = store.lineage().await.unwrap().map(|lineage| lineage.text);
    store.fenced(Fence { lineage, key: "fence".into(), prefix: "up".into() }).unwrap()
}

fn addition(index: usize, count: i64, ceiling: i64) -> Addition {
    Addition { counter: format!("c/{index}"), count, ceiling }
}

fn rewrite(key: &str, expected: i64, body: &str) -> Rewrite {
    Rewrite { key: key.into(), expected, body: body.into() }
}

async fn sums(store: &dyn Store, additions: &[Addition]) -> snowmint::Result<Vec<Option<i64>>> {
    store.add_many(additions).await?.into_iter().collect()
}

async fn each_change_has_its_own_outcome(server: &Server) {
    let store = fenced(&server.fresh_url(), 4).await;
    let most = i64::MAX;
    let mut additions =
        vec![addition(3, most, most), addition(1, 5, 4), addition(0, 1, most), addition(2, 5, 5)];
    // Those that do not exist fill the batch.
    additions.extend((4..store.max_batch()).map(|index| addition(index, index as i64, most)));
    let first = sums(&*store, &additions).await.unwrap();
    assert_eq!(first[..4], [Some(most), None, Some(1), Some(5)]);
    assert!(first.len() == store.max_batch() && first[4..].iter().all(Option::is_none));
    assert_eq!(sums(&*store, &additions[..4]).await.unwrap(), [None, None, Some(2), None]);

    let keys = ["r/a", "r/b", "r/c", "r/d"].map(String::from);
    let mut versions = Vec::new();
    for key in &keys[..3] {
        versions.push(store.write(key, None, "old").await.unwrap().unwrap());
    }
    let rewrites = [
        rewrite("r/a", versions[0], "it's 新"),
        rewrite("r/b", versions[1] + 1, "stale"),
        rewrite("r/c", versions[2], "new"),
        rewrite("r/d", 0, "missing"),
    ];
    let written: Vec<_> =
        store.write_many(&rewrites).await.unwrap().into_iter().map(Result::unwrap).collect();
    let records = store.read(&keys).await.unwrap();
    let bodies: Vec<_> = records.iter().flatten().map(|record| &*record.body).collect();
    assert_eq!(bodies, ["it's 新", "old", "new"]);
    let version = |index: usize| records[index].as_ref().map(|record| record.version);
    assert_eq!(written, [version(0), None, version(2), None]);
}

async fn nothing_changes_unless_the_fence_holds(server: &Server) {
    let url = server.fresh_url();
    let (store, plain) = (fenced(&url, 2).await, prepared(&url).await);
    let version = plain.write("r", None, "old").await.unwrap().unwrap();
    let lineage = Some("another".to_owned());
    for (lineage, prefix) in [(lineage, "up"), (None, "down")] {
        let view = store
            .clone()
            .fenced(Fence { lineage, key: "fence".into(), prefix: prefix.into() })
            .unwrap();
        let added = sums(&*view, &[addition(0, 1, 9), addition(1, 1, 9)]).await;
        refused(added, StoreUnavailable, "may have lost writes");
        let written =
            view.write_many(&[rewrite("r", version, "new"), rewrite("s", 0, "new")]).await;
        assert!(written.into_iter().flatten().flatten().all(|version| version.is_none()));
    }
    assert_eq!(plain.counter("c/0").await.unwrap(), Some(0));
    assert_eq!(plain.read(&["r".into()]).await.unwrap()[0].as_ref().unwrap().body, "old");
}

async fn opening_creates_or_raises_and_then_adds(server: &Server) {
    let store = fenced(&server.fresh_url(), 5).await;
    store.raise("c/1", 150).await.unwrap();
    store.raise("c/2", 198).await.unwrap();
    store.raise("c/4", 120).await.unwrap();
    let opening = |(index, count)| Opening { addition: addition(index, count, 199), floor: 100 };
    let mut openings =
        [(9, 2), (0, 1), (1, 3), (2, 2), (3, 0), (4, 0), (8, 0)].map(opening).to_vec();
    openings.extend((10..store.max_batch().min(1010)).map(|index| opening((index, 1))));
    let open = async |store: &dyn Store, openings: &[Opening]| {
        store.open_many(openings).await?.into_iter().collect::<snowmint::Result<Vec<_>>>()
    };
    let sums = open(&*store, &openings).await.unwrap();
    assert_eq!(sums[..7], [Some(102), Some(101), Some(153), None, Some(100), Some(120), Some(100)]);
    assert!(sums[7..].iter().all(|&sum| sum == Some(101)));
    assert_eq!(open(&*store, &openings[..1]).await.unwrap(), [Some(104)]);
    assert_eq!(open(&*store, &openings[3..4]).await.unwrap(), [None]);

    let astray =
        store.clone().fenced(Fence { lineage: None, key: "fence".into(), prefix: "down".into() });
    let sums = open(&*astray.unwrap(), &[opening((0, 1)), opening((7, 1))]).await;
    assert!(sums.into_iter().flatten().all(|sum| sum.is_none()));
    let (mut listed, mut after) = (Vec::new(), "8".to_owned());
    while let page @ [.., (last, _)] = &store.list_counters("c", &after).await.unwrap()[..] {
        after.clone_from(last);
        listed.extend_from_slice(page);
    }
    assert!(listed.contains(&("9".into(), 104)) && listed.is_sorted() && listed[0].0 == "80");
    assert_eq!(store.counter("c/0").await.unwrap(), Some(101));
}

async fn nodes_that_add_to_the_same_counters_get_different_sums(server: &Server) {
    let url = server.fresh_url();
    let stores = [fenced(&url, 30).await, fenced(&url, 0).await];
    let run = async |store: &dyn Store, order: Vec<usize>| {
        let additions: Vec<_> = order.iter().map(|&index| addition(index, 1, 999)).collect();
        let mut seen = Vec::new();
        for _ in 0..10 {
            let sums = persist(|| sums(store, &additions)).await;
            seen.extend(order.iter().copied().zip(sums.into_iter().map(Option::unwrap)));
        }
        seen
    };
    let (up, down) =
        join(run(&*stores[0], (0..30).collect()), run(&*stores[1], (0..30).rev().collect())).await;
    assert_eq!(up.into_iter().chain(down).collect::<HashSet<_>>().len(), 600);
}

async fn locked_row_fails_one_batch_and_then_only_itself(server: &Server) {
    let name = server.fresh_name();
    let store = fenced(&server.url(&name), 3).await;
    let additions = [0, 1, 2, 3].map(|index| addition(index, 1, 9));
    let lock = server.lock(&name, "UPDATE snowmint_counters SET value = 5 WHERE name = 'c/1'");
    refused(store.add_many(&additions).await, StoreUnavailable, "is busy");
    for sum in 1..3 {
        let mut outcomes = store.add_many(&additions).await.unwrap();
        refused(outcomes.remove(1), StoreUnavailable, "has locked the row `c/1`");
        let others: Vec<_> = outcomes.into_iter().map(Result::unwrap).collect();
        assert_eq!(others, [Some(sum), Some(sum), None]);
    }
    drop(lock);
    assert_eq!(persist(|| sums(&*store, &additions[1..2])).await, [Some(1)]);
}

async fn busy_counters_and_releases_share_their_round_trips(server: &Server) {
    let proxy = Proxy::to(server.port());
    let mint = Mint::open_with_async(&proxy.reroute(&server.fresh_url()), without_time_outs())
        .await
        .unwrap();
    let start = async |name: String, definition| {
        mint.create_async(&name, definition).await.unwrap();
        mint.generator_async(&name).await.unwrap()
    };
    let counters =
        join_all((0..100).map(|index| start(format!("c{index}"), Definition::counter()))).await;
    join_all((0..40).map(|index| start(format!("s{index}"), Definition::snowflake()))).await;
    // A namespace's first draw ever also marks it as drawn.
    join_all(counters.iter().map(|counter| counter.next_id_async())).await;
    proxy.delay(Duration::from_millis(10));

    let before = mint.snapshot().store.calls;
    for expected in 2..=6 {
        let ids = join_all(counters.iter().map(|counter| counter.next_id_async())).await;
        assert!(ids.into_iter().all(|id| id.unwrap().as_u64() == expected));
    }
    let drawn = mint.snapshot().store.calls;
    mint.close_async().await.unwrap();
    let closed = mint.snapshot().store.calls;
    assert!(drawn - before < 100 && closed - drawn < 15, "{before}, {drawn}, {closed}");
}

async fn new_scope_or_period_costs_one_call(server: &Server) {
    const SCOPES: u64 = 60;
    let url = server.fresh_url();
    let mint = Mint::open_with_async(&url, without_time_outs()).await.unwrap();
    mint.create_async("no", Definition::serial("{scope}-{yyyy}-{n:3}")).await.unwrap();
    let (serials, store) = (mint.serials_async("no").await.unwrap(), prepared(&url).await);
    for index in 0..SCOPES {
        // Number 5 of the year 2000.
        store.raise(&format!("scope/no/:old{index}"), 5).await.unwrap();
    }
    for (age, ending) in [("new", "-001"), ("old", "-001"), ("old", "-002")] {
        let before = mint.snapshot().store.calls;
        for index in 0..SCOPES {
            assert!(serials.next_async(&format!("{age}{index}")).await.unwrap().ends_with(ending));
        }
        // Heartbeats are counted too.
        let calls = mint.snapshot().store.calls - before;
        assert!((SCOPES..2 * SCOPES).contains(&calls), "{age}{ending}: {calls}");
    }
    mint.close_async().await.unwrap();
}
