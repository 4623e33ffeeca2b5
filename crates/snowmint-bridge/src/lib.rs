//! The library as another language sees it: [`Object`]s, and [`Task`]s that wait for the store.
//!
//! The other language's own thread polls a task, so it can wait and be interrupted in its own way.
//! None of the library's threads ever calls into that language. They leave wake-ups and log records
//! in [`mail`]. What is rare and structured crosses as JSON.

mod calls;
mod log;
pub mod mail;
mod open;

use std::{
    mem,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, Waker},
};

pub use log::Record;
pub use open::open;
use snowmint::{
    __private::{error, fork, refuse},
    Error, Generator, Id, Mint, PublicCodec, Result, Routed, Serials,
};

/// A batch is in memory twice on its way, and failing to allocate it would end the process.
const MAX_BATCH: i64 = 10_000_000;

#[derive(Clone)]
pub enum Object {
    Mint(Mint),
    Generator(Generator),
    Routed(Arc<Routed>),
    Serials(Serials),
    Codec(Arc<PublicCodec>),
}

pub enum Output {
    Object(Object),
    Json(String),
    Ids(Vec<Id>),
    Texts(Vec<String>),
}

/// Dropping it gives the call up.
pub struct Task {
    work: Option<Pin<Box<dyn Future<Output = Result<Output>> + Send>>>,
    fork_generation: u64,
}

impl Task {
    fn new(work: impl Future<Output = Result<Output>> + Send + 'static) -> Self {
        Self { work: Some(Box::pin(work)), fork_generation: fork::watch() }
    }

    pub fn poll(&mut self, waker: &Waker) -> Poll<Result<Output>> {
        let is_own = self.fork_generation == fork::generation();
        let Some(work) = self.work.as_mut().filter(|_| is_own) else {
            return Poll::Ready(Err(error!(Forked, "this call was the parent's; call again")));
        };
        work.as_mut().poll(&mut Context::from_waker(waker))
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        // Giving up takes locks, which the parent's threads may have held at the fork.
        if self.fork_generation != fork::generation() {
            mem::forget(self.work.take());
        }
    }
}

impl Object {
    /// One of the calls in `calls.rs`.
    pub fn call(&self, json: String) -> Task {
        Task::new(calls::carry_out(self.clone(), json))
    }

    pub fn ids(&self, count: i64) -> Task {
        let this = self.clone();
        Task::new(async move {
            let mut ids = vec![Id::default(); batch_size(count)?];
            match this {
                Self::Generator(generator) => generator.fill_async(&mut ids).await?,
                Self::Routed(routed) => routed.fill_async(&mut ids).await?,
                _ => return Err(misuse()),
            }
            Ok(Output::Ids(ids))
        })
    }

    pub fn texts(&self, scope: String, count: i64) -> Task {
        let this = self.clone();
        Task::new(async move {
            let Self::Serials(serials) = this else { return Err(misuse()) };
            serials.batch_async(&scope, batch_size(count)?).await.map(Output::Texts)
        })
    }

    #[inline]
    pub fn generator(&self) -> Result<&Generator> {
        if let Self::Generator(generator) = self { Ok(generator) } else { Err(misuse()) }
    }

    pub fn codec(&self) -> Result<&PublicCodec> {
        if let Self::Codec(codec) = self { Ok(codec) } else { Err(misuse()) }
    }
}

fn batch_size(count: i64) -> Result<usize> {
    if !(0..=MAX_BATCH).contains(&count) {
        refuse!(InvalidInput, "a batch cannot have {count} IDs; ask for 0 to {MAX_BATCH}");
    }
    Ok(count as usize)
}

#[cold]
fn misuse() -> Error {
    error!(InvalidInput, "the package does not fit its native library; build both from one release")
}
