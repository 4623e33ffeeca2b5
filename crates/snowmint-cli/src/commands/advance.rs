use std::{collections::BTreeMap, path::PathBuf};

use snowmint::{
    __private::{DefinitionExt, MintExt, Pattern},
    Compliance, Format, Id, Mint,
};

use crate::{
    config::Config,
    failure::{Failure, Outcome, refuse_for_serials},
    input,
    output::{self, counted},
};

#[derive(clap::Args)]
pub struct Args {
    /// The namespace
    name: String,
    /// The highest ID that exists already, or the last serial number of one scope
    #[arg(long, value_name = "ID", allow_negative_numbers = true)]
    #[arg(required_unless_present = "past_file")]
    past: Option<String>,
    /// How that ID is written: decimal, hex, base32, base36 or base62
    #[arg(long, value_name = "FORM", default_value_t)]
    format: Format,
    /// Serial numbers of any scopes, as a list or a CSV export; `-` is standard input
    #[arg(long, value_name = "FILE", conflicts_with = "past")]
    past_file: Option<PathBuf>,
    /// The column that holds them, by name or by number from 1 [default: the one that fits]
    #[arg(long, value_name = "NAME", conflicts_with = "past")]
    column: Option<String>,
}

impl Args {
    pub fn run(self, config: &Config) -> Outcome {
        let (past, compliance) = config.with_mint(|mint| self.advance(mint))?;
        confirm(&format!("`{}` is advanced past {past}", self.name), &compliance)
    }

    fn advance(&self, mint: &Mint) -> Outcome<(String, Compliance)> {
        let definition = mint.definition(&self.name)?;
        if let (None, Some(past)) = (definition.pattern(), &self.past) {
            let past = Id::try_from(self.format.parse(past)?)?;
            return Ok((past.to_string(), mint.advance(&self.name, past)?));
        }
        let pattern = definition.calendar()?.pattern;
        refuse_for_serials(&[("--format", self.format != Format::default())])?;
        let texts = self.last_texts(&pattern)?;
        let past = match &texts[..] {
            [] => return Err(Failure::Misuse("the file holds no serial numbers".to_owned())),
            [text] => text.clone(),
            all => format!("the last numbers of {}", counted(all.len() as u64, "scope")),
        };
        Ok((past, pollster::block_on(mint.advance_scopes(&self.name, texts))?))
    }

    /// The highest of each scope.
    fn last_texts(&self, pattern: &Pattern) -> Outcome<Vec<String>> {
        let Some(path) = &self.past_file else { return Ok(Vec::from_iter(self.past.clone())) };
        let ((name, bytes), mut highest) = (input::open(path)?, BTreeMap::new());
        input::serials::for_each(&name, bytes, pattern, self.column.as_deref(), |scope, at| {
            highest.entry(scope).and_modify(|last| *last = at.max(*last)).or_insert(at);
            Ok(())
        })?;
        Ok(highest.iter().map(|(scope, &position)| pattern.write(scope, position)).collect())
    }
}

/// Reports a change that running nodes must obey, and fails if some have not said that they do.
pub fn confirm(change: &str, compliance: &Compliance) -> Outcome {
    if compliance.lagging_nodes.is_empty() {
        output::note(change);
        return Ok(());
    }
    Err(Failure::Failed(format!(
        "{change} in the store, but these live nodes have not confirmed it, and may still issue \
         what they hold: {}; stop them, or run this command again",
        compliance.lagging_nodes.join(", ")
    )))
}
