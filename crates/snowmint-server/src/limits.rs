//! The fixed limits. docs/server.md states those that callers can meet.

use std::time::Duration;

/// IDs in one request.
pub(crate) const MAX_COUNT: u64 = 100_000;
/// IDs that one request converts to or from their public form. So many fit in a body.
pub(crate) const MAX_CONVERSIONS: usize = 256;
/// Numbers that one routed request uses up, with those that it skips. It is enough for the largest
/// batch in one of 1,024 shards.
pub(crate) const MAX_SPAN: u64 = 1 << 27;
/// How many seconds' worth of its token's rate one routed request may skip.
pub(crate) const MAX_SKIPPED_SECONDS: u64 = 60;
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
/// A reply of up to this size is smaller than its request's own state, and is not counted as unsent.
pub(crate) const UNCOUNTED_BYTES: usize = 256;
/// Unsent bytes that each connection may have, whatever others hold.
pub(crate) const UNSENT_ALLOWANCE: usize = 32 * 1024;
/// Unsent bytes beyond that: of one HTTP connection, of one token, and in all.
pub(crate) const MAX_UNSENT_OF_CONNECTION: usize = 8 << 20;
pub(crate) const MAX_UNSENT_OF_TOKEN: usize = 32 << 20;
pub(crate) const MAX_UNSENT: usize = 96 << 20;
/// Scopes that are remembered to exist, for tokens with `max-scopes`.
pub(crate) const MAX_ADMITTED_SCOPES: usize = 100_000;

/// Connections beyond `max-connections` on one port, which last for one probe or one error.
pub(crate) const MAX_SPARE_CONNECTIONS: usize = 64;
/// Reads that callers have the store make at once: in all, and for one token. Renewals share its
/// connections, and must never queue behind a flood of them.
pub(crate) const MAX_STORE_READS: usize = 4;
pub(crate) const MAX_STORE_READS_OF_TOKEN: usize = 2;
/// Names that one token has looked up at once. The library asks the store for 256 in one call.
pub(crate) const MAX_LOOKUPS_OF_TOKEN: usize = 128;
/// Calls of one token's remote nodes that are carried out, or next in line, at once.
pub(crate) const MAX_REMOTE_CALLS_OF_TOKEN: usize = 2;
/// Lists and pages of metrics that are written for one token at once.
pub(crate) const MAX_REPORTS_OF_TOKEN: usize = 2;
/// How long a request waits for its turn at any of those, or for the node to start.
pub(crate) const MAX_TURN_WAIT: Duration = Duration::from_secs(5);
/// A remote node waits less, so that it can try another server before its own time is up.
pub(crate) const MAX_REMOTE_TURN_WAIT: Duration = Duration::from_secs(1);
/// How long requests in progress may take to finish once the listeners have closed.
pub(crate) const DRAIN_TIMEOUT: Duration = Duration::from_secs(10);
