mod findings;
mod log;
mod settings;
mod signals;

use std::time::Duration;

use signals::{Action, Signals};
use snowmint::Mint;
use snowmint_server::{Options, Server, through_outage};
use tokio::{runtime, time::timeout};

use crate::{
    config::Config,
    failure::{Failure, Outcome},
    output,
};

#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub fn run(self, config: &Config) -> Outcome {
        log::start(config)?;
        let options = settings::options(config)?;
        let drain_delay = settings::drain_delay(config, &options)?;
        check_store_is_shared(config, &options)?;
        options.check()?;

        let cannot_watch = |cause| Failure::Failed(format!("signals cannot be watched: {cause}"));
        let runtime = runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(cannot_watch)?;
        // From here on a signal is queued rather than fatal, so that slots are always released. As
        // process 1, the server would not even get one that it did not ask for.
        let mut signals = runtime.block_on(async { Signals::watch() }).map_err(cannot_watch)?;
        let server = Server::listen(&options)?;
        tracing::info!("alive on {}, and ready once the store answers", server.address());

        let mut mint = None;
        let served = runtime.block_on(async {
            tokio::select! {
                started = start(config, &options, &server, &mut mint) => started?,
                _ = until_stopped(&mut signals, &server) => return Ok(()),
            }
            serve(&mut signals, &server, drain_delay).await;
            Outcome::Ok(())
        });
        server.stop();
        let closed = mint.map_or(Ok(()), |mint| mint.close());
        served?;
        closed?;
        tracing::info!("stopped");
        Ok(())
    }
}

/// Makes the server ready. The store goes into `opened` at once, to be closed however this ends.
async fn start(
    config: &Config,
    options: &Options,
    server: &Server,
    opened: &mut Option<Mint>,
) -> Outcome {
    let mint = &*opened.insert(config.open(options.listen.port()).await?);
    if let Some(leaf) = &config.leaf {
        through_outage(mint, || leaf.create_snowflake(mint)).await?;
    }
    server.serve(mint.clone()).await?;
    announce(mint, server, options)?;
    findings::log_in_background(mint, config);
    Ok(())
}

/// Returns when it is time to close the ports.
async fn serve(signals: &mut Signals, server: &Server, drain_delay: Duration) {
    let action = until_stopped(signals, server).await;
    server.drain();
    tracing::info!("stopping: no longer ready");
    if action == Action::Drain {
        _ = timeout(drain_delay, until_stopped(signals, server)).await;
    }
}

/// Two containers started alike would each have a store of their own, and issue the same IDs.
fn check_store_is_shared(config: &Config, options: &Options) -> Outcome {
    let Some(address) = options.beyond_loopback() else { return Ok(()) };
    let store = match config.given_store() {
        None if config.leaf.is_some() => return Ok(()),
        None => "the default store",
        Some(url) if url.trim().to_ascii_lowercase().starts_with("memory:") => "`memory:`",
        Some(_) => return Ok(()),
    };
    Err(Failure::Misuse(format!(
        "{store} cannot be served on {address}, since a second server would have its own and \
         repeat this one's IDs; give every node the same --store, such as postgres://…, or \
         sqlite://PATH if this is the only host"
    )))
}

fn announce(mint: &Mint, server: &Server, options: &Options) -> Outcome {
    let snapshot = mint.snapshot();
    let store = &snapshot.store;
    tracing::info!("serving store {} at {} as {}", store.id, store.address, snapshot.node);
    if options.tokens.is_some() && options.tls.is_none() && options.beyond_loopback().is_some() {
        tracing::warn!("without --tls-cert, tokens are only as private as the network");
    }
    let secure = if options.tls.is_some() { "s" } else { "" };
    let mut lines = format!("listening on http{secure}://{}\n", server.address());
    lines.extend(server.resp_address().map(|at| format!("listening on redis{secure}://{at}\n")));
    output::print(&lines)
}

async fn until_stopped(signals: &mut Signals, server: &Server) -> Action {
    loop {
        match signals.next().await {
            Action::Reload => server.reload(),
            action => return action,
        }
    }
}
