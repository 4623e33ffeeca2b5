use std::ops::RangeInclusive;

use snowmint::{
    __private::{
        DefinitionExt,
        creation::{Creation, parse_number, parse_workers},
        interop::LeafModes,
    },
    Definition, Kind, Layout,
};

use crate::{
    config::{Config, keys},
    failure::Outcome,
    layout_args::LayoutArgs,
    output,
};

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Args {
    /// 1 to 128 letters, digits and ._:-
    name: String,
    /// snowflake (time-ordered), segment (dense numbers), counter (strictly rising) or serial
    /// (dated texts)
    #[arg(long, default_value_t = Kind::Snowflake)]
    kind: Kind,
    #[command(flatten)]
    layout: LayoutArgs,
    /// Set the highest worker aside, for IDs that are issued while the clock is wrong
    #[arg(long)]
    fallback: bool,
    /// Never use a worker number twice
    #[arg(long)]
    once: bool,
    /// Keep every node to these workers, and leave the rest to another generator
    #[arg(long, value_name = "FIRST-LAST", value_parser = parse_workers)]
    worker_range: Option<RangeInclusive<u64>>,
    /// The first ID of a segment or counter [default: 1]
    #[arg(long, value_name = "N", value_parser = parse_number)]
    start: Option<u64>,
    /// A serial's text, such as 'SO-{scope}-{yyyy}{MM}{dd}-{n:6}'
    #[arg(long, value_name = "TEXT")]
    pattern: Option<String>,
    /// The time zone of a serial's dates, such as Asia/Shanghai [default: UTC]
    #[arg(long, value_name = "NAME")]
    zone: Option<String>,
    #[command(flatten)]
    changeable: Changeable,
    /// Stop at 2^53 - 1, the highest number that JavaScript holds exactly
    #[arg(long)]
    js_safe: bool,
}

// The options that `alter` takes too.
#[derive(clap::Args)]
pub struct Changeable {
    /// The smallest range that a segment's node reserves (10000 at first). A serial with a step
    /// holds ranges of that size in each scope, and is not ordered across nodes
    #[arg(long, value_name = "N", value_parser = parse_number)]
    pub step: Option<u64>,
    /// The largest range that it reserves ahead of demand (100000000 at first)
    #[arg(long, value_name = "N", value_parser = parse_number)]
    pub max_step: Option<u64>,
    /// How many numbers to skip when the store may have lost writes (at first, 10 times max-step
    /// for a segment, 1000000 for a counter, and a tenth of a period's numbers for a serial)
    #[arg(long, value_name = "N", value_parser = parse_number)]
    pub failover_gap: Option<u64>,
    /// Give each ID a public form for URLs that starts with this, such as ord; it is for good
    #[arg(long, value_name = "PREFIX")]
    pub public: Option<String>,
}

impl Args {
    pub fn run(self, config: &Config) -> Outcome {
        let name = self.name.clone();
        let definition = self.definition()?;
        for key in [keys::WORKER, keys::DATACENTER].into_iter().filter(|key| config.is_flag(key)) {
            tracing::warn!(
                "--{key} is not stored with the namespace, so a node that lacks it may take any \
                 worker; --worker-range binds every node"
            );
        }
        let (is_new, definition) = config
            .with_mint(|mint| Ok((mint.create(&name, definition)?, mint.definition(&name)?)))?;
        let verdict = if is_new { "was created" } else { "exists already" };
        output::note(format_args!("`{name}` {verdict}: {definition}"));
        if is_new {
            note_risks(&name, &definition);
        }
        Ok(())
    }

    fn definition(self) -> Outcome<Definition> {
        let Self { kind, fallback, once, worker_range, start, js_safe, .. } = self;
        let Changeable { step, max_step, failover_gap, public } = self.changeable;
        let layout = self.layout.options();
        Ok(Creation {
            kind,
            layout,
            fallback,
            once,
            worker_range,
            start,
            step,
            max_step,
            pattern: self.pattern,
            zone: self.zone,
            js_safe,
            failover_gap,
            public,
        }
        .definition()?)
    }
}

/// Tells of what in a definition can repeat IDs, while it is still easy to change.
pub fn note_risks(name: &str, definition: &Definition) {
    if let Some((step, gap)) = definition.step_in_use().zip(definition.failover_gap())
        && step > gap
    {
        tracing::warn!(
            namespace = name,
            "one range of {step} would pass its gap of {gap}, so a fail-over can repeat IDs; lower \
             step, or raise failover-gap"
        );
    }
    if !definition.origin().is_own() && definition.layout() == Some(&Layout::standard()) {
        tracing::warn!(
            namespace = name,
            "it shares workers with another generator, but has Snowmint's own layout, so its IDs \
             can be old ones; use a namespace with that generator's --layout, --tick and --epoch"
        );
    }
    if definition.may_meet_another_generator() && name == LeafModes::SNOWFLAKE {
        tracing::warn!(
            "`{name}` takes workers that Leaf's nodes may have, or have had; if Leaf has ever run, \
             delete it and use `snowmint import --leaf FILE`"
        );
    } else if definition.may_meet_another_generator() {
        tracing::info!(
            namespace = name,
            "its nodes may take any worker; if another generator issues the same kind of IDs, use \
             a namespace with worker-range or worker-source instead"
        );
    }
}
