//! A `Mint`'s two threads: one for store traffic and one for the ticker, which it cannot hold up.

use std::{
    sync::Arc,
    thread::{self, JoinHandle},
};

use futures_channel::oneshot;
use snowmint_core::{Error, Result, error};
use tokio::runtime::{Builder, Handle};

use crate::{host::Host, issuer::Ticker};

/// Dropping it stops the threads and waits for them.
pub(super) struct Threads {
    pub runtime: Handle,
    keep_running: Option<oneshot::Sender<()>>,
    ticker: Option<Arc<Ticker>>,
    handles: Vec<JoinHandle<()>>,
}

impl Threads {
    pub fn start() -> Result<Self> {
        let (keep_running, stopped) = oneshot::channel();
        let (tell, told) = std::sync::mpsc::channel();
        // Built on its own thread, since a runtime may not be dropped inside another.
        let handle = spawn("snowmint-store", move || {
            match Builder::new_current_thread().enable_all().build() {
                Ok(runtime) => {
                    tell.send(Ok(runtime.handle().clone())).ok();
                    runtime.block_on(stopped).ok();
                    // A name lookup that hangs must not hang the caller.
                    runtime.shutdown_background();
                }
                Err(cause) => drop(tell.send(Err(cannot_start(cause)))),
            }
        })?;
        let runtime = told.recv().map_err(cannot_start)??;
        Ok(Self { runtime, keep_running: Some(keep_running), ticker: None, handles: vec![handle] })
    }

    pub fn start_ticker(&mut self, ticker: Arc<Ticker>, host: Arc<dyn Host>) -> Result<()> {
        self.ticker = Some(ticker.clone());
        self.handles.push(spawn("snowmint-ticker", move || ticker.run(&*host))?);
        Ok(())
    }
}

impl Drop for Threads {
    fn drop(&mut self) {
        self.keep_running.take();
        self.ticker.take().inspect(|ticker| ticker.stop());
        for handle in self.handles.drain(..) {
            handle.join().ok();
        }
    }
}

fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<JoinHandle<()>> {
    thread::Builder::new().name(name.to_owned()).spawn(work).map_err(cannot_start)
}

fn cannot_start(cause: impl std::fmt::Display) -> Error {
    error!(StoreUnavailable, "cannot start a thread for the store: {cause}")
}

/// Runs `work` to its end on `runtime`, even if the caller gives up. Any executor can await this.
pub(super) async fn run_on<T: Send + 'static>(
    runtime: &Handle,
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> Result<T> {
    // Not the task's own handle: a blocked caller inside another runtime could not poll that.
    let (reply, answer) = oneshot::channel();
    runtime.spawn(async move { reply.send(work.await).ok() });
    answer.await.unwrap_or_else(|_| Err(error!(Closed, "this Mint's store thread has stopped")))
}
