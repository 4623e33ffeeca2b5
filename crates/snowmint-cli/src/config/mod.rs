//! Settings by flag, `SNOWMINT_` variable and TOML file, in that order of precedence.

mod file;
pub mod keys;
mod overridden;
mod variables;

use std::{collections::BTreeMap, env, fmt::Display, path::PathBuf};

use clap::ArgMatches;
use snowmint::{
    __private::{FindingExt, SettingsExt},
    Finding, Mint, Settings,
};
use tracing::level_filters::LevelFilter;

use crate::{
    failure::{Failure, Outcome},
    leaf::Leaf,
};

/// A setting's text, and where the user wrote it.
struct Value {
    text: String,
    origin: String,
}

type Values = BTreeMap<&'static str, Value>;

impl Value {
    fn refused(&self, reason: impl Display) -> Failure {
        Failure::Misuse(format!("{}: {reason}", self.origin))
    }
}

/// Every setting that the user gave. It has no `Debug`, since a store's URL may hold a password.
pub struct Config {
    values: Values,
    settings: Settings,
    pub leaf: Option<Leaf>,
    /// Warnings of what is set for a namespace, and has no effect since something outranks it.
    pub overridden: Vec<Finding>,
}

impl Config {
    pub fn load(matches: &ArgMatches) -> Outcome<Self> {
        let mut overrides = variables::read();
        overrides.extend(keys::read_flags(matches));
        let file = overrides.get(keys::CONFIG).map(|path| file::read(&path.text));
        let file::File { mut values, namespaces } = file.transpose()?.unwrap_or_default();

        let leaf = overrides.get(keys::LEAF).or(values.get(keys::LEAF));
        let leaf = leaf.map(|path| Leaf::read(&path.text).map_err(Failure::Misuse)).transpose()?;

        let (mut settings, mut overridden) = (Settings::default(), Vec::new());
        for (name, mut own) in namespaces {
            overridden.extend(overridden::findings(&name, &own, &overrides, leaf.as_ref()));
            // A flag or variable outranks the whole file, its namespace tables too.
            own.retain(|key, _| !overrides.contains_key(key));
            settings = settings.for_namespace(&name, apply(&own, Settings::default())?);
        }
        values.extend(overrides);
        Ok(Self { leaf, overridden, settings: apply(&values, settings)?, values })
    }

    /// The value of one of the command's own keys, read by `parse`, if the user gave one.
    pub fn get<T, E: Display>(
        &self,
        key: &str,
        parse: impl FnOnce(&str) -> Result<T, E>,
    ) -> Outcome<Option<T>> {
        let read = |value: &Value| parse(&value.text).map_err(|reason| value.refused(reason));
        self.values.get(key).map(read).transpose()
    }

    pub fn log_level(&self) -> Outcome<LevelFilter> {
        Ok(self.get(keys::LOG_LEVEL, str::parse)?.unwrap_or(LevelFilter::INFO))
    }

    /// The store's URL, unless the default store is meant.
    pub fn given_store(&self) -> Option<&str> {
        self.values.get(keys::STORE).map(|url| url.text.as_str())
    }

    /// For a command that, run on the default store by mistake, would leave the real one unsafe.
    pub fn require_store(&self) -> Outcome {
        if self.given_store().is_none() && self.leaf.is_none() {
            return Err(Failure::Misuse(format!(
                "name the store that the nodes use, with --store or --config; the default one is {}",
                default_store()?
            )));
        }
        Ok(())
    }

    pub fn is_set(&self, key: &str) -> bool {
        self.values.contains_key(key)
    }

    /// Whether it was typed for this one command.
    pub fn is_flag(&self, key: &str) -> bool {
        self.values.get(key).is_some_and(|value| value.origin == format!("--{key}"))
    }

    /// The library's settings, for a node that listens on `port`, or on none if that is 0.
    pub fn settings(&self, port: u16) -> Settings {
        let table = self.values.get(keys::SEGMENT_TABLE).map(|table| table.text.as_str());
        match &self.leaf {
            Some(leaf) => leaf.adapt(self.settings.clone(), table, port),
            None => self.settings.clone(),
        }
    }

    /// Opens the store, for a node that listens on `port`, or on none if that is 0.
    pub async fn open(&self, port: u16) -> Outcome<Mint> {
        self.open_with(self.settings(port)).await
    }

    async fn open_with(&self, settings: Settings) -> Outcome<Mint> {
        self.overridden.iter().for_each(Finding::log);
        let (url, settings) = match (self.given_store(), &self.leaf) {
            (Some(url), _) => (url.to_owned(), settings),
            (None, Some(leaf)) => {
                (leaf.own_store().map_err(Failure::Misuse)?, settings.storeless())
            }
            (None, None) => (default_store()?, settings),
        };
        Ok(Mint::open_with_async(&url, settings).await?)
    }

    /// Runs `work` on the store, and closes the store whether or not that went well.
    pub fn with_mint<T>(&self, work: impl FnOnce(&Mint) -> Outcome<T>) -> Outcome<T> {
        work_and_close(&pollster::block_on(self.open(0))?, work)
    }

    /// The same on a store that is named, and exists. A mistyped one would report success.
    pub fn with_existing_mint<T>(&self, work: impl FnOnce(&Mint) -> Outcome<T>) -> Outcome<T> {
        self.require_store()?;
        work_and_close(
            &pollster::block_on(self.open_with(self.settings(0).on_existing_store()))?,
            work,
        )
    }
}

fn work_and_close<T>(mint: &Mint, work: impl FnOnce(&Mint) -> Outcome<T>) -> Outcome<T> {
    let outcome = work(mint);
    let closed = mint.close();
    outcome.and_then(|result| Ok(closed.map(|()| result)?))
}

/// Sets those of `values` that are the library's.
fn apply(values: &Values, mut settings: Settings) -> Outcome<Settings> {
    for key in Settings::table().iter().map(|setting| setting.key) {
        if let Some(value) = values.get(key) {
            // The origin names the key already.
            settings.set(key, &value.text).map_err(|refusal| {
                value.refused(refusal.to_string().trim_start_matches(&format!("{key}: ")))
            })?;
        }
    }
    Ok(settings)
}

fn default_store() -> Outcome<String> {
    let state = env::var_os("XDG_STATE_HOME").map(PathBuf::from);
    let under_home = env::home_dir().map(|home| home.join(".local").join("state"));
    // A relative path would mean another store in each working directory.
    let folder = [state, under_home].into_iter().flatten().find(|folder| folder.is_absolute());
    match folder.map(|folder| folder.join("snowmint").join("snowmint.db")) {
        Some(path) => Ok(format!("sqlite://{}", path.display())),
        None => Err(Failure::Misuse(
            "there is no home directory to keep the default store in; give --store, or set \
             XDG_STATE_HOME"
                .to_owned(),
        )),
    }
}
