//! The flags that say which layout is meant.

use std::time::Duration;

use snowmint::{
    __private::{
        DefinitionExt,
        creation::LayoutOptions,
        time::{parse_duration, parse_time},
    },
    Definition, Layout,
};

use crate::{config::Config, failure::Outcome};

#[derive(clap::Args)]
#[group(id = "layout-args")]
pub struct LayoutArgs {
    /// A preset such as standard, js or twitter, or fields such as time:41,worker:10,sequence:12
    #[arg(long)]
    layout: Option<Layout>,
    /// The length of a tick, in place of the layout's own
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    tick: Option<Duration>,
    /// When the layout's time starts, in place of its own epoch; UTC unless it has an offset
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    epoch: Option<i64>,
}

impl LayoutArgs {
    pub fn options(&self) -> LayoutOptions {
        LayoutOptions { layout: self.layout.clone(), tick: self.tick, epoch_ms: self.epoch }
    }

    /// The layout that the flags describe, if any of them was given.
    pub fn given(&self) -> Outcome<Option<Layout>> {
        Ok(self.options().given()?)
    }
}

/// Where a command that reads IDs gets their layout: from flags, or from a namespace in the store.
#[derive(clap::Args)]
pub struct LayoutSource {
    #[command(flatten)]
    layout: LayoutArgs,
    /// Take the layout from this namespace in the store
    #[arg(long, value_name = "NAME", conflicts_with = "layout-args")]
    pub namespace: Option<String>,
}

impl LayoutSource {
    /// The definition behind the IDs, if the flags name one.
    pub fn definition(&self, config: &Config) -> Outcome<Option<Definition>> {
        match &self.namespace {
            Some(name) => config.with_mint(|mint| Ok(Some(mint.definition(name)?))),
            None => Ok(self.layout.given()?.map(|it| Definition::snowflake().with_layout(it))),
        }
    }

    /// The layout of `definition`, or a refusal that names the namespace.
    pub fn layout_in<'a>(&self, definition: &'a Definition) -> Outcome<&'a Layout> {
        Ok(definition.layout_of(self.namespace.as_deref().unwrap_or_default())?)
    }
}
