//! One server of the remote store, and the connections to it.
//!
//! A call owns its connection, so an error or a dropped future closes it, and no reply can ever be
//! taken for another request's.

use std::{
    io,
    net::IpAddr,
    time::{Duration, Instant},
};

use http_body_util::{BodyExt, Full, Limited};
use hyper::{
    Request, Response, Uri,
    body::Bytes,
    client::conn::http1::{self, SendRequest},
    header::{AUTHORIZATION, CONTENT_TYPE, HOST, HeaderValue},
    http::uri::Authority,
};
use hyper_util::rt::TokioIo;
use snowmint_core::{Result, refuse};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpStream,
};
use tokio_rustls::{TlsConnector, rustls::pki_types::ServerName};

use crate::lock::Mutex;

/// Balancers and firewalls forget connections that stay quiet for much longer.
const MAX_IDLE: Duration = Duration::from_secs(30);
const MAX_REPLY_BYTES: usize = 64 << 20;

type Connection = SendRequest<Full<Bytes>>;

/// Why there is no response.
pub(super) enum Silence {
    /// No connection could be made, so the request never left.
    Unsent(io::Error),
    /// The request may have been carried out.
    Cut(String),
}

pub(super) struct Server {
    pub authority: Authority,
    name: ServerName<'static>,
    path: Uri,
    tls: Option<TlsConnector>,
    idle: Mutex<Vec<(Connection, Instant)>>,
}

impl Server {
    pub fn new(host: &str, path: &str, tls: Option<TlsConnector>) -> Result<Self> {
        let parse = || {
            let authority: Authority = host.parse().ok()?;
            let name = authority.host().trim_matches(['[', ']']).to_owned().try_into().ok()?;
            Some(Self { authority, name, path: path.parse().ok()?, tls, idle: Mutex::default() })
        };
        let Some(server) = parse() else {
            refuse!(
                InvalidInput,
                "the store's URL has a host or path that is missing or misspelt; write \
                 https://TOKEN@HOST:PORT,HOST:PORT"
            );
        };
        Ok(server)
    }

    /// Whether nobody on the network can read or change what is sent.
    pub fn is_private(&self) -> bool {
        let host = self.name.to_str();
        self.tls.is_some()
            || host.eq_ignore_ascii_case("localhost")
            || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
    }

    /// Sends a request once.
    pub async fn post(
        &self,
        token: Option<HeaderValue>,
        json: Bytes,
    ) -> Result<Response<Bytes>, Silence> {
        let mut connection = self.connection().await.map_err(Silence::Unsent)?;
        let exchange = async {
            let mut request = Request::post(&self.path)
                .header(HOST, self.authority.as_str())
                .header(CONTENT_TYPE, "application/json")
                .body(Full::new(json))?;
            request.headers_mut().extend(token.map(|token| (AUTHORIZATION, token)));
            let (head, body) = connection.send_request(request).await?.into_parts();
            let body = Limited::new(body, MAX_REPLY_BYTES).collect().await?.to_bytes();
            Ok::<_, Box<dyn std::error::Error + Send + Sync>>(Response::from_parts(head, body))
        };
        let response = exchange.await.map_err(|cause| Silence::Cut(cause.to_string()))?;
        self.idle.lock().push((connection, Instant::now()));
        Ok(response)
    }

    pub fn hang_up(&self) {
        self.idle.lock().clear();
    }

    async fn connection(&self) -> io::Result<Connection> {
        while let Some(mut connection) = self.take_idle() {
            if connection.ready().await.is_ok() {
                return Ok(connection);
            }
        }
        let port = self.authority.port_u16().unwrap_or(if self.tls.is_some() { 443 } else { 80 });
        let stream = TcpStream::connect((&*self.name.to_str(), port)).await?;
        stream.set_nodelay(true)?;
        match &self.tls {
            Some(tls) => speak_http(tls.connect(self.name.clone(), stream).await?).await,
            None => speak_http(stream).await,
        }
    }

    fn take_idle(&self) -> Option<Connection> {
        let mut idle = self.idle.lock();
        idle.retain(|(_, since)| since.elapsed() < MAX_IDLE);
        idle.pop().map(|(connection, _)| connection)
    }
}

async fn speak_http(
    stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
) -> io::Result<Connection> {
    let (connection, driver) =
        http1::handshake(TokioIo::new(stream)).await.map_err(io::Error::other)?;
    tokio::spawn(driver);
    Ok(connection)
}
