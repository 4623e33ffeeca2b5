//! The settings file: settings at the top, and a `[namespace.NAME]` table for each exception.

use std::fs;

use snowmint::{
    __private::{SettingsExt, creation::OPTIONS},
    Settings,
};
use toml::de::{DeTable, DeValue};

use super::{Value, Values, keys};
use crate::{
    failure::Outcome,
    toml_file::{Key, NAMESPACE, TomlFile},
};

#[derive(Default)]
pub(super) struct File {
    pub values: Values,
    pub namespaces: Vec<(String, Values)>,
}

pub(super) fn read(path: &str) -> Outcome<File> {
    let source = TomlFile::read("settings file", path, fs::File::open(path))?;
    let mut file = File::default();
    for (key, value) in &source.parse("max-lead = \"15m\"")? {
        if key.get_ref() == NAMESPACE {
            for (name, own) in source.namespaces(key, value.get_ref())? {
                file.namespaces.push((name.get_ref().to_string(), namespace(&source, own)?));
            }
        } else {
            file.values.extend([setting(&source, key, value.get_ref())?]);
        }
    }
    Ok(file)
}

fn namespace(source: &TomlFile, own: &DeTable) -> Outcome<Values> {
    let mut values = Values::new();
    for (name, value) in own {
        let (key, value) = setting(source, name, value.get_ref())?;
        if !Settings::table().iter().any(|known| known.key == key && known.is_per_namespace) {
            let reason = "applies to the whole process; move it above every table";
            return Err(source.refused(name, reason));
        }
        values.insert(key, value);
    }
    Ok(values)
}

fn setting(source: &TomlFile, name: &Key, value: &DeValue) -> Outcome<(&'static str, Value)> {
    let known = || keys::all().map(|key| key.name).filter(|&key| key != keys::CONFIG);
    let Some(key) = known().find(|key| key == name.get_ref()) else {
        let advice = if OPTIONS.contains(&&**name.get_ref()) {
            "it defines a namespace, so put it in a file for `snowmint apply`".to_owned()
        } else {
            let names = known().chain([NAMESPACE]).map(str::to_owned);
            keys::suggest(&name.get_ref().to_lowercase(), names)
        };
        return Err(source.refused(name, &format!("is not a setting; {advice}")));
    };
    let origin = format!("{}: {key}", source.place_of(name));
    Ok((key, Value { text: source.text(name, value)?, origin }))
}
