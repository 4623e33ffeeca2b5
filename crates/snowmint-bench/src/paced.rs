//! Single calls at the rates that most applications run, beside the peers that read the clock.

use std::{
    fs,
    hint::black_box,
    time::{Duration, Instant},
};

use snowmint::{Definition, Settings};
use snowmint_rig::{Backend, Server};
use uuid::Uuid;

use crate::{
    measure::{header, proc_number, quantile},
    setup,
};

pub fn run() {
    let sqlite = Server::start(Backend::Sqlite);
    let ids = setup::generator(&sqlite, Definition::snowflake(), Settings::new());
    let snowflaked = snowflaked::sync::Generator::new(1);
    let contenders: [&dyn Fn(); 4] = [
        &|| (),
        &|| _ = black_box(ids.next_id().unwrap()),
        &|| _ = black_box(snowflaked.generate::<u64>()),
        &|| _ = black_box(Uuid::now_v7()),
    ];
    header(
        "Calls a second | Timer alone, ns | Snowmint | snowflaked | UUIDv7 | Snowmint's wake-ups a second",
    );
    for (per_second, seconds) in [(100_000, 2), (10_000, 3), (1000, 5), (100, 5), (1, 31)] {
        let before = wake_ups();
        let medians = take_turns(&contenders, per_second, seconds).map(|it| it.to_string());
        let woken = (wake_ups() - before) / u64::from(seconds);
        println!("| {per_second} | {} | {woken} |", medians.join(" | "));
    }
}

/// Each contender's median call. They are spread evenly over every interval.
fn take_turns<const N: usize>(
    contenders: &[&dyn Fn(); N],
    per_second: u32,
    seconds: u32,
) -> [u64; N] {
    let mut latencies = [(); N].map(|()| vec![u64::MAX; (per_second * seconds) as usize]);
    let (began, turns_a_second) = (Instant::now(), per_second * N as u32);
    for turn in 0..(turns_a_second * seconds) as usize {
        let (due, call) =
            (began + Duration::from_secs(turn as u64) / turns_a_second, contenders[turn % N]);
        while Instant::now() < due {}
        let called = Instant::now();
        call();
        latencies[turn % N][turn / N] = called.elapsed().as_nanos() as u64;
    }
    latencies.map(|mut latencies| {
        latencies.sort_unstable();
        quantile(&latencies, 0.5)
    })
}

/// How often the threads beside this one have gone to sleep.
fn wake_ups() -> u64 {
    let threads = fs::read_dir("/proc/self/task").unwrap().map(|it| it.unwrap().file_name());
    let sleeps = |thread: &str| {
        proc_number(&format!("self/task/{thread}/status"), "voluntary_ctxt_switches:")
    };
    let others = threads.filter(|thread| *thread != *std::process::id().to_string());
    others.map(|thread| sleeps(&thread.to_string_lossy())).sum()
}
