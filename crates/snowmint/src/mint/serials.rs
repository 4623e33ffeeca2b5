//! Serial namespaces: drawing from one, and what an operator does to a scope.

use std::{collections::BTreeMap, ops::Range};

use futures_util::future::try_join_all;
use pollster::block_on;
use snowmint_core::{
    __private::{Calendar, DefinitionExt},
    Definition, Result, refuse,
    rules::{PeriodSkip, agreed_period},
};

use super::{
    Mint,
    admin::{announce, checked},
};
use crate::{
    Compliance, Serials,
    entry::Entry,
    ledger::{Counter, Ledger, Recovery, ScopeFetch, Scopes},
};

/// Scopes are advanced so many at a time, since a longer queue could outlast `store-timeout`.
const ADVANCED_AT_ONCE: usize = 64;

impl Mint {
    /// The numbers of a serial namespace that exists. Later calls give the same.
    pub fn serials(&self, name: &str) -> Result<Serials> {
        block_on(self.serials_async(name))
    }

    /// [`serials`](Self::serials), without blocking.
    pub async fn serials_async(&self, name: &str) -> Result<Serials> {
        // Starting another kind would claim a worker for nothing.
        if self.keeper()?.directory.issuer(name).is_none()
            && let Ok(definition) = self.definition_async(name).await
            && definition.calendar().is_err()
        {
            // It may have been deleted, and the name given to a serial.
            let name = name.to_owned();
            self.run(|keeper| async move {
                let entry = keeper.ledger.namespaces.get(&name).await;
                entry.iter().for_each(|entry| keeper.directory.learn(entry));
                entry.map_or(definition, |entry| entry.namespace.definition).calendar()
            })
            .await?;
        }
        Serials::new(self.issuer(name).await?, self.0.clone())
    }

    /// The positions of exactly `count` numbers of a scope, with nothing reserved ahead.
    pub(crate) fn reserve_serials(
        &self,
        name: &str,
        scope: &str,
        count: u64,
    ) -> Result<Range<u64>> {
        let (name, scope) = (checked(name)?, scope.to_owned());
        block_on(self.run(|keeper| async move {
            let (ledger, node) = (keeper.generations.afresh().await?, &keeper.node);
            let (entry, calendar) = read(&ledger, &name).await?;
            calendar.pattern.check_scope(&scope)?;
            node.settings.warn_of_idle(&name, &entry.namespace.definition);
            let scopes = scopes(&ledger, &entry, &calendar).await?;
            let (store_us, now) = (ledger.client.now_ms().await? * 1000, node.now());
            let period =
                agreed_period(&calendar, None, store_us, now.wall_us, node.settings.max_skew_us())
                    .ok_or_else(|| node.clock.lock().skew_refusal(now.elapsed_us))?;
            ledger
                .namespaces
                .mark_drawn(&name, &entry.namespace.definition, entry.deletions)
                .await?;
            let fetch = ScopeFetch {
                scope,
                period,
                count,
                least: count,
                seen_until: 0,
                is_seen_here: false,
                gap: 0,
            };
            scopes.reserve(&fetch).await.map(|run| run.first..run.first + run.len)
        }))
    }

    /// Makes a scope go on after `past`, which is the last text that another system gave it.
    ///
    /// With a step, it waits until the live nodes have dropped their ranges, and names any that have not.
    pub fn advance_serial(&self, name: &str, past: &str) -> Result<Compliance> {
        block_on(self.advance_serial_async(name, past))
    }

    /// [`advance_serial`](Self::advance_serial), without blocking.
    pub async fn advance_serial_async(&self, name: &str, past: &str) -> Result<Compliance> {
        self.advance_scopes(name, vec![past.to_owned()]).await
    }

    /// The same for many scopes, with one wait. Unless every text is right, it changes nothing.
    pub(crate) async fn advance_scopes(
        &self,
        name: &str,
        texts: Vec<String>,
    ) -> Result<Compliance> {
        let name = checked(name)?;
        self.run(|keeper| async move {
            let ledger = keeper.generations.afresh().await?;
            let (entry, calendar) = read(&ledger, &name).await?;
            let pattern = &calendar.pattern;
            let now_ms = ledger.client.now_ms().await?;
            let mut highest = BTreeMap::new();
            for text in &texts {
                let (scope, position) = pattern.read(text.trim())?;
                highest.insert(scope, highest.get(scope).copied().unwrap_or(0).max(position));
            }
            let skip = match Recovery::of(&ledger, &entry.namespace) {
                Some(recovery) => recovery.period_skip().await?,
                None => PeriodSkip::default(),
            };
            let mut scopes = Scopes { ledger: &ledger, name: &name, calendar: &calendar, skip };
            for (scope, &position) in &highest {
                check_has_begun(&scopes, scope, position, calendar.period_at(now_ms * 1000))
                    .await?;
            }
            // It may repeat a lost `advance`, above which numbers were drawn. So the skip comes on top.
            if ledger.client.generation().is_some_and(|it| it.is_recent(now_ms)) {
                scopes.skip = PeriodSkip::default();
            }
            for part in Vec::from_iter(highest).chunks(ADVANCED_AT_ONCE) {
                let advances: Vec<_> =
                    part.iter().map(|&(scope, past)| scopes.advance(scope, past)).collect();
                try_join_all(advances).await?;
            }
            if !texts.is_empty() {
                let counter = Counter::of_ids(&name, &entry.namespace.definition);
                ledger.counters.restore_if_lost(&counter, 0).await?;
            }
            if entry.namespace.definition.step_in_use().is_none() {
                return Ok(Compliance { lagging_nodes: Vec::new() });
            }
            announce(&keeper, &ledger, &ledger.namespaces.touch(&name).await?).await
        })
        .await
    }

    /// The lowest text of a scope that no node has reserved, if its period has one left, and how many it has.
    pub(crate) async fn scope_status(
        &self,
        name: &str,
        scope: &str,
    ) -> Result<(Option<String>, u64)> {
        let (name, scope) = (checked(name)?, scope.to_owned());
        self.run(|keeper| async move {
            let ledger = keeper.generations.afresh().await?;
            let (entry, calendar) = read(&ledger, &name).await?;
            let pattern = &calendar.pattern;
            pattern.check_scope(&scope)?;
            let period = calendar.period_at(ledger.client.now_ms().await? * 1000);
            let highest = scopes(&ledger, &entry, &calendar).await?.highest(&scope, period).await?;
            let left = pattern.stride() - 1 - highest % pattern.stride();
            Ok(((left > 0).then(|| pattern.write(&scope, highest + 1)), left))
        })
        .await
    }

    /// Whether a scope exists, or the token `id` could make it as one of its `limit`.
    pub(crate) async fn admit_scope(
        &self,
        name: &str,
        scope: &str,
        id: &str,
        limit: u64,
    ) -> Result<bool> {
        let (name, scope, id) = (checked(name)?, scope.to_owned(), id.to_owned());
        self.run(|keeper| async move {
            let Entry { namespace, deletions, .. } = keeper.directory.look_up(&name).await?;
            let calendar = namespace.definition.calendar()?;
            calendar.pattern.check_scope(&scope)?;
            let ledger = keeper.generations.current().await?;
            ledger.namespaces.mark_drawn(&name, &namespace.definition, deletions).await?;
            let scopes = Scopes {
                ledger: &ledger,
                name: &name,
                calendar: &calendar,
                skip: Default::default(),
            };
            scopes.admit(&scope, &id, limit).await
        })
        .await
    }
}

/// Wrong clocks can have taken a scope to a period ahead of `latest`, and then it has begun there.
async fn check_has_begun(
    scopes: &Scopes<'_>,
    scope: &str,
    position: u64,
    latest: u64,
) -> Result<()> {
    let pattern = &scopes.calendar.pattern;
    let period = position / pattern.stride();
    if period > latest && period > scopes.highest(scope, latest).await? / pattern.stride() {
        refuse!(
            InvalidInput,
            "{:?} is of a period that has not begun in {}, and would stop its scope's dates until \
             then; see that the text and the zone are right",
            pattern.write(scope, position),
            scopes.calendar.zone_name()
        );
    }
    Ok(())
}

async fn read(ledger: &Ledger, name: &str) -> Result<(Entry, Calendar)> {
    let entry = ledger.namespaces.get(name).await?;
    entry.check_active()?;
    entry.namespace.definition.calendar().map(|calendar| (entry, calendar))
}

async fn scopes<'a>(
    ledger: &'a Ledger,
    entry: &'a Entry,
    calendar: &'a Calendar,
) -> Result<Scopes<'a>> {
    let skip = match Recovery::of(ledger, &entry.namespace) {
        Some(recovery) => recovery.resume(None).await?.periods,
        None => Default::default(),
    };
    Ok(Scopes { ledger, name: &entry.namespace.name, calendar, skip })
}

pub(super) fn check_has_ids(name: &str, definition: &Definition) -> Result<()> {
    if definition.pattern().is_some() {
        refuse!(
            InvalidInput,
            "`{name}` is a serial namespace, whose numbers are texts and no IDs; in the library, use \
             `serials` or `advance_serial`"
        );
    }
    Ok(())
}
