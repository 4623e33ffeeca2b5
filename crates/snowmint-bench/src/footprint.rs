//! What a node costs while nobody draws IDs.

use std::{thread, time::Duration};

use rustix::time::{ClockId, clock_gettime};
use snowmint::{Definition, Mint, Settings};
use snowmint_rig::{Backend, Server};

use crate::{
    measure::{header, proc_number},
    setup,
};

const SPAN: Duration = Duration::from_secs(10);

pub fn run_idle() {
    let sqlite = Server::start(Backend::Sqlite);
    let generator = setup::generator(&sqlite, Definition::snowflake(), Settings::new());
    generator.next_id().unwrap();
    println!("one idle namespace, in its first seconds: {:.3}% of a core", idle_percent());
}

/// Half are Snowflake and half segments, and each has issued an ID.
pub fn run_namespaces() {
    let sqlite = Server::start(Backend::Sqlite);
    let mint = Mint::open(&sqlite.fresh_url()).unwrap();
    let counts = std::env::var("NAMESPACES").unwrap_or_else(|_| "1000,10000".to_owned());
    header("idle namespaces | resident MB | % of a core | threads");
    let mut opened = 0;
    for count in counts.split(',').map(|count| count.parse().unwrap()) {
        for index in opened..count {
            let definition = [Definition::snowflake, Definition::segment][index % 2]();
            let name = format!("tenant-{index}");
            mint.create(&name, definition).unwrap();
            mint.generator(&name).unwrap().next_id().unwrap();
        }
        opened = count;
        let percent = idle_percent();
        let (megabytes, threads) =
            (proc_number("self/status", "VmRSS:") / 1024, proc_number("self/status", "Threads:"));
        println!("| {count} | {megabytes} | {percent:.2} | {threads} |");
    }
}

fn idle_percent() -> f64 {
    let cpu = || Duration::try_from(clock_gettime(ClockId::ProcessCPUTime)).unwrap();
    thread::sleep(Duration::from_millis(100));
    let before = cpu();
    thread::sleep(SPAN);
    100.0 * (cpu() - before).as_secs_f64() / SPAN.as_secs_f64()
}
