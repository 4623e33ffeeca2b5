//! A node's first request for IDs in a namespace, which has to ask the store what that is.

use std::time::Duration;

use snowmint::{
    __private::{MintExt, check_name, error, time::show_duration},
    Definition, ErrorKind, Generator, Result,
};
use tokio::time::{sleep, timeout};

use super::Service;

/// Between tries, a caller holds no turn at the store.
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

    /// For a caller who may draw from the namespace or not, depending on what it is.
    pub async fn definition_before_draw(&self, namespace: &str) -> Result<Definition> {
        self.within_max_wait(namespace, || self.look_up(namespace)).await
    }

    /// Waits out an outage for as long as a later request would.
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

    /// The turn at the store ends before the first grant is awaited, or one stalled namespace would
    /// hold up the others. The lookup goes on without its caller, so that a retry finds it done.
    async fn look_up(&self, namespace: &str) -> Result<Definition> {
        check_name(namespace)?;
        let turn = self.turn_at_store().await?;
        let (mint, name) = (self.mint.clone(), namespace.to_owned());
        let lookup = tokio::spawn(async move {
            let _turn = turn;
            mint.definition_async(&name).await
        });
        lookup.await.map_err(|_| error!(Closed, "this node is stopping; try another"))?
    }
}
