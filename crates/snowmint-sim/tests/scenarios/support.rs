//! What the scenarios share.

pub use std::time::Duration;

pub use snowmint::{Definition, ErrorKind, EventKind::*, Id, Layout, OnRollback, Settings, Worker};
pub use snowmint_sim::{Fate, Node, START_MS, Weather, World};
pub use tokio::time::sleep;

pub const DEFAULT: &str = "default";
pub const MINUTE: Duration = secs(60);
pub const HOUR: Duration = secs(3600);

pub const fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

pub const fn secs(count: u64) -> Duration {
    Duration::from_secs(count)
}

/// Settings as an operator would write them: `"max-lead=0 on-rollback=wait"`.
pub fn settings(text: &str) -> Settings {
    let mut settings = Settings::new();
    for (key, value) in text.split_whitespace().filter_map(|pair| pair.split_once('=')) {
        settings.set(key, value).unwrap();
    }
    settings
}

pub fn snowflake(layout: &str) -> Definition {
    Definition::snowflake().with_layout(layout.parse().unwrap())
}

/// The time in an ID of `default`, or of any layout with 22 bits below its time.
pub fn time_ms(id: Id) -> i64 {
    Layout::standard().decode(id).unix_ms()
}

pub fn worker(id: Id) -> u64 {
    Layout::standard().decode(id).worker()
}

/// A world with `name` in it, and a node that has started on it.
pub async fn running(name: &str, definition: Definition, text: &str) -> (World, Node) {
    let world = World::new(0);
    world.create(name, definition).await;
    let node = world.start(settings(text)).await;
    node.generator(name).await.unwrap();
    (world, node)
}

/// A node on `default` that has just issued an ID, and that ID.
pub async fn issuing(text: &str) -> (World, Node, Id) {
    let (world, node) = running(DEFAULT, Definition::snowflake(), text).await;
    let id = node.draw(DEFAULT).await.unwrap();
    (world, node, id)
}

/// `count` IDs, with a pause before each. None may fail.
pub async fn trickle(node: &Node, name: &str, count: usize, pause: Duration) -> Vec<Id> {
    let mut ids = Vec::new();
    for _ in 0..count {
        sleep(pause).await;
        ids.push(node.draw(name).await.unwrap());
    }
    ids
}

/// How often an ID is not above the one before it.
pub fn steps_back(ids: &[Id]) -> usize {
    ids.windows(2).filter(|pair| pair[1] <= pair[0]).count()
}

#[track_caller]
pub fn assert_refused<T: std::fmt::Debug>(
    result: snowmint::Result<T>,
    kind: ErrorKind,
    words: &[&str],
) -> snowmint::Error {
    let refusal = result.unwrap_err();
    assert_eq!(refusal.kind(), kind, "{refusal}");
    for word in words {
        assert!(refusal.to_string().contains(word), "no {word:?} in: {refusal}");
    }
    refusal
}
