//! What one Redis client's commands do, apart from the socket.

use std::pin::{Pin, pin};

use snowmint::ErrorKind::{Exhausted, InvalidInput};

use super::{
    command::{Command, FixedReply},
    parse::{self, Frame},
    patience::Patience,
    replies::Replies,
};
use crate::{
    access::{Caller, Digest},
    limits::{MAX_PIPELINE_BYTES, MAX_UNAUTHENTICATED_ERRORS, UNSENT_ALLOWANCE},
    metrics::Protocol,
    net::Room,
    refusal::{Answer, Reason, Refusal},
    service::{Count, Service},
};

/// The most copies of one `INCR` in a pipeline that are drawn as one batch.
const MAX_RUN: usize = 1024;
/// The reply to one command of a transaction, which has its room before it runs.
const REPLY_BYTES: usize = 32;

pub(super) struct Session<'a> {
    service: &'a Service,
    /// Looked up for every command, so that revoking a token also stops open connections.
    secret: Option<Digest>,
    unauthenticated_errors: u32,
    transaction: Option<Transaction>,
    /// For the replies and the transaction: one for each [`UNSENT_ALLOWANCE`] beyond the first.
    rooms: Vec<Room>,
    pub patience: Patience,
    pub replies: Replies,
    pub is_over: bool,
}

#[derive(Default)]
struct Transaction {
    commands: Vec<u8>,
    count: usize,
    has_error: bool,
}

impl<'a> Session<'a> {
    pub fn new(service: &'a Service) -> Self {
        Self {
            service,
            secret: None,
            unauthenticated_errors: 0,
            transaction: None,
            rooms: Vec::new(),
            patience: Patience::default(),
            replies: Replies::default(),
            is_over: false,
        }
    }

    /// Takes or gives back room, to fit what the session holds and `more` bytes.
    pub fn make_room(&mut self, more: usize) -> Answer<()> {
        let queued = self.transaction.as_ref().map_or(0, Transaction::size);
        let rooms = (self.replies.bytes.len() + queued + more) / UNSENT_ALLOWANCE;
        self.rooms.truncate(rooms);
        while self.rooms.len() < rooms {
            let caller = self.caller().unwrap_or(Caller::Anonymous);
            self.rooms.push(self.service.shared_room(&caller, UNSENT_ALLOWANCE)?);
        }
        Ok(())
    }

    /// Answers the whole commands in `input` until the replies have `enough` bytes. Returns how many
    /// bytes those commands took.
    pub async fn run(&mut self, input: &[u8], enough: usize) -> usize {
        let mut rest = input;
        while !self.is_over && !rest.is_empty() && self.replies.bytes.len() < enough {
            match parse::frame(rest) {
                Ok(Some(frame)) => rest = &rest[self.answer(&frame, rest).await..],
                Ok(None) => break,
                Err(refusal) => {
                    self.refuse(&refusal);
                    self.is_over = true;
                }
            }
        }
        input.len() - rest.len()
    }

    /// Answers `frame`, with which `input` starts, and returns how many bytes were dealt with.
    async fn answer(&mut self, frame: &Frame<'_>, input: &[u8]) -> usize {
        let Some((name, arguments)) = frame.words.split_first() else { return frame.len };
        let bytes = &input[..frame.len];
        let outcome = match (Command::read(name, arguments), &self.transaction) {
            (Ok(Command::Increment(namespace, count)), None) if count.is_one() => {
                let copies = input.chunks_exact(frame.len).take(MAX_RUN);
                let run = copies.take_while(|copy| *copy == bytes).count();
                self.increment_run(&namespace, run).await;
                return run * frame.len;
            }
            (Ok(Command::Increment(..) | Command::Fixed(FixedReply::Pong)), Some(_)) => {
                self.queue(bytes)
            }
            (Ok(command), _) => Box::pin(self.execute(command)).await,
            (Err(refusal), _) => Err(refusal),
        };
        if let Err(refusal) = outcome {
            self.refuse(&refusal);
        }
        frame.len
    }

    fn queue(&mut self, command: &[u8]) -> Answer<()> {
        self.make_room(command.len() + REPLY_BYTES)?;
        self.transaction.iter_mut().try_for_each(|transaction| transaction.queue(command))?;
        self.replies.status("QUEUED");
        Ok(())
    }

    /// Answers `run` requests for one ID. Together they cost a counter one store call, not `run`.
    async fn increment_run(&mut self, namespace: &str, run: usize) {
        let Err(refusal) = self.draw(namespace, run).await else { return };
        let fewer_may_fit = matches!(
            refusal.reason,
            Reason::RateLimited | Reason::Library(Exhausted | InvalidInput)
        );
        for _ in 0..run {
            if run == 1 || !fewer_may_fit {
                self.refuse(&refusal);
            } else if let Err(refusal) = self.draw(namespace, 1).await {
                self.refuse(&refusal);
            }
        }
    }

    async fn draw(&mut self, key: &str, count: usize) -> Answer<()> {
        let (service, caller, count) = (self.service, self.caller()?, Count::new(count as u64)?);
        if !key.contains('/') && !service.generators.is_serial(key) {
            let draw = pin!(service.draw(Protocol::Resp, &caller, key, count, None));
            match self.patience.draw(service, key, draw).await {
                // A node learns the kind at its first draw.
                Err(_) if service.generators.is_serial(key) => {}
                drawn => return drawn.map(|ids| self.replies.ids(&ids)),
            }
        }
        let place = name_and_scope(key);
        let mut draw = Box::pin(service.draw_integers(&caller, place, count));
        self.replies.ids(&self.patience.draw(service, place.0, draw.as_mut()).await?);
        Ok(())
    }

    async fn execute(&mut self, command: Command<'_>) -> Answer<()> {
        match command {
            Command::Quit => {
                self.is_over = true;
                self.replies.status("OK");
            }
            Command::Http => {
                self.is_over = true;
                return Err(Refusal::invalid("this port speaks the Redis protocol, not HTTP"));
            }
            Command::Exec => self.execute_transaction().await?,
            Command::Discard => {
                self.transaction.take().ok_or_else(|| Refusal::invalid("DISCARD without MULTI"))?;
                self.replies.status("OK");
            }
            _ if self.transaction.is_some() => {
                let advice = "only INCR, INCRBY and PING may stand between MULTI and EXEC";
                return Err(Refusal::invalid(advice));
            }
            Command::Multi => {
                self.caller()?;
                self.transaction = Some(Transaction::default());
                self.replies.status("OK");
            }
            Command::Increment(key, _) if key.contains('/') => {
                return Err(Refusal::invalid(
                    "serial numbers come one at a time; pipeline INCR instead",
                ));
            }
            Command::Serial(key) => {
                let (service, caller, place) = (self.service, self.caller()?, name_and_scope(&key));
                let draw =
                    pin!(service.draw_texts(Protocol::Resp, &caller, place, Count::ONE, None));
                let (texts, _) = self.patience.draw(service, place.0, draw).await?;
                self.replies.text(&texts[0]);
            }
            Command::Increment(namespace, count) => {
                let caller = self.caller()?;
                let last =
                    pin!(self.service.draw_consecutive(Protocol::Resp, &caller, &namespace, count));
                self.replies.ids(&[self.patience.draw(self.service, &namespace, last).await?]);
            }
            Command::Public(command) => {
                let (service, caller) = (self.service, self.caller()?);
                let reply = pin!(command.run(service, &caller));
                self.patience
                    .draw(service, &command.namespace, reply)
                    .await?
                    .write(&mut self.replies);
            }
            Command::Fixed(fixed) => {
                self.caller()?;
                self.replies.fixed(fixed);
            }
            Command::Library { is_javascript } => {
                // Even if it is refused, since a client ignores that and may log in afterwards.
                self.replies.is_for_javascript = is_javascript;
                self.caller()?;
                self.replies.status("OK");
            }
            Command::Auth(secret) => {
                if self.log_in(secret) {
                    self.replies.status("OK");
                }
            }
            Command::Hello { version: version @ (None | Some(b"2" | b"3")), secret } => {
                if secret.is_none_or(|secret| self.log_in(secret)) {
                    self.caller()?;
                    self.replies.is_resp3 = version.map_or(self.replies.is_resp3, |v| v == b"3");
                    self.replies.hello();
                }
            }
            Command::Hello { .. } => {
                self.refuse_as("NOPROTO", &Refusal::invalid("ask for version 2 or 3"));
            }
        }
        Ok(())
    }

    async fn execute_transaction(&mut self) -> Answer<()> {
        let transaction = self.transaction.take();
        let transaction = transaction.ok_or_else(|| Refusal::invalid("EXEC without MULTI"))?;
        if transaction.has_error {
            let refusal = Refusal::invalid("the transaction held an error, so none of it ran");
            self.refuse_as("EXECABORT", &refusal);
        } else {
            self.replies.begin_list(transaction.count);
            self.replies.terse_from = Some(self.replies.bytes.len() + UNSENT_ALLOWANCE);
            self.run_boxed(&transaction.commands).await;
            self.replies.terse_from = None;
        }
        Ok(())
    }

    /// `run` calls itself through this for `EXEC`, and a recursive future must be boxed.
    fn run_boxed<'b>(
        &'b mut self,
        input: &'b [u8],
    ) -> Pin<Box<dyn Future<Output = usize> + Send + 'b>> {
        Box::pin(self.run(input, usize::MAX))
    }

    /// Switches to `secret`. If it is wrong, replies so and keeps the previous one.
    fn log_in(&mut self, secret: &[u8]) -> bool {
        let secret = Digest::of(secret);
        let Err(refusal) = self.service.identify(Some(&secret)) else {
            self.secret = Some(secret);
            return true;
        };
        self.refuse_as("WRONGPASS", &refusal);
        false
    }

    fn caller(&self) -> Answer<Caller> {
        self.service.identify(self.secret.as_ref())
    }

    pub fn refuse(&mut self, refusal: &Refusal) {
        self.refuse_as(refusal.reason.redis_word(), refusal);
    }

    fn refuse_as(&mut self, word: &str, refusal: &Refusal) {
        self.service.metrics.count_refusal(Protocol::Resp, refusal.reason);
        self.replies.error(word, refusal);
        if self.caller().is_err() {
            self.unauthenticated_errors += 1;
            self.is_over |= self.unauthenticated_errors >= MAX_UNAUTHENTICATED_ERRORS;
        }
        if let Some(transaction) = &mut self.transaction {
            transaction.has_error = true;
        }
    }
}

/// Neither a name nor a scope can hold a `/`.
fn name_and_scope(key: &str) -> (&str, &str) {
    key.split_once('/').unwrap_or((key, ""))
}

impl Transaction {
    fn size(&self) -> usize {
        self.commands.len() + self.count * REPLY_BYTES
    }

    fn queue(&mut self, command: &[u8]) -> Answer<()> {
        if self.commands.len() + command.len() > MAX_PIPELINE_BYTES {
            return Err(Reason::TooLarge.refusal(format!(
                "a transaction may hold {MAX_PIPELINE_BYTES} bytes of commands; send it in parts"
            )));
        }
        self.commands.extend(command);
        self.count += 1;
        Ok(())
    }
}
