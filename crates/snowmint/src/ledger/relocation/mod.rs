//! Moves a store to another database.
//!
//! At no time can both grant: the old one is sealed before anything is read from it, and the new one
//! is closed until everything is in it. Each step finds out from the two stores whether it is done,
//! so the whole can be run again after a crash.

mod transfer;

use std::collections::BTreeSet;

use snowmint_core::{
    DEFAULT_NAMESPACE, Error, Result, error, refuse,
    rules::{Generation, Sighting},
};

use self::transfer::Transfer;
use super::{
    Ledger, StoreClient,
    records::{
        FAILOVER, FORMAT, FORMAT_OF_A_MOVE, GENERATION, Identity, MOVED_FROM, Move, MovedFrom,
        NAMESPACES, PUBLIC, SCOPES_MADE, SECRET, STORE, generation_prefix, prefix_key, slot_folder,
    },
};
use crate::{
    settings::stable_hash,
    store::{Fence, Lineage, OTHER_STORES},
};

/// Later than this, the store may have been moved on, or have issued far more than a gap.
const COPY_AGAIN_WITHIN_MS: i64 = 86_400_000;
/// Goes before the token of the old store's generation.
const SEALED_TOKEN: &str = "sealed";

/// How far a move has come.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    NotBegun,
    Sealed,
    Finished,
    /// The new database has since lost all of it.
    CopyLost,
    /// It was finished, and the old database has since lost its seal.
    SealLost,
}

pub(crate) struct Relocation<'a> {
    pub old: &'a Ledger,
    pub new: &'a StoreClient,
}

impl Relocation<'_> {
    /// Refuses a move that is not safe. It changes nothing.
    pub async fn check(&self) -> Result<Stage> {
        let (old, new) = (self.old.address(), self.new.address());
        let source = self.old.client.read_one::<Identity>(STORE).await?;
        let (sealed_ms, source) = source.map(|it| (it.written_ms, it.value)).unzip();
        self.old.check_identity(source.as_ref())?;
        let target = self.new.read_one::<Identity>(STORE).await?.map(|it| it.value);
        let is_ours = target.as_ref().is_some_and(|it| it.id == self.old.store_id());
        let arriving = target.as_ref().and_then(|it| it.moving.as_ref());
        match (source.and_then(|it| it.moving), arriving) {
            (Some(Move::To { token, .. }), Some(Move::From { token: theirs, .. }))
                if token == *theirs =>
            {
                return Ok(Stage::Sealed);
            }
            (Some(Move::To { address, .. }), None) if is_ours && address == new => {
                let (_, last) = self.old.client.read_or_default::<Generation>(GENERATION).await?;
                let is_sealed = last.token.starts_with(SEALED_TOKEN);
                return Ok(if is_sealed { Stage::Finished } else { Stage::SealLost });
            }
            (Some(Move::To { address, .. }), None) if address == new => {
                self.check_copy_is_lost(sealed_ms).await?;
                return Ok(Stage::CopyLost);
            }
            (Some(Move::To { address, .. }), _) => {
                refuse!(
                    Conflict,
                    "the store at {old} was sealed for a move to {address}; use that one"
                )
            }
            // An earlier run stopped before it sealed anything.
            (_, Some(Move::From { .. })) if is_ours => {}
            (_, None) if is_ours && self.has_replaced_old().await? => return Ok(Stage::SealLost),
            _ if is_ours => refuse!(
                Conflict,
                "{new} is this very store, or a copy of it; give an empty database"
            ),
            _ if arriving.is_some() || self.is_used().await? => refuse!(
                Conflict,
                "{new} holds another store that has been used; give an empty database"
            ),
            _ => {}
        }
        self.check_no_first_release().await.map(|()| Stage::NotBegun)
    }

    /// A second copy beside one that still lives would issue the same IDs.
    async fn check_copy_is_lost(&self, sealed_ms: Option<i64>) -> Result<()> {
        let new = self.new.address();
        if self.is_used().await? {
            refuse!(
                Conflict,
                "{new} has lost the store that was moved there, and holds another that has \
                 been used, so IDs may have repeated; stop its nodes, empty it, run this \
                 again, and `snowmint advance` each namespace past its highest ID"
            );
        }
        let now_ms = self.old.client.now_ms().await?;
        if sealed_ms.is_some_and(|ms| now_ms.saturating_sub(ms) > COPY_AGAIN_WITHIN_MS) {
            refuse!(
                Conflict,
                "the store was moved to {new} over a day ago, and is no longer there; find \
                 where it went, or restore a backup of that database"
            );
        }
        let findings = self.new.call(self.new.store().inspect()).await?;
        if let Some(other) = findings.iter().find(|finding| finding.subject == OTHER_STORES) {
            refuse!(
                Conflict,
                "the store was moved to {new}, where this account does not find it, and {}; give \
                 the URL and the account of the first move",
                other.seen
            );
        }
        Ok(())
    }

    /// Any command that opens a store creates it, with `default`. That alone does not count.
    async fn is_used(&self) -> Result<bool> {
        Ok(self.new.list(NAMESPACES).await?.iter().any(|name| name != DEFAULT_NAMESPACE)
            || !self.new.list(&slot_folder(DEFAULT_NAMESPACE)).await?.is_empty()
            || !self.new.list(PUBLIC).await?.is_empty())
    }

    /// A copy of the new store at the old address would have the same record.
    async fn has_replaced_old(&self) -> Result<bool> {
        let (_, of_old) = self.old.client.read_or_default::<MovedFrom>(MOVED_FROM).await?;
        let (_, of_new) = self.new.read_or_default::<MovedFrom>(MOVED_FROM).await?;
        Ok(of_new.address == self.old.address() && of_new != of_old)
    }

    async fn check_no_first_release(&self) -> Result<()> {
        let nodes = self.old.nodes.all_live().await?;
        match nodes.into_values().find(|node| !node.value.knows_generations) {
            Some(node) => refuse!(
                Conflict,
                "node {} runs Snowmint 0.1.0, which would ignore the seal; upgrade or stop it first",
                node.value.label
            ),
            None => Ok(()),
        }
    }

    /// Closes the new store, and then the old. No request that is sent after this is granted.
    pub async fn seal(&self) -> Result<()> {
        let Self { old, new } = *self;
        // Before the check, so that the write below fails if another run has got in since.
        let target = new.read_one::<Identity>(STORE).await?;
        let version = target.as_ref().map(|it| it.version);
        match (self.check().await?, target.and_then(|it| it.value.moving)) {
            (Stage::NotBegun, Some(Move::From { token, .. })) => self.mark_old(token).await?,
            (Stage::NotBegun, _) => {
                let token = self.new_token()?;
                self.close_new(version, token.clone(), lineage_of(new).await?).await?;
                self.mark_old(token).await?;
            }
            (Stage::CopyLost, _) => {
                let (_, source) = old.client.read_or_default::<Identity>(STORE).await?;
                let Some(Move::To { token, .. }) = source.moving else { return Err(interfered()) };
                // No server has this lineage, so the copy counts as following a fail-over.
                let timeline = lineage_of(new).await?.map_or(0, |it| it.timeline);
                let lost = Lineage { text: "lost".to_owned(), timeline };
                self.close_new(version, token, Some(lost)).await?;
            }
            _ => {}
        }
        if self.check().await? != Stage::Sealed {
            return Err(interfered());
        }
        self.break_fences().await
    }

    /// Closes the old store alone, since the new one is in use.
    pub async fn seal_again(&self) -> Result<()> {
        self.mark_old(self.new_token()?).await?;
        self.break_fences().await?;
        self.check_no_first_release().await
    }

    /// It pairs the two stores.
    fn new_token(&self) -> Result<String> {
        Ok(format!("{:016x}", self.old.node.host.token()? as u64))
    }

    async fn close_new(
        &self,
        version: Option<i64>,
        token: String,
        lineage: Option<Lineage>,
    ) -> Result<()> {
        let (id, address) = (self.old.store_id().to_owned(), self.old.address().to_owned());
        let moving = Some(Move::From { address, token, lineage });
        let closed = Identity { format: FORMAT_OF_A_MOVE, id, revision: 0, moving };
        self.new.write(STORE, version, &closed).await?.map(drop).ok_or_else(interfered)
    }

    async fn mark_old(&self, token: String) -> Result<()> {
        let to = Move::To { address: self.new.address().to_owned(), token };
        let seal = |identity: &mut Identity| {
            if identity.moving.is_none() {
                (identity.format, identity.moving) = (FORMAT_OF_A_MOVE, Some(to.clone()));
                identity.revision = identity.revision.saturating_add(1);
            }
        };
        self.old.client.update(STORE, seal).await.map(drop)
    }

    /// Every node of the old store then looks at it afresh, and finds the seal.
    async fn break_fences(&self) -> Result<()> {
        let rename = |generation: &mut Generation| {
            if !generation.token.starts_with(SEALED_TOKEN) {
                generation.token.insert_str(0, SEALED_TOKEN);
            }
        };
        self.old.client.update(GENERATION, rename).await.map(drop)
    }

    /// Copies a sealed store, and opens the new one.
    pub async fn finish(&self) -> Result<()> {
        self.check_no_first_release().await?;
        let (old_lineage, new_lineage) =
            (lineage_of(&self.old.client).await?, lineage_of(self.new).await?);
        let (_, sealed) = self.old.client.read_or_default::<Generation>(GENERATION).await?;
        // Should either database fail over from here on, the copy fails, and is made again whole. A
        // second run at the same time fails too, once the first has opened the new store.
        let closed = format!("{{\"format\":{FORMAT_OF_A_MOVE},");
        let copy = Transfer {
            old: fenced(&self.old.client, &old_lineage, GENERATION, generation_prefix(&sealed)),
            new: fenced(self.new, &new_lineage, STORE, closed),
        };
        let token = sealed.token.strip_prefix(SEALED_TOKEN).ok_or_else(interfered)?.to_owned();
        let last = Generation { token, ..sealed };
        let next = self.next_generation(&copy.new, &last, old_lineage, new_lineage).await?;

        // A row of another system's table has a record of its recoveries, and none as a namespace.
        let (namespaces, recovered) =
            (copy.old.list(NAMESPACES).await?, copy.old.list(FAILOVER).await?);
        for name in namespaces.into_iter().chain(recovered).collect::<BTreeSet<_>>() {
            copy.namespace(&name, &last, &next).await?;
        }
        copy.record(SECRET, |_| {}).await?;
        for name in copy.old.list(PUBLIC).await? {
            copy.record(&prefix_key(&name), |_| {}).await?;
        }
        copy.counters_in(SCOPES_MADE).await?;
        // A list is not fenced, so this shows that none came from another server.
        copy.old.read_text(&[STORE.to_owned()]).await?;
        let note_origin = |it: &mut MovedFrom| self.old.address().clone_into(&mut it.address);
        copy.new.update(MOVED_FROM, note_origin).await?;
        copy.new.update(GENERATION, |it: &mut Generation| it.clone_from(&next)).await?;
        let open = |identity: &mut Identity| (identity.format, identity.moving) = (FORMAT, None);
        copy.new.update(STORE, open).await.map(drop)
    }

    /// Versions differ in the new store, so it is another generation, even if nothing is lost.
    async fn next_generation(
        &self,
        new: &StoreClient,
        last: &Generation,
        old_lineage: Option<Lineage>,
        new_lineage: Option<Lineage>,
    ) -> Result<Generation> {
        let (_, target) = new.read_or_default::<Identity>(STORE).await?;
        let Some(Move::From { lineage: when_closed, .. }) = target.moving else {
            return Err(interfered());
        };
        let (lineage, cause) =
            (new_lineage.as_ref(), format!("it was moved from {}", self.old.address()));
        let (text, timeline) = (lineage.map(|it| &*it.text), lineage.map_or(0, |it| it.timeline));
        let token =
            format!("{:016x}", stable_hash(&format!("{}/{}/{text:?}", last.token, new.address())));
        // The new database may have been opened and used, and then have lost both.
        if when_closed != new_lineage || old_lineage.map(|it| it.text) != last.lineage {
            let last =
                Generation { timeline: when_closed.map_or(0, |it| it.timeline), ..last.clone() };
            let sighting =
                Sighting { stored: Some(&last), own: None, lineage: text, timeline, loss: None };
            let cause = format!("{cause} while a database failed over");
            return Ok(sighting.successor(token, new.now_ms().await?, cause));
        }
        Ok(Generation {
            token,
            number: last.number.saturating_add(1),
            lineage: text.map(str::to_owned),
            timeline,
            cause,
            ancestors: [last.ancestors.clone(), vec![last.token.clone()]].concat(),
            ..last.clone()
        })
    }
}

async fn lineage_of(client: &StoreClient) -> Result<Option<Lineage>> {
    client.call(client.store().lineage()).await
}

fn fenced(
    client: &StoreClient,
    lineage: &Option<Lineage>,
    key: &str,
    prefix: String,
) -> StoreClient {
    client.fenced(Fence::new(lineage.as_ref(), key, prefix), None)
}

fn interfered() -> Error {
    error!(Conflict, "another `snowmint move` is under way; let it end, and run this again")
}
