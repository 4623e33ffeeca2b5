//! One Redis client's bytes, in and out.

use std::{
    io,
    pin::Pin,
    task::{Context, Poll, ready},
};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use super::{patience::Patience, session::Session};
use crate::{limits::MAX_PIPELINE_BYTES, net::Socket};

/// A connection's buffers start small, and grow to this for a client that pipelines.
const LARGE_BUFFER: usize = 64 * 1024;
const SMALL_BUFFER: usize = 512;

pub(super) struct Connection {
    pub socket: Socket,
    input: Vec<u8>,
    /// How much of `input` is filled.
    received: usize,
    /// Whether that may hold whole commands, which were put off until the replies had been sent.
    has_commands: bool,
    /// How much of the session's replies has been written.
    pub sent: usize,
}

impl Connection {
    pub fn new(socket: Socket) -> Self {
        Self { socket, input: vec![0; SMALL_BUFFER], received: 0, has_commands: false, sent: 0 }
    }

    pub fn input(&self) -> &[u8] {
        &self.input[..self.received]
    }

    /// Writes the replies, all in one call if the socket has room, and waits for more input. Returns
    /// whether there is any.
    ///
    /// Many clients write a whole pipeline before they read, so reading goes on while writing is
    /// blocked, up to a limit.
    pub fn poll_exchange(
        &mut self,
        context: &mut Context<'_>,
        session: &mut Session,
    ) -> Poll<io::Result<bool>> {
        // Only what was sent before the client saw these replies belongs to their pipeline.
        if session.patience.has_waited() && !self.has_commands {
            self.has_commands = matches!(self.poll_receive(context)?, Poll::Ready(true));
            if self.received == 0 {
                session.patience = Patience::default();
            }
        }
        let replies = &mut session.replies.bytes;
        let is_blocked = self.poll_send(context, replies)?.is_pending();
        if self.sent >= replies.len() / 2 {
            replies.drain(..self.sent);
            replies.shrink_to(LARGE_BUFFER);
            self.sent = 0;
        }
        let is_full = replies.len() - self.sent >= MAX_PIPELINE_BYTES;
        if (session.make_room(0).is_err() || is_full) && is_blocked {
            return Poll::Pending;
        }
        if self.has_commands { Poll::Ready(Ok(true)) } else { self.poll_receive(context) }
    }

    fn poll_receive(&mut self, context: &mut Context<'_>) -> Poll<io::Result<bool>> {
        let mut free = ReadBuf::new(&mut self.input[self.received..]);
        ready!(Pin::new(&mut self.socket).poll_read(context, &mut free))?;
        let read = free.filled().len();
        self.received += read;
        Poll::Ready(Ok(read > 0))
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

    /// Drops the input that was answered. `has_commands` says that the session stopped early.
    pub fn consume(&mut self, answered: usize, has_commands: bool) {
        if self.received == self.input.len() {
            self.input.resize(LARGE_BUFFER.min(self.input.len() * 4), 0);
        }
        self.input.copy_within(answered..self.received, 0);
        self.received -= answered;
        self.has_commands = has_commands;
    }
}
