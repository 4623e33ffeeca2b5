//! A server's log, which unlike a command's messages has times, and may be JSON.

use std::{fmt::Debug, io};

use tracing::field::Field;
use tracing_subscriber::{
    filter::Targets,
    fmt::{
        self,
        format::{Writer, debug_fn},
    },
    prelude::*,
};

use crate::{
    config::{Config, keys::LOG_FORMAT},
    failure::Outcome,
    output::escape_controls,
};

pub fn start(config: &Config) -> Outcome {
    let is_json = config.get(LOG_FORMAT, |text| match &*text.trim().to_ascii_lowercase() {
        "text" => Ok(false),
        "json" => Ok(true),
        _ => Err(format!("{text:?} is not a log format; choose text or json")),
    })?;
    // A failed write is not logged: that would print to the same standard error, and panic.
    let lines = fmt::layer()
        .with_ansi(false)
        .with_target(false)
        .with_writer(io::stderr)
        .log_internal_errors(false);
    let lines = match is_json {
        Some(true) => lines.json().flatten_event(true).boxed(),
        _ => lines.fmt_fields(debug_fn(write_field).delimited(" ")).boxed(),
    };
    let only_ours = Targets::new().with_target("snowmint", config.log_level()?);
    tracing_subscriber::registry().with(lines).with(only_ours).init();
    Ok(())
}

/// Another node's label may hold anything, and must not be able to forge a line.
fn write_field(line: &mut Writer<'_>, field: &Field, value: &dyn Debug) -> std::fmt::Result {
    let text = escape_controls(&format!("{value:?}"));
    match field.name() {
        "message" => line.write_str(&text),
        name => write!(line, "{name}={text}"),
    }
}
