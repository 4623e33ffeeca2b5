use std::{
    net::SocketAddr,
    sync::{Arc, mpsc},
    time::Duration,
};

use snowmint::{__private::error, ErrorKind, Mint, Result};
use tokio::{task::spawn_blocking, time::sleep};

use crate::{
    Options,
    http::Http,
    leaf,
    limits::DRAIN_TIMEOUT,
    listener::{Acceptor, Adapter, Listener},
    net::Workers,
    resp::Resp,
    service::{Phase, Service},
};

const RELOAD_INTERVAL: Duration = Duration::from_secs(5);

/// A running server, on threads of its own. Dropping it cuts every connection at once.
pub struct Server {
    service: Arc<Service>,
    workers: Workers,
    address: SocketAddr,
    resp_address: Option<SocketAddr>,
}

impl Server {
    /// Starts serving `mint`'s namespaces. It returns once requests are being answered.
    pub fn start(mint: Mint, options: &Options) -> Result<Self> {
        options.check()?;
        let service = Arc::new(Service::new(mint.clone(), options)?);
        check_default(&mint)?;
        options.leaf.map_or(Ok(()), |modes| leaf::check_modes(modes, &mint))?;
        let workers = Workers::start(options.threads).map_err(|cause| {
            error!(InvalidInput, "cannot start {} threads: {cause}; choose fewer", options.threads)
        })?;

        let runtime = workers.first().clone();
        let _in_runtime = runtime.enter();
        let listener = Listener::bind(options.listen)?;
        let resp_listener = options.resp_listen.map(Listener::bind).transpose()?;
        let resp_address = resp_listener.as_ref().map(|listener| listener.address);
        let server = Self { service, workers, address: listener.address, resp_address };

        server.accept(listener, Http::new(server.service.clone())?);
        if let Some(listener) = resp_listener {
            server.accept(listener, Resp::new(server.service.clone()));
        }
        if options.tokens.is_some() || options.tls.is_some() {
            runtime.spawn(keep_reloading(server.service.clone()));
        }
        Ok(server)
    }

    fn accept(&self, listener: Listener, adapter: impl Adapter) {
        let (service, adapter) = (self.service.clone(), Arc::new(adapter));
        let acceptor = Acceptor { service, adapter, workers: self.workers.round_robin() };
        self.workers.first().spawn(acceptor.run(listener));
    }

    /// Where HTTP and gRPC are served.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Where the Redis protocol is served, if it is.
    pub fn resp_address(&self) -> Option<SocketAddr> {
        self.resp_address
    }

    /// Reads the tokens and the certificate again now, rather than within a few seconds.
    pub fn reload(&self) {
        self.service.reload();
    }

    /// Turns readiness off, and goes on serving while balancers notice.
    pub fn drain(&self) {
        self.service.enter(Phase::Draining);
    }

    /// Stops listening, and lets requests in progress finish. The caller then closes the `Mint`.
    pub fn stop(self) {
        self.service.enter(Phase::Closing);
        let (service, (emptied, empty)) = (self.service.clone(), mpsc::channel());
        self.workers.first().spawn(async move {
            _ = service.connection_permits.acquire_many(service.max_connections).await;
            _ = emptied.send(());
        });
        if empty.recv_timeout(DRAIN_TIMEOUT).is_err() {
            tracing::warn!("cutting the connections that are still open after {DRAIN_TIMEOUT:?}");
        }
    }
}

/// Opens `default`, so that a pinned worker that is taken, or a wrong clock, stops the start rather
/// than the first caller. A problem of that one namespace does not: the others can be served.
fn check_default(mint: &Mint) -> Result<()> {
    let Err(error) = mint.generator("default") else { return Ok(()) };
    match error.kind() {
        ErrorKind::Retired | ErrorKind::Exhausted => Ok(()),
        // A node that serves only another system's table has no `default`.
        ErrorKind::UnknownNamespace | ErrorKind::Conflict => Ok(()),
        ErrorKind::StoreRefused
            if mint.list_all()?.unreadable.iter().any(|it| it.name == "default") =>
        {
            tracing::warn!("namespace `default` cannot be served: {error}");
            Ok(())
        }
        _ => Err(error),
    }
}

/// Polls the token and TLS files, since Kubernetes replaces a mounted secret without a signal.
async fn keep_reloading(service: Arc<Service>) {
    loop {
        sleep(RELOAD_INTERVAL).await;
        let service = service.clone();
        _ = spawn_blocking(move || service.reload()).await;
    }
}
