//! How evenly IDs fill `id % N`, at each rate and pattern of draws.

use std::{fmt, time::Duration};

use snowmint::{__private::MintExt, Id, Settings};

use crate::World;

/// A way of drawing from `default`: so many IDs together, and then a pause.
#[derive(Clone, Copy, Debug)]
pub struct Pattern {
    pub name: &'static str,
    pub caller: Caller,
    pub together: usize,
    pub pause: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caller {
    Shared,
    Batch,
    Local,
    /// A new process for each draw, as with `snowmint next`.
    OneShot,
}

const fn pattern(name: &'static str, caller: Caller, together: usize, pause_us: u64) -> Pattern {
    Pattern { name, caller, together, pause: Duration::from_micros(pause_us) }
}

pub const TRICKLE: Pattern = pattern("one every 10 ms", Caller::Shared, 1, 10_000);

pub const PATTERNS: &[Pattern] = &[
    pattern("one a second", Caller::Shared, 1, 1_000_000),
    TRICKLE,
    pattern("one a tick", Caller::Shared, 1, 1_000),
    pattern("pairs, every 10 ms", Caller::Shared, 2, 10_000),
    pattern("100,000 a second", Caller::Shared, 10, 100),
    pattern("batches of 7, every 10 ms", Caller::Batch, 7, 10_000),
    pattern("batches of 1,000, every 10 ms", Caller::Batch, 1_000, 10_000),
    pattern("saturated", Caller::Shared, 5_000, 0),
    pattern("local(), one every 10 ms", Caller::Local, 1, 10_000),
    pattern("local(), three a tick", Caller::Local, 3, 1_000),
    pattern("local(), saturated", Caller::Local, 5_000, 0),
    pattern("one-shot commands", Caller::OneShot, 1, 20_000),
];

/// At least `count` IDs, drawn in `pattern`.
pub async fn draw(pattern: Pattern, settings: Settings, count: usize) -> Vec<Id> {
    let world = World::on_one_machine(0);
    let start = async || {
        let link = world.link();
        link.set_round_trip(Duration::ZERO);
        let node = world.open(&world.machine("host"), link, settings.clone()).await?;
        node.generator("default").await.map(|generator| (node, generator.local(), generator))
    };
    let (mut node, mut local, mut generator) = start().await.expect("the node starts");
    let mut ids = Vec::with_capacity(count);
    while ids.len() < count {
        node.mint.tick();
        let first = ids.len();
        ids.resize(first + pattern.together, Id::default());
        if pattern.caller == Caller::Batch {
            generator.fill_async(&mut ids[first..]).await.expect("a batch");
        } else {
            for id in &mut ids[first..] {
                let at_once = match pattern.caller {
                    Caller::Local => local.try_next_id(),
                    _ => generator.try_next_id(),
                };
                *id = match at_once {
                    Ok(id) => id,
                    Err(_) => generator.next_id_async().await.expect("an ID"),
                };
            }
        }
        // Far cheaper than a sleep. The keeper still runs, since it is called for by the draws.
        world.suspend_for(pattern.pause);
        if pattern.caller == Caller::OneShot {
            node.stop().await;
            (node, local, generator) = start().await.expect("the node starts again");
        } else if (first / pattern.together).is_multiple_of(4) {
            tokio::task::yield_now().await;
        }
    }
    ids
}

/// How many IDs fall in each shard.
#[derive(Debug)]
pub struct Histogram(pub Vec<u64>);

impl Histogram {
    pub fn of(ids: &[Id], shards: u64) -> Self {
        let mut counts = vec![0; shards as usize];
        ids.iter().for_each(|id| counts[(id.as_u64() % shards) as usize] += 1);
        Self(counts)
    }

    pub fn mean(&self) -> f64 {
        self.0.iter().sum::<u64>() as f64 / self.0.len() as f64
    }

    /// How far the fullest shard is above the mean, in percent.
    pub fn excess(&self) -> f64 {
        (self.0.iter().copied().max().unwrap_or(0) as f64 / self.mean() - 1.0) * 100.0
    }
}

/// Two histograms of the same draws, with the sequence starting at zero and at random.
pub struct Comparison {
    pub zero: Histogram,
    pub random: Histogram,
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const WIDTH: u64 = 32;
        let fullest = self.zero.0.iter().chain(&self.random.0).copied().max().unwrap_or(0).max(1);
        let bar =
            |count: u64| format!("{count:>7} {}", "#".repeat((count * WIDTH / fullest) as usize));
        writeln!(f, "shard  {:<42}sequence-start = random", "sequence-start = zero")?;
        for (shard, (&zero, &random)) in self.zero.0.iter().zip(&self.random.0).enumerate() {
            writeln!(f, "{shard:>5}  {:<42}{}", bar(zero), bar(random))?;
        }
        Ok(())
    }
}
