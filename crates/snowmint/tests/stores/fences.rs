//! The contract of `Store::fenced`. Every store runs all of it.

use std::{process, sync::Arc, time::SystemTime};

use futures_util::future::join_all;

use snowmint::{
    __private::store::{Fence, MAX_READ, MemoryStore, Store},
    ErrorKind::StoreUnavailable,
    Result,
};
use snowmint_rig::{Backend, Suite};

use crate::support::{given_url, named, persist, prepared, refused};

const PREFIX: &str = r#"{"number":1,"#;
const BODY: &str = r#"{"number":1,"note":"It's 100% a\b"}"#;

pub fn add_to(suite: &mut Suite) {
    let tests = named![&Place:
        fence_that_holds_changes_no_answer,
        fence_that_does_not_hold_lets_nothing_through,
        fence_broken_by_another_node_stops_the_next_call,
        fenced_racers_get_disjoint_ranges_while_the_record_is_rewritten,
    ];
    for (name, test) in tests {
        suite.test(&format!("memory::{name}"), move || test(&Place::new("memory:".into())));
        for backend in Backend::ALL {
            suite.on_shared(backend, name, move |server| test(&Place::new(server.fresh_url())));
        }
        if let Some(url) = given_url() {
            suite.test(&format!("given::{name}"), move || test(&Place::new(url)));
        }
    }
}

/// A store that many nodes can open, and the keys that one test uses in it.
pub struct Place {
    url: String,
    memory: Arc<MemoryStore>,
    pub generation: String,
    pub slot: String,
    pub counter: String,
    pub absent: String,
}

impl Place {
    pub fn new(url: String) -> Self {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_nanos();
        let key = |name| format!("fences-{}-{now}/{name}", process::id());
        let [generation, slot, counter, absent] = ["generation", "slot", "ids", "absent"].map(key);
        Self { url, memory: Arc::default(), generation, slot, counter, absent }
    }

    pub async fn node(&self) -> Arc<dyn Store> {
        if self.url == "memory:" { self.memory.clone() } else { prepared(&self.url).await }
    }

    /// The first node, which writes the fence's record, a slot, and a counter at 0.
    pub async fn first_node(&self) -> Arc<dyn Store> {
        let store = self.node().await;
        assert_eq!(store.write(&self.generation, None, BODY).await.unwrap(), Some(0));
        assert_eq!(store.write(&self.slot, None, "free").await.unwrap(), Some(0));
        store.raise(&self.counter, 0).await.unwrap();
        store
    }

    /// A view whose fence holds now.
    pub async fn view(&self, store: &Arc<dyn Store>) -> Arc<dyn Store> {
        fenced(store, Some(&lineage(store).await), &self.generation, PREFIX)
    }

    pub async fn add(&self, store: &Arc<dyn Store>) -> Option<i64> {
        persist(|| store.add(&self.counter, 1, i64::MAX)).await
    }

    /// Asserts that `view` answers nothing, and changes nothing that `store` can see.
    pub async fn assert_shut(&self, view: &Arc<dyn Store>, store: &Arc<dyn Store>) {
        let keys = [self.slot.clone(), self.absent.clone()];
        let state = || async {
            (persist(|| store.read(&keys)).await, store.counter(&self.counter).await.unwrap())
        };
        let is_refusal = |outcome: Result<Option<i64>>| {
            outcome.map_or_else(|error| error.kind() == StoreUnavailable, |reply| reply.is_none())
        };
        let before = state().await;
        let version = before.0[0].as_ref().map(|slot| slot.version);

        assert!(is_refusal(view.add(&self.counter, 1, i64::MAX).await));
        assert!(is_refusal(view.write(&self.slot, version, "taken").await));
        assert!(is_refusal(view.write(&self.absent, None, "taken").await));
        for keys in [&keys[..], &keys[1..], &[]] {
            refused(view.read(keys).await, StoreUnavailable, "may have lost writes");
        }
        for counter in [&self.counter, &self.absent] {
            refused(view.counter(counter).await, StoreUnavailable, "may have lost writes");
        }
        assert_eq!(state().await, before);
    }
}

pub async fn lineage(store: &Arc<dyn Store>) -> String {
    let text = persist(|| store.lineage()).await.expect("this store can tell").text;
    let is_key = text.chars().all(|c| c.is_ascii_alphanumeric() || "._:-/".contains(c));
    assert!(is_key && (1..=200).contains(&text.len()), "{text:?}");
    text
}

fn fenced(
    store: &Arc<dyn Store>,
    lineage: Option<&str>,
    key: &str,
    prefix: &str,
) -> Arc<dyn Store> {
    let fence = Fence { lineage: lineage.map(Into::into), key: key.into(), prefix: prefix.into() };
    store.clone().fenced(fence).expect("this store has fences")
}

async fn fence_that_holds_changes_no_answer(place: &Place) {
    let Place { generation, slot, counter, absent, .. } = place;
    let store = place.first_node().await;
    let text = lineage(&place.node().await).await;
    let fences = [(Some(&*text), PREFIX), (None, PREFIX), (Some(&text), BODY), (Some(&text), "")];
    for (round, (lineage, prefix)) in (0..).zip(fences) {
        let view = fenced(&store, lineage, generation, prefix);
        let new = format!("{slot}{round}");
        assert_eq!(view.write(&new, None, "é'\\").await.unwrap(), Some(0));
        assert_eq!(view.write(&new, None, "again").await.unwrap(), None);
        assert_eq!(view.write(slot, Some(round), "held").await.unwrap(), Some(round + 1));
        assert_eq!(view.write(slot, Some(round), "stale").await.unwrap(), None);
        assert_eq!(view.write(absent, Some(0), "").await.unwrap(), None);

        let ceiling = 10 * (round + 1);
        assert_eq!(view.add(counter, 5, ceiling).await.unwrap(), Some(ceiling - 5));
        assert_eq!(view.add(counter, 5, ceiling).await.unwrap(), Some(ceiling));
        assert_eq!(view.add(counter, 1, ceiling).await.unwrap(), None);
        assert_eq!(view.add(absent, 1, ceiling).await.unwrap(), None);
        assert_eq!(view.counter(counter).await.unwrap(), Some(ceiling));
        assert_eq!(view.counter(absent).await.unwrap(), None);

        let keys: Vec<_> =
            [slot, absent, generation, &new].into_iter().cycle().take(MAX_READ).cloned().collect();
        assert_eq!(view.read(&keys).await.unwrap(), store.read(&keys).await.unwrap());
        assert_eq!(view.read(&keys[3..4]).await.unwrap()[0].as_ref().unwrap().body, "é'\\");
        assert_eq!(view.read(&[]).await.unwrap(), []);
    }
    assert_eq!(lineage(&store).await, text);
}

async fn fence_that_does_not_hold_lets_nothing_through(place: &Place) {
    let store = place.first_node().await;
    let (text, generation) = (lineage(&store).await, &place.generation);
    // A lineage that has just been proven vouches for no other.
    assert_eq!(place.add(&place.view(&store).await).await, Some(1));
    for (lineage, key, prefix) in [
        (Some(&*format!("{text}0")), generation, PREFIX),
        (Some(&text), &place.absent, ""),
        (None, generation, r#"{"number":2,"#),
        (None, generation, r#"{"NUMBER":1,"#),
        (None, generation, r#"{"numbe_":%"#),
        (None, generation, r#""number""#),
        (None, generation, &format!("{BODY} ")),
    ] {
        place.assert_shut(&fenced(&store, lineage, key, prefix), &store).await;
    }

    let shut = fenced(&store, None, &place.absent, "");
    shut.raise(&place.counter, 7).await.unwrap();
    shut.delete(&place.slot).await.unwrap();
    assert_eq!(shut.list(generation.split('/').next().unwrap()).await.unwrap(), ["generation"]);
    assert_eq!(place.add(&place.view(&shut).await).await, Some(8));
}

async fn fence_broken_by_another_node_stops_the_next_call(place: &Place) {
    let store = place.first_node().await;
    let (view, other) = (place.view(&store).await, place.view(&place.node().await).await);
    assert_eq!((place.add(&view).await, place.add(&view).await), (Some(1), Some(2)));

    let broken = other.write(&place.generation, Some(0), r#"{"number":2,}"#).await.unwrap();

    assert_eq!(broken, Some(1));
    place.assert_shut(&view, &store).await;
}

async fn fenced_racers_get_disjoint_ranges_while_the_record_is_rewritten(place: &Place) {
    let store = place.first_node().await;
    let draws = join_all((0..3).map(|_| async {
        let (view, mut sums) = (place.view(&place.node().await).await, Vec::new());
        for _ in 0..8 {
            sums.push(place.add(&view).await.expect("the fence holds"));
        }
        sums
    }));
    let rewrites = async {
        for version in 0..8 {
            persist(|| store.write(&place.generation, Some(version), BODY)).await;
        }
    };
    let mut sums = tokio::join!(draws, rewrites).0.concat();
    sums.sort_unstable();
    assert!(sums.is_sorted_by(|a, b| a < b), "{sums:?}");
}
