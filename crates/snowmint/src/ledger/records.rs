//! The stored format: each record's key and JSON. What is written here must open in every later
//! release, so a field may be added with a default, and any other change needs a new [`FORMAT`].

use std::{collections::BTreeMap, time::Duration};

use serde::{Deserialize, Serialize};
use snowmint_core::{__private::DefinitionExt, Definition, Id, Kind, Layout, Origin, Result};

use crate::Namespace;

pub(crate) const FORMAT: u32 = 1;

/// Above any count of changes that a running node has made for a row of a `segment-table`.
const EDITS_AT_IMPORT: u64 = 1 << 32;

pub(super) const STORE: &str = "store";
/// Whoever rewrites this record removes the records of nodes that died.
pub(super) const TIDY: &str = "tidy";
pub(crate) const NAMESPACES: &str = "namespaces";
pub(super) const NODES: &str = "nodes";
pub(super) const SLOTS: &str = "slots";

pub(super) fn namespace_key(name: &str) -> String {
    format!("{NAMESPACES}/{name}")
}

pub(super) fn node_key(id: &str) -> String {
    format!("{NODES}/{id}")
}

pub(super) fn slot_folder(name: &str) -> String {
    format!("{SLOTS}/{name}")
}

pub(super) fn slot_key(name: &str, worker: u64) -> String {
    format!("{SLOTS}/{name}/{worker}")
}

/// Under `store`.
#[derive(Serialize, Deserialize)]
pub(crate) struct Identity {
    pub format: u32,
    pub id: String,
    /// Rises when a namespace changes in a way that running nodes must hear of.
    pub revision: u64,
}

/// Under `namespaces/NAME`. A field that this release does not know might change what is safe.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct NamespaceRecord {
    pub kind: Kind,
    pub layout: Option<LayoutRecord>,
    pub fallback: bool,
    pub once: bool,
    pub js_safe: bool,
    pub start: Option<u64>,
    pub step: Option<u64>,
    pub max_step: Option<u64>,
    #[serde(default, skip_serializing_if = "Origin::is_own")]
    pub origin: Origin,
    /// Its counters may not exist yet. Whoever reads this finishes the job.
    pub pending: bool,
    pub retired: bool,
    /// Every ID from now on is above this.
    pub floor: Option<Id>,
    /// How often the record was changed, so that a late reply cannot undo a later one.
    pub edits: u64,
}

/// Spelt out, so that a preset's name never has to keep its meaning.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct LayoutRecord {
    fields: String,
    tick_ms: u64,
    epoch_ms: i64,
}

impl NamespaceRecord {
    pub fn pending(definition: &Definition) -> Self {
        let kind = definition.kind();
        Self {
            kind,
            layout: definition.layout().map(|layout| LayoutRecord {
                fields: layout.field_list(),
                tick_ms: layout.tick().as_millis() as u64,
                epoch_ms: layout.epoch_ms(),
            }),
            fallback: definition.has_fallback(),
            once: definition.is_once(),
            js_safe: definition.is_js_safe(),
            start: (kind != Kind::Snowflake).then(|| definition.start()),
            step: (kind == Kind::Segment).then(|| definition.step()),
            max_step: (kind == Kind::Segment).then(|| definition.max_step()),
            origin: definition.origin().clone(),
            pending: true,
            retired: false,
            floor: None,
            edits: if definition.origin().is_imported() { EDITS_AT_IMPORT } else { 0 },
        }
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
        definition = self.start.into_iter().fold(definition, Definition::with_start);
        definition = self.step.into_iter().fold(definition, Definition::with_step);
        definition = self.max_step.into_iter().fold(definition, Definition::with_max_step);
        let (name, definition) = (name.to_owned(), definition.checked()?);
        Ok(Namespace { name, definition, is_retired: self.retired, floor: self.floor })
    }
}

/// Under `slots/NAME/WORKER`.
#[derive(Serialize, Deserialize)]
pub(super) struct Slot {
    /// No tick from this one on has been granted.
    pub until: u64,
    pub holder: Option<Holder>,
    pub pinned: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Holder {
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
}

#[derive(Serialize, Deserialize)]
pub(crate) struct InHand {
    pub ms: Option<i64>,
    pub ids: Option<u64>,
}
