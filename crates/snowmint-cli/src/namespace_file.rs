//! Namespaces as a file: a `[namespace.NAME]` table for each, with the options of `create`.

use std::{error::Error, fmt::Write, path::Path};

use snowmint::{
    __private::{
        DefinitionExt, KindOption,
        creation::{Creation, OPTIONS, parse_number, parse_workers},
        time::{parse_duration, parse_time, show_duration, show_time},
    },
    Definition, Listing, Namespace,
};
use toml::{Value, de::DeTable};

use crate::{
    config::keys,
    failure::{Failure, Outcome},
    input,
    output::escape_controls,
    toml_file::{NAMESPACE, TomlFile},
};

const HEADING: &str = "\
# For `snowmint apply`. This is no backup: another store starts each namespace anew.
";

/// One table of the file. Its options are valid together.
pub struct Declared {
    pub name: String,
    pub options: Creation,
}

pub fn read(path: &Path) -> Outcome<Vec<Declared>> {
    let (name, bytes) = input::open(path)?;
    let file = TomlFile::read("file", &name, Ok(bytes))?;
    let mut declared = Vec::new();
    for (key, value) in &file.parse("kind = \"segment\" under [namespace.orders]")? {
        if key.get_ref() != NAMESPACE {
            return Err(
                file.refused(key, "is misplaced; this file has only [namespace.NAME] tables")
            );
        }
        for (name, table) in file.namespaces(key, value.get_ref())? {
            let options = read_options(&file, table)?;
            if let Err(why) = options.clone().definition() {
                return Err(file.refused(name, &format!("cannot be created: {why}")));
            }
            declared.push(Declared { name: name.get_ref().to_string(), options });
        }
    }
    if declared.is_empty() {
        return Err(Failure::Misuse(format!("{name} has no [namespace.NAME] table")));
    }
    Ok(declared)
}

fn read_options(file: &TomlFile, table: &DeTable) -> Outcome<Creation> {
    let mut options = Creation::default();
    for (key, value) in table {
        let name = &**key.get_ref();
        if !OPTIONS.contains(&name) {
            let advice = if keys::all().any(|setting| setting.name == name) {
                "it is a node's setting, so put it in the file for --config".to_owned()
            } else {
                keys::nearest(&name.to_lowercase(), OPTIONS.into_iter().map(str::to_owned))
                    .unwrap_or_else(|| "`snowmint create --help` lists them".to_owned())
            };
            return Err(file.refused(key, &format!("is not an option of `create`; {advice}")));
        }
        set(&mut options, name, &file.text(key, value.get_ref())?)
            .map_err(|why| file.at(key, format_args!("{name}: {why}")))?;
    }
    Ok(options)
}

fn set(options: &mut Creation, key: &str, text: &str) -> Result<(), Box<dyn Error>> {
    let switch = || text.to_lowercase().parse().map_err(|_| "write true or false");
    match key {
        "kind" => options.kind = text.parse()?,
        "layout" => options.layout.layout = Some(text.parse()?),
        "tick" => options.layout.tick = Some(parse_duration(text)?),
        "epoch" => options.layout.epoch_ms = Some(parse_time(text)?),
        "fallback" => options.fallback = switch()?,
        "once" => options.once = switch()?,
        "worker-range" => options.worker_range = Some(parse_workers(text)?),
        "start" => options.start = Some(parse_number(text)?),
        "step" => options.step = Some(parse_number(text)?),
        "max-step" => options.max_step = Some(parse_number(text)?),
        "pattern" => options.pattern = Some(text.to_owned()),
        "zone" => options.zone = Some(text.to_owned()),
        "failover-gap" => options.failover_gap = Some(parse_number(text)?),
        "public" => options.public = Some(text.to_owned()),
        _ => options.js_safe = switch()?,
    }
    Ok(())
}

/// What no table can bring about is a comment.
pub fn write(listing: &Listing) -> String {
    let mut file = HEADING.to_owned();
    for Namespace { name, definition, is_retired, floor, .. } in &listing.namespaces {
        let origin = definition.origin();
        if *is_retired || !origin.is_own() {
            let state = if *is_retired { "retired".to_owned() } else { origin.to_string() };
            let _ = writeln!(file, "\n# {name}: {}", escape_controls(&state));
            continue;
        }
        let quotes = if name.contains(['.', ':']) { "\"" } else { "" };
        let _ = writeln!(file, "\n[{NAMESPACE}.{quotes}{name}{quotes}]");
        for (key, value) in options_of(definition) {
            let _ = writeln!(file, "{key} = {value}");
        }
        if let Some(floor) = floor {
            let _ = writeln!(file, "# It was advanced past {floor}.");
        }
    }
    for namespace in &listing.unreadable {
        let _ = writeln!(file, "\n# {}: unreadable", escape_controls(&namespace.name));
    }
    file
}

/// The options that give this definition.
pub fn options_of(definition: &Definition) -> Vec<(&'static str, Value)> {
    let layout = definition.layout();
    let custom = layout.filter(|layout| layout.preset_name().is_none());
    let number = |number: Option<u64>| number.map(|number| Value::Integer(number as i64));
    let switch = |is_on: bool| is_on.then_some(Value::Boolean(true));
    let values = [
        Some(definition.kind().to_string().into()),
        layout.map(|it| it.preset_name().map_or_else(|| it.field_list().into(), Value::from)),
        custom.map(|layout| show_duration(layout.tick()).into()),
        custom.map(|layout| show_time(layout.epoch_ms()).into()),
        switch(definition.has_fallback()),
        switch(definition.is_once()),
        definition.worker_range().map(|it| format!("{}-{}", it.start(), it.end()).into()),
        number(definition.takes(KindOption::Start).then(|| definition.start())),
        number(definition.step_in_use()),
        number(definition.takes(KindOption::MaxStep).then(|| definition.max_step())),
        definition.pattern().map(Value::from),
        definition.zone().map(Value::from),
        number(definition.stated_gap()),
        definition.public_prefix().map(Value::from),
        switch(*definition != definition.clone().with_js_safe(false)),
    ];
    OPTIONS.into_iter().zip(values).filter_map(|(key, value)| Some((key, value?))).collect()
}
