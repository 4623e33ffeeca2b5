//! A quiet counter beside a thousand busy ones, with the store far away.

use std::{
    cell::Cell,
    time::{Duration, Instant},
};

use futures_util::future::{join, join_all};
use snowmint::{Definition, Generator, Mint};
use snowmint_rig::{Backend, Proxy};

use crate::{
    measure::{header, median},
    setup,
};

const BUSY: usize = 1000;
const DELAY: Duration = Duration::from_millis(10);
const QUIET_CALLS: usize = 41;

pub fn run() {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    header("Store | Quiet call alone, ms | Beside the busy ones | Busy calls a second");
    for (backend, server) in setup::servers().filter(|(backend, _)| *backend != Backend::Sqlite) {
        let proxy = Proxy::to(server.port());
        let mint = Mint::open(&proxy.reroute(&server.fresh_url())).unwrap();
        let start = |name: &str| {
            mint.create(name, Definition::counter()).unwrap();
            mint.generator(name).unwrap()
        };
        let quiet = start("quiet");
        let busy: Vec<_> = (0..BUSY).map(|index| start(&format!("busy{index}"))).collect();
        proxy.delay(DELAY);

        let alone = runtime.block_on(quiet_ms(&quiet));
        let (is_over, calls, began) = (Cell::new(false), Cell::new(0), Instant::now());
        let keep_calling = async |counter: &Generator| {
            while !is_over.get() {
                counter.next_id_async().await.unwrap();
                calls.set(calls.get() + 1);
            }
        };
        let beside = async {
            let beside = quiet_ms(&quiet).await;
            is_over.set(true);
            (beside, f64::from(calls.get()) / began.elapsed().as_secs_f64())
        };
        let (beside, rate) =
            runtime.block_on(join(beside, join_all(busy.iter().map(keep_calling)))).0;
        println!("| {backend} | {alone:.1} | {beside:.1} ({:.1} ×) | {rate:.0} |", beside / alone);
    }
}

/// The median. The pauses differ, so that calls fall anywhere within the others' round trips.
async fn quiet_ms(counter: &Generator) -> f64 {
    let mut times = Vec::new();
    for call in 0..QUIET_CALLS {
        tokio::time::sleep(Duration::from_millis(30 + call as u64)).await;
        let called = Instant::now();
        counter.next_id_async().await.unwrap();
        times.push(called.elapsed().as_secs_f64() * 1000.0);
    }
    median(&mut times)
}
