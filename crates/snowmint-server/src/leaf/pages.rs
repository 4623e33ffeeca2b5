//! `/db` and `/cache`, with Leaf's columns.

use std::{collections::BTreeMap, time::Duration};

use hyper::header::{CONTENT_SECURITY_POLICY, HeaderValue};
use snowmint::__private::{
    DefinitionExt, MintExt, Origin, Page,
    interop::{namespace_of, tag_of},
};
use tokio::time::timeout;

use super::{Reply, is_tag, media, typed};
use crate::{access::Caller, refusal::Answer, service::Service};

const POLICY: &str = "default-src 'none'; style-src 'self'; frame-ancestors 'none'";
/// How long `/cache` waits for the database, before it shows the tags that it knows.
const WAIT: Duration = Duration::from_secs(1);

/// Reads the tags afresh, if the database answers. Returns those that are unreadable.
pub(crate) async fn refresh_tags(service: &Service) -> Vec<String> {
    let Ok(Tags { rows, unreadable }) = tags(service).await else { return Vec::new() };
    *service.leaf_tags.lock() = rows.into_keys().collect();
    unreadable
}

struct Tags {
    /// Each tag's `max_id`, step and time of update. An imported tag's are the store's.
    rows: BTreeMap<String, [String; 3]>,
    /// The tags for which the store has a record that cannot be read.
    unreadable: Vec<String>,
}

async fn tags(service: &Service) -> Answer<Tags> {
    let caller = &Caller::DrawOnly;
    let rows = service.read_store(caller, |mint| async move { mint.table_rows().await }).await?;
    let rows = rows.into_iter().flatten();
    let mut rows: BTreeMap<_, _> = rows
        .map(|row| (row.tag, [row.max_id.to_string(), row.step.to_string(), row.updated]))
        .collect();
    let (listing, ..) = service.list(caller, Page::default(), "").await?;
    // These pages need no token. An unreadable record does not say whether it came from Leaf's
    // table, so a server with tokens names it only if the table does.
    let mut unreadable: Vec<_> = (listing.unreadable.iter())
        .filter_map(|namespace| tag_of(&namespace.name))
        .filter(|tag| !service.has_tokens() || rows.contains_key(tag))
        .collect();
    let in_store = listing.namespaces.into_iter().filter(|namespace| {
        let is_row = matches!(namespace.definition.origin(), Origin::SharedCounter { .. });
        is_tag(service, &namespace.definition) && !is_row && !namespace.is_retired
    });
    let names = in_store.map(|namespace| namespace.name).collect();
    let (statuses, failed) =
        service.read_store(caller, |mint| async move { mint.status_of(names).await }).await?;
    rows.extend(statuses.into_iter().filter_map(|status| {
        let next = status.next_unreserved.map(|next| next.to_string()).unwrap_or_default();
        let step = status.namespace.definition.step().to_string();
        Some((tag_of(&status.namespace.name)?, [next, step, String::new()]))
    }));
    unreadable.extend(failed.iter().filter_map(|namespace| tag_of(&namespace.name)));
    Ok(Tags { rows, unreadable })
}

pub(super) async fn db(service: &Service) -> Answer<Reply> {
    let Tags { rows, unreadable } = tags(service).await?;
    let rows = rows.into_iter().map(|(tag, cells)| [&[tag][..], &cells].concat());
    Ok(page(&["tag", "max", "step", "update"], rows, &unreadable))
}

/// The range in use is always shown first, so `pos` is 0.
pub(super) async fn cache(service: &Service) -> Answer<Reply> {
    let mint = service.mint().await?;
    let unreadable = timeout(WAIT, refresh_tags(service)).await.unwrap_or_default();
    let mut tags = service.leaf_tags.lock().clone();
    // Those that were added and drawn from since the database last answered.
    let drawn = mint.snapshot().namespaces.into_iter().filter(|it| {
        let generator = service.generators.get(&it.name).filter(|_| !it.is_retired);
        generator.is_some_and(|generator| is_tag(service, generator.definition()))
    });
    tags.extend(drawn.filter_map(|it| tag_of(&it.name)).filter(|tag| !unreadable.contains(tag)));
    let rows = tags.into_iter().map(|tag| {
        let in_hand = namespace_of(&tag).and_then(|name| mint.ranges_in_hand(&name));
        let (is_started, ranges) = (in_hand.is_some(), in_hand.unwrap_or_default());
        let mut cells =
            vec![tag, is_started.to_string(), (ranges.len() > 1).to_string(), "0".into()];
        for range in [ranges.first(), ranges.get(1)] {
            let numbers = range.map_or([0; 3], |(rest, step)| [rest.start, rest.end, *step]);
            cells.extend(numbers.map(|number| number.to_string()));
        }
        cells
    });
    let columns =
        ["name", "init", "next", "pos", "value0", "max0", "step0", "value1", "max1", "step1"];
    Ok(page(&columns, rows, &unreadable))
}

/// Unreadable tags stand below the table, so that scripts that read its rows find only numbers.
fn page(columns: &[&str], rows: impl Iterator<Item = Vec<String>>, unreadable: &[String]) -> Reply {
    let head: String = columns.iter().map(|column| format!("<th>{column}</th>")).collect();
    let mut html = format!(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<head><title>Snowmint</title>\
         <link href=\"/console/style.css\" rel=\"stylesheet\"></head>\n\
         <body><main><table>\n<thead><tr>{head}</tr></thead>\n<tbody>\n"
    );
    for row in rows {
        let cells: String = row.iter().map(|cell| format!("<td>{}</td>", escaped(cell))).collect();
        html += &format!("<tr>{cells}</tr>\n");
    }
    html += "</tbody>\n</table>";
    for tag in unreadable {
        let tag = escaped(tag);
        html += &format!("\n<p>{tag} is unreadable; <code>snowmint status</code> says why.</p>");
    }
    let mut reply = typed(html + "</main></body>\n</html>\n", media::HTML);
    reply.headers_mut().insert(CONTENT_SECURITY_POLICY, HeaderValue::from_static(POLICY));
    reply
}

pub(super) fn escaped(text: &str) -> String {
    [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&#39;")]
        .iter()
        .fold(text.to_owned(), |text, (special, entity)| text.replace(*special, entity))
}
