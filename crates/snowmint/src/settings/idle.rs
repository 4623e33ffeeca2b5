//! Settings that are given and have no effect, where someone may count on them to keep IDs apart.
//!
//! They only warn, since one variable or file may serve many namespaces.

use snowmint_core::{
    DEFAULT_NAMESPACE, Definition,
    rules::{OnRollback, Pool},
};

use super::{Settings, Worker};
use crate::{
    entry::LEAF_SNOWFLAKE,
    finding::{Finding, Severity::Warning},
};

impl Settings {
    /// For a node that is about to issue from `name`.
    pub(crate) fn warn_of_idle(&self, name: &str, definition: &Definition) {
        self.idle_in(name, definition).iter().for_each(Finding::log);
    }

    /// What is set for namespace `name`, or for all, and does nothing there.
    pub(crate) fn idle_in(&self, name: &str, definition: &Definition) -> Vec<Finding> {
        let (all, mut findings) = (self.of_namespace(name), Vec::new());
        let mut warn = |key: &str, seen: String, repair: &str| {
            findings.push(Finding::ok(format!("{name}: {key}"), seen).flag(Warning, repair));
        };
        let Some(layout) = definition.layout() else {
            // `worker` and `worker-source` for all are plainly meant for the Snowflakes among them.
            let own = self.namespaces.get(name).map(Self::keys_that_part).unwrap_or_default();
            let for_all = all.datacenter.map(|_| "datacenter").filter(|key| !own.contains(key));
            for key in own.into_iter().chain(for_all) {
                let seen =
                    format!("it has no effect, since a {}'s IDs hold no worker", definition.kind());
                warn(
                    key,
                    seen,
                    "only a shared store keeps them apart; set it for Snowflakes alone",
                );
            }
            return findings;
        };
        let heeds_datacenter = Pool::heeds_datacenter(definition);
        if all.datacenter.is_some() && !heeds_datacenter {
            let seen = format!(
                "it has no effect, since layout `{layout}` has no such field to choose, so the \
                 node may take any of the namespace's workers"
            );
            let repair = "to stay clear of another generator, create the namespace with \
                          --worker-range; otherwise set datacenter only where it applies";
            warn("datacenter", seen, repair);
        }
        let is_placed = matches!(all.worker, Some(Worker::Number(_)))
            || (all.datacenter.is_some() && heeds_datacenter);
        let falls_back =
            definition.has_fallback() && all.on_rollback.is_none_or(|it| it == OnRollback::Segment);
        if is_placed && falls_back && definition.worker_range().is_none() {
            let seen = format!(
                "worker and datacenter have no effect on its IDs, which carry worker {}",
                layout.workers() - 1
            );
            let repair =
                "if another generator or store may use that worker, set on-rollback to wait";
            warn("fallback", seen, repair);
        }
        findings
    }

    /// What is set for none of `names`, which are all the namespaces there are.
    pub(crate) fn idle_among(&self, names: &[String]) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (name, own) in self.namespaces.iter().filter(|(name, _)| !names.contains(name)) {
            let keys = own.keys_that_part();
            // Leaf's is created by the first node that needs it.
            let is_awaited = name == LEAF_SNOWFLAKE && self.has_own_worker_source(name);
            if !keys.is_empty() && !is_awaited {
                let seen = format!(
                    "there is no such namespace, so its {} has no effect",
                    keys.join(" and ")
                );
                let repair = "correct the name, which is case-sensitive, or create the namespace";
                findings.push(Finding::ok(format!("{name}: settings"), seen).flag(Warning, repair));
            }
        }
        let is_for_all = self.keys_that_part().contains(&"worker-source");
        if is_for_all && names.iter().all(|name| name == DEFAULT_NAMESPACE) {
            let seen = "it has no effect on `default`, and there is no other namespace";
            let repair = "create one with the old generator's layout, and draw from that";
            findings.push(Finding::ok("worker-source", seen).flag(Warning, repair));
        }
        findings
    }

    /// The keys set right here that keep a node's IDs apart from another generator's.
    fn keys_that_part(&self) -> Vec<&'static str> {
        let keys = [
            ("worker", self.worker.is_some_and(|worker| worker != Worker::Auto)),
            ("datacenter", self.datacenter.is_some()),
            ("worker-source", self.worker_source.as_ref().is_some_and(|it| it.text().is_some())),
        ];
        keys.into_iter().filter_map(|(key, is_set)| is_set.then_some(key)).collect()
    }
}
