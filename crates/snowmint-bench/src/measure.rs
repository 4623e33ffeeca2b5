//! Timing on a noisy machine: contenders take turns, and each is judged by its median round.

use std::{
    hint::black_box,
    sync::Barrier,
    thread,
    time::{Duration, Instant},
};

const ROUNDS: usize = 11;
const ROUND: Duration = Duration::from_millis(50);
/// The most IDs drawn between two looks at the clock.
const MAX_BURST: u64 = 8192;
/// Calls that the compiler lays out in a row. The jump back in a loop can cost more than a handle's
/// ID, depending on where in memory it happens to lie.
const LAP: u64 = 4;

type Trial<'a, T> = Box<dyn Fn(usize, Duration) -> T + 'a>;

/// Something to time, on a number of threads and for a span.
pub struct Contender<'a> {
    pub name: String,
    /// IDs a second, over all threads together.
    pub rate: Trial<'a, f64>,
    /// How long each call took, sorted, in nanoseconds with the timer's own cost.
    pub latencies: Trial<'a, Vec<u64>>,
}

impl<'a> Contender<'a> {
    /// Each thread calls `start` once, and then what that returns for every ID.
    pub fn new<T, D: FnMut() -> T>(name: &str, start: impl Fn() -> D + Sync + Copy + 'a) -> Self {
        Self {
            name: name.to_owned(),
            rate: Box::new(move |threads, span| rate(threads, span, &start)),
            latencies: Box::new(move |threads, span| {
                let mut latencies = together(threads, || time_calls(span, start())).concat();
                latencies.sort_unstable();
                latencies
            }),
        }
    }
}

/// Each contender's median nanoseconds per ID, over all of `threads` together.
pub fn race(contenders: &[Contender], threads: usize) -> Vec<f64> {
    let mut times = vec![Vec::new(); contenders.len()];
    for _ in 0..=ROUNDS {
        for (contender, times) in contenders.iter().zip(&mut times) {
            times.push(1e9 / (contender.rate)(threads, ROUND));
        }
    }
    // The first round is the warm-up.
    times.iter_mut().map(|times| median(&mut times[1..])).collect()
}

/// Prints a race for each thread count, with every time also as a multiple of the first row's.
pub fn print_races(contenders: &[Contender], thread_counts: &[usize]) {
    let results: Vec<_> = thread_counts.iter().map(|&threads| race(contenders, threads)).collect();
    let columns: Vec<_> = thread_counts.iter().map(|count| format!("{count} threads")).collect();
    header(&format!("ns per ID | {}", columns.join(" | ")));
    for (row, contender) in contenders.iter().enumerate() {
        let cell = |times: &Vec<f64>| format!("{:.2} ({:.2} ×)", times[row], times[row] / times[0]);
        let cells: Vec<_> = results.iter().map(cell).collect();
        println!("| {} | {} |", contender.name, cells.join(" | "));
    }
}

/// IDs a second from `threads` that draw as fast as they can for `span`.
pub fn rate<T, D: FnMut() -> T>(
    threads: usize,
    span: Duration,
    start: &(impl Fn() -> D + Sync),
) -> f64 {
    let laps = together(threads, || draw_for(span, start));
    let began = laps.iter().map(|lap| lap.0).min().unwrap();
    let ended = laps.iter().map(|lap| lap.1).max().unwrap();
    laps.iter().map(|lap| lap.2).sum::<u64>() as f64 / (ended - began).as_secs_f64()
}

/// Runs `work` on each of `threads`, from one start.
pub fn together<T: Send>(threads: usize, work: impl Fn() -> T + Sync) -> Vec<T> {
    let line = Barrier::new(threads);
    let work = || {
        line.wait();
        work()
    };
    thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
        workers.into_iter().map(|worker| worker.join().unwrap()).collect()
    })
}

#[inline(never)]
fn draw_for<T, D: FnMut() -> T>(span: Duration, start: impl Fn() -> D) -> (Instant, Instant, u64) {
    let mut draw = start();
    let (began, mut count) = (Instant::now(), 0);
    while began.elapsed() < span {
        // A slow contender gets short bursts, so that it does not overrun the span by much.
        let laps = (count / 16).clamp(LAP, MAX_BURST) / LAP;
        for _ in 0..laps {
            for _ in 0..LAP {
                black_box(draw());
            }
        }
        count += laps * LAP;
    }
    (began, Instant::now(), count)
}

fn time_calls<T>(span: Duration, mut draw: impl FnMut() -> T) -> Vec<u64> {
    let (began, mut latencies) = (Instant::now(), Vec::new());
    loop {
        let called = Instant::now();
        black_box(draw());
        latencies.push(called.elapsed().as_nanos() as u64);
        if called - began >= span {
            return latencies;
        }
    }
}

/// How long each call took, sorted, when `per_second` are due at even intervals.
pub fn paced_latencies<T>(
    per_second: u32,
    span: Duration,
    mut draw: impl FnMut() -> T,
) -> Vec<u64> {
    let count = (span.as_secs_f64() * f64::from(per_second)) as u32;
    let mut latencies = vec![u64::MAX; count as usize];
    let began = Instant::now();
    for (index, latency) in (0..).zip(&mut latencies) {
        let due = began + Duration::from_secs(index) / per_second;
        let called = std::iter::repeat_with(Instant::now).find(|&now| now >= due).unwrap();
        black_box(draw());
        *latency = called.elapsed().as_nanos() as u64;
    }
    latencies.sort_unstable();
    latencies
}

pub fn quantile(sorted: &[u64], share: f64) -> u64 {
    sorted[((sorted.len() - 1) as f64 * share) as usize]
}

pub fn median(values: &mut [f64]) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Starts a table whose `columns` are parted by ` | `.
pub fn header(columns: &str) {
    println!("| {columns} |\n|{}", "---|".repeat(columns.split(" | ").count()));
}

/// A number from a file under `/proc`, such as `VmRSS:` from `self/status`.
pub fn proc_number(file: &str, key: &str) -> u64 {
    let text = std::fs::read_to_string(format!("/proc/{file}")).unwrap();
    let value = text.lines().find_map(|line| line.strip_prefix(key)).unwrap();
    value.split_whitespace().next().unwrap().parse().unwrap()
}

pub fn seconds(work: impl FnOnce()) -> f64 {
    let began = Instant::now();
    work();
    began.elapsed().as_secs_f64()
}
