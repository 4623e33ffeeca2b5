//! Whether segments keep up: with a slow store, and from a cold start with a tiny step.

use std::time::Duration;

use snowmint::{Definition, Settings};
use snowmint_rig::{Backend, Proxy, Server};

use crate::{
    measure::{header, paced_latencies, rate},
    setup,
};

pub fn run() {
    header(
        "store | step 10, cold: IDs a second at 1.5–2 s | settled | calls that found none in hand",
    );
    for (backend, server) in setup::servers() {
        let generator =
            setup::generator(&server, Definition::segment().with_step(10), Settings::new());
        let full_load =
            |ms| rate(1, Duration::from_millis(ms), &|| || generator.next_id().unwrap());
        let [_, early, _, settled] = [1500, 500, 1000, 1000].map(full_load);
        let waits = match backend {
            Backend::Sqlite => "no network".to_owned(),
            _ => format!("{} of 4,000,000", waits_on_a_slow_store(&server)),
        };
        println!(
            "| {backend} | {early:.0} ({:.0}%) | {settled:.0} | {waits} |",
            100.0 * early / settled
        );
    }
}

/// At a steady million IDs a second, with 20 ms added to each store call, after a second's warm-up.
fn waits_on_a_slow_store(server: &Server) -> u64 {
    let proxy = Proxy::to(server.port());
    let url = proxy.reroute(&server.fresh_url());
    let generator = setup::generator_at(&url, Definition::segment(), Settings::new());
    proxy.delay(Duration::from_millis(20));
    paced_latencies(1_000_000, Duration::from_secs(1), || generator.next_id().unwrap());
    let mut waits = 0;
    paced_latencies(1_000_000, Duration::from_secs(4), || {
        generator
            .try_next_id()
            .inspect_err(|_| waits += 1)
            .or_else(|_| generator.next_id())
            .unwrap()
    });
    waits
}
