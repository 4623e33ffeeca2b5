use snowmint::{
    __private::{SerialNeeds, Unit},
    Contract, Needs, Order, Plan,
};

use super::now_ms;
use crate::{config::Config, failure::Outcome, output::Style};

const WIDTH: usize = 96;

#[derive(clap::Args)]
pub struct Args {
    /// Print the contract of this namespace, instead of a recommendation
    #[arg(conflicts_with_all = ["NeedsArgs", "SerialArgs"])]
    name: Option<String>,
    #[command(flatten)]
    needs: NeedsArgs,
    #[command(flatten)]
    serial: SerialArgs,
    #[command(flatten)]
    style: Style,
}

#[derive(clap::Args)]
struct NeedsArgs {
    /// How many processes issue IDs at once
    #[arg(long, value_name = "N", default_value_t = Needs::default().nodes)]
    nodes: u64,
    /// The peak on one node, in IDs a second
    #[arg(long, value_name = "N", default_value_t = Needs::default().rate)]
    rate: u64,
    /// How long the IDs must last
    #[arg(long, value_name = "N", default_value_t = Needs::default().years)]
    years: u64,
    /// How many shards `id % N` must fill evenly
    #[arg(long, value_name = "N", default_value_t = Needs::default().shards)]
    shards: u64,
    /// IDs must fit a JavaScript number
    #[arg(long)]
    js_safe: bool,
    /// How different nodes' IDs must be ordered: any, time or strict
    #[arg(long, default_value = "any")]
    order: Order,
    /// A wrong clock may not cost even a pause, or an ID that shows the wrong time
    #[arg(long)]
    no_clock_risk: bool,
    /// Nodes are short-lived containers that are often killed
    #[arg(long)]
    churn: bool,
}

#[derive(clap::Args)]
#[group(conflicts_with = "NeedsArgs")]
struct SerialArgs {
    /// Plan serial numbers instead: the most that one scope takes in one period
    #[arg(long, value_name = "N")]
    serials: Option<u64>,
    /// That period: hour, day, month, year or ever
    #[arg(long, value_name = "PERIOD", default_value = "day", requires = "serials")]
    per: Unit,
    /// Each shop, tenant or other scope has numbers of its own
    #[arg(long, requires = "serials")]
    scoped: bool,
}

impl Args {
    pub fn run(self, config: &Config) -> Outcome {
        if let SerialArgs { serials: Some(volume), per: unit, scoped: has_scope } = self.serial {
            return self
                .style
                .report(&SerialNeeds { volume, unit, has_scope }.plan()?, plan_as_text);
        }
        let Some(name) = &self.name else {
            return self.style.report(&self.needs.needs().plan(now_ms())?, plan_as_text);
        };
        let definition = config.with_mint(|mint| Ok(mint.definition(name)?))?;
        self.style.report(&definition.contract(now_ms()), |contract| {
            format!("{name}: {definition}\n{}", contract_as_text(contract))
        })
    }
}

impl NeedsArgs {
    fn needs(&self) -> Needs {
        let mut needs = Needs::default();
        needs.nodes = self.nodes;
        needs.rate = self.rate;
        needs.years = self.years;
        needs.shards = self.shards;
        needs.js_safe = self.js_safe;
        needs.order = self.order;
        needs.no_clock_risk = self.no_clock_risk;
        needs.churn = self.churn;
        needs
    }
}

fn plan_as_text(plan: &Plan) -> String {
    let list = |items: &[String]| items.iter().map(|item| wrap("  - ", item)).collect::<String>();
    let mut text = format!("Recommended: {}\n\n  {}\n", plan.definition, plan.command);
    text += &format!("\nWhy\n{}", list(&plan.reasons));
    if !plan.alternatives.is_empty() {
        text += &format!("\nAlternatives\n{}", list(&plan.alternatives));
    }
    text + "\nContract\n" + &contract_as_text(&plan.contract)
}

fn contract_as_text(contract: &Contract) -> String {
    let terms = [
        ("time", &contract.time),
        ("workers", &contract.workers),
        ("concurrency", &contract.concurrency),
        ("exhaustion", &contract.exhaustion),
        ("rollback", &contract.rollback),
        ("limits", &contract.limits),
    ];
    terms.map(|(term, text)| wrap(&format!("  {term:13}"), text)).concat()
}

/// `label`, and a paragraph beside it with a hanging indent.
fn wrap(label: &str, text: &str) -> String {
    let indent = " ".repeat(label.len());
    let options = textwrap::Options::new(WIDTH).initial_indent(label).subsequent_indent(&indent);
    textwrap::fill(text, options.word_splitter(textwrap::WordSplitter::NoHyphenation)) + "\n"
}
