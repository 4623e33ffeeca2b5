//! HTTP requests on a timetable, and connections that are only held open.

use std::{
    collections::VecDeque,
    io::{ErrorKind, Read, Write},
    net::TcpStream,
    thread,
    time::{Duration, Instant},
};

use crate::measure::quantile;

const CONNECTIONS: usize = 64;
/// A shorter sleep would overshoot, and that would count as the server's delay.
const SHORTEST_SLEEP: Duration = Duration::from_micros(150);
const PATIENCE: Duration = Duration::from_secs(10);

struct Connection {
    stream: TcpStream,
    /// When each unanswered request was due.
    waiting: VecDeque<Instant>,
}

fn request(path: &str) -> Vec<u8> {
    format!("GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n").into()
}

/// A reply with IDs has one `]`, near its end, and a refusal has none.
fn replies_in(bytes: &[u8]) -> usize {
    bytes.iter().filter(|&&byte| byte == b']').count()
}

/// Sends requests when they are due, whether or not earlier ones were answered, and times each from
/// then. Prints the rate reached, and p50, p99, p99.9 and the longest in microseconds.
pub fn open_loop(address: &str, path: &str, per_second: u32, seconds: u32) {
    let connect = |_| {
        let stream = TcpStream::connect(address).unwrap();
        stream.set_nodelay(true).and_then(|()| stream.set_nonblocking(true)).unwrap();
        Connection { stream, waiting: VecDeque::new() }
    };
    let mut connections: Vec<_> = (0..CONNECTIONS).map(connect).collect();
    let (request, count) = (request(path), (per_second * seconds) as usize);
    let (mut latencies, mut buffer) = (Vec::with_capacity(count), vec![0; 1 << 16]);
    let (began, mut sent) = (Instant::now(), 0);
    let due = |index: usize| began + Duration::from_secs(index as u64) / per_second;

    while latencies.len() < count {
        let now = Instant::now();
        // A burst that is overdue goes out in parts, so that replies are read meanwhile.
        for index in (sent..count).take(CONNECTIONS).take_while(|&index| due(index) <= now) {
            let connection = &mut connections[index % CONNECTIONS];
            connection.stream.write_all(&request).expect("the server does not keep up");
            connection.waiting.push_back(due(index));
            sent += 1;
        }
        for Connection { stream, waiting } in &mut connections {
            let Some(&oldest) = waiting.front() else { continue };
            assert!(now < oldest + PATIENCE, "a request was refused, or got no reply");
            match stream.read(&mut buffer) {
                Err(cause) if cause.kind() == ErrorKind::WouldBlock => {}
                read => {
                    let answered = waiting.drain(..replies_in(&buffer[..read.unwrap()]));
                    latencies.extend(answered.map(|due| due.elapsed().as_micros() as u64));
                }
            }
        }
        let pause = due(sent).saturating_duration_since(Instant::now());
        if latencies.len() == sent && pause > SHORTEST_SLEEP {
            thread::sleep(pause - SHORTEST_SLEEP / 2);
        }
    }
    let rate = count as f64 / began.elapsed().as_secs_f64();
    latencies.sort_unstable();
    let [p50, p99, p999, most] = [0.5, 0.99, 0.999, 1.0].map(|share| quantile(&latencies, share));
    println!("{rate:.0} {p50} {p99} {p999} {most}");
}

/// Opens connections, draws an ID on each, prints a line, and keeps them open for a while.
pub fn hold(address: &str, path: &str, count: u32, seconds: u32) {
    let open = |_| {
        let mut stream = TcpStream::connect(address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.write_all(&request(path)).unwrap();
        let mut reply = [0; 1024];
        let length = stream.read(&mut reply).unwrap();
        assert_eq!(replies_in(&reply[..length]), 1, "{}", String::from_utf8_lossy(&reply));
        stream
    };
    let streams: Vec<_> = (0..count).map(open).collect();
    println!("{} connections are open", streams.len());
    thread::sleep(Duration::from_secs(seconds.into()));
}
