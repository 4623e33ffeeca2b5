//! Who a caller is, and what they may do.

mod rate;
mod share;
mod tokens;

use std::{fmt, sync::Arc};

use ring::digest::{SHA256, digest};
use serde::Deserialize;
pub(crate) use share::Share;
use snowmint::Event;
pub(crate) use tokens::{Digest, Token, Tokens};

use crate::refusal::{Answer, Reason};

/// What a token may do in its namespaces, besides reading about them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Scope {
    /// Take IDs.
    Draw,
    /// Hold grants and ranges, and make IDs from them elsewhere.
    Reserve,
    /// Create, alter, advance, retire and delete. Over all namespaces, also recover and set the policy.
    Admin,
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Draw => "draw",
            Self::Reserve => "reserve",
            Self::Admin => "admin",
        })
    }
}

/// A caller who was let in.
#[derive(Clone)]
pub(crate) enum Caller {
    /// The server has no tokens, and lets anyone do anything.
    Anonymous,
    /// Has no token, and may only draw and read, as Leaf's clients do.
    DrawOnly,
    Bearer(Arc<Token>),
}

impl Caller {
    pub fn token(&self) -> Option<&Token> {
        match self {
            Self::Anonymous | Self::DrawOnly => None,
            Self::Bearer(token) => Some(token),
        }
    }

    /// The caller's name in the log.
    pub fn name(&self) -> &str {
        self.token().map_or("anonymous", |token| &token.name)
    }

    pub fn has(&self, scope: Scope) -> bool {
        match self {
            Self::Anonymous => true,
            Self::DrawOnly => scope == Scope::Draw,
            Self::Bearer(token) => token.scopes.contains(&scope),
        }
    }

    pub fn sees(&self, namespace: &str) -> bool {
        self.token().is_none_or(|token| token.covers(namespace))
    }

    /// Drops the events of namespaces that the token does not cover.
    pub fn retain_visible(&self, events: &mut Vec<Event>) {
        events.retain(|event| event.namespace.as_ref().is_none_or(|name| self.sees(name)));
    }

    /// Refuses a namespace that the token does not cover, whether or not it exists.
    pub fn check_sees(&self, namespace: &str) -> Answer<()> {
        if self.sees(namespace) {
            return Ok(());
        }
        snowmint::__private::check_name(namespace)?;
        Err(Reason::Forbidden.refusal(format!(
            "token {:?} does not cover namespace `{namespace}`; add it to the token's `namespaces`",
            self.name()
        )))
    }

    pub fn check_may(&self, scope: Scope, namespace: &str) -> Answer<()> {
        self.check_has(scope)?;
        self.check_sees(namespace)
    }

    /// For a change that affects every namespace, and those to come.
    pub fn check_may_administer_store(&self) -> Answer<()> {
        self.check_has(Scope::Admin)?;
        // Only a pattern that matches every name matches the empty one.
        if self.sees("") {
            return Ok(());
        }
        Err(Reason::Forbidden.refusal(format!(
            "token {:?} does not cover every namespace, and this affects them all; use one with \
             `namespaces = [\"*\"]`",
            self.name()
        )))
    }

    fn check_has(&self, scope: Scope) -> Answer<()> {
        match self.token() {
            Some(token) if !token.scopes.contains(&scope) => {
                Err(Reason::Forbidden.refusal(format!(
                    "token {:?} lacks the `{scope}` scope; add it to the token's `scopes`",
                    token.name
                )))
            }
            None if !self.has(scope) => Err(Reason::Forbidden.refusal(
                "this server is open only for drawing IDs; use the `snowmint` command, or \
                     start the server with --tokens",
            )),
            _ => Ok(()),
        }
    }

    /// Counts `ids`, and the numbers that routing skips for them, against the token's rate.
    pub fn spend(&self, ids: u64, skipped: u64) -> Answer<()> {
        let rate = self.token().and_then(|token| token.rate.as_ref());
        rate.map_or(Ok(()), |rate| rate.spend(ids, skipped))
    }

    /// The token's IDs a second, if it has a limit.
    pub fn rate(&self) -> Option<u64> {
        Some(self.token()?.rate.as_ref()?.ids_per_second)
    }

    pub fn refund(&self, ids: u64) {
        if let Some(rate) = self.token().and_then(|token| token.rate.as_ref()) {
            rate.refund(ids);
        }
    }

    /// What the store knows the token by. It is a hash of the name, not of the secret, so that its
    /// slots and scopes stay its own when the secret is rotated.
    pub fn id(&self) -> String {
        hex::encode(&digest(&SHA256, self.name().as_bytes()).as_ref()[..16])
    }
}
