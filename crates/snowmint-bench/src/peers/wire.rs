//! One ID a round trip, in three protocols. Real clients differ in cost by more than the servers do,
//! so each request here is one write of fixed bytes.

use std::{
    io::{Read, Write},
    net::TcpStream,
};

use crate::measure::Contender;

/// Sends `request` and reads until `is_whole`, which must also see that the reply holds an ID.
fn exchange(stream: &mut TcpStream, request: &[u8], is_whole: impl Fn(&[u8]) -> bool) {
    stream.write_all(request).unwrap();
    let (mut reply, mut length) = ([0; 1024], 0);
    while !is_whole(&reply[..length]) {
        let read = stream.read(&mut reply[length..]).unwrap_or(0);
        assert!(read > 0, "no ID in {:?}", String::from_utf8_lossy(&reply[..length]));
        length += read;
    }
}

fn connect(port: u16) -> TcpStream {
    let stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
    stream.set_read_timeout(Some(std::time::Duration::from_secs(10))).unwrap();
    stream.set_nodelay(true).unwrap();
    stream
}

pub fn http(name: &str, port: u16, path: &'static str) -> Contender<'static> {
    Contender::new(name, move || {
        let request =
            format!("GET {path} HTTP/1.1\r\nHost: localhost\r\nAccept: text/plain\r\n\r\n");
        let is_whole = |reply: &[u8]| {
            let body = str::from_utf8(reply).unwrap().split_once("\r\n\r\n").map(|parts| parts.1);
            body.is_some_and(|body| body.trim_end().parse::<u64>().is_ok())
        };
        let mut stream = connect(port);
        move || exchange(&mut stream, request.as_bytes(), is_whole)
    })
}

pub fn incr(name: &str, port: u16) -> Contender<'static> {
    Contender::new(name, move || {
        let is_whole = |reply: &[u8]| reply.starts_with(b":") && reply.ends_with(b"\r\n");
        let mut stream = connect(port);
        move || exchange(&mut stream, b"*2\r\n$4\r\nINCR\r\n$5\r\nbench\r\n", is_whole)
    })
}

/// A prepared `nextval` of the sequence `bench`.
pub fn nextval(name: &str, port: u16) -> Contender<'static> {
    const READY: &[u8] = b"Z\0\0\0\x05I";
    let message =
        |tag: &[u8], body: &[u8]| [tag, &(body.len() as u32 + 4).to_be_bytes(), body].concat();
    Contender::new(name, move || {
        let mut stream = connect(port);
        let start = message(b"", b"\0\x03\0\0user\0root\0database\0postgres\0\0");
        let sync = message(b"S", b"");
        let parse = [message(b"P", b"n\0SELECT nextval('bench')\0\0\0"), sync.clone()].concat();
        for request in [start, parse] {
            exchange(&mut stream, &request, |reply| reply.ends_with(READY));
        }
        let execute = [message(b"B", b"\0n\0\0\0\0\0\0\0"), message(b"E", &[0; 5]), sync].concat();
        let is_whole = |reply: &[u8]| reply.get(5) == Some(&b'D') && reply.ends_with(READY);
        move || exchange(&mut stream, &execute, is_whole)
    })
}
