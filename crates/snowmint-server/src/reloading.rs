//! A value that is read from files, and read again when they change.

use std::{
    fs,
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use parking_lot::{Mutex, RwLock};
use snowmint::{__private::error, Result};

type Contents = Vec<Vec<u8>>;

pub(crate) struct Reloading<T> {
    paths: Vec<PathBuf>,
    parse: fn(&[Vec<u8>]) -> Result<T, String>,
    current: RwLock<Arc<T>>,
    /// What the files held when they were last looked at, or why they could not be read.
    last_seen: Mutex<Result<Contents, String>>,
    is_stale: AtomicBool,
}

impl<T> Reloading<T> {
    /// Reads the files, and gives `parse` their contents in the same order.
    pub fn open(paths: Vec<PathBuf>, parse: fn(&[Vec<u8>]) -> Result<T, String>) -> Result<Self> {
        let seen = read_all(&paths);
        let value = parse_seen(&seen, parse)
            .map_err(|problem| error!(InvalidInput, "cannot use {}: {problem}", list(&paths)))?;
        let current = RwLock::new(Arc::new(value));
        Ok(Self { paths, parse, current, last_seen: Mutex::new(seen), is_stale: false.into() })
    }

    pub fn current(&self) -> Arc<T> {
        self.current.read().clone()
    }

    /// Takes up a change in the files. After a bad one, the last good value stays in force.
    pub fn reload(&self) {
        let mut last_seen = self.last_seen.lock();
        let seen = read_all(&self.paths);
        if seen == *last_seen {
            return;
        }
        let files = list(&self.paths);
        let outcome = parse_seen(&seen, self.parse);
        self.is_stale.store(outcome.is_err(), Relaxed);
        match outcome {
            Ok(value) => {
                *self.current.write() = Arc::new(value);
                tracing::info!("reloaded {files}");
            }
            Err(problem) => {
                tracing::error!("cannot use {files}; keeping what was last read: {problem}");
            }
        }
        *last_seen = seen;
    }

    /// Whether the files hold a change that could not be taken up.
    pub fn is_stale(&self) -> bool {
        self.is_stale.load(Relaxed)
    }
}

fn read_all(paths: &[PathBuf]) -> Result<Contents, String> {
    paths.iter().map(|path| fs::read(path).map_err(|error| error.to_string())).collect()
}

fn parse_seen<T>(
    seen: &Result<Contents, String>,
    parse: fn(&[Vec<u8>]) -> Result<T, String>,
) -> Result<T, String> {
    parse(seen.as_ref()?)
}

fn list(paths: &[PathBuf]) -> String {
    paths.iter().map(|path| path.display().to_string()).collect::<Vec<_>>().join(" and ")
}
