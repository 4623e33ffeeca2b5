//! A loopback TCP proxy that is slow, silent or treacherous on request.

use std::{
    io::{Read, Write},
    net::{Shutdown, TcpListener, TcpStream},
    sync::{
        Arc, Weak,
        atomic::{AtomicBool, Ordering::SeqCst},
        mpsc,
    },
    thread,
    time::{Duration, Instant},
};

use parking_lot::Mutex;

/// Stands between clients and a server. Dropping it closes its port and all of its connections.
pub struct Proxy {
    port: u16,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    server_port: u16,
    delay: Duration,
    is_black_hole: bool,
    is_closed: bool,
    /// The reply to the next request that holds these bytes is lost.
    doomed_request: Option<Vec<u8>>,
    accepted: usize,
    links: Vec<Weak<Link>>,
}

/// A client's connection, and the one made for it to the server.
struct Link {
    client: TcpStream,
    server: TcpStream,
    is_silent: AtomicBool,
    loses_reply: AtomicBool,
}

impl Proxy {
    /// Listens on a new port of 127.0.0.1, and forwards to `server_port` there.
    pub fn to(server_port: u16) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("binding the proxy's port");
        let port = listener.local_addr().expect("reading the proxy's port").port();
        let state = Arc::new(Mutex::new(State { server_port, ..State::default() }));
        let shared = Arc::clone(&state);
        thread::spawn(move || accept(&listener, &shared));
        Self { port, state }
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// A URL of the server, changed to lead through this proxy.
    pub fn reroute(&self, url: &str) -> String {
        let direct = format!("127.0.0.1:{}", self.state.lock().server_port);
        assert!(url.contains(&direct), "{url} does not name {direct}");
        url.replace(&direct, &format!("127.0.0.1:{}", self.port))
    }

    /// Leads new connections to another server, as a managed database's address does after a
    /// fail-over. Open ones stay with the old server until they are [`cut`](Self::cut).
    pub fn point_at(&self, server_port: u16) {
        self.state.lock().server_port = server_port;
    }

    /// Adds this much to each round trip from now on.
    pub fn delay(&self, delay: Duration) {
        self.state.lock().delay = delay;
    }

    /// Swallows all traffic, on open connections for good and on new ones until [`heal`](Self::heal).
    pub fn black_hole(&self) {
        let mut state = self.state.lock();
        state.is_black_hole = true;
        for link in state.links.iter().filter_map(Weak::upgrade) {
            link.is_silent.store(true, SeqCst);
        }
    }

    /// Lets new connections through again. Silenced ones stay so, as behind a firewall that forgot them.
    pub fn heal(&self) {
        self.state.lock().is_black_hole = false;
    }

    /// Closes every open connection.
    pub fn cut(&self) {
        self.state.lock().links.iter().filter_map(Weak::upgrade).for_each(|link| link.cut());
    }

    /// Forwards the next request that contains `text`, and cuts its connection when the server
    /// answers. So the store commits, and the client never learns of it.
    pub fn lose_reply_to(&self, text: &str) {
        assert!(!text.is_empty(), "give some text of the request");
        self.state.lock().doomed_request = Some(text.as_bytes().to_vec());
    }

    /// How many connections clients have made in all.
    pub fn connections_made(&self) -> usize {
        self.state.lock().accepted
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.state.lock().is_closed = true;
        self.cut();
        // Wakes the listener, so that it sees that it is closed.
        let _ = TcpStream::connect(("127.0.0.1", self.port));
    }
}

impl Link {
    fn cut(&self) {
        let _ = self.client.shutdown(Shutdown::Both);
        let _ = self.server.shutdown(Shutdown::Both);
    }
}

fn accept(listener: &TcpListener, shared: &Arc<Mutex<State>>) {
    for client in listener.incoming().flatten() {
        let mut state = shared.lock();
        if state.is_closed {
            return;
        }
        state.accepted += 1;
        let Ok(server) = TcpStream::connect(("127.0.0.1", state.server_port)) else { continue };
        let _ = client.set_nodelay(true).and(server.set_nodelay(true));
        let is_silent = state.is_black_hole.into();
        let link = Arc::new(Link { client, server, is_silent, loses_reply: false.into() });
        state.links.retain(|link| link.strong_count() > 0);
        state.links.push(Arc::downgrade(&link));
        for forward in [forward_requests, forward_replies] {
            let (link, shared) = (Arc::clone(&link), Arc::clone(shared));
            thread::spawn(move || forward(&link, &shared));
        }
    }
}

fn forward_requests(link: &Link, state: &Mutex<State>) {
    // Requests wait in a queue, so that those sent together are delayed once, not once each.
    let (queue, due_requests) = mpsc::channel::<(Instant, Vec<u8>)>();
    thread::scope(|scope| {
        scope.spawn(|| {
            for (due, request) in due_requests {
                thread::sleep(due.saturating_duration_since(Instant::now()));
                let is_doomed =
                    |text: &mut Vec<u8>| request.windows(text.len()).any(|part| part == text);
                if state.lock().doomed_request.take_if(is_doomed).is_some() {
                    link.loses_reply.store(true, SeqCst);
                }
                let _ = (&link.server).write_all(&request);
            }
        });
        for request in chunks(&link.client).filter(|_| !link.is_silent.load(SeqCst)) {
            let _ = queue.send((Instant::now() + state.lock().delay, request));
        }
        drop(queue);
    });
    link.cut();
}

fn forward_replies(link: &Link, _: &Mutex<State>) {
    for reply in chunks(&link.server).filter(|_| !link.is_silent.load(SeqCst)) {
        if link.loses_reply.load(SeqCst) || (&link.client).write_all(&reply).is_err() {
            break;
        }
    }
    // A black hole hides even that the server has gone.
    if !link.is_silent.load(SeqCst) {
        link.cut();
    }
}

/// What arrives on a stream, until it ends.
fn chunks(mut stream: &TcpStream) -> impl Iterator<Item = Vec<u8>> {
    let mut buffer = vec![0; 1 << 16];
    std::iter::from_fn(move || {
        let length = stream.read(&mut buffer).ok().filter(|&length| length > 0)?;
        Some(buffer[..length].to_vec())
    })
}
