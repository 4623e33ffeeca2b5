//! The fixed limits. docs/server.md states each of them.

use std::time::Duration;

/// IDs in one request.
pub(crate) const MAX_COUNT: u64 = 100_000;
/// An HTTP request's line and headers together.
pub(crate) const MAX_HEAD_BYTES: usize = 16 * 1024;
/// An HTTP request's body, or a gRPC message.
pub(crate) const MAX_BODY_BYTES: usize = 16 * 1024;
/// The body of a remote store's call, which may name 256 long keys.
pub(crate) const MAX_REMOTE_BODY_BYTES: usize = 64 * 1024;
/// Requests in progress on one HTTP/2 connection.
pub(crate) const MAX_STREAMS: u32 = 256;
/// One Redis command, as it is sent.
pub(crate) const MAX_COMMAND_BYTES: usize = 4096;
/// Words in one Redis command.
pub(crate) const MAX_WORDS: usize = 16;
/// Redis replies that a client has yet to read, and the commands of one transaction.
pub(crate) const MAX_PIPELINE_BYTES: usize = 4 * 1024 * 1024;
/// Errors that a Redis client gets without a token before it is closed. An error is far longer
/// than the command that causes it, so without a limit anyone could fill the server's memory.
pub(crate) const MAX_UNAUTHENTICATED_ERRORS: u32 = 100;
/// Reads that callers have the store make at once. Renewals share its connections, and must never
/// queue behind a flood of requests for unknown names.
pub(crate) const MAX_STORE_READS: usize = 4;
/// How long a caller waits for a permit to make one of those reads.
pub(crate) const MAX_STORE_READ_WAIT: Duration = Duration::from_secs(5);
/// How long requests in progress may take to finish once the listeners have closed.
pub(crate) const DRAIN_TIMEOUT: Duration = Duration::from_secs(10);
