//! The contract of the `Store` trait. Every store runs all of it.

use std::{
    cell::Cell,
    process,
    sync::Arc,
    time::{Duration, SystemTime},
};

use futures_util::{FutureExt, future::join_all};
use snowmint::{
    __private::store::{MAX_READ, MemoryStore, Record, Store},
    Result,
};
use snowmint_rig::{Backend, Suite};
use tokio::time::timeout;

use crate::support::{given_url, named, persist, prepared};

const RACERS: usize = 6;

pub fn add_to(suite: &mut Suite) {
    let tests = named![&Place:
        nodes_starting_together_all_prepare,
        preparing_again_keeps_the_data,
        record_is_created_only_once,
        write_needs_the_current_version,
        read_answers_in_the_order_of_its_keys,
        bodies_come_back_unchanged,
        names_are_case_sensitive,
        longest_names_stay_distinct,
        list_names_one_folder_alone,
        deleted_record_is_gone_and_can_return,
        records_and_counters_do_not_meet,
        counter_must_be_created_before_adding,
        counter_is_never_lowered,
        counter_stops_at_its_ceiling,
        counter_reaches_the_largest_id_without_overflow,
        clock_is_in_unix_milliseconds,
        one_racer_wins_each_version,
        racing_adds_get_disjoint_ranges,
        racing_raises_keep_the_highest_and_undo_no_add,
        read_sees_what_another_node_confirmed,
        cancelled_calls_leave_the_store_usable,
        inspection_reports_with_repairs,
    ];
    for (name, test) in tests {
        suite.test(&format!("memory::{name}"), move || test(&Place::new("memory:".into(), name)));
        for backend in Backend::ALL {
            suite.on_shared(backend, name, move |server| {
                test(&Place::new(server.fresh_url(), name))
            });
        }
        if let Some(url) = given_url() {
            suite.test(&format!("given::{name}"), move || test(&Place::new(url, name)));
        }
    }
}

/// Where one test keeps its data: a store that many nodes can open, and a folder in it.
struct Place {
    url: String,
    folder: String,
    memory: Arc<MemoryStore>,
}

impl Place {
    fn new(url: String, test: &str) -> Self {
        let folder = format!("{test}-{}-{}", process::id(), unix_ms());
        Self { url, folder, memory: Arc::default() }
    }

    async fn node(&self) -> Arc<dyn Store> {
        if self.url == "memory:" { self.memory.clone() } else { prepared(&self.url).await }
    }

    async fn racers(&self) -> Vec<Arc<dyn Store>> {
        join_all((0..RACERS).map(|_| self.node())).await
    }

    fn key(&self, name: &str) -> String {
        format!("{}/{name}", self.folder)
    }
}

fn unix_ms() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis() as i64
}

async fn record(store: &dyn Store, key: &str) -> Option<Record> {
    store.read(&[key.to_owned()]).await.unwrap().remove(0)
}

async fn body(store: &dyn Store, key: &str) -> Option<String> {
    record(store, key).await.map(|record| record.body)
}

async fn create(store: &dyn Store, key: &str, body: &str) -> i64 {
    store.write(key, None, body).await.unwrap().expect("the key was free")
}

async fn nodes_starting_together_all_prepare(place: &Place) {
    let racers = place.racers().await;
    let keys: Vec<_> = (0..RACERS).map(|n| place.key(&format!("slots/orders/{n}"))).collect();
    join_all(racers.iter().zip(&keys).map(|(store, key)| persist(|| store.write(key, None, ""))))
        .await;
    assert_eq!(racers[0].list(&place.key("slots/orders")).await.unwrap().len(), RACERS);
}

async fn preparing_again_keeps_the_data(place: &Place) {
    let (store, key) = (place.node().await, place.key("a"));
    create(&*store, &key, "kept").await;
    store.raise(&key, 5).await.unwrap();
    store.close().await;

    let store = place.node().await;
    assert_eq!(body(&*store, &key).await.unwrap(), "kept");
    assert_eq!(store.counter(&key).await.unwrap(), Some(5));
}

async fn record_is_created_only_once(place: &Place) {
    let (store, key) = (place.node().await, place.key("a"));
    assert_eq!(record(&*store, &key).await, None);
    let version = create(&*store, &key, "first").await;
    assert_eq!(store.write(&key, None, "first").await.unwrap(), None);
    assert_eq!(store.write(&key, None, "second").await.unwrap(), None);
    let stored = record(&*store, &key).await.unwrap();
    assert_eq!((stored.version, &*stored.body), (version, "first"));
}

async fn write_needs_the_current_version(place: &Place) {
    let (store, key) = (place.node().await, place.key("a"));
    assert_eq!(store.write(&key, Some(0), "too soon").await.unwrap(), None);
    let first = create(&*store, &key, "same").await;
    let second = store.write(&key, Some(first), "same").await.unwrap().unwrap();
    assert_ne!(first, second);
    for wrong in [first, second + 1, second + (1 << 32), -1, -2, i64::MAX, i64::MIN] {
        assert_eq!(store.write(&key, Some(wrong), "wrong").await.unwrap(), None, "version {wrong}");
    }
    let stored = record(&*store, &key).await.unwrap();
    assert_eq!((stored.version, &*stored.body), (second, "same"));
}

async fn read_answers_in_the_order_of_its_keys(place: &Place) {
    let store = place.node().await;
    let is_stored = |n: &usize| n % 50 == 7;
    for n in (0..MAX_READ).filter(is_stored) {
        create(&*store, &place.key(&n.to_string()), &n.to_string()).await;
    }
    let asked: Vec<_> = (1..MAX_READ).rev().chain([7]).collect();
    let keys: Vec<_> = asked.iter().map(|n| place.key(&n.to_string())).collect();

    let records = store.read(&keys).await.unwrap();

    let bodies: Vec<_> = records.into_iter().map(|record| record.map(|it| it.body)).collect();
    let expected: Vec<_> = asked.iter().map(|n| is_stored(n).then(|| n.to_string())).collect();
    assert_eq!(bodies, expected);
    assert_eq!(store.read(&[]).await.unwrap(), []);
}

async fn bodies_come_back_unchanged(place: &Place) {
    let store = place.node().await;
    let largest = "❄".repeat(20_000);
    let bodies = ["", "007", " padded ", r#"it's "a\b"; -- $1 ? %_"#, "Zoë 雪 🌨\r\n\t", &largest];
    for (n, text) in bodies.into_iter().enumerate() {
        let key = place.key(&n.to_string());
        let version = create(&*store, &key, text).await;
        assert_eq!(body(&*store, &key).await.unwrap(), text);
        store.write(&key, Some(version), text).await.unwrap().unwrap();
        assert_eq!(body(&*store, &key).await.unwrap(), text);
    }
}

async fn assert_distinct(store: &dyn Store, keys: &[String]) {
    for (n, key) in (0..).zip(keys) {
        create(store, key, key).await;
        store.raise(key, n).await.unwrap();
    }
    for (n, key) in (0..).zip(keys) {
        assert_eq!(&body(store, key).await.unwrap(), key);
        assert_eq!(store.add(key, 10, i64::MAX).await.unwrap(), Some(n + 10), "{key}");
    }
}

async fn names_are_case_sensitive(place: &Place) {
    let names = ["orders", "Orders", "ORDERS", "a.b", "a_b", "a:b", "a-b", "ab", "1", "01", "1.0"];
    assert_distinct(&*place.node().await, &names.map(|name| place.key(name))).await;
}

async fn longest_names_stay_distinct(place: &Place) {
    let keys = ["a", "b"].map(|end| format!("{:x<199}{end}", place.key("")));
    assert_distinct(&*place.node().await, &keys).await;
}

async fn list_names_one_folder_alone(place: &Place) {
    let store = place.node().await;
    let others = ["axb/3", "A_B/4", "a_b0/5", "a_b.c/6", "a_b-/7", "a_/8", "a_b0a"];
    for name in ["a_b/1", "a_b/Z", "a_b/z:z"].iter().chain(&others) {
        create(&*store, &place.key(name), "").await;
    }
    let mut names = store.list(&place.key("a_b")).await.unwrap();
    names.sort();
    assert_eq!(names, ["1", "Z", "z:z"]);
    assert!(store.list(&place.key("absent")).await.unwrap().is_empty());
}

async fn deleted_record_is_gone_and_can_return(place: &Place) {
    let (store, key) = (place.node().await, place.key("a"));
    store.delete(&key).await.unwrap();
    let version = create(&*store, &key, "first").await;
    create(&*store, &place.key("ab"), "").await;

    store.delete(&key).await.unwrap();

    assert_eq!(store.write(&key, Some(version), "late").await.unwrap(), None);
    assert_eq!(store.list(&place.folder).await.unwrap(), ["ab"]);
    create(&*store, &key, "second").await;
    assert_eq!(body(&*store, &key).await.unwrap(), "second");
}

async fn records_and_counters_do_not_meet(place: &Place) {
    let (store, key) = (place.node().await, place.key("a"));
    store.raise(&key, 5).await.unwrap();
    assert!(store.list(&place.folder).await.unwrap().is_empty());
    create(&*store, &key, "9").await;
    store.delete(&key).await.unwrap();
    assert_eq!(store.counter(&key).await.unwrap(), Some(5));
}

async fn counter_must_be_created_before_adding(place: &Place) {
    let (store, name) = (place.node().await, place.key("a"));
    assert_eq!(store.add(&name, 1, i64::MAX).await.unwrap(), None);
    assert_eq!(store.counter(&name).await.unwrap(), None);
    store.raise(&name, -1).await.unwrap();
    assert_eq!(store.counter(&name).await.unwrap(), Some(-1));
    assert_eq!(store.add(&name, 1, i64::MAX).await.unwrap(), Some(0));
    assert_eq!(store.add(&name, 10, i64::MAX).await.unwrap(), Some(10));
}

async fn counter_is_never_lowered(place: &Place) {
    let (store, name) = (place.node().await, place.key("a"));
    for (value, expected) in [(9, 9), (9, 9), (-1, 9), (10, 10), (2, 10)] {
        store.raise(&name, value).await.unwrap();
        assert_eq!(store.counter(&name).await.unwrap(), Some(expected));
    }
}

async fn counter_stops_at_its_ceiling(place: &Place) {
    let (store, name) = (place.node().await, place.key("a"));
    store.raise(&name, 90).await.unwrap();
    for (count, sum) in [(11, None), (5, Some(95)), (6, None), (5, Some(100)), (1, None)] {
        assert_eq!(store.add(&name, count, 100).await.unwrap(), sum);
    }
    assert_eq!(store.add(&name, i64::MAX, 0).await.unwrap(), None);
    assert_eq!(store.counter(&name).await.unwrap(), Some(100));
}

async fn counter_reaches_the_largest_id_without_overflow(place: &Place) {
    const MAX: i64 = i64::MAX;
    let (store, name) = (place.node().await, place.key("a"));
    store.raise(&name, -1).await.unwrap();
    for (count, sum) in [(MAX, Some(MAX - 1)), (MAX, None), (2, None), (1, Some(MAX)), (1, None)] {
        assert_eq!(store.add(&name, count, MAX).await.unwrap(), sum);
    }
    store.raise(&name, MAX - 1).await.unwrap();
    assert_eq!(store.counter(&name).await.unwrap(), Some(MAX));

    let other = place.key("b");
    for value in [MAX - 2, MAX - 1, MAX] {
        store.raise(&other, value).await.unwrap();
        assert_eq!(store.counter(&other).await.unwrap(), Some(value));
    }
}

async fn clock_is_in_unix_milliseconds(place: &Place) {
    let (store, key) = (place.node().await, place.key("a"));
    let version = create(&*store, &key, "").await;
    tokio::time::sleep(Duration::from_millis(5)).await;

    let before = store.now_ms().await.unwrap();
    store.write(&key, Some(version), "").await.unwrap();
    let after = store.now_ms().await.unwrap();

    let written = record(&*store, &key).await.unwrap().written_ms;
    assert!((before..=after).contains(&written), "{written} is not in {before}..={after}");
    assert!((after - unix_ms()).abs() < 600_000, "{after} is far from this machine's clock");
}

/// Repeats a call until it is answered, and counts the tries whose outcome stayed unknown.
async fn answer_to<T, F: Future<Output = Result<T>>>(call: impl Fn() -> F) -> (T, usize) {
    let tries = Cell::new(0);
    let answer = persist(|| {
        tries.set(tries.get() + 1);
        call()
    });
    (answer.await, tries.get() - 1)
}

async fn one_racer_wins_each_version(place: &Place) {
    let (racers, key) = (place.racers().await, &place.key("slot"));
    let (mut version, mut rounds_won) = (None, 0);
    while rounds_won < 20 {
        let bodies: Vec<_> = (0..RACERS).map(|n| format!("{n} after {version:?}")).collect();
        let writes = racers.iter().zip(&bodies);
        let writes = writes.map(|(store, body)| answer_to(move || store.write(key, version, body)));
        let answers = join_all(writes).await;

        let stored = record(&*racers[0], key).await.expect("nobody won");
        let winner = bodies.iter().position(|body| *body == stored.body).expect("nobody won");
        for (racer, (answer, in_doubt)) in answers.into_iter().enumerate() {
            if racer != winner {
                assert_eq!(answer, None, "racer {racer} won as well as {winner}");
            } else if answer.is_some() {
                assert_eq!(answer, Some(stored.version));
                rounds_won += 1;
            } else {
                // It won with a try that timed out, and lost to itself. That round does not count.
                assert!(in_doubt > 0, "the winner was told that it had lost");
            }
        }
        version = Some(stored.version);
    }
}

/// Adds `count` up to `ceiling`, and returns the sums and how many adds had an unknown outcome.
async fn sums_of(store: &dyn Store, name: &str, count: i64, ceiling: i64) -> (Vec<i64>, usize) {
    let (mut sums, mut all_in_doubt) = (Vec::new(), 0);
    loop {
        let (sum, in_doubt) = answer_to(|| store.add(name, count, ceiling)).await;
        all_in_doubt += in_doubt;
        let Some(sum) = sum else { return (sums, all_in_doubt) };
        sums.push(sum);
    }
}

async fn racing_adds_get_disjoint_ranges(place: &Place) {
    let (racers, name) = (place.racers().await, place.key("a"));
    racers[0].raise(&name, 0).await.unwrap();

    // Each node races against itself too.
    let tasks = racers.iter().chain(&racers).map(|store| sums_of(&**store, &name, 7, 1403));
    let (sums, in_doubt): (Vec<_>, Vec<_>) = join_all(tasks).await.into_iter().unzip();
    let (mut sums, in_doubt) = (sums.concat(), in_doubt.iter().sum::<usize>());

    sums.sort_unstable();
    assert!(sums.windows(2).all(|pair| pair[1] - pair[0] >= 7), "ranges overlap: {sums:?}");
    assert!(sums.iter().all(|sum| sum % 7 == 0), "{sums:?}");
    assert!(sums.len() > 150, "most adds should be answered: {sums:?}");
    assert!(sums.len() + in_doubt >= 200, "{in_doubt} failed adds cannot explain {sums:?}");
    assert_eq!(racers[0].counter(&name).await.unwrap(), Some(1400));
}

async fn racing_raises_keep_the_highest_and_undo_no_add(place: &Place) {
    let (racers, name) = (place.racers().await, &place.key("a"));
    let tasks = (1..).zip(&racers).map(|(n, store)| async move {
        let mut sums = Vec::new();
        for round in 0..10 {
            let floor = round * 10 + n;
            persist(|| store.raise(name, floor)).await;
            let sum = persist(|| store.add(name, 1, i64::MAX)).await.unwrap();
            assert!(sum > floor, "{sum} came after a raise to {floor}");
            sums.push(sum);
        }
        sums
    });
    let mut sums = join_all(tasks).await.concat();

    sums.sort_unstable();
    assert!(sums.is_sorted_by(|a, b| a < b), "a value came twice: {sums:?}");
}

async fn read_sees_what_another_node_confirmed(place: &Place) {
    let (writer, reader, key) = (place.node().await, place.node().await, place.key("a"));
    let mut version = None;
    for n in 0..20 {
        version = writer.write(&key, version, "").await.unwrap();
        assert_eq!(Some(record(&*reader, &key).await.unwrap().version), version);
        writer.raise(&key, n).await.unwrap();
        assert_eq!(reader.counter(&key).await.unwrap(), Some(n));
    }
}

async fn cancelled_calls_leave_the_store_usable(place: &Place) {
    let (store, other) = (place.node().await, place.node().await);
    let (dropped, kept) = (place.key("dropped"), place.key("kept"));
    store.raise(&dropped, 1_000_000).await.unwrap();
    store.raise(&kept, 0).await.unwrap();
    for n in 1..=20 {
        // Dropped once it is sent, and then at some later point.
        store.add(&dropped, 1, i64::MAX).now_or_never();
        let _ =
            timeout(Duration::from_millis(n as u64 % 4), store.add(&dropped, 1, i64::MAX)).await;

        // A reply to a dropped call must not be taken for this one's, nor its commit be held back.
        assert_eq!(store.add(&kept, 1, i64::MAX).await.unwrap(), Some(n));
        assert_eq!(other.counter(&kept).await.unwrap(), Some(n));
    }
}

async fn inspection_reports_with_repairs(place: &Place) {
    let findings = place.node().await.inspect().await.unwrap();
    assert!(!findings.is_empty());
    for finding in findings {
        assert_ne!(finding.severity, snowmint::Severity::Failure, "{finding:?}");
        assert_eq!(
            finding.repair.is_none(),
            finding.severity == snowmint::Severity::Ok,
            "{finding:?}"
        );
        assert!(!finding.seen.is_empty(), "{finding:?}");
    }
}
