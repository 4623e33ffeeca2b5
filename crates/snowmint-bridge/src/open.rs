//! Opening a store, with settings as the texts that the command takes.

use std::{collections::BTreeMap, sync::atomic::Ordering::Relaxed};

use serde::Deserialize;
use snowmint::{
    __private::{
        error,
        interop::jdbc::{self, Hosts},
        refuse,
        store::HAS_OTHER_SQLITE,
    },
    Mint, Result, Settings,
};

use crate::{Object, Output, Task, log, misuse};

type Texts = BTreeMap<String, String>;

#[derive(Deserialize)]
struct Opening {
    url: String,
    /// For a JDBC URL.
    user: Option<String>,
    password: Option<String>,
    settings: Texts,
    namespaces: BTreeMap<String, Texts>,
}

/// `json` holds secrets, so no error repeats it.
pub fn open(json: String) -> Task {
    log::start();
    HAS_OTHER_SQLITE.store(true, Relaxed);
    Task::new(async move {
        let opening: Opening = serde_json::from_str(&json).map_err(|_| misuse())?;
        let mut settings = settings_of(&opening.settings)?;
        for (name, own) in &opening.namespaces {
            settings = settings.for_namespace(name, settings_of(own)?);
        }
        let mint = Mint::open_with_async(&opening.store_url()?, settings).await?;
        Ok(Output::Object(Object::Mint(mint)))
    })
}

fn settings_of(texts: &Texts) -> Result<Settings> {
    let mut settings = Settings::new();
    texts.iter().try_for_each(|(key, value)| settings.set(key, value))?;
    Ok(settings)
}

impl Opening {
    fn store_url(&self) -> Result<String> {
        let (url, user, password) =
            (self.url.trim(), self.user.as_deref(), self.password.as_deref());
        if url.starts_with("jdbc:sqlite:") {
            refuse!(
                InvalidInput,
                "two copies of SQLite in one process break each other's locks, so the store cannot \
                 share a file with JDBC; give it one of its own, as in sqlite://ids.db"
            );
        }
        if url.starts_with("jdbc:") {
            let url = jdbc::to_url(url, user, password, Hosts::All);
            return url.map_err(|reason| error!(InvalidInput, "the store's URL {reason}"));
        }
        if user.or(password).is_some() {
            refuse!(
                InvalidInput,
                "a user and a password go beside a `jdbc:` URL; write them into any other, as in \
                 postgres://USER:PASSWORD@HOST/DATABASE"
            );
        }
        Ok(url.to_owned())
    }
}
