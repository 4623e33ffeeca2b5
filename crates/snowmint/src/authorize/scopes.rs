//! A caller takes numbers of a serial's scopes, in a period that has begun.

use snowmint_core::{
    __private::{Calendar, DefinitionExt},
    error,
};

use super::{Authorized, Denial, Request};
use crate::{
    ledger::{Scopes, records::SCOPES},
    store::Opening,
};

/// A caller knows the store's clock through this server, so it is never ahead by more than a step of it.
const CLOCK_SLACK_MS: i64 = 60_000;

impl Request<'_> {
    pub(super) async fn scope_value(&self, key: &str) -> Authorized<Option<i64>> {
        self.scope(key).await?;
        let client = &self.ledger.client;
        Ok(client.call(client.store().counter(key)).await?)
    }

    pub(super) async fn open(&self, opening: Opening) -> Authorized<Option<i64>> {
        let (addition, floor, client) = (&opening.addition, opening.floor, &self.ledger.client);
        let (key, count, ceiling) = (&addition.counter, addition.count, addition.ceiling);
        let (name, scope, calendar) = self.scope(key).await?;
        match count {
            0 => self.caller.check_may_administer(&format!("advance `{name}`"))?,
            _ => self.caller.check_may_reserve()?,
        }
        let stride = calendar.pattern.stride() as i64;
        let is_in_one_period = floor >= 0 && floor / stride == ceiling / stride;
        if !self.is_reserving
            || !is_in_one_period
            || ceiling < 0
            || !(0..=ceiling - floor).contains(&count)
        {
            Err(error!(
                InvalidInput,
                "that is no range within one period of `{key}`; if the caller is newer, upgrade this server"
            ))?;
        }
        let node = &self.ledger.node;
        let now_us = node.store_time_us(node.now()) + CLOCK_SLACK_MS * 1000;
        if (floor / stride) as u64 > calendar.period_at(now_us)
            && (floor / stride) as u64
                > calendar.period_at((client.now_ms().await? + CLOCK_SLACK_MS) * 1000)
            && self.scope_value(key).await? < Some(floor - floor % stride)
        {
            Err(error!(
                InvalidInput,
                "that period of `{key}` has not begun; correct the caller's clock"
            ))?;
        }
        if let Some(limit) = self.caller.max_scopes {
            let scopes =
                Scopes { ledger: self.ledger, name, calendar: &calendar, skip: Default::default() };
            self.caller.check(scopes.admit(scope, &self.caller.id, limit).await?, || {
                format!("has made all of its {limit} scopes (max-scopes); use one of those, or raise the limit")
            })?;
        }
        Ok(client.open(opening).await?)
    }

    /// The namespace and the scope of a counter's key.
    async fn scope<'k>(&self, key: &'k str) -> Authorized<(&'k str, &'k str, Calendar)> {
        let parts =
            key.strip_prefix(SCOPES).and_then(|rest| rest.strip_prefix('/')?.split_once("/:"));
        let (name, scope) = parts.ok_or_else(|| Denial::of_key(key))?;
        let entry = self.namespace(name).await?;
        entry.check_active()?;
        let calendar = entry.namespace.definition.calendar()?;
        calendar.pattern.check_scope(scope)?;
        Ok((name, scope, calendar))
    }
}
