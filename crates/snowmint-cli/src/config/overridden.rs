//! A namespace's own settings that keep its IDs apart, and that something else silently outranks.

use snowmint::{
    __private::{FindingExt, interop::LeafModes},
    Finding,
    Severity::Warning,
};

use super::{
    Values,
    keys::{DATACENTER, WORKER, WORKER_SOURCE},
};
use crate::leaf::Leaf;

/// It names where each value was written, and never the value, which may hold a password.
pub(super) fn findings(
    name: &str,
    own: &Values,
    overrides: &Values,
    leaf: Option<&Leaf>,
) -> Vec<Finding> {
    let has_tree = name == LeafModes::SNOWFLAKE && leaf.is_some_and(Leaf::has_tree);
    let finding = |key| {
        let lower = own.get(key)?;
        let higher = match overrides.get(key) {
            _ if has_tree && key == WORKER_SOURCE => "leaf.properties",
            higher => &higher.filter(|it| it.text.trim() != lower.text.trim())?.origin,
        };
        let seen = format!("{} has no effect, since {higher} outranks it", lower.origin);
        Some(Finding::ok(format!("{name}: {key}"), seen).flag_if(
            true,
            Warning,
            "remove one of the two",
        ))
    };
    [WORKER, DATACENTER, WORKER_SOURCE].into_iter().filter_map(finding).collect()
}
