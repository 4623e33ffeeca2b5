//! The `standard` layout at its cap, with the clock right and with a rollback masked.

use std::{
    hint::black_box,
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use snowmint::{
    __private::{
        MintExt, Reading,
        host::{Host, SystemHost},
        store,
    },
    Generator, Layout, Mint, Result, Settings,
};
use snowmint_rig::{Backend, Server};

use crate::measure::header;

const SPAN: Duration = Duration::from_secs(10);
const CAP: f64 = 4_096_000.0;

/// This machine, with a wall clock that can be set back.
#[derive(Default)]
struct SteppedHost {
    behind_us: AtomicI64,
}

impl Host for SteppedHost {
    fn clock(&self) -> Reading {
        let real = SystemHost.clock();
        Reading { wall_us: real.wall_us - self.behind_us.load(Relaxed), ..real }
    }

    fn token(&self) -> Result<u128> {
        SystemHost.token()
    }

    fn name(&self) -> String {
        SystemHost.name()
    }
}

pub fn run() {
    let sqlite = Server::start(Backend::Sqlite);
    header("`standard` for 10 s | IDs a second | of one worker's cap");
    for (name, worker_count, rollback_us) in
        [("one worker", 1, 0), ("`worker-count = 4`", 4, 0), ("clock 5 min back", 1, 300_000_000)]
    {
        let (url, host) = (sqlite.fresh_url(), Arc::new(SteppedHost::default()));
        let store = async move { store::open(&url).await };
        let opening =
            Mint::open_threaded(store, host.clone(), Settings::new().worker_count(worker_count));
        let generator = pollster::block_on(opening).unwrap().generator("default").unwrap();
        generator.next_id().unwrap();
        host.behind_us.store(rollback_us, Relaxed);
        let rate = rate_without_borrowing(&generator);
        println!("| {name} | {rate:.0} | {:.1}% |", 100.0 * rate / CAP);
    }
}

/// Divides by the ID time that was used, where that is longer than the time that passed.
fn rate_without_borrowing(generator: &Generator) -> f64 {
    let layout = Layout::standard();
    let draw = || black_box(generator.next_id().unwrap());
    // What can be borrowed is used up before the count starts.
    let warming = Instant::now();
    while warming.elapsed() < Duration::from_secs(1) {
        draw();
    }
    let (began, first, mut count) = (Instant::now(), draw(), 0_u64);
    while began.elapsed() < SPAN {
        for _ in 0..4096 {
            draw();
        }
        count += 4096;
    }
    let id_time_ms = layout.decode(draw()).unix_ms() - layout.decode(first).unix_ms();
    count as f64 / began.elapsed().as_secs_f64().max(id_time_ms as f64 / 1000.0)
}
