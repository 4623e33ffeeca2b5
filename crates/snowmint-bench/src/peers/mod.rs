//! Snowmint beside other generators and services, as CSV, and the chart drawn from that.

pub mod chart;
pub mod generators;
pub mod others;
pub mod services;
mod wire;

use std::{io, time::Duration};

use serde::{Deserialize, Serialize};

use crate::measure::{Contender, median, quantile};

const THREADS: [usize; 3] = [1, 2, 8];
const ROUNDS: usize = 7;

/// One contender on one number of threads.
#[derive(Clone, Deserialize, Serialize)]
struct Row {
    group: String,
    contender: String,
    threads: usize,
    ids_per_second: f64,
    p99_9_ns: f64,
    p99_99_ns: f64,
    memory_mb: f64,
}

/// A row for each number of threads. Memory is read before the latencies take any.
fn measure(
    group: &str,
    contender: &Contender,
    span: Duration,
    kilobytes: impl Fn() -> u64,
) -> Vec<Row> {
    // Warms up, and spends all the time that a Snowflake generator may borrow.
    (contender.rate)(1, 2 * span);
    let rates = THREADS.map(|threads| (contender.rate)(threads, span));
    let memory_mb = kilobytes() as f64 / 1024.0;
    let row = |(threads, ids_per_second)| {
        (contender.rate)(1, span / 4);
        let latencies = (contender.latencies)(threads, span);
        let [p99_9_ns, p99_99_ns] = [0.999, 0.9999].map(|share| quantile(&latencies, share) as f64);
        let (group, contender) = (group.to_owned(), contender.name.clone());
        Row { group, contender, threads, ids_per_second, p99_9_ns, p99_99_ns, memory_mb }
    };
    THREADS.into_iter().zip(rates).map(row).collect()
}

/// Prints each figure's median over the rounds, in which the contenders take turns.
fn print_medians(round: impl FnMut() -> Vec<Row>) {
    let rounds: Vec<_> = std::iter::repeat_with(round).take(ROUNDS).collect();
    print(rounds[0].iter().enumerate().map(|(index, row)| {
        let middle = |figure: fn(&Row) -> f64| {
            median(&mut rounds.iter().map(|rows| figure(&rows[index])).collect::<Vec<_>>())
        };
        Row {
            ids_per_second: middle(|row| row.ids_per_second).round(),
            p99_9_ns: middle(|row| row.p99_9_ns),
            p99_99_ns: middle(|row| row.p99_99_ns),
            memory_mb: (10.0 * middle(|row| row.memory_mb)).round() / 10.0,
            ..row.clone()
        }
    }));
}

fn print(rows: impl IntoIterator<Item = Row>) {
    let mut output = csv::Writer::from_writer(io::stdout());
    rows.into_iter().for_each(|row| output.serialize(row).unwrap());
}

fn read(input: impl io::Read) -> Vec<Row> {
    csv::Reader::from_reader(input).deserialize().map(Result::unwrap).collect()
}
