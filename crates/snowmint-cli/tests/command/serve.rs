use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    thread,
    time::Duration,
};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::support::{Running, User, worker_of};

const SECRET: &str = "a-secret-of-enough-length";

struct Server {
    process: Running,
    address: String,
}

impl Server {
    fn start(user: &User, flags: &str) -> Self {
        let mut process = user.start(&format!("serve --listen localhost:0 {flags}"));
        let address =
            process.line().trim().strip_prefix("listening on http://").unwrap().to_owned();
        Self { process, address }
    }

    /// The status and the body.
    fn call(&self, line: &str) -> (u16, String) {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        let request = format!(
            "{line} HTTP/1.0\r\nAccept: text/plain\r\nAuthorization: Bearer {SECRET}\r\n\r\n"
        );
        stream.write_all(request.as_bytes()).unwrap();
        let mut reply = String::new();
        stream.read_to_string(&mut reply).unwrap();
        (reply[9..12].parse().unwrap(), reply.split_once("\r\n\r\n").unwrap().1.to_owned())
    }

    fn id(&self) -> u64 {
        self.call("GET /v1/ids/default").1.trim().parse().unwrap()
    }

    /// Sends `signal`, and waits until `line` gets `status`.
    fn signal_until(&self, signal: Signal, line: &str, status: u16) {
        kill_process(Pid::from_child(&self.process.child), signal).unwrap();
        let mut tries = (0..3000).inspect(|_| thread::sleep(Duration::from_millis(20)));
        assert!(tries.any(|_| self.call(line).0 == status));
    }

    /// Stops it cleanly, and returns its log.
    fn stop(mut self, signal: Signal) -> String {
        assert!(self.process.stop(signal).success());
        std::io::read_to_string(self.process.child.stderr.take().unwrap()).unwrap()
    }
}

fn tokens(name: &str, secret: &str) -> String {
    format!(
        "[[token]]\nname = {name:?}\nsecret = {secret:?}\nnamespaces = ['*']\nscopes = ['draw', 'admin']"
    )
}

#[test]
fn serves_with_no_set_up_and_releases_its_slot_when_told_to_stop() {
    let user = User::new();
    for signal in [Signal::TERM, Signal::INT] {
        let server = Server::start(&user, "");
        let id = server.id();
        assert_eq!(user.holders().len(), 1);
        server.stop(signal);
        assert_eq!(user.holders(), Vec::<String>::new());
        assert!(user.run("next").ids()[0] > id);
    }
}

#[test]
fn three_servers_with_the_same_settings_get_three_workers() {
    let user = User::new();
    let servers = [(); 3].map(|()| Server::start(&user, ""));
    assert_eq!(servers.each_ref().map(|server| worker_of(server.id())), [0, 1, 2]);
}

#[test]
fn sigterm_turns_readiness_off_while_ids_are_still_served() {
    let user = User::new();
    let server = Server::start(&user, "--drain-delay 1h");
    server.signal_until(Signal::TERM, "GET /readyz", 503);
    assert!(server.id() > 0);
    server.stop(Signal::TERM);
}

#[test]
fn while_the_store_is_down_it_is_alive_and_obeys_signals() {
    let user = User::new();
    user.save("tokens.toml", tokens("old", "another-secret-altogether"));
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut process = user.start(&format!(
        "serve --listen 127.0.0.1:0 --tokens tokens.toml --start-timeout forever \
         --store postgres://ids@{}/ids",
        silent.local_addr().unwrap()
    ));
    let mut log = BufReader::new(process.child.stderr.as_mut().unwrap()).lines();
    let address =
        log.find_map(|line| Some(line.ok()?.split_once("alive on ")?.1.split_once(',')?.0.into()));
    let server = Server { address: address.unwrap(), process };
    assert_eq!([server.call("GET /healthz").0, server.call("GET /readyz").0], [200, 503]);
    assert_eq!(server.call("GET /metrics").0, 401);
    user.save("tokens.toml", tokens("new", SECRET));
    server.signal_until(Signal::HUP, "GET /metrics", 200);
    server.stop(Signal::TERM);
}

#[test]
fn the_redis_address_is_printed_too() {
    let user = User::new();
    user.save("serve.toml", "resp-listen = '127.0.0.1:0'\nthreads = 1");
    let mut server = Server::start(&user, "--config serve.toml");
    let line = server.process.line();
    let mut stream =
        TcpStream::connect(line.trim().strip_prefix("listening on redis://").unwrap()).unwrap();
    stream.write_all(b"PING\r\nQUIT\r\n").unwrap();
    assert_eq!(std::io::read_to_string(stream).unwrap(), "+PONG\r\n+OK\r\n");
}

#[test]
fn a_store_of_its_own_is_never_served_beyond_loopback() {
    let user = User::new();
    for listen in ["--listen 0.0.0.0:0", "--listen 127.0.0.1:0 --resp-listen [::]:0"] {
        for store in ["", "--store memory:", "--store Memory://"] {
            let line = format!("serve --allow-anonymous {listen} {store}");
            user.run(&line).refused(2, "give every node the same --store");
        }
        user.run(&format!("serve {listen} --store sqlite://ids.db"))
            .refused(2, "--allow-anonymous");
    }
    assert!(!user.path("ids.db").exists() && !user.path(".local").exists());
}

#[test]
fn bad_settings_are_refused_with_their_cause() {
    let user = User::new();
    user.save("short.toml", tokens("shop", "short"));
    for (flags, cause) in [
        ("--resp-listen 6379", "--resp-listen: \"6379\" is not an address"),
        ("--threads 0", "from 1 to 1024"),
        ("--client-timeout 0", "client-timeout at 0"),
        ("--log-format xml", "text or json"),
        ("--tls-cert short.toml", "both --tls-cert and --tls-key"),
        ("--tls-cert short.toml --tls-key short.toml", "holds no certificate"),
        ("--tokens absent.toml", "cannot use absent.toml"),
        ("--tokens short.toml", "at least 16"),
        ("--tokens short.toml --allow-anonymous", "give only one"),
    ] {
        user.run(&format!("serve --listen 127.0.0.1:0 {flags}")).refused(2, cause);
    }
}

#[test]
fn a_taken_port_or_worker_stops_the_start() {
    let user = User::new();
    let first = Server::start(&user, "--worker 7");
    user.run(&format!("serve --listen {}", first.address)).refused(1, "cannot listen on");
    user.run("serve --listen 127.0.0.1:0 --worker 7").refused(1, &user.holders()[0]);
    assert_eq!(user.holders().len(), 1);
}

#[test]
fn sighup_reloads_the_tokens_and_the_log_names_them_safely() {
    let user = User::new();
    for format in ["text", "json"] {
        user.save("tokens.toml", tokens("old", "another-secret-altogether"));
        let server = Server::start(&user, &format!("--tokens tokens.toml --log-format {format}"));
        assert_eq!(server.call("GET /v1/ids/default").0, 401);
        user.save("tokens.toml", tokens("ops\nforged", SECRET));
        server.signal_until(Signal::HUP, "GET /v1/ids/default", 200);
        assert_eq!(server.call(&format!("PUT /v1/namespaces/{format}")).0, 201);

        let log = server.stop(Signal::TERM);
        let created =
            log.lines().find(|line| line.contains(&format!("namespace `{format}`"))).unwrap();
        assert!(created.contains(r"ops\nforged") && !log.contains(SECRET), "{log}");
        assert!(!log.contains('\x1b'), "{log}");
        let is_json =
            |line| serde_json::from_str::<Value>(line).is_ok_and(|it| it["message"].is_string());
        assert!(log.lines().all(|line| is_json(line) == (format == "json")), "{log}");
    }
}
