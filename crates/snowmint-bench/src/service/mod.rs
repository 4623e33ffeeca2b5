//! The parts of `bench/service.sh` that wrk and redis-benchmark cannot play.

mod load;

use std::{hint::black_box, process::ExitCode};

use snowmint::{Definition, Settings};

use crate::{
    measure::{Contender, race},
    setup,
};

const USAGE: &str = "give one of these:
  service open-loop ADDRESS PATH PER_SECOND SECONDS
  service hold ADDRESS PATH CONNECTIONS SECONDS
  service remote DIRECT_URL REMOTE_URL";

pub fn run(arguments: &[&str]) -> ExitCode {
    let number = |text: &str| text.parse().expect(USAGE);
    match *arguments {
        ["open-loop", address, path, rate, seconds] => {
            load::open_loop(address, path, number(rate), number(seconds));
        }
        ["hold", address, path, count, seconds] => {
            load::hold(address, path, number(count), number(seconds));
        }
        ["remote", direct, remote] => compare_stores([direct, remote]),
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    }
    ExitCode::SUCCESS
}

/// Prints a line for each kind: its name, and nanoseconds per ID on each store.
fn compare_stores(urls: [&str; 2]) {
    for (kind, definition) in [("snowflake", setup::wide()), ("segment", Definition::segment())] {
        let generators = urls.map(|url| {
            let mint = snowmint::Mint::open_with(url, Settings::new()).unwrap();
            mint.create(kind, definition.clone()).unwrap();
            mint.generator(kind).unwrap()
        });
        let contenders = generators
            .each_ref()
            .map(|ids| Contender::new(kind, move || move || black_box(ids).next_id().unwrap()));
        let times = race(&contenders, 1);
        println!("{kind} {} {}", times[0], times[1]);
    }
}
