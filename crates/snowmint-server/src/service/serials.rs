//! Serial numbers: taking them, and what an operator does to a scope.

use std::time::Instant;

use snowmint::{
    __private::{MintExt, SerialsExt},
    Compliance, Id, Mint, Serials,
};

use super::{Count, Service, generators::Source};
use crate::{
    access::{Caller, Scope},
    limits::MAX_UNSENT_OF_CONNECTION,
    metrics::Protocol,
    net::{Backlog, Room},
    refusal::{Answer, Reason, Refusal},
};

/// The widest number, and what a reply puts around a text.
const BYTES_BESIDE_PATTERN: usize = 18 + 3;

/// The refusal for asking a serial namespace what only IDs have.
pub(crate) fn has_no_ids(name: &str) -> Refusal {
    Refusal::invalid(format!(
        "`{name}` is a serial namespace, whose numbers are texts and no IDs; take them with \
         /v1/ids/{name}?scope=, NextSerials or SERIAL.NEXT, and see /v1/serials/ in /openapi.json"
    ))
}

impl Service {
    /// The scope's next texts. With a `backlog`, room for their reply is taken before they are.
    pub async fn draw_texts(
        &self,
        protocol: Protocol,
        caller: &Caller,
        (name, scope): (&str, &str),
        count: Count,
        backlog: Option<&Backlog>,
    ) -> Answer<(Vec<String>, Option<Room>)> {
        let started = Instant::now();
        let outcome = async {
            let serials = self.admit_to_scope(caller, name, scope, count).await?;
            let room = match backlog {
                Some(backlog) => {
                    self.room_to_draw(backlog, caller, reply_bytes(&serials, scope, count)?).await?
                }
                None => None,
            };
            Ok((serials.batch_async(scope, count.get()).await?, room))
        };
        self.metrics.count_draw(protocol, started, outcome.await)
    }

    /// The same numbers, each as the date's digits and its own.
    pub async fn draw_integers(
        &self,
        caller: &Caller,
        (name, scope): (&str, &str),
        count: Count,
    ) -> Answer<Vec<Id>> {
        let started = Instant::now();
        let outcome = async {
            let serials = self.admit_to_scope(caller, name, scope, count).await?;
            let integers = serials.next_integers(scope, count.get()).await?;
            Ok(integers.into_iter().map(Id::try_from).collect::<Result<_, _>>()?)
        };
        self.metrics.count_draw(Protocol::Resp, started, outcome.await)
    }

    /// The scope's lowest text that no node has reserved, and how many its period has left.
    pub async fn scope_status(
        &self,
        caller: &Caller,
        name: &str,
        scope: &str,
    ) -> Answer<(Option<String>, u64)> {
        caller.check_sees(name)?;
        let (name, scope) = (name.to_owned(), scope.to_owned());
        let read = |mint: Mint| async move { mint.scope_status(&name, &scope).await };
        Ok(self.read_store(caller, read).await?)
    }

    pub async fn advance_scopes(
        &self,
        caller: &Caller,
        name: &str,
        past: Vec<String>,
    ) -> Answer<Compliance> {
        caller.check_may(Scope::Admin, name)?;
        let compliance = self.mint().await?.advance_scopes(name, past.clone()).await?;
        tracing::info!(by = caller.name(), "advanced namespace `{name}` past {past:?}");
        Ok(compliance)
    }

    async fn admit_to_scope(
        &self,
        caller: &Caller,
        name: &str,
        scope: &str,
        count: Count,
    ) -> Answer<Serials> {
        caller.check_may(Scope::Draw, name)?;
        caller.spend(count.get() as u64, 0)?;
        match self.source(caller, name).await? {
            Source::Serials(serials) => {
                self.check_max_scopes(caller, name, scope).await.map(|()| serials)
            }
            Source::Ids(generator) => Err(Refusal::invalid(format!(
                "`{name}` is a {} namespace, and only a serial has scopes and texts; ask for its IDs",
                generator.definition().kind()
            ))),
        }
    }

    /// A scope that exists is open to every token, and a new one counts against its maker.
    async fn check_max_scopes(&self, caller: &Caller, name: &str, scope: &str) -> Answer<()> {
        let Some(limit) = caller.token().and_then(|token| token.max_scopes) else { return Ok(()) };
        let key = format!("{name}/{scope}");
        if self.admitted.lock().knows(&key) {
            return Ok(());
        }
        let admit = || {
            let (name, scope, id) = (name.to_owned(), scope.to_owned(), caller.id());
            self.read_store(caller, move |mint| async move {
                mint.admit_scope(&name, &scope, &id, limit).await
            })
        };
        if !Box::pin(self.within_max_wait(name, admit)).await? {
            return Err(Reason::Forbidden.refusal(format!(
                "token {:?} has made all of its {limit} scopes (max-scopes); use one of those, or \
                 raise the limit",
                caller.name()
            )));
        }
        self.admitted.lock().add(key);
        Ok(())
    }
}

/// No field but the number is longer than its name, and JSON doubles only quotes and backslashes.
fn reply_bytes(serials: &Serials, scope: &str, count: Count) -> Answer<usize> {
    let pattern = serials.definition().pattern().unwrap_or_default();
    let each =
        pattern.len() + pattern.matches(['"', '\\']).count() + scope.len() + BYTES_BESIDE_PATTERN;
    let most = MAX_UNSENT_OF_CONNECTION / each;
    if count.get() > most {
        return Err(Refusal::invalid(format!(
            "{} texts of this length do not fit one reply; ask for up to {most}",
            count.get()
        )));
    }
    Ok(count.get() * each)
}
