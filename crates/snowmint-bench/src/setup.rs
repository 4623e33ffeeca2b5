//! Stores and layouts to measure on.

use std::time::{SystemTime, UNIX_EPOCH};

use snowmint::{Definition, Generator, Layout, Mint, Settings};
use snowmint_rig::{Backend, Server};

/// A new namespace on a new database of `server`.
pub fn generator(server: &Server, definition: Definition, settings: Settings) -> Generator {
    generator_at(&server.fresh_url(), definition, settings)
}

pub fn generator_at(url: &str, definition: Definition, settings: Settings) -> Generator {
    let mint = Mint::open_with(url, settings).unwrap();
    mint.create("bench", definition).unwrap();
    mint.generator("bench").unwrap()
}

/// So many IDs a tick that the layout's cap is not what is measured.
pub fn wide() -> Definition {
    let layout: Layout = "time:37,worker:2,sequence:24".parse().unwrap();
    Definition::snowflake().with_layout(layout.with_epoch_ms(unix_ms() - 86_400_000).unwrap())
}

pub fn unix_ms() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_millis() as i64
}

/// A server of each kind that is installed. The others are named.
pub fn servers() -> impl Iterator<Item = (Backend, Server)> {
    Backend::ALL.into_iter().filter_map(|backend| match backend.missing_package() {
        Some(package) => {
            eprintln!("left out {backend}, which needs Debian's `{package}` package");
            None
        }
        None => Some((backend, Server::start(backend))),
    })
}

/// For what a contender uses until the process ends.
pub fn leak<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}
