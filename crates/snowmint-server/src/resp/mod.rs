//! The Redis protocol, for code that takes its IDs from `INCR`.

mod command;
mod parse;
mod replies;
mod session;

use std::{
    future::poll_fn,
    io,
    pin::{Pin, pin},
    sync::Arc,
    task::{Context, Poll, ready},
};

use replies::Replies;
use session::Session;
use tokio::{
    io::{AsyncRead, AsyncWrite, AsyncWriteExt, ReadBuf},
    time::timeout,
};

use crate::{
    limits::MAX_PIPELINE_BYTES,
    listener::Adapter,
    metrics::Protocol,
    net::{Overdue, Socket},
    refusal::Refusal,
    service::{Phase, Service},
};

/// A connection's buffers start small, and grow to this for a client that pipelines.
const LARGE_BUFFER: usize = 64 * 1024;
const SMALL_BUFFER: usize = 512;

pub(crate) struct Resp {
    service: Arc<Service>,
}

impl Resp {
    pub fn new(service: Arc<Service>) -> Self {
        Self { service }
    }
}

impl Adapter for Resp {
    const PROTOCOL: Protocol = Protocol::Resp;

    async fn serve(self: Arc<Self>, socket: Socket) {
        let (service, activity) = (&*self.service, socket.activity.clone());
        let mut overdue = pin!(activity.overdue(service.timeouts));
        let mut closing = pin!(service.reaches(Phase::Closing));
        let mut session = Session::new(service);
        let mut connection =
            Connection { socket, input: vec![0; SMALL_BUFFER], received: 0, sent: 0 };
        while !session.is_over && service.phase() != Phase::Closing {
            let exchange =
                poll_fn(|context| connection.poll_exchange(context, &mut session.replies.bytes));
            tokio::select! {
                biased;
                read = exchange => match read {
                    Ok(0) => break,
                    Ok(_) => {}
                    Err(_) => return,
                },
                () = &mut closing => break,
                awaited = &mut overdue => match awaited {
                    Overdue::NextRequest => break,
                    Overdue::RestOfRequest => {
                        session.refuse(&Refusal::too_slow(service.timeouts.client));
                        break;
                    }
                    Overdue::ReadingOfReply => return,
                },
            }
            let answered = session.run(&connection.input[..connection.received]).await;
            if answered > 0 {
                activity.note_request();
            }
            connection.consume(answered);
        }
        let unsent = &session.replies.bytes[connection.sent..];
        if let Ok(Ok(())) =
            timeout(service.timeouts.client, connection.socket.write_all(unsent)).await
        {
            connection.socket.close(b"").await;
        }
    }

    fn closing_reply(refusal: &Refusal) -> Vec<u8> {
        let mut replies = Replies::default();
        replies.error(refusal.reason.redis_word(), refusal);
        replies.bytes
    }
}

struct Connection {
    socket: Socket,
    input: Vec<u8>,
    /// How much of `input` is filled.
    received: usize,
    /// How much of the session's replies has been written.
    sent: usize,
}

impl Connection {
    /// Writes the replies, all in one call if the socket has room, and waits for more input.
    ///
    /// Many clients write a whole pipeline before they read, so reading goes on while writing is
    /// blocked, up to a limit.
    fn poll_exchange(
        &mut self,
        context: &mut Context<'_>,
        replies: &mut Vec<u8>,
    ) -> Poll<io::Result<usize>> {
        if self.poll_send(context, replies)?.is_ready() || self.sent >= MAX_PIPELINE_BYTES {
            replies.drain(..self.sent);
            replies.shrink_to(LARGE_BUFFER);
            self.sent = 0;
        }
        if replies.len() - self.sent >= MAX_PIPELINE_BYTES {
            return Poll::Pending;
        }
        let mut free = ReadBuf::new(&mut self.input[self.received..]);
        ready!(Pin::new(&mut self.socket).poll_read(context, &mut free))?;
        let read = free.filled().len();
        self.received += read;
        Poll::Ready(Ok(read))
    }

    fn poll_send(&mut self, context: &mut Context<'_>, replies: &[u8]) -> Poll<io::Result<()>> {
        while self.sent < replies.len() {
            match ready!(Pin::new(&mut self.socket).poll_write(context, &replies[self.sent..]))? {
                0 => return Poll::Ready(Err(io::ErrorKind::WriteZero.into())),
                written => self.sent += written,
            }
        }
        Pin::new(&mut self.socket).poll_flush(context)
    }

    fn consume(&mut self, answered: usize) {
        if self.received == self.input.len() {
            self.input.resize(LARGE_BUFFER.min(self.input.len() * 4), 0);
        }
        self.input.copy_within(answered..self.received, 0);
        self.received -= answered;
    }
}
