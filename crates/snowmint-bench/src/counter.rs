//! A counter's shared round trips, beside one statement for each ID on the same database.

use std::{
    sync::Barrier,
    time::{Duration, Instant},
};

use futures_util::future::join_all;
use snowmint::{__private::store, Definition, Settings};

use crate::{
    measure::{header, median, together},
    setup,
};

const CALLERS: usize = 64;
/// A disk's speed varies from second to second, so the rounds are short and take turns.
const SPAN: Duration = Duration::from_millis(250);
const ROUNDS: usize = 9;

pub fn run() {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    header("IDs a second | one statement an ID | counter, 64 tasks | counter, 64 threads");
    for (backend, server) in setup::servers() {
        let url = server.fresh_url();
        let generator = setup::generator_at(&url, Definition::counter(), Settings::new());
        let draw = async |_| generator.next_id_async().await.map(drop).unwrap();
        let mut rates: [Vec<f64>; 3] = Default::default();
        for _ in 0..ROUNDS {
            rates[0].push(runtime.block_on(statement_rate(&url)));
            rates[1].push(runtime.block_on(task_rate(CALLERS, draw)));
            rates[2].push(thread_rate(|| generator.next_id().map(drop).unwrap()));
        }
        let [statements, tasks, threads] = rates.map(|mut rates| median(&mut rates));
        let cell = |rate: f64| format!("{rate:.0} ({:.1} ×)", rate / statements);
        println!("| {backend} | {statements:.0} | {} | {} |", cell(tasks), cell(threads));
    }
    let wakes = median(&mut [(); ROUNDS].map(|()| wake_rate()));
    println!("\n{CALLERS} threads at a barrier, with no store, wake {wakes:.0} times a second");
}

/// The better of one connection and eight.
async fn statement_rate(url: &str) -> f64 {
    let stores = join_all((0..4).map(|_| store::open(url))).await;
    let stores: Vec<_> = stores.into_iter().map(Result::unwrap).collect();
    let add = async |caller: usize| {
        stores[caller % stores.len()].add("ids/bench", 1, i64::MAX).await.unwrap().unwrap();
    };
    // So that connecting is not timed.
    join_all((0..8).map(&add)).await;
    let best = task_rate(1, &add).await.max(task_rate(8, &add).await);
    join_all(stores.iter().map(|store| store.close())).await;
    best
}

pub async fn task_rate(callers: usize, call: impl AsyncFn(usize)) -> f64 {
    let began = Instant::now();
    let keep_calling = async |caller| {
        let mut count = 0;
        while began.elapsed() < SPAN {
            call(caller).await;
            count += 1;
        }
        count
    };
    let counts = join_all((0..callers).map(keep_calling)).await;
    counts.iter().sum::<u64>() as f64 / began.elapsed().as_secs_f64()
}

fn thread_rate(call: impl Fn() + Sync) -> f64 {
    let began = Instant::now();
    let keep_calling =
        || std::iter::repeat_with(&call).take_while(|()| began.elapsed() < SPAN).count();
    let count: usize = together(CALLERS, keep_calling).iter().sum();
    count as f64 / began.elapsed().as_secs_f64()
}

/// The bound on blocking callers, each of which must sleep once for an ID.
fn wake_rate() -> f64 {
    const LAPS: usize = 300;
    let (barrier, began) = (Barrier::new(CALLERS), Instant::now());
    together(CALLERS, || (0..LAPS).for_each(|_| _ = barrier.wait()));
    (CALLERS * LAPS) as f64 / began.elapsed().as_secs_f64()
}
