//! Serial numbers, taken apart.

use std::io::{self, Write};

use serde::Serialize;
use snowmint::{
    __private::{DefinitionExt, Form},
    Definition, SerialParts,
};

use super::Args;
use crate::{
    failure::{Failure, Outcome, refuse_for_serials},
    input,
};

#[derive(Serialize)]
struct Decoded {
    id: String,
    scope: Option<String>,
    period: Option<String>,
    /// As a string, since JavaScript would round 18 digits.
    number: String,
}

impl Args {
    pub(super) fn decode_serials(&self, definition: &Definition) -> Outcome {
        let has_format = self.input.format != Form::default();
        refuse_for_serials(&[("--format", has_format), ("--parse-uid", self.parse_uid)])?;
        let pattern = definition.calendar()?.pattern;
        let print = |scope: &str, position| {
            let SerialParts { scope: named, period, number, .. } =
                pattern.parts_of(scope, position);
            let id = pattern.write(scope, position);
            let decoded = Decoded { id, scope: named, period, number: number.to_string() };
            let line = match self.style.json {
                true => serde_json::to_string(&decoded).map_err(Failure::of_output)?,
                false => as_text(decoded),
            };
            writeln!(io::stdout(), "{line}").map_err(Failure::of_output)
        };
        if input::means_stdin(&self.ids) {
            let column = self.input.column.as_deref();
            return input::serials::for_each(
                "stdin",
                io::stdin(),
                &pattern,
                column,
                |scope, at| print(&scope, at),
            );
        }
        let read = self.ids.iter().map(|text| pattern.read(text.trim()));
        read.collect::<Result<Vec<_>, _>>()?
            .into_iter()
            .try_for_each(|(scope, at)| print(scope, at))
    }
}

fn as_text(Decoded { id, scope, period, number }: Decoded) -> String {
    let scope = scope.map(|scope| format!("scope {scope}, ")).unwrap_or_default();
    let period = period.map(|period| format!("period {period}, ")).unwrap_or_default();
    format!("{id}  {scope}{period}number {number}")
}
