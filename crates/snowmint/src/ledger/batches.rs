//! Lets calls that wait together share one round trip to the store.
//!
//! One batch is out at a time, and nobody joins one that has been sent. There is no task: whichever
//! caller finds the way free sends for all who wait.

use std::{
    collections::{HashSet, VecDeque},
    pin::pin,
    time::Duration,
};

use futures_channel::oneshot;
use futures_util::future::{Either, select};
use snowmint_core::{Result, error};
use tokio::{
    task::yield_now,
    time::{Instant, sleep_until},
};

use crate::lock::Mutex;

/// How long the next batch is held for the last one's callers, if the store is far enough away for
/// that to pay. Otherwise busy callers form two halves, and each waits for the other's round trip.
const HOLD: Duration = Duration::from_millis(1);
const FAR: Duration = Duration::from_millis(4);

pub(super) struct Batches<I, O> {
    /// No batch has two calls with one key.
    key: fn(&I) -> &str,
    waiting: Mutex<VecDeque<(I, oneshot::Sender<Result<O>>)>>,
    /// Locked while a batch is out.
    held_until: tokio::sync::Mutex<Option<Instant>>,
}

impl<I, O> Batches<I, O> {
    pub fn by(key: fn(&I) -> &str) -> Self {
        Self { key, waiting: Mutex::default(), held_until: None.into() }
    }

    /// What came of `call`, in a batch of up to `most`. Any caller's `send` may be the one that is used.
    pub async fn submit<F>(&self, call: I, most: usize, send: impl Fn(Vec<I>) -> F) -> Result<O>
    where
        F: Future<Output = Result<Vec<Result<O>>>>,
    {
        let (sender, mut reply) = oneshot::channel();
        self.waiting.lock().push_back((call, sender));
        loop {
            let mut held_until = match select(&mut reply, pin!(self.held_until.lock())).await {
                Either::Left((Ok(outcome), _)) => return outcome,
                Either::Left((Err(_), _)) => {
                    return Err(error!(
                        StoreUnavailable,
                        "a call to the store was given up; try again"
                    ));
                }
                Either::Right((guard, _)) => guard,
            };
            match held_until.take().filter(|until| *until > Instant::now()) {
                Some(until) => sleep_until(until).await,
                // Lets in the calls that were made together with this one.
                None => yield_now().await,
            }
            let (calls, senders): (Vec<_>, Vec<_>) = self.take(most).into_iter().unzip();
            let (count, sent) = (calls.len(), Instant::now());
            match send(calls).await {
                Ok(outcomes) => {
                    senders.into_iter().zip(outcomes).for_each(|(to, it)| _ = to.send(it))
                }
                Err(cause) => senders.into_iter().for_each(|to| _ = to.send(Err(cause.clone()))),
            }
            let is_crowded = count + self.waiting.lock().len() > 1;
            *held_until = (is_crowded && sent.elapsed() >= FAR).then(|| Instant::now() + HOLD);
        }
    }

    /// The calls that have waited longest, and whose callers are still there.
    fn take(&self, most: usize) -> Vec<(I, oneshot::Sender<Result<O>>)> {
        let mut waiting = self.waiting.lock();
        waiting.retain(|(_, sender)| !sender.is_canceled());
        let mut keys = HashSet::new();
        let distinct =
            waiting.iter().take(most).take_while(|(call, _)| keys.insert((self.key)(call)));
        let count = distinct.count();
        waiting.drain(..count).collect()
    }
}
