//! The cached mode beside the plain one.

use std::time::Duration;

use snowmint::{Definition, Settings};
use snowmint_rig::{Backend, Server};

use crate::{
    hot_path::shared,
    measure::{header, paced_latencies, print_races, quantile},
    setup,
};

pub fn run() {
    let sqlite = Server::start(Backend::Sqlite);
    let both = |definition: Definition| {
        [("plain", 0), ("cached", 65_536)].map(|(mode, cache)| {
            (mode, setup::generator(&sqlite, definition.clone(), Settings::new().cache(cache)))
        })
    };
    let wide = both(setup::wide());
    print_races(&wide.each_ref().map(|(mode, generator)| shared(mode, generator)), &[1, 2]);

    println!();
    header("`standard`, ns a call, with the timer's own | calls a second | p50 | p99 | p99.9");
    for per_second in [1000, 100_000, 2_000_000] {
        for (mode, generator) in both(Definition::snowflake()) {
            let span = Duration::from_secs(if per_second == 1000 { 5 } else { 2 });
            let latencies = paced_latencies(per_second, span, || generator.next_id().unwrap());
            let [p50, p99, p999] = [0.5, 0.99, 0.999].map(|share| quantile(&latencies, share));
            println!("| {mode} | {per_second} | {p50} | {p99} | {p999} |");
        }
    }
}
