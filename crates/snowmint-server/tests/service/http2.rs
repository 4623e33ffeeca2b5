//! An HTTP/2 connection whose client reads a reply only when it is told to.

use bytes::Bytes;
use h2::client::{Builder, ResponseFuture, SendRequest};
use hyper::{Request, http::request};
use prost::Message;
use tokio::{net::TcpStream, task::JoinHandle};

use crate::{grpc::NextIdsRequest, support::Node};

pub struct Http2 {
    client: SendRequest<Bytes>,
    secret: &'static str,
    pub connection: JoinHandle<Result<(), h2::Error>>,
}

impl Http2 {
    /// The server may send `window` bytes of each reply before the client reads.
    pub async fn connect(node: &Node, secret: &'static str, window: u32) -> Self {
        let stream = TcpStream::connect(node.server.address()).await.unwrap();
        stream.set_nodelay(true).unwrap();
        let mut settings = Builder::new();
        settings.initial_window_size(window).initial_connection_window_size(1 << 30);
        let (client, connection) = settings.handshake(stream).await.unwrap();
        Self { client, secret, connection: tokio::spawn(connection) }
    }

    pub async fn get(&mut self, path: &str) -> ResponseFuture {
        self.send(Request::get(format!("http://localhost{path}")), Vec::new()).await.unwrap()
    }

    pub async fn next_ids(&mut self, name: &str, count: u32) -> ResponseFuture {
        let message = NextIdsRequest { name: name.into(), count, routing: None }.encode_to_vec();
        self.grpc("snowmint.v1.Snowmint/NextIds", &message).await
    }

    pub async fn grpc(&mut self, method: &str, message: &[u8]) -> ResponseFuture {
        let request = Request::post(format!("http://localhost/{method}"));
        let framed = [&[0], &(message.len() as u32).to_be_bytes()[..], message].concat();
        self.send(request.header("content-type", "application/grpc"), framed).await.unwrap()
    }

    pub async fn send(
        &mut self,
        request: request::Builder,
        body: Vec<u8>,
    ) -> Result<ResponseFuture, h2::Error> {
        let request = request.header("authorization", format!("Bearer {}", self.secret));
        std::future::poll_fn(|context| self.client.poll_ready(context)).await?;
        let (reply, mut sender) =
            self.client.send_request(request.body(()).unwrap(), body.is_empty())?;
        if !body.is_empty() {
            sender.send_data(body.into(), true)?;
        }
        Ok(reply)
    }

    /// Returns once a server with one thread has begun on every earlier request.
    pub async fn settle(&mut self) {
        assert_eq!(self.get("/healthz").await.await.unwrap().status(), 200);
    }
}

/// The status and the whole body.
pub async fn read(reply: ResponseFuture) -> (u16, Vec<u8>) {
    let (head, mut body) = reply.await.unwrap().into_parts();
    let mut bytes = Vec::new();
    while let Some(part) = body.data().await.transpose().unwrap() {
        body.flow_control().release_capacity(part.len()).unwrap();
        bytes.extend_from_slice(&part);
    }
    (head.status.as_u16(), bytes)
}
