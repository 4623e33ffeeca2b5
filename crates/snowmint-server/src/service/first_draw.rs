//! A node's first request for IDs in a namespace, which has to ask the store what that is.

use std::time::Duration;

use snowmint::{
    __private::{MintExt, check_name, error, time::show_duration},
    Definition, ErrorKind, Result,
};
use tokio::time::{sleep, timeout};

use super::{
    Service,
    generators::Source,
    turns::{keeping, turn},
};
use crate::{access::Caller, limits::MAX_TURN_WAIT};

/// The pause between tries, during which the caller holds no turn.
const PAUSE_IN_OUTAGE: Duration = Duration::from_millis(100);

impl Service {
    pub(super) async fn first_source(&self, caller: &Caller, name: &str) -> Result<Source> {
        let open = || async {
            let (definition, mint) = (self.look_up(caller, name).await?, self.mint().await?);
            match definition.pattern() {
                Some(_) => mint.serials_async(name).await.map(Source::Serials),
                None => mint.generator_async(name).await.map(Source::Ids),
            }
        };
        let source = self.within_max_wait(name, open).await?;
        self.generators.add(name, source.clone());
        Ok(source)
    }

    /// The definition, for a route that needs it to decide whether it may draw. Like a draw, this
    /// waits out an outage.
    pub async fn definition_before_draw(&self, caller: &Caller, name: &str) -> Result<Definition> {
        self.within_max_wait(name, || self.look_up(caller, name)).await
    }

    /// How long a draw waits before it is refused.
    pub fn max_wait(&self, namespace: &str) -> Duration {
        self.started().map_or(MAX_TURN_WAIT, |mint| mint.max_wait(namespace))
    }

    /// Retries `step` through an outage for up to `max-wait`, as a draw from an open generator does.
    pub(super) async fn within_max_wait<T, F: Future<Output = Result<T>>>(
        &self,
        namespace: &str,
        step: impl Fn() -> F,
    ) -> Result<T> {
        let max_wait = self.mint().await?.max_wait(namespace);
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

    /// The turn covers the lookup alone. If it also covered the wait for the first grant, one
    /// stalled namespace would hold up the others. The lookup finishes even if the caller gives up,
    /// so a retry finds it done.
    pub(super) async fn look_up(&self, caller: &Caller, namespace: &str) -> Result<Definition> {
        check_name(namespace)?;
        let (mint, name) = (self.mint().await?.clone(), namespace.to_owned());
        let turn = turn(&self.share_of(caller).lookups, MAX_TURN_WAIT).await?;
        keeping(turn, async move { mint.definition_async(&name).await }).await?
    }
}
