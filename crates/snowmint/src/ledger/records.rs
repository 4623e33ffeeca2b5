//! The stored format: each record's key and JSON. What is written here must open in every later
//! release, so a field may be added with a default, and any other change needs a new [`FORMAT`].

use std::{collections::BTreeMap, ops::RangeInclusive, time::Duration};

use serde::{Deserialize, Serialize};
use snowmint_core::{
    __private::DefinitionExt,
    Definition, Id, Kind, KindOption, Layout, Origin, Result,
    rules::{Generation, PeriodSkip},
};

use crate::{
    Namespace,
    store::{Lineage, Record},
};

pub(crate) const FORMAT: u32 = 1;
/// Both stores of a move have this, so that nodes of 0.1.0 refuse them. The old one keeps it.
pub(crate) const FORMAT_OF_A_MOVE: u32 = 1000;

/// An imported namespace starts with this many edits. Nodes of 0.1.0 obey only a higher count than
/// they know, and have been counting the changes to the row that it replaces.
const EDITS_AT_IMPORT: u64 = 1 << 32;

pub(crate) const STORE: &str = "store";
/// Whoever rewrites this record removes the records of nodes that died.
pub(crate) const TIDY: &str = "tidy";
pub(crate) const MOVED_FROM: &str = "moved-from";
pub(crate) const NAMESPACES: &str = "namespaces";
pub(crate) const GENERATION: &str = "generation";
pub(crate) const FAILOVER: &str = "failover";
pub(crate) const IMPORTS: &str = "imports";
/// The store's one secret. No remote node may read it.
pub(crate) const SECRET: &str = "secret";
pub(crate) const PUBLIC: &str = "public";
/// Never stored: a server makes these records up for remote nodes.
pub(crate) const CODECS: &str = "codecs";
/// Holds a count, which is above a namespace's `deletions` once a node may reserve from it.
pub(crate) const DRAWN: &str = "drawn";
/// The names that were ever to be deleted, so that a list need read no others to leave those out.
pub(crate) const DELETED: &str = "deleted";
pub(crate) const NODES: &str = "nodes";
pub(crate) const SLOTS: &str = "slots";
/// The folder of the counters that IDs come from.
pub(crate) const IDS: &str = "ids";
/// The folder of the counters that single-use workers come from.
pub(crate) const WORKERS: &str = "workers";

/// The folder of the counters of serials' scopes.
pub(crate) const SCOPES: &str = "scope";
/// The folder of the counts of scopes that each token has made.
pub(crate) const SCOPES_MADE: &str = "scopes-made";

pub(crate) fn scope_folder(name: &str) -> String {
    format!("{SCOPES}/{name}")
}

/// The colon gives a name to no scope at all, and keeps ZooKeeper from reading `..` as a path.
pub(crate) fn scope_key(name: &str, scope: &str) -> String {
    format!("{SCOPES}/{name}/:{scope}")
}

pub(crate) fn namespace_key(name: &str) -> String {
    format!("{NAMESPACES}/{name}")
}

pub(crate) fn drawn_key(name: &str) -> String {
    format!("{DRAWN}/{name}")
}

pub(crate) fn failover_key(name: &str) -> String {
    format!("{FAILOVER}/{name}")
}

pub(crate) fn prefix_key(name: &str) -> String {
    format!("{PUBLIC}/{name}")
}

/// How the record under `generation` starts while it is this one.
pub(crate) fn generation_prefix(generation: &Generation) -> String {
    format!("{{\"token\":\"{}\"", generation.token)
}

pub(crate) fn node_key(id: &str) -> String {
    format!("{NODES}/{id}")
}

pub(crate) fn slot_folder(name: &str) -> String {
    format!("{SLOTS}/{name}")
}

pub(crate) fn slot_key(name: &str, worker: u64) -> String {
    format!("{SLOTS}/{name}/{worker}")
}

/// Under `store`.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Identity {
    pub format: u32,
    pub id: String,
    /// Rises when a namespace changes in a way that running nodes must hear of.
    pub revision: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub moving: Option<Move>,
}

/// One side of a move. The other side has the same token.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Move {
    /// This store is sealed for good.
    To { address: String, token: String },
    /// This store is not whole yet. The lineage is the one that it had when it was closed.
    From { address: String, token: String, lineage: Option<Lineage> },
}

/// Under `moved-from`. It tells the store that replaced one from a mere copy of that one.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct MovedFrom {
    pub address: String,
}

/// Under `namespaces/NAME`. A field that this release does not know might change what is safe.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct NamespaceRecord {
    pub kind: Kind,
    pub layout: Option<LayoutRecord>,
    pub fallback: bool,
    pub once: bool,
    /// The first and the last. Nodes of 0.1.0 would ignore it, and so must refuse just this record.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub worker_range: Option<(u64, u64)>,
    pub js_safe: bool,
    pub start: Option<u64>,
    pub step: Option<u64>,
    pub max_step: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pattern: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub zone: Option<String>,
    #[serde(default, skip_serializing_if = "Origin::is_own")]
    pub origin: Origin,
    /// Its counters may not exist yet. Whoever reads this finishes the job.
    pub pending: bool,
    pub retired: bool,
    /// Every ID from now on is above this.
    pub floor: Option<Id>,
    /// How often the record was changed, so that a late reply cannot undo a later one.
    pub edits: u64,
    /// How often the name has been deleted. Nodes of 0.1.0 refuse a record with this or the next.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub deletions: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deletion: Option<Deletion>,
}

/// A deleted namespace's record stays, so that its versions never come again.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Deletion {
    /// The namespace still exists, and any other write to its record calls the deletion off.
    Begun,
    Done,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

/// Never stored. A server sends it to a remote node in place of a namespace's record, when the
/// namespace cannot be served, since one read has no other way to fail for one key alone.
#[derive(Serialize, Deserialize)]
pub(crate) struct Refusal {
    pub refusal: String,
}

/// Spelt out, so that a preset's name never has to keep its meaning.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct LayoutRecord {
    fields: String,
    tick_ms: u64,
    epoch_ms: i64,
}

impl NamespaceRecord {
    pub fn pending(definition: &Definition) -> Self {
        Self {
            kind: definition.kind(),
            layout: definition.layout().map(|layout| LayoutRecord {
                fields: layout.field_list(),
                tick_ms: layout.tick().as_millis() as u64,
                epoch_ms: layout.epoch_ms(),
            }),
            fallback: definition.has_fallback(),
            once: definition.is_once(),
            worker_range: definition.worker_range().map(RangeInclusive::into_inner),
            js_safe: definition.is_js_safe(),
            start: definition.takes(KindOption::Start).then(|| definition.start()),
            step: definition.step_in_use(),
            pattern: definition.pattern().map(str::to_owned),
            zone: definition.zone().map(str::to_owned),
            max_step: definition.takes(KindOption::MaxStep).then(|| definition.max_step()),
            origin: definition.origin().clone(),
            pending: true,
            retired: false,
            floor: None,
            edits: if definition.origin().is_imported() { EDITS_AT_IMPORT } else { 0 },
            deletions: 0,
            deletion: None,
        }
    }

    pub fn is_deleted(&self) -> bool {
        self.deletion == Some(Deletion::Done)
    }

    /// Whether a record holds a namespace, even one that cannot be read.
    pub fn exists(record: Option<&Record>) -> bool {
        record
            .is_some_and(|it| !serde_json::from_str(&it.body).is_ok_and(|it| Self::is_deleted(&it)))
    }

    pub fn to_namespace(&self, name: &str) -> Result<Namespace> {
        let mut definition = Definition::new(self.kind)
            .with_fallback(self.fallback)
            .with_once(self.once)
            .with_js_safe(self.js_safe)
            .with_origin(self.origin.clone());
        if let Some(LayoutRecord { fields, tick_ms, epoch_ms }) = &self.layout {
            let layout = fields.parse::<Layout>()?.with_tick(Duration::from_millis(*tick_ms))?;
            definition = definition.with_layout(layout.with_epoch_ms(*epoch_ms)?);
        }
        if let Some((first, last)) = self.worker_range {
            definition = definition.with_worker_range(first..=last);
        }
        definition = self.pattern.as_deref().into_iter().fold(definition, Definition::with_pattern);
        definition = self.zone.as_deref().into_iter().fold(definition, Definition::with_zone);
        definition = self.start.into_iter().fold(definition, Definition::with_start);
        definition = self.step.into_iter().fold(definition, Definition::with_step);
        definition = self.max_step.into_iter().fold(definition, Definition::with_max_step);
        let (name, definition) = (name.to_owned(), definition.checked()?);
        Ok(Namespace { name, definition, is_retired: self.retired, floor: self.floor })
    }
}

/// Under `failover/NAME`, and apart from the namespace so that nodes of 0.1.0 go on reading that.
/// A namespace without one has the default gap and horizon, and has never skipped.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct FailoverRecord {
    /// `failover-gap`, if it was stated.
    pub gap: Option<u64>,
    /// The token of the generation that it was last brought into, and that one's count of gaps.
    pub generation: Option<String>,
    pub gaps: u64,
    /// What was then skipped of each counter.
    pub ids: Option<Skip>,
    pub workers: Option<Skip>,
    /// No Snowflake grant starts before this, in Unix milliseconds.
    pub floor_ms: i64,
    /// Each raised horizon in milliseconds, with the store's time until which it may be used.
    pub horizons: BTreeMap<i64, i64>,
    /// For a serial.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub periods: Option<PeriodSkip>,
    /// For a counter in the range source.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<SourceLineage>,
    /// For a namespace whose workers come from another system's table.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worker_table: Option<KnownServer>,
}

/// Where a table has been reached.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct KnownServer {
    pub addresses: Vec<String>,
    /// What its server last said of itself.
    pub instance: String,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct SourceLineage {
    /// What an [`Origin`] calls the source.
    #[serde(default)]
    pub place: Option<String>,
    pub text: String,
    pub timeline: u64,
    /// The number of the store's generation when it was last seen, and that one's count of gaps.
    pub generation: u64,
    pub gaps: u64,
}

/// The values from `from`, and below `to`.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Skip {
    pub from: u64,
    pub to: u64,
}

/// Under `secret`. The fingerprint shows a key that was damaged and still looks like one.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SecretRecord {
    /// In hexadecimal.
    pub key: String,
    pub fingerprint: String,
}

/// Under `public/NAME`, and written once. A field that this release does not know might change the text.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct PrefixRecord {
    pub prefix: String,
    /// That of the store's key, so that no other key is ever taken for it.
    pub fingerprint: String,
}

/// Under `codecs/NAME`: all that a remote node needs for one namespace's public IDs.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct CodecRecord {
    pub prefix: String,
    /// The namespace's own, in hexadecimal.
    pub key: String,
}

/// Under `slots/NAME/WORKER`.
#[derive(Serialize, Deserialize)]
pub(crate) struct Slot {
    /// No tick from this one on has been granted.
    pub until: u64,
    pub holder: Option<Holder>,
    pub pinned: bool,
    /// The holder's ID time at this write, if its clock had stepped back behind that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub masked_ms: Option<i64>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Holder {
    pub node: String,
    pub label: String,
    /// Fresh for each claim.
    pub token: String,
}

/// Under `nodes/ID`. The time of its last write shows whether the node is alive.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Heartbeat {
    pub label: String,
    /// How many beats were sent before this one.
    pub beats: u64,
    /// The store's revision that the node has obeyed.
    pub revision: u64,
    pub in_hand: BTreeMap<String, InHand>,
    /// Untyped, since a newer node may know more kinds.
    pub events: Vec<serde_json::Value>,
    /// False for a node of 0.1.0.
    #[serde(default)]
    pub knows_generations: bool,
    /// Whether `in_hand` has every namespace that was drawn from since the last beat.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub is_complete: Option<bool>,
}

impl Heartbeat {
    /// Stands in for one that cannot be read. Its node has obeyed nothing, for all that is known.
    pub fn damaged(key: &str) -> Self {
        let label = format!("the node whose record `{key}` is damaged");
        Self { label, beats: u64::MAX, ..Self::default() }
    }

    pub fn is_damaged(&self) -> bool {
        self.beats == u64::MAX
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct InHand {
    pub ms: Option<i64>,
    pub ids: Option<u64>,
    /// Since the node started. A node of 0.1.0 does not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub issued: Option<u64>,
}
