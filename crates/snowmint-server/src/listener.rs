//! Accepts connections, and hands each to a protocol on one of the threads.

use std::{collections::VecDeque, io, net::SocketAddr, sync::Arc, time::Duration};

use snowmint::{__private::error, Result};
use tokio::{
    net::{TcpListener, TcpSocket, TcpStream},
    task::{AbortHandle, yield_now},
    time::{sleep, timeout},
};

use crate::{
    limits::MAX_SPARE_CONNECTIONS,
    metrics::Protocol,
    net::{RoundRobin, Socket},
    refusal::Reason,
    service::{Phase, Service},
};

const BACKLOG: u32 = 4096;
const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(100);

/// A protocol, as a listener sees it.
pub(crate) trait Adapter: Send + Sync + 'static {
    const PROTOCOL: Protocol;

    /// Serves one connection to its end.
    fn serve(self: Arc<Self>, socket: Socket, seat: Seat) -> impl Future<Output = ()> + Send;
}

/// On what terms a connection is open.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Seat {
    Regular,
    /// It is beyond `max-connections`. It gets an answer to a probe, or else an error, and closes.
    Spare,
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
        let mut spares = VecDeque::new();
        loop {
            let accepted = tokio::select! {
                biased;
                accepted = listener.socket.accept() => accepted,
                () = self.service.reaches(Phase::Closing) => return,
            };
            match accepted.and_then(|(stream, _)| stream.into_std()) {
                Ok(stream) => self.admit(stream, &mut spares).await,
                Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => {}
                Err(error) => {
                    tracing::warn!("cannot accept a connection on {}: {error}", listener.address);
                    sleep(PAUSE_AFTER_FAILURE).await;
                }
            }
        }
    }

    async fn admit(&self, stream: std::net::TcpStream, spares: &mut VecDeque<AbortHandle>) {
        let (service, adapter) = (self.service.clone(), self.adapter.clone());
        let permit = service.connection_permits.clone().try_acquire_owned().ok();
        let seat = if permit.is_some() { Seat::Regular } else { Seat::Spare };
        let task = self.workers.spawn(async move {
            if let Some(socket) = open(&service, stream, A::PROTOCOL).await {
                adapter.serve(socket, seat).await;
            }
            drop(permit);
        });
        if seat == Seat::Regular {
            return;
        }
        // The oldest gives way, so that clients which say nothing cannot keep a probe out.
        spares.retain(|spare| !spare.is_finished());
        spares.push_back(task);
        if spares.len() > MAX_SPARE_CONNECTIONS {
            spares.pop_front().inspect(AbortHandle::abort);
            self.service.metrics.count_refusal(A::PROTOCOL, Reason::TooManyConnections);
        }
        // Or a burst would push connections out before they had run at all.
        yield_now().await;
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
