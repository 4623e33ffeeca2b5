//! A caller for each way in. Each makes one try, and connects anew after a failure.

use std::{
    error::Error,
    io::{BufRead, BufReader, Write},
    net::TcpStream,
};

use h2::client::SendRequest;
use hyper::{Request, body::Bytes};
use prost::Message;
use snowmint::{Id, Mint, Settings};

use crate::{PATIENCE, SECRET};

const BATCH: u32 = 20;

type Outcome<T = Vec<u64>> = Result<T, Box<dyn Error>>;
pub type Caller = Box<dyn FnMut() -> Outcome + Send>;

/// The balancer's ports.
#[derive(Clone, Copy)]
pub struct Ports {
    pub http: u16,
    pub grpc: u16,
    pub resp: u16,
}

pub fn all(ports: Ports, name: &'static str) -> [(&'static str, Caller); 5] {
    let mint = open_remote(ports.http).unwrap();
    [
        ("HTTP", Box::new(move || http(ports.http, name))),
        ("gRPC", grpc(ports.grpc, name)),
        ("RESP", resp(ports.resp, name)),
        ("a remote store", Box::new(move || draw(&mint, name))),
        (
            "a remote store opened for each call",
            Box::new(move || draw(&open_remote(ports.http)?, name)),
        ),
    ]
}

fn connect(port: u16) -> Outcome<TcpStream> {
    let stream = TcpStream::connect(("127.0.0.1", port))?;
    stream.set_read_timeout(Some(2 * PATIENCE))?;
    stream.set_nodelay(true)?;
    Ok(stream)
}

fn http(port: u16, name: &str) -> Outcome {
    let mut stream = connect(port)?;
    let headers =
        format!("Host: localhost\r\nAccept: text/plain\r\nAuthorization: Bearer {SECRET}");
    let request = format!("GET /v1/ids/{name}?count={BATCH} HTTP/1.0\r\n{headers}\r\n\r\n");
    stream.write_all(request.as_bytes())?;
    let reply = std::io::read_to_string(stream)?;
    match reply.split_once("\r\n\r\n") {
        Some((head, body)) if head.starts_with("HTTP/1.1 200") && body.ends_with('\n') => {
            Ok(body.lines().map(str::parse).collect::<Result<_, _>>()?)
        }
        _ => Err(reply.into()),
    }
}

fn resp(port: u16, name: &'static str) -> Caller {
    let ask = |stream: &mut BufReader<TcpStream>, verb: &str, word: &str| -> Outcome<String> {
        let command = format!("*2\r\n$4\r\n{verb}\r\n${}\r\n{word}\r\n", word.len());
        stream.get_mut().write_all(command.as_bytes())?;
        Ok(stream.lines().next().ok_or("the connection was closed")??)
    };
    let mut kept = None;
    Box::new(move || {
        let mut stream = match kept.take() {
            Some(stream) => stream,
            None => {
                let mut stream = BufReader::new(connect(port)?);
                ask(&mut stream, "AUTH", SECRET)?;
                stream
            }
        };
        let reply = ask(&mut stream, "INCR", name)?;
        let id = reply.strip_prefix(':').ok_or(&*reply)?.parse()?;
        kept = Some(stream);
        Ok(vec![id])
    })
}

#[derive(Message)]
struct NextIdsRequest {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(uint32, tag = "2")]
    count: u32,
}

#[derive(Message)]
struct NextIdsResponse {
    #[prost(uint64, repeated, tag = "1")]
    ids: Vec<u64>,
}

fn grpc(port: u16, name: &'static str) -> Caller {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let mut kept = None;
    Box::new(move || {
        runtime.block_on(async {
            let client = match kept.take() {
                Some(client) => client,
                None => {
                    let stream = tokio::net::TcpStream::connect(("127.0.0.1", port)).await?;
                    stream.set_nodelay(true)?;
                    let (client, connection) = h2::client::handshake(stream).await?;
                    tokio::spawn(connection);
                    client
                }
            };
            let ids = next_ids(client.clone().ready().await?, name).await?;
            kept = Some(client);
            Ok(ids)
        })
    })
}

async fn next_ids(mut client: SendRequest<Bytes>, name: &str) -> Outcome {
    let request = Request::post("http://localhost/snowmint.v1.Snowmint/NextIds")
        .header("content-type", "application/grpc")
        .header("te", "trailers")
        .header("authorization", format!("Bearer {SECRET}"));
    let (response, mut sender) = client.send_request(request.body(())?, false)?;
    let message = NextIdsRequest { name: name.into(), count: BATCH }.encode_to_vec();
    let length = (message.len() as u32).to_be_bytes();
    sender.send_data([&[0], &length[..], &message].concat().into(), true)?;

    let (head, mut body) = response.await?.into_parts();
    let mut framed = Vec::new();
    while let Some(part) = body.data().await.transpose()? {
        body.flow_control().release_capacity(part.len())?;
        framed.extend(part);
    }
    match body.trailers().await? {
        Some(trailers) if trailers["grpc-status"] == "0" => {
            Ok(NextIdsResponse::decode(&framed[5..])?.ids)
        }
        trailers => Err(format!("{head:?} {trailers:?}").into()),
    }
}

fn open_remote(port: u16) -> snowmint::Result<Mint> {
    let settings = Settings::new().max_wait(PATIENCE).start_timeout(PATIENCE);
    Mint::open_with(&format!("http://{SECRET}@127.0.0.1:{port}"), settings)
}

fn draw(mint: &Mint, name: &str) -> Outcome {
    let mut ids = [Id::default(); BATCH as usize];
    mint.generator(name)?.fill(&mut ids)?;
    Ok(ids.map(Id::as_u64).into())
}
