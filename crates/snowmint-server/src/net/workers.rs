use std::{
    io,
    num::NonZero,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    thread::{self, JoinHandle},
};

use tokio::{
    runtime::{Builder, Handle},
    sync::oneshot,
    task::AbortHandle,
};

/// Threads with a runtime each. Dropping this ends them, and every task that they still have.
///
/// A connection stays on one thread. A work-stealing runtime would be slower: a request takes a few
/// microseconds, which is less than it takes to wake another thread.
pub(crate) struct Workers {
    threads: Vec<(oneshot::Sender<()>, JoinHandle<()>)>,
    handles: Vec<Handle>,
}

/// Spawns each task on the next of the [`Workers`].
pub(crate) struct RoundRobin {
    handles: Vec<Handle>,
    next: AtomicUsize,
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

    /// The runtime that also accepts connections and runs the background tasks.
    pub fn first(&self) -> &Handle {
        &self.handles[0]
    }

    pub fn round_robin(&self) -> RoundRobin {
        RoundRobin { handles: self.handles.clone(), next: AtomicUsize::new(0) }
    }
}

impl RoundRobin {
    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) -> AbortHandle {
        self.handles[self.next.fetch_add(1, Relaxed) % self.handles.len()]
            .spawn(task)
            .abort_handle()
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
