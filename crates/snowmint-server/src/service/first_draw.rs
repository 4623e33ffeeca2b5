//! A node's first request for IDs in a namespace, which has to ask the store what that is.

use std::time::Duration;

use snowmint::{
    __private::{MintExt, check_name, error, time::show_duration},
    Definition, ErrorKind, Generator, Result,
};
use tokio::time::{sleep, timeout};

use super::Service;

/// The pause between tries, during which the caller holds no permit to read the store.
const PAUSE_IN_OUTAGE: Duration = Duration::from_millis(100);

impl Service {
    pub(super) async fn first_generator(&self, namespace: &str) -> Result<Generator> {
        let open = || async {
            self.look_up(namespace).await?;
            self.mint.generator_async(namespace).await
        };
        let generator = self.within_max_wait(namespace, open).await?;
        self.generators.write().insert(namespace.to_owned(), generator.clone());
        Ok(generator)
    }

    /// The definition, for a route that needs it to decide whether it may draw. Like a draw, this
    /// waits out an outage.
    pub async fn definition_before_draw(&self, namespace: &str) -> Result<Definition> {
        self.within_max_wait(namespace, || self.look_up(namespace)).await
    }

    /// Retries `step` through an outage for up to `max-wait`, as a draw from an open generator does.
    async fn within_max_wait<T, F: Future<Output = Result<T>>>(
        &self,
        namespace: &str,
        step: impl Fn() -> F,
    ) -> Result<T> {
        let max_wait = self.mint.max_wait(namespace);
        let mut refusal = error!(
            WouldBlock,
            "the store gave this node nothing for `{namespace}` within max-wait, {}; try again",
            show_duration(max_wait)
        );
        let tries = async {
            loop {
                match step().await {
                    Err(outage) if outage.kind() == ErrorKind::StoreUnavailable => refusal = outage,
                    outcome => return outcome,
                }
                sleep(PAUSE_IN_OUTAGE).await;
            }
        };
        timeout(max_wait, tries).await.unwrap_or(Err(refusal))
    }

    /// Holds a permit for the lookup alone. If it also covered the wait for the first grant, one
    /// stalled namespace would hold up the others. The lookup is a task of its own, so that it
    /// finishes even if the caller gives up, and a retry finds it done.
    async fn look_up(&self, namespace: &str) -> Result<Definition> {
        check_name(namespace)?;
        let permit = self.store_read_permit().await?;
        let (mint, name) = (self.mint.clone(), namespace.to_owned());
        let lookup = tokio::spawn(async move {
            let _permit = permit;
            mint.definition_async(&name).await
        });
        lookup.await.map_err(|_| error!(Closed, "this node is stopping; try another"))?
    }
}
