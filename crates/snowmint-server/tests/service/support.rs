use std::{
    collections::HashMap,
    fs,
    io::{self, BufRead, BufReader, Read, Write},
    net::{SocketAddr, TcpStream},
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use serde_json::Value;
use snowmint::{
    __private::{
        MintExt,
        store::{MemoryStore, Store},
    },
    Definition, Mint, Settings,
};
use snowmint_server::{Options, Server};
use tempfile::TempDir;

use crate::faults::{Clock, FaultyStore};

/// Only a broken test waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

pub const SHOP: &str = "shop-secret-0123456789";
pub const OTHER: &str = "other-secret-0123456789";
pub const ADMIN: &str = "admin-secret-0123456789";
pub const SLOW: &str = "slow-secret-0123456789";

/// A server with `default`, the segment namespace `orders` and the counter `invoices`.
pub struct Node {
    pub server: Server,
    pub mint: Mint,
    pub store: Arc<FaultyStore>,
    pub clock: Arc<Clock>,
    pub folder: TempDir,
}

impl Node {
    pub fn start() -> Self {
        Self::with(|_| {})
    }

    pub fn with(change: impl FnOnce(&mut Options)) -> Self {
        Self::build(&[], |options, _| change(options))
    }

    pub fn with_tokens() -> Self {
        let entry =
            |name, secret, rest| format!("[[token]]\nname='{name}'\nsecret='{secret}'\n{rest}\n");
        let tokens = [
            entry("shop", SHOP, "namespaces=['orders']\nscopes=['draw']"),
            entry("admin", ADMIN, "namespaces=['*']\nscopes=['admin']"),
            entry("slow", SLOW, "namespaces=['*']\nscopes=['draw']\nrate=10"),
        ];
        Self::build(&[], |options, folder| {
            let path = options.tokens.insert(folder.path().join("tokens.toml"));
            fs::write(path, tokens.concat()).unwrap();
        })
    }

    /// With two tokens, `SHOP` and `OTHER`, that may draw from every namespace, and one thread. Once
    /// that has answered a request, it has read all earlier ones.
    pub fn with_neighbours(settings: &[(&str, &str)]) -> Self {
        let entry = |secret| {
            format!("[[token]]\nname='n'\nsecret='{secret}'\nnamespaces=['*']\nscopes=['draw']\n")
        };
        Self::build(settings, |options, folder| {
            (options.threads, options.client_timeout) = (1.try_into().unwrap(), PATIENCE);
            let path = options.tokens.insert(folder.path().join("tokens.toml"));
            fs::write(path, [SHOP, OTHER].map(entry).concat()).unwrap();
        })
    }

    pub fn build(settings: &[(&str, &str)], change: impl FnOnce(&mut Options, &TempDir)) -> Self {
        Self::build_on(None, settings, change)
    }

    /// Serials need a store that has generations, as the faulty one has not. So `store` is idle.
    pub fn for_serials(change: impl FnOnce(&mut Options, &TempDir)) -> Self {
        Self::build_on(Some(Arc::new(MemoryStore::default())), &[], change)
    }

    fn build_on(
        sound: Option<Arc<dyn Store>>,
        settings: &[(&str, &str)],
        change: impl FnOnce(&mut Options, &TempDir),
    ) -> Self {
        let (store, clock) = (Arc::new(FaultyStore::default()), Arc::new(Clock::default()));
        let mut chosen = Settings::default();
        settings.iter().for_each(|(key, value)| chosen.set(key, value).unwrap());
        let opened = std::future::ready(Ok(sound.unwrap_or(store.clone())));
        let mint = block_on(Mint::open_threaded(opened, clock.clone(), chosen)).unwrap();
        mint.create("orders", Definition::segment()).unwrap();
        mint.create("invoices", Definition::counter()).unwrap();

        let any_port = "127.0.0.1:0".parse().unwrap();
        let mut options =
            Options { listen: any_port, resp_listen: Some(any_port), ..Options::default() };
        let folder = tempfile::tempdir().unwrap();
        change(&mut options, &folder);
        Self { server: Server::start(mint.clone(), &options).unwrap(), mint, store, clock, folder }
    }

    pub fn http(&self) -> Client {
        Client::to(self.server.address())
    }

    pub fn resp(&self) -> Client {
        Client::to(self.server.resp_address().unwrap())
    }

    pub fn get(&self, path: &str) -> Reply {
        self.call(&format!("GET {path}"), &[], "")
    }

    pub fn call(&self, line: &str, headers: &[&str], body: &str) -> Reply {
        self.http().call(line, headers, body)
    }

    pub fn call_as(&self, secret: &str, line: &str, body: &str) -> Reply {
        self.call(line, &[&format!("Authorization: Bearer {secret}")], body)
    }

    /// The value of one series, written as it stands on the page.
    pub fn metric(&self, series: &str) -> Option<f64> {
        let page = self.get("/metrics").body;
        page.lines()
            .find_map(|line| line.strip_prefix(&format!("snowmint_{series} "))?.parse().ok())
    }
}

pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(future)
}

pub fn rewrite(store: &dyn Store, key: &str, change: impl Fn(&str) -> String) {
    block_on(async {
        // A heartbeat may be written in between.
        loop {
            let record = store.read(&[key.to_owned()]).await.unwrap().remove(0).unwrap();
            if store
                .write(key, Some(record.version), &change(&record.body))
                .await
                .unwrap()
                .is_some()
            {
                return;
            }
        }
    });
}

#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < PATIENCE, "it never came to pass");
        thread::sleep(Duration::from_millis(20));
    }
}

/// One connection, which speaks HTTP/1.1 or the Redis protocol byte by byte.
pub struct Client<S = TcpStream>(pub BufReader<S>);

impl Client {
    pub fn to(address: SocketAddr) -> Self {
        let stream = TcpStream::connect(address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.set_write_timeout(Some(PATIENCE)).unwrap();
        Self(BufReader::new(stream))
    }
}

impl<S: Read + Write> Client<S> {
    pub fn send(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        self.0.get_mut().write_all(bytes.as_ref()).unwrap();
        self
    }

    /// Sends `requests` again and again, reading nothing, until that fails.
    pub fn flood(&mut self, requests: &str) -> io::Error {
        let started = Instant::now();
        loop {
            assert!(started.elapsed() < PATIENCE, "the server never stopped reading");
            if let Err(failure) = self.0.get_mut().write_all(requests.as_bytes()) {
                return failure;
            }
        }
    }

    pub fn line(&mut self) -> String {
        let mut line = String::new();
        self.0.read_line(&mut line).unwrap();
        line.trim_end().to_owned()
    }

    /// All that the server sends until it closes the connection.
    pub fn rest(&mut self) -> String {
        let mut rest = String::new();
        self.0.read_to_string(&mut rest).unwrap();
        rest
    }

    /// Sends a Redis command, and reads the first line of the reply.
    pub fn ask(&mut self, command: &str) -> String {
        self.send(encode(command)).line()
    }

    pub fn request(&mut self, line: &str, headers: &[&str], body: &str) -> &mut Self {
        let has_host = headers.iter().any(|header| header.starts_with("Host"));
        let host = (!has_host).then_some("Host: localhost");
        let headers: String =
            headers.iter().chain(&host).map(|header| format!("{header}\r\n")).collect();
        self.send(format!(
            "{line} HTTP/1.1\r\n{headers}Content-Length: {}\r\n\r\n{body}",
            body.len()
        ))
    }

    pub fn call(&mut self, line: &str, headers: &[&str], body: &str) -> Reply {
        self.request(line, headers, body).reply()
    }

    pub fn reply(&mut self) -> Reply {
        let status = self.line().split(' ').nth(1).unwrap().parse().unwrap();
        let mut headers = HashMap::new();
        while let Some((name, value)) = self.line().split_once(": ") {
            headers.insert(name.to_owned(), value.to_owned());
        }
        let mut body = vec![0; headers.get("content-length").map_or(0, |len| len.parse().unwrap())];
        self.0.read_exact(&mut body).unwrap();
        Reply { status, headers, body: String::from_utf8(body).unwrap() }
    }
}

/// A Redis command as client libraries send it.
pub fn encode(command: &str) -> String {
    let words: Vec<_> =
        command.split(' ').map(|word| format!("${}\r\n{word}\r\n", word.len())).collect();
    format!("*{}\r\n{}", words.len(), words.concat())
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HashMap<String, String>,
    pub body: String,
}

impl Reply {
    #[track_caller]
    pub fn json(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.body);
        serde_json::from_str(&self.body).unwrap()
    }

    #[track_caller]
    pub fn ids(&self) -> Vec<u64> {
        let ids: Vec<String> = serde_json::from_value(self.json(200)["ids"].take()).unwrap();
        ids.iter().map(|id| id.parse().unwrap()).collect()
    }

    #[track_caller]
    pub fn refused(&self, status: u16, code: &str, detail: &str) -> &Self {
        let problem = self.json(status);
        assert_eq!(self.headers["content-type"], "application/problem+json");
        assert_eq!(self.headers["cache-control"], "no-store");
        assert_eq!(self.headers.contains_key("retry-after"), matches!(status, 429 | 503));
        assert_eq!((&problem["status"], &problem["code"]), (&status.into(), &code.into()));
        assert!(problem["detail"].as_str().unwrap().contains(detail), "{problem}");
        self
    }
}
