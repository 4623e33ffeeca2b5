//! The filter and the pages of a list of namespaces.

use std::num::NonZero;

use serde::Serialize;
use snowmint::{
    __private::{MintExt, Page},
    Mint,
};

use crate::{failure::Outcome, output};

#[derive(clap::Args)]
pub struct Paging {
    /// Only namespaces whose names start with this
    #[arg(long, value_name = "TEXT")]
    prefix: Option<String>,
    /// Only those whose names come after this one
    #[arg(long, value_name = "NAME")]
    after: Option<String>,
    /// At most this many [default: all]
    #[arg(long, value_name = "N")]
    limit: Option<NonZero<usize>>,
}

/// A report on one page.
#[derive(Serialize)]
pub struct Paged<T> {
    #[serde(flatten)]
    pub report: T,
    /// The next page's `--after`, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<String>,
}

impl Paging {
    /// The names on the page, and the next page's `--after`.
    pub fn names(self, mint: &Mint) -> Outcome<(Vec<String>, Option<String>)> {
        let page =
            Page { prefix: self.prefix.unwrap_or_default(), after: self.after, limit: self.limit };
        Ok(page.pick(pollster::block_on(mint.names())?, &|_| true))
    }
}

impl<T> Paged<T> {
    /// Tells a person how to go on.
    pub fn note_next(&self) {
        if let Some(next) = &self.next {
            output::note(format_args!("there are more; go on with --after {next}"));
        }
    }
}
