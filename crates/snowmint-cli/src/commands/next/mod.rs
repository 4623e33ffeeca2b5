mod printer;
mod serials;

use printer::Printer;
use snowmint::{
    __private::{Form, GeneratorExt, MintExt, RoutedExt, ShardsExt},
    Id, Kind, Mint, Routed, Shards,
};

use crate::{
    config::{Config, keys},
    failure::Outcome,
    notation, signals,
};

/// The most IDs drawn at a time. Few enough to stay in the processor's cache.
const MAX_BATCH: u64 = 8192;
/// The most numbers reserved at a time, so that `| head` cannot use up a whole namespace.
const MAX_RESERVED: u64 = 10_000_000;
/// So few are printed in one write, before any `advance` could be heard of.
const ONE_WRITE: u64 = 100;

#[derive(clap::Args)]
pub struct Args {
    /// The namespace
    #[arg(default_value = "default")]
    name: String,
    /// How many IDs to print
    #[arg(short = 'n', long, default_value_t = 1, value_parser = parse_count)]
    #[arg(allow_negative_numbers = true)]
    count: u64,
    /// How to write them: decimal, hex, base32, base36, base62 or public
    #[arg(long, value_name = "FORM", default_value_t)]
    format: Form,
    /// How many shards there are; an ID's shard is `id % N`
    #[arg(long, value_name = "N", requires = "into")]
    shards: Option<u64>,
    /// Print only IDs that fall in these shards, such as 3-6 or 1,4-5
    #[arg(long, value_name = "LIST", requires = "shards")]
    into: Option<String>,
    /// The scope of a serial whose pattern has one, such as a shop
    #[arg(long, value_name = "TEXT")]
    scope: Option<String>,
}

fn parse_count(text: &str) -> Result<u64, String> {
    let count = text.parse().ok().filter(|count| (1..=Id::MAX.as_u64()).contains(count));
    count.ok_or_else(|| format!("give a whole number from 1 to {}", Id::MAX))
}

impl Args {
    pub fn run(self, config: &Config) -> Outcome {
        let shards = self.shards.zip(self.into.as_deref());
        let shards = shards.map(|(count, into)| Shards::new(count, into)).transpose()?;
        if self.name == "default" && config.is_set(keys::WORKER_SOURCE) {
            tracing::warn!(
                "worker-source has no effect on `default`; name the namespace it is for"
            );
        }
        let outcome = config.with_mint(|mint| {
            signals::close_on_signal(mint.clone())?;
            let definition = mint.definition(&self.name)?;
            if definition.kind() == Kind::Serial || self.scope.is_some() {
                return self.print_serials(mint, &definition);
            }
            let mut printer = Printer::new(notation::of(mint, &self.name, self.format)?);
            match definition.kind() {
                Kind::Snowflake => self.draw(mint, shards, &mut printer),
                _ => self.reserve(mint, shards, &mut printer),
            }
        });
        signals::halt_if_stopping();
        outcome
    }

    fn draw(&self, mint: &Mint, shards: Option<Shards>, printer: &mut Printer) -> Outcome {
        let generator = mint.generator(&self.name)?;
        let skip = shards.as_ref().map_or(1, |shards| shards.count().div_ceil(shards.chosen()));
        let routed = shards.map(|shards| generator.routed(shards)).transpose()?;
        let batch = (generator.max_batch() / skip).clamp(1, MAX_BATCH).min(self.count);
        let mut buffer = vec![Id::default(); batch as usize];
        let mut left = self.count;
        while left > 0 {
            let ids = &mut buffer[..batch.min(left) as usize];
            match &routed {
                Some(routed) => routed.fill(ids)?,
                None => generator.fill(ids)?,
            }
            printer.print(ids.iter().map(|id| id.as_u64()))?;
            left -= ids.len() as u64;
        }
        Ok(())
    }

    /// Reserves no more than is needed, so that successive commands print 1, 2, 3.
    fn reserve(&self, mint: &Mint, shards: Option<Shards>, printer: &mut Printer) -> Outcome {
        let shards = shards.map_or_else(|| Shards::from_numbers(1, [0]), Ok)?;
        Routed::check_count(&shards)?;
        if self.count > ONE_WRITE {
            mint.follow(&self.name)?;
        }
        let mut left = self.count;
        let mut size = left.min(MAX_RESERVED);
        while left > 0 {
            let (first, last) = mint.reserve(&self.name, size)?.into_inner();
            let (mut start, end) = (shards.rank(first), shards.rank(last + 1));
            while left > 0 && start < end {
                start = start.max(shards.rank(mint.floor(&self.name)?)).min(end);
                let count = left.min(end - start).min(MAX_BATCH);
                printer.print((start..start + count).map(|rank| shards.select(rank)))?;
                (start, left) = (start + count, left - count);
            }
            // Exactly enough for the rest, unless another node reserves in between.
            size = (shards.select(end + left.saturating_sub(1)) - last).min(MAX_RESERVED);
        }
        Ok(())
    }
}
