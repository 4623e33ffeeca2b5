use std::{
    io,
    num::NonZero,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    thread::{self, JoinHandle},
};

use tokio::{
    runtime::{Builder, Handle},
    sync::oneshot,
};

/// Threads with a runtime each. Dropping this ends them, and every task that they still have.
///
/// A connection stays on one thread. A request takes a few microseconds, which is less than waking
/// another thread to steal it would.
pub(crate) struct Workers {
    threads: Vec<(oneshot::Sender<()>, JoinHandle<()>)>,
    handles: Vec<Handle>,
}

/// Deals work out to the [`Workers`] in turn.
pub(crate) struct Rota {
    handles: Vec<Handle>,
    turn: AtomicUsize,
}

impl Workers {
    pub fn start(count: NonZero<usize>) -> io::Result<Self> {
        let mut workers = Self { threads: Vec::new(), handles: Vec::new() };
        for index in 0..count.get() {
            let runtime = Builder::new_current_thread().enable_all().build()?;
            workers.handles.push(runtime.handle().clone());
            let (stop, stopped) = oneshot::channel();
            let thread = thread::Builder::new().name(format!("serve-{index}"));
            workers.threads.push((stop, thread.spawn(move || _ = runtime.block_on(stopped))?));
        }
        Ok(workers)
    }

    /// The runtime that also accepts connections and does the chores.
    pub fn first(&self) -> &Handle {
        &self.handles[0]
    }

    pub fn rota(&self) -> Rota {
        Rota { handles: self.handles.clone(), turn: AtomicUsize::new(0) }
    }
}

impl Rota {
    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.handles[self.turn.fetch_add(1, Relaxed) % self.handles.len()].spawn(task);
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        for (stop, thread) in self.threads.drain(..) {
            drop(stop);
            _ = thread.join();
        }
    }
}
