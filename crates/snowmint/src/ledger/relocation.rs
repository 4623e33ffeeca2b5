//! Moves a store to another database.
//!
//! At no time can both grant: the old one is sealed before anything is read from it, and the new one
//! is closed until everything is in it. Each step finds out from the two stores whether it is done,
//! so the whole can be run again after a crash.

use serde_json::Value;
use snowmint_core::{DEFAULT_NAMESPACE, Error, Result, error, refuse, rules::Generation};

use super::{
    Ledger, StoreClient,
    records::{
        FAILOVER, FORMAT, FORMAT_OF_A_MOVE, GENERATION, IDS, IMPORTS, Identity, Move, NAMESPACES,
        STORE, WORKERS, namespace_key, slot_folder,
    },
};
use crate::{settings::stable_hash, store::Fence};

/// What the old store's counters are set to, so that not even a node of 0.1.0 can add to them.
const SEALED: i64 = i64::MAX;
/// A counter this near to that value may have reached it by use, and is moved as if it had.
const NEAR_SEALED: i64 = 1 << 48;

/// Goes before the token of the old store's generation.
const SEALED_TOKEN: &str = "sealed";

/// How far a move has come.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    NotBegun,
    Sealed,
    Finished,
}

pub(crate) struct Relocation<'a> {
    pub old: &'a Ledger,
    pub new: &'a StoreClient,
}

impl Relocation<'_> {
    /// Refuses a move that is not safe. It changes nothing.
    pub async fn check(&self) -> Result<Stage> {
        let (old, new) = (self.old.address(), self.new.address());
        let source = self.old.client.read_one::<Identity>(STORE).await?.map(|it| it.value);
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
                return Ok(Stage::Finished);
            }
            (Some(Move::To { address, .. }), _) => {
                refuse!(
                    Conflict,
                    "the store at {old} was sealed for a move to {address}; use that one"
                )
            }
            // An earlier run stopped before it sealed anything.
            (_, Some(Move::From { .. })) if is_ours => {}
            _ if is_ours => refuse!(
                Conflict,
                "{new} is this very store, or a copy of it; give an empty database"
            ),
            _ => self.check_unused(arriving.is_some()).await?,
        }
        self.check_no_first_release().await.map(|()| Stage::NotBegun)
    }

    /// Any command that opens a store creates it, with `default`. That much is no obstacle.
    async fn check_unused(&self, is_in_a_move: bool) -> Result<()> {
        let names = self.new.list(NAMESPACES).await?;
        let has_slots = !self.new.list(&slot_folder(DEFAULT_NAMESPACE)).await?.is_empty();
        if is_in_a_move || has_slots || names.iter().any(|name| name != DEFAULT_NAMESPACE) {
            let new = self.new.address();
            refuse!(
                Conflict,
                "{new} holds another store that has been used; give an empty database"
            );
        }
        Ok(())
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
        if self.check().await? == Stage::NotBegun {
            let token = format!("{:016x}", old.node.host.token()? as u64);
            let (id, from) = (old.store_id().to_owned(), old.address().to_owned());
            let moving = Some(Move::From { address: from, token: token.clone() });
            let closed = Identity { format: FORMAT_OF_A_MOVE, id, revision: 0, moving };
            let version = new.read_one::<Value>(STORE).await?.map(|it| it.version);
            new.write(STORE, version, &closed).await?.ok_or_else(interfered)?;

            let to = Move::To { address: new.address().to_owned(), token };
            let seal = |identity: &mut Identity| {
                if identity.moving.is_none() {
                    (identity.format, identity.moving) = (FORMAT_OF_A_MOVE, Some(to.clone()));
                    identity.revision = identity.revision.saturating_add(1);
                }
            };
            old.client.update(STORE, seal).await?;
        }
        if self.check().await? != Stage::Sealed {
            return Err(interfered());
        }
        // This breaks every node's fence, and a node that then looks finds the seal.
        let break_fences = |generation: &mut Generation| {
            if !generation.token.starts_with(SEALED_TOKEN) {
                generation.token.insert_str(0, SEALED_TOKEN);
            }
        };
        old.client.update(GENERATION, break_fences).await.map(drop)
    }

    /// Copies a sealed store, and opens the new one.
    pub async fn finish(&self) -> Result<()> {
        self.check_no_first_release().await?;
        // A second run at the same time must not write once the first has opened the new store.
        let prefix = format!("{{\"format\":{FORMAT_OF_A_MOVE},");
        let new = self.new.fenced(Fence { lineage: None, key: STORE.to_owned(), prefix }, None);
        let (_, last) = self.old.client.read_or_default::<Generation>(GENERATION).await?;
        let last_token = last.token.strip_prefix(SEALED_TOKEN).ok_or_else(interfered)?.to_owned();
        let token =
            format!("{:016x}", stable_hash(&format!("{last_token}/{}", self.new.address())));

        for name in self.old.client.list(NAMESPACES).await? {
            for folder in [IDS, WORKERS] {
                self.move_counter(&format!("{folder}/{name}")).await?;
            }
            let slots = self.old.client.list(&slot_folder(&name)).await?;
            for worker in slots {
                self.move_record(&new, &format!("{}/{worker}", slot_folder(&name)), |_| {}).await?;
            }
            // A namespace that has skipped for the last generation need not skip for this one.
            let carry_over = |record: &mut Value| {
                if record["generation"] == last_token.as_str() {
                    record["generation"] = token.as_str().into();
                }
            };
            self.move_record(&new, &format!("{FAILOVER}/{name}"), carry_over).await?;
            self.move_record(&new, &format!("{IMPORTS}/{name}"), |_| {}).await?;
            self.move_record(&new, &namespace_key(&name), |_| {}).await?;
        }

        // Versions differ in the new store, so it is another generation, though nothing is lost.
        let lineage = new.call(new.store().lineage()).await?;
        let next = Generation {
            ancestors: [last.ancestors.clone(), vec![last_token]].concat(),
            token,
            number: last.number.saturating_add(1),
            timeline: lineage.as_ref().map_or(0, |lineage| lineage.timeline),
            lineage: lineage.map(|lineage| lineage.text),
            cause: format!("it was moved from {}", self.old.address()),
            ..last
        };
        new.update(GENERATION, |generation: &mut Generation| generation.clone_from(&next)).await?;
        let open = |identity: &mut Identity| (identity.format, identity.moving) = (FORMAT, None);
        new.update(STORE, open).await.map(drop)
    }

    /// Raises the new counter to the old one's value, and seals the old one if that is still its value.
    async fn move_counter(&self, key: &str) -> Result<()> {
        let (old, new) = (&self.old.client, self.new);
        while let Some(value) = old.call(old.store().counter(key)).await? {
            let moved = new.call(new.store().counter(key)).await?;
            if value == SEALED && moved.is_some_and(|moved| moved < SEALED - NEAR_SEALED) {
                break;
            }
            new.call(new.store().raise(key, value)).await?;
            // A counter that has given nothing is at -1, and too far from the seal for one addition.
            let (count, ceiling) = if value < 0 { (1, 0) } else { (SEALED - value, SEALED) };
            if count == 0 || old.call(old.store().add(key, count, ceiling)).await? == Some(SEALED) {
                break;
            }
        }
        Ok(())
    }

    /// Copies a record as it is, even a damaged one. It is first written over itself, so that a write
    /// that is still on its way has either landed or can no longer land.
    async fn move_record(
        &self,
        new: &StoreClient,
        key: &str,
        change: impl Fn(&mut Value),
    ) -> Result<()> {
        let (old, keys) = (&self.old.client, [key.to_owned()]);
        let mut body = loop {
            let Some(record) = old.read_text(&keys).await?.swap_remove(0) else { return Ok(()) };
            if old.write_text(key, Some(record.version), &record.body).await?.is_some() {
                break record.body;
            }
        };
        if let Ok(before @ Value::Object(_)) = serde_json::from_str(&body) {
            let mut after = before.clone();
            change(&mut after);
            if after != before {
                body = after.to_string();
            }
        }
        let version = new.read_text(&keys).await?.swap_remove(0).map(|record| record.version);
        new.write_text(key, version, &body).await?.map(drop).ok_or_else(interfered)
    }
}

fn interfered() -> Error {
    error!(Conflict, "another `snowmint move` is under way; let it end, and run this again")
}
