//! What the library's threads leave for a thread of the other language to fetch.

use std::{
    collections::VecDeque,
    sync::{
        Arc, Condvar, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    task::{Wake, Waker},
};

use snowmint::__private::fork;

use crate::Record;

/// A forked child has a pair of its own, since its parent's may have been locked at the fork.
static BY_FORK: [(Mailbox<u64>, Mailbox<Record>); 64] =
    [const { (Mailbox::of(usize::MAX), Mailbox::of(1024)) }; 64];

#[inline]
fn own() -> &'static (Mailbox<u64>, Mailbox<Record>) {
    &BY_FORK[fork::generation() as usize % BY_FORK.len()]
}

/// The numbers of the waiters that should poll their tasks again.
pub fn wake_ups() -> &'static Mailbox<u64> {
    &own().0
}

#[inline]
pub fn records() -> &'static Mailbox<Record> {
    &own().1
}

/// A waker that leaves `waiter` in [`wake_ups`].
pub fn waker(waiter: u64) -> Waker {
    struct Waiter(u64);

    impl Wake for Waiter {
        fn wake(self: Arc<Self>) {
            wake_ups().post(self.0);
        }
    }

    Arc::new(Waiter(waiter)).into()
}

pub struct Mailbox<T> {
    /// `None` ends one wait.
    items: Mutex<VecDeque<Option<T>>>,
    arrival: Condvar,
    may_have_items: AtomicBool,
    /// Past this, what arrives is dropped.
    room: usize,
}

impl<T> Mailbox<T> {
    const fn of(room: usize) -> Self {
        Self {
            items: Mutex::new(VecDeque::new()),
            arrival: Condvar::new(),
            may_have_items: AtomicBool::new(false),
            room,
        }
    }

    pub(crate) fn post(&self, item: T) {
        let mut items = self.lock();
        if items.len() < self.room {
            items.push_back(Some(item));
            self.may_have_items.store(true, Relaxed);
            self.arrival.notify_one();
        }
    }

    /// Makes one [`wait`](Self::wait) return nothing, once all that came before has been fetched.
    pub fn interrupt(&self) {
        self.lock().push_back(None);
        self.arrival.notify_one();
    }

    pub fn wait(&self) -> Option<T> {
        let items = self.arrival.wait_while(self.lock(), |items| items.is_empty());
        items.unwrap_or_else(PoisonError::into_inner).pop_front().flatten()
    }

    /// Cheap enough to ask at every draw, for a language that has no thread waiting.
    #[inline]
    pub fn may_have_items(&self) -> bool {
        self.may_have_items.load(Relaxed)
    }

    pub fn take_all(&self) -> Vec<T> {
        let mut items = self.lock();
        self.may_have_items.store(false, Relaxed);
        items.drain(..).flatten().collect()
    }

    fn lock(&self) -> MutexGuard<'_, VecDeque<Option<T>>> {
        self.items.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
