use std::io::{self, BufWriter, Write};

use snowmint::__private::{Form, Notation};

use crate::{
    config::Config,
    failure::{Failure, Outcome},
    input, notation,
};

#[derive(clap::Args)]
pub struct Args {
    /// The IDs, in decimal [default: those on standard input, as a list or a CSV export]
    #[arg(value_name = "ID", allow_negative_numbers = true)]
    ids: Vec<String>,
    /// How to write them: decimal, hex, base32, base36, base62 or public
    #[arg(long, value_name = "FORM", default_value_t = Form::Public)]
    format: Form,
    /// The namespace that they are from, for public IDs
    #[arg(long, value_name = "NAME")]
    namespace: Option<String>,
    /// The column of a CSV export that holds the IDs, by name or by number from 1 [default: id]
    #[arg(long, value_name = "NAME")]
    column: Option<String>,
}

impl Args {
    pub fn run(self, config: &Config) -> Outcome {
        let notation = notation::open(config, self.namespace.as_deref(), self.format)?;
        let (decimal, column) = (Notation::Plain(Default::default()), self.column.as_deref());
        let mut out = BufWriter::new(io::stdout().lock());
        input::for_each_id(&self.ids, &decimal, column, &mut out, |id, out| {
            writeln!(out, "{}", notation.write(id)?).map_err(Failure::of_output)
        })
    }
}
