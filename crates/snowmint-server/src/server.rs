use std::{
    net::SocketAddr,
    sync::{Arc, mpsc},
    time::Duration,
};

use snowmint::{__private::error, Mint, Result};
use tokio::{task::spawn_blocking, time::sleep};

use crate::{
    Options,
    http::Http,
    leaf,
    limits::DRAIN_TIMEOUT,
    listener::{Acceptor, Adapter, Listener},
    net::Workers,
    resp::Resp,
    service::{Generators, Phase, Service},
    start,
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
    /// [`listen`](Self::listen) and [`serve`](Self::serve), in one blocking call.
    pub fn start(mint: Mint, options: &Options) -> Result<Self> {
        let server = Self::listen(options)?;
        let runtime = server.workers.first().clone();
        let _in_runtime = runtime.enter();
        pollster::block_on(server.serve(mint))?;
        Ok(server)
    }

    /// Opens the ports. The server is alive, and not ready until it is given something to serve.
    pub fn listen(options: &Options) -> Result<Self> {
        options.check()?;
        let service = Arc::new(Service::new(options)?);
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
        runtime.spawn(keep_counting_periods(server.service.clone()));
        Ok(server)
    }

    /// Starts serving `mint`'s namespaces, and returns once the server is ready. It must run on a
    /// Tokio runtime, and may be dropped at any point.
    pub async fn serve(&self, mint: Mint) -> Result<()> {
        start::check(&mint, self.service.leaf).await?;
        self.service.start(mint);
        if self.service.leaf.is_some_and(|modes| modes.segment) {
            self.workers.first().spawn(keep_knowing_tags(self.service.clone()));
        }
        Ok(())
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

async fn keep_counting_periods(service: Arc<Service>) {
    loop {
        sleep(Generators::PERIOD).await;
        service.generators.start_period();
    }
}

/// As often as Leaf does, so that `/cache` has them in an outage.
async fn keep_knowing_tags(service: Arc<Service>) {
    loop {
        leaf::refresh_tags(&service).await;
        sleep(Duration::from_secs(60)).await;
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
