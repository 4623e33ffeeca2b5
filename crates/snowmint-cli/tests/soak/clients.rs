//! The soak's callers. Each has a token of its own, and does one round at a time.

use std::{
    error::Error,
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    time::Duration,
};

use h2::client::{Builder, ResponseFuture, SendRequest};
use hyper::{Request, body::Bytes};

const PATIENCE: Duration = Duration::from_secs(60);

pub type Outcome<T = ()> = Result<T, Box<dyn Error>>;

#[derive(Clone, Copy)]
pub struct Ports {
    pub http: u16,
    pub resp: u16,
}

pub struct Client {
    /// Also the name of its token.
    pub name: &'static str,
    pub pause: Duration,
    pub round: Box<dyn FnMut() -> Outcome + Send>,
}

fn client(
    name: &'static str,
    pause_ms: u64,
    round: impl FnMut() -> Outcome + Send + 'static,
) -> Client {
    Client { name, pause: Duration::from_millis(pause_ms), round: Box::new(round) }
}

pub fn secret(token: &str) -> String {
    format!("{token}-secret-of-enough-length")
}

/// No round of theirs may fail, and the IDs of each must rise.
pub fn well_behaved(ports: Ports) -> Vec<Client> {
    let over_http = |path: &'static str, pause_ms| {
        let (mut connection, mut last) = (Connection::to(ports.http).unwrap(), 0);
        client("good", pause_ms, move || {
            connection.expect("good", path, 200)?.lines().try_for_each(|id| rises(&mut last, id))
        })
    };
    let over_resp = |name: &'static str| {
        let (mut connection, mut last) = (Connection::logged_in(ports, "good").unwrap(), 0);
        client("good", 100, move || {
            let reply = connection.send(&format!("INCR {name}\r\n"))?.line()?;
            rises(&mut last, reply.strip_prefix(':').ok_or(&*reply)?)
        })
    };
    let on_a_new_connection = |path: &'static str, pause_ms| {
        client("good", pause_ms, move || {
            Connection::to(ports.http)?.expect("good", path, 200).map(drop)
        })
    };
    vec![
        over_http("/v1/ids/default?count=20", 100),
        over_http("/v1/ids/orders?count=20", 100),
        over_http("/v1/ids/default?count=5000", 1000),
        over_resp("default"),
        over_resp("orders"),
        on_a_new_connection("/v1/ids/orders", 250),
        on_a_new_connection("/healthz", 500),
        on_a_new_connection("/readyz", 500),
        on_a_new_connection("/metrics", 10_000),
    ]
}

fn rises(last: &mut u64, id: &str) -> Outcome {
    let (id, before) = (id.parse()?, *last);
    *last = id;
    if id > before { Ok(()) } else { Err(format!("{id} came after {before}").into()) }
}

/// A round of theirs fails only if it could not do its mischief.
pub fn ill_behaved(ports: Ports) -> Vec<Client> {
    let batch = [&[10, 4], &b"bulk"[..], &[16, 0xa0, 0x8d, 6]].concat();
    let grpc_batch = [&[0, 0, 0, 0, batch.len() as u8], &batch[..]].concat();
    let mut flooder = Http2::new(ports, "lost", 65_535);
    let mut redis_hoard = Vec::new();
    vec![
        never_reading(ports, "hoarder", "/v1/ids/bulk?count=100000", Vec::new()),
        never_reading(ports, "grpc-hoarder", "/snowmint.v1.Snowmint/NextIds", grpc_batch),
        client("redis-hoarder", 5000, move || {
            let mut connection = Connection::logged_in(ports, "redis-hoarder")?;
            connection.0.get_ref().set_write_timeout(Some(Duration::from_secs(1)))?;
            // The server may stop reading.
            _ = connection.send(&"INFO\r\n".repeat(50_000));
            redis_hoard.insert(0, connection);
            redis_hoard.truncate(4);
            Ok(())
        }),
        client("leaver", 100, move || {
            let pipeline = "INCRBY invoices 2\r\n".repeat(5);
            Connection::logged_in(ports, "leaver")?.send(&pipeline).map(drop)
        }),
        client("lost", 75, move || {
            let replies = flooder.send_many("/v1/ids/absent", &[], 40)?;
            flooder.runtime.block_on(async {
                for reply in replies {
                    reply.await?;
                }
                Ok(())
            })
        }),
        client("greedy", 500, move || {
            let path = "/v1/ids/orders?count=1000&shards=100000000&into=0";
            Connection::to(ports.http)?.expect("greedy", path, 400).map(drop)
        }),
        client("chunked", 500, move || {
            let request = format!(
                "POST /v1/ids/orders HTTP/1.1\r\nAuthorization: Bearer {}\r\n\
                 Transfer-Encoding: chunked\r\n\r\nc\r\n{{\"count\":10}}\r\n0\r\n\r\n",
                secret("chunked")
            );
            Connection::to(ports.http)?.send(&request)?.reply(400).map(drop)
        }),
    ]
}

/// Keeps five connections open, each with 256 requests and no window for a reply.
fn never_reading(ports: Ports, token: &'static str, path: &'static str, body: Vec<u8>) -> Client {
    let mut hoard = Vec::new();
    client(token, 3000, move || {
        let mut connection = Http2::new(ports, token, 0);
        let unread = connection.send_many(path, &body, 256)?;
        hoard.insert(0, (unread, connection));
        hoard.truncate(5);
        Ok(())
    })
}

struct Http2 {
    sender: SendRequest<Bytes>,
    token: &'static str,
    runtime: tokio::runtime::Runtime,
}

impl Http2 {
    fn new(ports: Ports, token: &'static str, window: u32) -> Self {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let sender = runtime.block_on(async {
            let stream = tokio::net::TcpStream::connect(("127.0.0.1", ports.http)).await.unwrap();
            stream.set_nodelay(true).unwrap();
            let handshake = Builder::new().initial_window_size(window).handshake(stream);
            let (sender, connection) = handshake.await.unwrap();
            tokio::spawn(connection);
            sender
        });
        Self { sender, token, runtime }
    }

    /// A request with a `body` is gRPC's.
    fn send_many(&mut self, path: &str, body: &[u8], count: usize) -> Outcome<Vec<ResponseFuture>> {
        self.runtime.block_on(async {
            let mut replies = Vec::new();
            for _ in 0..count {
                let request = Request::post(format!("http://localhost{path}"))
                    .header(
                        "content-type",
                        if body.is_empty() { "text/plain" } else { "application/grpc" },
                    )
                    .header("authorization", format!("Bearer {}", secret(self.token)));
                std::future::poll_fn(|context| self.sender.poll_ready(context)).await?;
                let (reply, mut stream) =
                    self.sender.send_request(request.body(())?, body.is_empty())?;
                if !body.is_empty() {
                    stream.send_data(body.to_vec().into(), true)?;
                }
                replies.push(reply);
            }
            // Lets the connection write them.
            tokio::time::sleep(Duration::from_millis(1)).await;
            Ok(replies)
        })
    }
}

/// Speaks HTTP/1.1 or the Redis protocol.
pub struct Connection(BufReader<TcpStream>);

impl Connection {
    pub fn to(port: u16) -> Outcome<Self> {
        let stream = TcpStream::connect(("127.0.0.1", port))?;
        stream.set_read_timeout(Some(PATIENCE))?;
        stream.set_nodelay(true)?;
        Ok(Self(BufReader::new(stream)))
    }

    fn logged_in(ports: Ports, token: &str) -> Outcome<Self> {
        let mut connection = Self::to(ports.resp)?;
        let reply = connection.send(&format!("AUTH {}\r\n", secret(token)))?.line()?;
        if reply == "+OK" { Ok(connection) } else { Err(reply.into()) }
    }

    /// The body of the reply to a `GET`, which must have `status`.
    pub fn expect(&mut self, token: &str, path: &str, status: u16) -> Outcome<String> {
        let headers = format!("Accept: text/plain\r\nAuthorization: Bearer {}", secret(token));
        let reply = self.send(&format!("GET {path} HTTP/1.1\r\n{headers}\r\n\r\n"))?.reply(status);
        reply.map_err(|failure| format!("{path}: {failure}").into())
    }

    fn send(&mut self, text: &str) -> Outcome<&mut Self> {
        self.0.get_mut().write_all(text.as_bytes())?;
        Ok(self)
    }

    fn line(&mut self) -> Outcome<String> {
        Ok((&mut self.0).lines().next().ok_or("the connection was closed")??)
    }

    fn reply(&mut self, status: u16) -> Outcome<String> {
        let (first_line, mut length) = (self.line()?, 0);
        while let Some((name, value)) = self.line()?.split_once(": ") {
            if name == "content-length" {
                length = value.parse()?;
            }
        }
        let body = std::io::read_to_string((&mut self.0).take(length))?;
        let is_expected = first_line.starts_with(&format!("HTTP/1.1 {status}"));
        if is_expected { Ok(body) } else { Err(format!("{first_line}: {body}").into()) }
    }
}
