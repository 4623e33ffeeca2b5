//! Serial numbers. Exactly the count is reserved, so that a step costs a command no range.

use snowmint::{
    __private::{DefinitionExt, Form, MintExt},
    Definition, Mint,
};

use super::{
    Args,
    printer::{ATOMIC_WRITE, write},
};
use crate::failure::{Failure, Outcome, refuse_for_serials};

/// The most numbers reserved at a time, so that `| head` uses up no more.
const MAX_RESERVED: u64 = 100_000;

impl Args {
    pub(super) fn print_serials(&self, mint: &Mint, definition: &Definition) -> Outcome {
        let (name, scope) = (&self.name, self.scope.as_deref().unwrap_or_default());
        if definition.pattern().is_none() {
            let kind = definition.kind();
            return Err(Failure::Misuse(format!(
                "`{name}` is a {kind} namespace, and only a serial has scopes; leave out --scope"
            )));
        }
        let has_format = self.format != Form::default();
        refuse_for_serials(&[("--format", has_format), ("--shards", self.shards.is_some())])?;
        let pattern = definition.calendar()?.pattern;
        if pattern.has_scope() && scope.is_empty() {
            return Err(Failure::Misuse(format!(
                "`{name}` needs a scope; add one, as in --scope shop42"
            )));
        }
        let stride = pattern.stride();
        if self.count >= stride {
            let last = stride - 1;
            return Err(Failure::Misuse(format!(
                "the numbers of `{name}` end at {last}; ask for fewer"
            )));
        }
        let (mut left, mut page) = (self.count, String::new());
        while left > 0 {
            let positions = mint.reserve_serials(name, scope, left.min(MAX_RESERVED))?;
            let template = pattern.template(positions.start / stride);
            left -= positions.end - positions.start;
            for position in positions {
                let line = template.write(scope, position % stride) + "\n";
                if page.len() + line.len() > ATOMIC_WRITE {
                    write(page.drain(..).as_str().as_bytes())?;
                }
                page += &line;
            }
            write(page.drain(..).as_str().as_bytes())?;
        }
        Ok(())
    }
}
