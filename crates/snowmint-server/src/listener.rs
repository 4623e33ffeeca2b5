//! Accepts connections, and hands each to a protocol on one of the threads.

use std::{io, net::SocketAddr, sync::Arc, time::Duration};

use snowmint::{__private::error, Result};
use tokio::{
    net::{TcpListener, TcpSocket, TcpStream},
    sync::Semaphore,
    time::{sleep, timeout},
};

use crate::{
    metrics::Protocol,
    net::{RoundRobin, Socket},
    refusal::{Reason, Refusal},
    service::{Phase, Service},
};

const BACKLOG: u32 = 4096;
/// How many connections beyond `max-connections` are being sent an error at any one time. That
/// keeps each open for a moment, so any more are closed without one.
const MAX_REFUSALS_AT_ONCE: usize = 32;
const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(100);

/// A protocol, as a listener sees it.
pub(crate) trait Adapter: Send + Sync + 'static {
    const PROTOCOL: Protocol;

    /// Serves one connection to its end.
    fn serve(self: Arc<Self>, socket: Socket) -> impl Future<Output = ()> + Send;

    /// The bytes that tell a client why its connection is about to close.
    fn closing_reply(refusal: &Refusal) -> Vec<u8>;
}

pub(crate) struct Listener {
    socket: TcpListener,
    pub address: SocketAddr,
}

impl Listener {
    pub fn bind(address: SocketAddr) -> Result<Self> {
        let bind = || {
            let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
            // On Windows this would let two servers share the port.
            socket.set_reuseaddr(cfg!(unix))?;
            socket.bind(address)?;
            let socket = socket.listen(BACKLOG)?;
            io::Result::Ok(Self { address: socket.local_addr()?, socket })
        };
        bind().map_err(|cause| {
            error!(Conflict, "cannot listen on {address}: {cause}; choose another address or port")
        })
    }
}

pub(crate) struct Acceptor<A> {
    pub service: Arc<Service>,
    pub adapter: Arc<A>,
    pub workers: RoundRobin,
}

impl<A: Adapter> Acceptor<A> {
    /// Accepts connections until the service closes.
    pub async fn run(self, listener: Listener) {
        let refusal_permits = Arc::new(Semaphore::new(MAX_REFUSALS_AT_ONCE));
        loop {
            let accepted = tokio::select! {
                biased;
                accepted = listener.socket.accept() => accepted,
                () = self.service.reaches(Phase::Closing) => return,
            };
            match accepted.and_then(|(stream, _)| stream.into_std()) {
                Ok(stream) => self.admit(stream, &refusal_permits),
                Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => {}
                Err(error) => {
                    tracing::warn!("cannot accept a connection on {}: {error}", listener.address);
                    sleep(PAUSE_AFTER_FAILURE).await;
                }
            }
        }
    }

    fn admit(&self, stream: std::net::TcpStream, refusal_permits: &Arc<Semaphore>) {
        let (service, adapter) = (self.service.clone(), self.adapter.clone());
        if let Ok(permit) = service.connection_permits.clone().try_acquire_owned() {
            return self.workers.spawn(async move {
                if let Some(socket) = open(&service, stream, A::PROTOCOL).await {
                    adapter.serve(socket).await;
                }
                drop(permit);
            });
        }
        let refusal = Reason::TooManyConnections.refusal(format!(
            "this node has its limit of {} connections; try another, or raise max-connections",
            service.max_connections
        ));
        service.metrics.count_refusal(A::PROTOCOL, refusal.reason);
        if let Ok(permit) = refusal_permits.clone().try_acquire_owned() {
            self.workers.spawn(async move {
                let socket = open(&service, stream, A::PROTOCOL).await;
                if let Some(socket) = socket.filter(|socket| !socket.is_http2) {
                    socket.close(&A::closing_reply(&refusal)).await;
                }
                drop(permit);
            });
        }
    }
}

/// Does the TLS handshake, if any, and learns which version of HTTP an HTTP client speaks.
async fn open(
    service: &Service,
    stream: std::net::TcpStream,
    protocol: Protocol,
) -> Option<Socket> {
    let is_http = protocol == Protocol::Http;
    let open = async {
        let stream = TcpStream::from_std(stream)?;
        stream.set_nodelay(true)?;
        if let Some(tls) = service.tls.as_ref().map(|tls| tls.current()) {
            let acceptor = if is_http { &tls.http } else { &tls.resp };
            // Boxed, or its size would be part of every connection's task.
            let stream = Box::pin(acceptor.accept(stream)).await?;
            let is_http2 = stream.get_ref().1.alpn_protocol() == Some(b"h2");
            return Ok(Socket::new(stream, is_http2));
        }
        let mut method = [0; 3];
        if is_http {
            stream.peek(&mut method).await?;
        }
        io::Result::Ok(Socket::new(stream, &method == b"PRI"))
    };
    tokio::select! {
        biased;
        opened = timeout(service.timeouts.client, open) => opened.ok()?.ok(),
        () = service.reaches(Phase::Closing) => None,
    }
}
