//! `/db` and `/cache`, with Leaf's columns.

use std::collections::BTreeMap;

use hyper::header::{CONTENT_SECURITY_POLICY, HeaderValue};
use snowmint::__private::{
    DefinitionExt, MintExt, Origin,
    interop::{namespace_of, tag_of},
};

use super::{Reply, is_tag, media, typed};
use crate::{access::Caller, refusal::Answer, service::Service};

const POLICY: &str = "default-src 'none'; style-src 'self'; frame-ancestors 'none'";

/// Each tag's `max_id`, step and time of update. An imported tag's are the store's.
async fn tags(service: &Service) -> Answer<BTreeMap<String, [String; 3]>> {
    let rows = service.read_store(service.mint.table_rows()).await?.into_iter().flatten();
    let mut tags: BTreeMap<_, _> = rows
        .map(|row| (row.tag, [row.max_id.to_string(), row.step.to_string(), row.updated]))
        .collect();
    for namespace in service.list(&Caller::Stranger).await? {
        let definition = &namespace.definition;
        let is_row = matches!(definition.origin(), Origin::SharedCounter { .. });
        if is_tag(service, definition) && !is_row && !namespace.is_retired {
            let next = service.status(&Caller::Stranger, &namespace.name).await?.next_unreserved;
            let next = next.map(|next| next.to_string()).unwrap_or_default();
            let cells = [next, definition.step().to_string(), String::new()];
            tags.extend(tag_of(&namespace.name).map(|tag| (tag, cells)));
        }
    }
    Ok(tags)
}

pub(super) async fn db(service: &Service) -> Answer<Reply> {
    let rows = tags(service).await?.into_iter().map(|(tag, cells)| [&[tag][..], &cells].concat());
    Ok(page(&["tag", "max", "step", "update"], rows))
}

/// The range in use is always shown first, so `pos` is 0.
pub(super) async fn cache(service: &Service) -> Answer<Reply> {
    let rows = tags(service).await?.into_keys().map(|tag| {
        let in_hand = namespace_of(&tag).and_then(|name| service.mint.ranges_in_hand(&name));
        let (is_started, (ranges, step)) = (in_hand.is_some(), in_hand.unwrap_or_default());
        let mut cells =
            vec![tag, is_started.to_string(), (ranges.len() > 1).to_string(), "0".into()];
        for range in [ranges.first(), ranges.get(1)] {
            let numbers = range.map_or([0; 3], |range| [range.start, range.end, step]);
            cells.extend(numbers.map(|number| number.to_string()));
        }
        cells
    });
    let columns =
        ["name", "init", "next", "pos", "value0", "max0", "step0", "value1", "max1", "step1"];
    Ok(page(&columns, rows))
}

fn page(columns: &[&str], rows: impl Iterator<Item = Vec<String>>) -> Reply {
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
    let mut reply = typed(html + "</tbody>\n</table></main></body>\n</html>\n", media::HTML);
    reply.headers_mut().insert(CONTENT_SECURITY_POLICY, HeaderValue::from_static(POLICY));
    reply
}

pub(super) fn escaped(text: &str) -> String {
    [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&#39;")]
        .iter()
        .fold(text.to_owned(), |text, (special, entity)| text.replace(*special, entity))
}
