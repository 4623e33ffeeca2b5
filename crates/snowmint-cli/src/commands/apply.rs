use std::{collections::HashMap, path::PathBuf};

use pollster::block_on;
use serde::Serialize;
use snowmint::{
    __private::{
        DefinitionExt, KindOption, MintExt,
        creation::{Creation, OPTIONS},
    },
    Definition, ErrorKind, Mint, Namespace,
};

use super::{
    alter::alter,
    create::{Changeable, note_risks},
};
use crate::{
    config::Config,
    failure::{Failure, Outcome},
    namespace_file::{self, Declared, options_of},
    output::{self, Style},
    table::Table,
};

#[derive(clap::Args)]
pub struct Args {
    /// TOML with a [namespace.NAME] table of `create`'s options for each, or - for standard input
    file: PathBuf,
    /// Show the difference, and change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    style: Style,
}

/// How one namespace differs from its table.
#[derive(Serialize)]
struct Difference {
    name: String,
    action: &'static str,
    detail: String,
    #[serde(skip)]
    step: Step,
}

enum Step {
    Create(Definition),
    Alter(Changeable),
    Conflict,
}

impl Args {
    pub fn run(self, config: &Config) -> Outcome {
        let declared = namespace_file::read(&self.file)?;
        config.with_mint(|mint| {
            let differences = compare_all(mint, &declared)?;
            self.style.report_list("changes", &differences, |differences| {
                let mut table = Table::default();
                for Difference { name, action, detail, .. } in differences {
                    table.row(&[action, name, detail]);
                }
                table.to_string()
            })?;
            let count = |action| differences.iter().filter(|it| it.action == action).count();
            let [new, altered, conflicts] = ["create", "alter", "conflict"].map(count);
            if conflicts > 0 {
                let conflicts = output::counted(conflicts as u64, "conflict");
                return Err(Failure::Failed(format!("{conflicts}, so nothing was changed")));
            }
            let same = declared.len() - differences.len();
            if self.dry_run {
                output::note(format_args!(
                    "{new} to create, {altered} to alter, {same} as they are"
                ));
                return Ok(());
            }
            differences.into_iter().try_for_each(|difference| difference.carry_out(mint))?;
            output::note(format_args!("{new} created, {altered} altered, {same} as they were"));
            Ok(())
        })
    }
}

impl Difference {
    fn new(name: &str, step: Step, detail: impl ToString) -> Self {
        let action = match step {
            Step::Create(_) => "create",
            Step::Alter(_) => "alter",
            Step::Conflict => "conflict",
        };
        Self { name: name.to_owned(), action, detail: detail.to_string(), step }
    }

    fn carry_out(self, mint: &Mint) -> Outcome {
        let outcome = match self.step {
            Step::Create(definition) => mint.create(&self.name, definition).map(drop),
            Step::Alter(changes) => alter(mint, &self.name, &changes).map(drop),
            Step::Conflict => Ok(()),
        };
        outcome.map_err(|why| {
            let rest = "Those listed before it are done, and applying again goes on from there";
            Failure::Failed(format!("`{}`: {why}. {rest}", self.name))
        })
    }
}

fn compare_all(mint: &Mint, declared: &[Declared]) -> Outcome<Vec<Difference>> {
    let mut names = block_on(mint.names())?;
    // The file's tables come sorted by name.
    names.retain(|name| declared.binary_search_by(|it| it.name.cmp(name)).is_ok());
    let listing = block_on(mint.list_of(names))?;
    let stored: HashMap<_, _> = (listing.namespaces.iter().map(|it| (&it.name, Ok(it))))
        .chain(listing.unreadable.iter().map(|it| (&it.name, Err(&it.problem))))
        .collect();
    let mut differences = Vec::new();
    for Declared { name, options } in declared {
        let found = match stored.get(name) {
            Some(Err(problem)) => Ok(Some(Difference::new(name, Step::Conflict, problem))),
            Some(Ok(namespace)) => compare(namespace, options.clone()),
            None => options.clone().definition().and_then(|definition| {
                let stored = mint.check_may_create(name, definition.clone())?;
                note_risks(name, &stored);
                Ok(Some(Difference::new(name, Step::Create(definition), stored)))
            }),
        };
        differences.extend(match found {
            Err(outage) if outage.kind() == ErrorKind::StoreUnavailable => Err(outage)?,
            Err(why) => Some(Difference::new(name, Step::Conflict, why)),
            Ok(difference) => difference,
        });
    }
    Ok(differences)
}

fn compare(namespace: &Namespace, options: Creation) -> snowmint::Result<Option<Difference>> {
    let (name, old) = (&namespace.name, &namespace.definition);
    let found = |step, detail: &str| Ok(Some(Difference::new(name, step, detail)));
    if namespace.is_retired {
        return found(Step::Conflict, "it is retired, and its name is never used again");
    }
    let new = with_the_rest_of(old, options).definition()?.with_origin(old.origin().clone());
    let detail = describe_changes(old, &new);
    if detail.is_empty() {
        return Ok(None);
    }
    if !old.may_be_altered_to(&new) || !old.origin().is_own() && !old.origin().is_imported() {
        return found(Step::Conflict, &format!("{detail}: it cannot be changed so"));
    }
    if let Some(prefix) = new.public_prefix() {
        old.check_may_take_prefix(name, prefix)?;
    }
    let changed = |of: fn(&Definition) -> Option<u64>| of(&new).filter(|&it| Some(it) != of(old));
    let changes = Changeable {
        step: changed(|it| it.step_in_use()),
        max_step: changed(|it| it.takes(KindOption::MaxStep).then(|| it.max_step())),
        failover_gap: changed(|it| it.stated_gap()),
        public: new.public_prefix().filter(|_| old.public_prefix().is_none()).map(str::to_owned),
    };
    found(Step::Alter(changes), &detail)
}

/// What may change and is left out stays as it is, since an operator may have set it for a reason.
fn with_the_rest_of(old: &Definition, mut options: Creation) -> Creation {
    if options.kind == old.kind() {
        let (step, max_step) = (options.step, options.max_step);
        options.step = step.or(old.step_in_use().map(|it| it.min(max_step.unwrap_or(u64::MAX))));
        if old.takes(KindOption::MaxStep) {
            options.max_step = max_step.or(Some(old.max_step()).max(step));
        }
        options.failover_gap = options.failover_gap.or(old.stated_gap());
        options.public = options.public.or(old.public_prefix().map(str::to_owned));
    }
    options
}

fn describe_changes(old: &Definition, new: &Definition) -> String {
    if old.kind() != new.kind() {
        return format!("kind {} -> {}", old.kind(), new.kind());
    }
    let [old, new] = [old, new].map(|it| options_of(it).into_iter().collect::<HashMap<_, _>>());
    let show = |value: Option<&toml::Value>| value.map_or("unset".to_owned(), ToString::to_string);
    let changed = OPTIONS.into_iter().filter(|key| old.get(key) != new.get(key));
    let changes =
        changed.map(|key| format!("{key} {} -> {}", show(old.get(key)), show(new.get(key))));
    changes.collect::<Vec<_>>().join(", ")
}
