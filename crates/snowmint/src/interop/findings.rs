//! What `check` says of other systems' tables and trees, and of what was imported from them.

use snowmint_core::{__private::DefinitionExt, Definition, Error, Kind, Layout, Origin, Result};

use super::{Interop, Registry, Row, SegmentTable, identity, namespace_of};
use crate::{
    Finding, Namespace,
    Severity::{Failure, Warning},
    ledger::{Counter, Ledger, WorkerSources},
};

/// It never fails: what cannot be looked at is a finding.
pub(crate) async fn findings(
    ledger: &Ledger,
    interop: &Interop,
    namespaces: &[Namespace],
    now_ms: i64,
) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut add = |subject: &str, found: Result<Vec<Finding>>| match found {
        Ok(found) => findings.extend(found),
        Err(cause) => findings.push(failure(subject, &cause)),
    };
    if let Some(table) = &interop.table {
        add("segment-table", of_table(ledger, table, namespaces).await);
    }
    for namespace in namespaces.iter().filter(|namespace| !namespace.is_retired) {
        add(&namespace.name, of_namespace(ledger, interop, namespace, now_ms).await);
    }
    for name in interop.settings.names_with_worker_source() {
        if namespaces.iter().all(|namespace| namespace.name != name) {
            add(&name, of_future_namespace(ledger, interop, &name, now_ms).await);
        }
    }
    findings
}

fn failure(subject: &str, cause: &Error) -> Finding {
    Finding::ok(subject, cause.to_string()).flag(Failure, "do as it says")
}

async fn of_table(
    ledger: &Ledger,
    table: &SegmentTable,
    namespaces: &[Namespace],
) -> Result<Vec<Finding>> {
    let rows = table.all_rows().await?;
    table.try_updating().await?;
    let seen = format!("{} has {} tags, and may be updated", table.address(), rows.len());
    let mut findings = vec![Finding::ok("segment-table", seen)];
    findings.extend(prefixed("segment-table", table.inspect().await?));
    for row in &rows {
        let name = namespace_of(&row.tag).unwrap_or_default();
        let namespace = namespaces.iter().find(|namespace| namespace.name == name);
        match (namespace.map(|namespace| &namespace.definition), &row.problem) {
            (Some(definition), _) if definition.kind() == Kind::Snowflake => findings.push(
                Finding::ok("segment-table", format!("tag {name:?} has a Snowflake's name"))
                    .flag(Warning, "rename it; until then its row is not served"),
            ),
            (Some(definition), _) if definition.origin().is_imported() => {
                findings.push(gap_left(ledger, &name, definition, row).await?);
                if let Some((shared, place)) =
                    ledger.shared.as_ref().zip(definition.origin().place())
                    && let Err(refusal) = shared.check_place(&name, place)
                {
                    findings.push(failure(&format!("{name}: origin"), &refusal));
                }
            }
            (_, Some(problem)) => findings.push(
                Finding::ok("segment-table", problem)
                    .flag(Warning, "do as it says; the other tags are served"),
            ),
            _ => {}
        }
    }
    Ok(findings)
}

/// After an import, or the way back, the lower of the two counters must not reach the other's IDs.
async fn gap_left(
    ledger: &Ledger,
    name: &str,
    definition: &Definition,
    row: &Row,
) -> Result<Finding> {
    let (counter, subject) = (Counter::of_ids(name, definition), format!("{name}: gap"));
    let boundary = ledger.imports.boundary(&counter).await?;
    if boundary.is_back && row.max_id.max(0).unsigned_abs() < boundary.at {
        let seen =
            format!("it was handed back at {}, and the table is at {}", boundary.at, row.max_id);
        let repair = "the table would repeat the store's IDs; run `snowmint import --back` again";
        return Ok(Finding::ok(subject, seen).flag(Failure, repair));
    }
    let (lower, next, repair) = if boundary.is_back {
        let next = ledger.counters.next_unreserved(&counter).await?;
        ("the store's counter", next, "stop the nodes that use the store's counter")
    } else {
        ("the old table", row.max_id.max(0).unsigned_abs(), "stop the nodes that use the table")
    };
    Ok(match boundary.at.checked_sub(next) {
        Some(left) => {
            let seen = format!("{lower} is at {next}, {left} below the other's first ID");
            Finding::ok(subject, seen).flag_if(left <= boundary.gap / 2, Warning, repair).flag_if(
                left <= boundary.gap / 10,
                Failure,
                format!("{repair} now"),
            )
        }
        None => {
            let seen = format!("{lower} is at {next}, past the other's first ID, {}", boundary.at);
            let repair = format!("IDs in between may repeat; {repair}, and import again");
            Finding::ok(subject, seen).flag(Failure, repair)
        }
    })
}

async fn of_namespace(
    ledger: &Ledger,
    interop: &Interop,
    namespace: &Namespace,
    now_ms: i64,
) -> Result<Vec<Finding>> {
    let Namespace { name, definition, .. } = namespace;
    let subject = format!("{name}: origin");
    let origin = definition.origin();
    let unwatched = |setting: &str| {
        Ok(vec![Finding::ok(&subject, format!("{origin}; give {setting} to check that too"))])
    };
    let Some(layout) = definition.layout() else {
        let is_unwatched = origin.is_imported() && interop.table.is_none();
        return if is_unwatched { unwatched("segment-table") } else { Ok(Vec::new()) };
    };
    let Some(registry) = interop.registry(name)? else {
        return if origin.is_own() { Ok(Vec::new()) } else { unwatched("worker-source") };
    };
    interop.required(name, origin)?;
    let &Origin::Imported { workers: Some((first, last)), .. } = origin else {
        identity::check_shared(&registry, ledger, name).await?;
        return of_registry(ledger, &registry, name, Some(layout), now_ms).await;
    };
    identity::check_imported(&registry, ledger, name, first, last).await?;
    let seen = format!("{origin}, whose next worker is {}", registry.next().await?);
    Ok(vec![Finding::ok(subject, seen)])
}

async fn of_future_namespace(
    ledger: &Ledger,
    interop: &Interop,
    name: &str,
    now_ms: i64,
) -> Result<Vec<Finding>> {
    let Some(registry) = interop.registry(name)? else { return Ok(Vec::new()) };
    let layout = matches!(*registry, Registry::Tree(_)).then(|| "leaf".parse()).transpose()?;
    of_registry(ledger, &registry, name, layout.as_ref(), now_ms).await
}

async fn of_registry(
    ledger: &Ledger,
    registry: &Registry,
    name: &str,
    layout: Option<&Layout>,
    now_ms: i64,
) -> Result<Vec<Finding>> {
    let (subject, address) = (format!("{name}: worker-source"), registry.address());
    let next = registry.next().await?.max(1);
    let all = layout.map_or(u64::MAX, Layout::workers);
    let repair = "move into a store with `snowmint import`, which reuses its workers";
    let seen = match layout.filter(|_| next >= all) {
        Some(layout) => registry.spent(layout).to_string(),
        None => format!("a new node of either system gets worker {next} from {address}"),
    };
    let room = Finding::ok(&subject, seen)
        .flag_if(all.saturating_sub(next) <= all / 10, Warning, repair)
        .flag_if(next >= all, Failure, repair);
    let mut findings = vec![room];
    match registry {
        Registry::Table(table) => findings.extend(prefixed(&subject, table.inspect().await?)),
        Registry::Tree(tree) => {
            let owner = Registry::owner(ledger.store_id(), name);
            let others = registry.strangers(&owner, 0..=u64::MAX).await?;
            if others.is_empty() {
                tree.check_name().await?;
            }
            let settings = &ledger.node.settings;
            let may_use_table = settings.is_storeless() || settings.segment_table_url().is_some();
            if may_use_table && registry.is_imported_by_another(&owner).await? {
                let seen =
                    format!("{address} was imported into a store that this node does not use");
                let repair =
                    "give it that store, or it uses up the gap of each imported tag unseen";
                findings.push(Finding::ok(&subject, seen).flag(Warning, repair));
            }
            let running = others.iter().filter(|beat| beat.is_recent(now_ms)).count();
            let seen =
                format!("other systems' nodes: {} registered, {running} running", others.len());
            let repair =
                "if Leaf has ever run, this is not its tree; correct the hosts and the name";
            findings.push(Finding::ok(subject, seen).flag_if(others.is_empty(), Warning, repair));
        }
    }
    Ok(findings)
}

fn prefixed(prefix: &str, findings: Vec<Finding>) -> impl Iterator<Item = Finding> {
    findings.into_iter().map(move |finding| {
        let subject = format!("{prefix}: {}", finding.subject);
        Finding { subject, ..finding }
    })
}
