//! For `check --leaf`: what a client that asks for each tag would get from each system.

use snowmint::{
    __private::{
        DefinitionExt, FindingExt, MintExt,
        interop::{Row, namespace_of},
    },
    Finding, Kind, Mint, Result,
    Severity::Warning,
};

pub fn findings(mint: &Mint) -> Result<Vec<Finding>> {
    let rows = pollster::block_on(mint.table_rows())?.unwrap_or_default();
    let mut findings = Vec::new();
    for row in &rows {
        let subject = format!("tag {}", row.tag);
        let seen = format!("Leaf: {}; Snowmint: {}", from_leaf(row), from_snowmint(mint, row));
        findings.push(Finding::ok(&subject, seen));
        if let Some((stem, _)) = row.tag.rsplit_once('.') {
            let has_stem = rows.iter().any(|other| other.tag == stem);
            let fate = if has_stem { "draws from" } else { "fails, for want of" };
            let seen = format!("in both, /api/segment/get/{} {fate} tag {stem}", row.tag);
            let advice =
                "none, if clients expect that; only a path that ends in / reaches this row";
            findings.push(Finding::ok(subject, seen).flag_if(true, Warning, advice));
        }
    }
    Ok(findings)
}

fn from_leaf(row: &Row) -> String {
    match row.step {
        1.. => format!("{} to {} next", row.max_id, row.max_id.saturating_add(row.step - 1)),
        _ => "an error".to_owned(),
    }
}

fn from_snowmint(mint: &Mint, row: &Row) -> String {
    let Some(name) = namespace_of(&row.tag) else { return "an error".to_owned() };
    let alias = if name == row.tag { String::new() } else { format!(", as namespace {name}") };
    match mint.status(&name).map(|status| (status.namespace.definition, status.next_unreserved)) {
        Ok((definition, Some(next))) if definition.origin().is_imported() => {
            format!("from {next} in the store{alias}")
        }
        Ok((definition, _)) if definition.kind() != Kind::Snowflake => {
            format!("the next free range of the same row{alias}")
        }
        _ => "an error".to_owned(),
    }
}
