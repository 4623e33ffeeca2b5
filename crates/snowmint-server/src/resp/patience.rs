//! A pipeline waits `max-wait` once, and not once for each command.

use std::{
    future::poll_fn,
    pin::Pin,
    task::Poll,
    time::{Duration, Instant},
};

use crate::{
    metrics::Protocol,
    refusal::{Answer, Refusal},
    service::Service,
};

/// How one pipeline's waiting has gone. The default is for a new one.
#[derive(Default)]
pub(super) struct Patience {
    waited_in_vain: Duration,
    /// What a command gets instead of waiting, and since when.
    refusal: Option<(Refusal, Instant)>,
}

impl Patience {
    pub fn has_waited(&self) -> bool {
        !self.waited_in_vain.is_zero()
    }

    /// IDs that are in hand are given in any case.
    pub async fn draw<T>(
        &mut self,
        service: &Service,
        namespace: &str,
        mut draw: Pin<&mut impl Future<Output = Answer<T>>>,
    ) -> Answer<T> {
        if let Poll::Ready(drawn) =
            poll_fn(|context| Poll::Ready(draw.as_mut().poll(context))).await
        {
            return drawn;
        }
        let started = Instant::now();
        match &self.refusal {
            Some((refusal, since)) if started - *since < service.timeouts.client => {
                return service.metrics.count_draw(Protocol::Resp, started, Err(refusal.clone()));
            }
            // A client that never pauses must also get to see that the outage is over.
            Some(_) => *self = Self::default(),
            None => {}
        }
        let drawn = draw.await;
        if let Some(refusal) = drawn.as_ref().err().filter(|it| it.reason.is_unavailable()) {
            self.waited_in_vain += started.elapsed();
            // Not the whole, since the draw's own wait began before this one.
            if self.waited_in_vain >= service.max_wait(namespace) / 2 {
                let message = format!("an earlier command waited in vain: {}", refusal.message);
                self.refusal = Some((Refusal { message, ..refusal.clone() }, Instant::now()));
            }
        }
        drawn
    }
}
