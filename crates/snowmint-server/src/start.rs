//! What must work before a server is ready.

use std::time::{Duration, Instant};

use snowmint::{__private::MintExt, ErrorKind, Mint, Result};
use tokio::time::sleep;

use crate::{LeafModes, leaf};

const PAUSE_IN_OUTAGE: Duration = Duration::from_millis(500);

pub(crate) async fn check(mint: &Mint, leaf: Option<LeafModes>) -> Result<()> {
    check_default(mint).await?;
    let Some(modes) = leaf else { return Ok(()) };
    through_outage(mint, || leaf::check_modes(modes, mint)).await
}

/// Tries a step of a start until the store answers or `start-timeout` is up.
pub async fn through_outage<T, F: Future<Output = Result<T>>>(
    mint: &Mint,
    step: impl Fn() -> F,
) -> Result<T> {
    let (began, mut has_warned) = (Instant::now(), false);
    loop {
        match step().await {
            Err(outage)
                if outage.kind() == ErrorKind::StoreUnavailable
                    && began.elapsed() < mint.start_timeout() =>
            {
                if !std::mem::replace(&mut has_warned, true) {
                    tracing::warn!("trying again until start-timeout: {outage}");
                }
                sleep(PAUSE_IN_OUTAGE).await;
            }
            outcome => return outcome,
        }
    }
}

/// Opens `default`, so that a pinned worker that is taken, or a wrong clock, stops the start rather
/// than the first caller. A problem of that one namespace does not: the others can be served.
async fn check_default(mint: &Mint) -> Result<()> {
    let Err(error) = mint.generator_async("default").await else { return Ok(()) };
    match error.kind() {
        ErrorKind::Retired | ErrorKind::Exhausted => Ok(()),
        // A node that serves only another system's table has no `default`.
        ErrorKind::UnknownNamespace | ErrorKind::Conflict => Ok(()),
        ErrorKind::StoreRefused
            if !mint.list_of(vec!["default".into()]).await?.unreadable.is_empty() =>
        {
            tracing::warn!("namespace `default` cannot be served: {error}");
            Ok(())
        }
        _ => Err(error),
    }
}
