//! The cost of one ID, below any layout's cap.

use std::hint::black_box;

use snowmint::{Definition, Generator, Settings, Shards};
use snowmint_rig::{Backend, Server};

use crate::{
    ALLOCATOR,
    measure::{Contender, print_races},
    peers::others,
    setup,
};

pub fn shared<'a>(name: &str, generator: &'a Generator) -> Contender<'a> {
    Contender::new(name, move || move || generator.next_id().unwrap())
}

pub fn local<'a>(name: &str, generator: &'a Generator) -> Contender<'a> {
    Contender::new(name, move || {
        let mut local = generator.local();
        move || local.next_id().unwrap()
    })
}

pub fn run() {
    let sqlite = Server::start(Backend::Sqlite);
    let snowflake = setup::generator(&sqlite, setup::wide(), Settings::new());
    let segment = setup::generator(&sqlite, Definition::segment(), Settings::new());
    let clock = others::ferroid_clock();
    let contenders = [
        others::fetch_add(),
        shared("Snowflake, shared", &snowflake),
        shared("segment, shared", &segment),
        others::ferroid_wide(&clock),
        others::increment(),
        local("Snowflake, `local()`", &snowflake),
        local("segment, `local()`", &segment),
        others::ferroid_unshared(&clock),
    ];
    print_races(&contenders, &[1, 2, 8]);

    const COUNT: usize = 100_000_000;
    let before = ALLOCATOR.stats().allocations;
    for _ in 0..COUNT {
        black_box(snowflake.next_id().unwrap());
    }
    let allocations = ALLOCATOR.stats().allocations - before;
    println!("\n{allocations} allocations in the whole process during {COUNT} Snowflake IDs");
}

pub fn run_routing() {
    let sqlite = Server::start(Backend::Sqlite);
    let generator = setup::generator(&sqlite, setup::wide(), Settings::new());
    let halves =
        [8, 1000, 1024, 1_000_003].map(|n| Shards::new(n, &format!("{}-{}", n / 2, n - 1)));
    let scattered = Shards::from_numbers(1024, (0..1024).step_by(2));
    let views: Vec<_> = halves
        .into_iter()
        .map(|shards| ("upper half", shards.unwrap()))
        .chain([("even", scattered.unwrap())])
        .map(|(which, shards)| {
            (format!("{which} of {} shards", shards.count()), generator.routed(shards).unwrap())
        })
        .collect();
    let mut contenders = vec![shared("unrouted", &generator)];
    for (name, view) in &views {
        contenders.push(Contender::new(name, move || move || view.next_id().unwrap()));
    }
    print_races(&contenders, &[1]);
}
