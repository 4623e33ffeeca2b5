//! A connection that notices when its client is slow or gone.
//!
//! No timer is set for a request, to keep requests cheap. Reads and writes set flags
//! instead, and one slow timer for the whole connection checks them.

use std::{
    io::{self, IoSlice},
    pin::{Pin, pin},
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
    task::{Context, Poll, Waker},
    time::Duration,
};

use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, Interest, ReadBuf},
    net::TcpStream,
    time::{sleep, timeout},
};
use tokio_rustls::server::TlsStream;

use super::Backlog;

/// How long a closing connection is read from. Closing with unread input would reset it, and the
/// client could lose the last reply.
const LINGER: Duration = Duration::from_millis(250);
/// Up to this size a reply is copied into one piece, since `send` costs the kernel less than `writev`.
const SMALL_REPLY: usize = 512;

pub(crate) trait Stream: AsyncRead + AsyncWrite + Send + Sync + Unpin {
    fn tcp(&self) -> &TcpStream;
}

impl Stream for TcpStream {
    fn tcp(&self) -> &TcpStream {
        self
    }
}

impl Stream for TlsStream<TcpStream> {
    fn tcp(&self) -> &TcpStream {
        self.get_ref().0
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Timeouts {
    pub client: Duration,
    pub idle: Duration,
}

pub(crate) struct Socket {
    stream: Box<dyn Stream>,
    pub activity: Arc<Activity>,
    pub is_http2: bool,
}

#[derive(Default)]
pub(crate) struct Activity {
    begun: AtomicU64,
    finished: AtomicU64,
    has_unanswered_input: AtomicBool,
    is_write_blocked: AtomicBool,
    /// In two counts. New replies join one while the other empties, which shows one that is stuck
    /// among others that move.
    unsent_replies: [AtomicU64; 2],
    joins_second: AtomicBool,
    is_hang_up_watched: AtomicBool,
    has_hung_up: AtomicBool,
    pub backlog: Backlog,
}

/// What a client has kept the server waiting for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Overdue {
    NextRequest,
    RestOfRequest,
    ReadingOfReply,
}

/// While this lives, the client is waiting for the server, and no time-out runs.
pub(crate) struct Serving<'a>(&'a Activity);

impl Drop for Serving<'_> {
    fn drop(&mut self) {
        self.0.finished.fetch_add(1, Relaxed);
    }
}

/// While this lives, a reply is waiting to be read. HTTP/2 can hold one back without ever blocking
/// the socket.
pub(crate) struct Unsent(Arc<Activity>, usize);

impl Drop for Unsent {
    fn drop(&mut self) {
        self.0.unsent_replies[self.1].fetch_sub(1, Relaxed);
    }
}

impl Activity {
    pub fn unsent(self: Arc<Self>) -> Unsent {
        let count = usize::from(self.joins_second.load(Relaxed));
        self.unsent_replies[count].fetch_add(1, Relaxed);
        Unsent(self, count)
    }

    /// [`Socket::has_hung_up`], for a socket that hyper holds. The socket looks when it is next
    /// flushed, as it is whenever the connection wakes, so the answer comes one call late.
    pub fn has_hung_up(&self) -> bool {
        self.is_hang_up_watched.store(true, Relaxed);
        self.has_hung_up.load(Relaxed)
    }

    pub fn serving(&self) -> Serving<'_> {
        self.begun.fetch_add(1, Relaxed);
        Serving(self)
    }

    /// Restarts the time-outs, for a protocol that does not poll [`overdue`](Self::overdue) while
    /// it serves a request.
    pub fn note_request(&self) {
        drop(self.serving());
    }

    /// Returns once the client has exceeded a time-out. It polls, so it may be late by up to half
    /// of the shorter time-out.
    pub async fn overdue(&self, timeouts: Timeouts) -> Overdue {
        let interval = timeouts.client.min(timeouts.idle) / 4;
        let (mut last_seen, mut waited, mut unread) = (None, Duration::ZERO, Duration::ZERO);
        loop {
            sleep(interval).await;
            let older = !self.joins_second.load(Relaxed);
            unread += interval;
            if self.unsent_replies[usize::from(older)].load(Relaxed) == 0 {
                self.joins_second.store(older, Relaxed);
                unread = Duration::ZERO;
            } else if unread >= timeouts.client {
                return Overdue::ReadingOfReply;
            }
            let is_sending = self.is_write_blocked.load(Relaxed)
                || self.unsent_replies.iter().any(|count| count.load(Relaxed) > 0);
            let (awaited, limit) = if is_sending {
                (Overdue::ReadingOfReply, timeouts.client)
            } else if self.has_unanswered_input.load(Relaxed) {
                (Overdue::RestOfRequest, timeouts.client)
            } else {
                (Overdue::NextRequest, timeouts.idle)
            };
            let finished = self.finished.load(Relaxed);
            let seen = (self.begun.load(Relaxed) == finished).then_some((finished, awaited));
            waited = if seen.is_some() && seen == last_seen {
                waited + interval
            } else {
                Duration::ZERO
            };
            if waited >= limit {
                return awaited;
            }
            last_seen = seen;
        }
    }
}

impl Socket {
    pub fn new(stream: impl Stream + 'static, is_http2: bool) -> Self {
        Self { stream: Box::new(stream), activity: Arc::default(), is_http2 }
    }

    /// Whether the client has closed its side, even behind input that has not been read.
    pub fn has_hung_up(&self) -> bool {
        let readiness = pin!(self.stream.tcp().ready(Interest::READABLE));
        match readiness.poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(Ok(readiness)) => readiness.is_read_closed(),
            Poll::Ready(Err(_)) => true,
            Poll::Pending => false,
        }
    }

    /// Sends `last_reply`, which may be empty, and closes.
    pub async fn close(mut self, last_reply: &[u8]) {
        let close = async {
            self.stream.write_all(last_reply).await?;
            self.stream.shutdown().await?;
            let mut ignored = vec![0; 4096];
            while self.stream.read(&mut ignored).await? > 0 {}
            io::Result::Ok(())
        };
        _ = timeout(LINGER, close).await;
    }

    fn mark_write<T>(&self, outcome: Poll<T>) -> Poll<T> {
        self.activity.has_unanswered_input.store(false, Relaxed);
        self.activity.is_write_blocked.store(outcome.is_pending(), Relaxed);
        outcome
    }
}

impl AsyncRead for Socket {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let outcome = Pin::new(&mut self.stream).poll_read(context, buffer);
        // Some HTTP/2 frames need no answer, so there input does not show that a request has begun.
        if outcome.is_ready() && !self.is_http2 {
            self.activity.has_unanswered_input.store(true, Relaxed);
        }
        outcome
    }
}

impl AsyncWrite for Socket {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        let outcome = Pin::new(&mut self.stream).poll_write(context, bytes);
        self.mark_write(outcome)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        if let [head, body] = slices
            && head.len() + body.len() <= SMALL_REPLY
        {
            let (mut reply, len) = ([0; SMALL_REPLY], head.len() + body.len());
            reply[..head.len()].copy_from_slice(head);
            reply[head.len()..len].copy_from_slice(body);
            return self.poll_write(context, &reply[..len]);
        }
        let outcome = Pin::new(&mut self.stream).poll_write_vectored(context, slices);
        self.mark_write(outcome)
    }

    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        let outcome = Pin::new(&mut self.stream).poll_flush(context);
        if self.activity.is_hang_up_watched.load(Relaxed) {
            self.activity.is_hang_up_watched.store(false, Relaxed);
            self.activity.has_hung_up.store(self.has_hung_up(), Relaxed);
        }
        // TLS buffers what it cannot send yet, so a client that does not read blocks the flush.
        self.activity.is_write_blocked.store(outcome.is_pending(), Relaxed);
        outcome
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
