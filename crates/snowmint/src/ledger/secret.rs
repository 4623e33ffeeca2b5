//! The store's one random key, on which every public ID depends.
//!
//! It is made long before it is needed, so that every replica and backup has it. Each prefix names
//! it by its fingerprint, so while there is a prefix, no other key is made or accepted.

use snowmint_core::{__private::StoreKey, Error, ErrorKind, Result, error};

use super::{
    StoreClient,
    records::{PUBLIC, PrefixRecord, SECRET, SecretRecord, prefix_key},
};
use crate::{node::Node, store::MAX_READ};

pub(crate) struct Secret<'a> {
    pub(super) client: &'a StoreClient,
    pub(super) node: &'a Node,
}

impl Secret<'_> {
    /// Gives a key to a store that never had one. An account that may not write opens it all the
    /// same, and `check` tells of a key that is lost.
    pub async fn provide(&self) -> Result<()> {
        if self.client.store().is_remote() || self.node.settings.is_storeless() {
            return Ok(());
        }
        let provided = match self.read().await {
            Ok(None) => self.settle().await.map(drop),
            read => read.map(drop),
        };
        provided.or_else(unless_outage)
    }

    /// The key that has this fingerprint. The node keeps to it from now on.
    pub async fn in_use(&self, fingerprint: &str) -> Result<StoreKey> {
        if self.node.key_in_use.get().is_none() {
            self.node.key_in_use.set(self.stored(fingerprint).await?).ok();
        }
        let own = self.node.key_in_use.get().filter(|key| key.fingerprint() == fingerprint);
        own.copied().ok_or_else(|| self.forked())
    }

    /// The store's key as it is now, if it has this fingerprint.
    pub async fn stored(&self, fingerprint: &str) -> Result<StoreKey> {
        match self.read().await? {
            Some((_, key)) if key.fingerprint() == fingerprint => Ok(key),
            Some(_) => Err(self.lost("holds another key than public IDs were made with")),
            None => Err(self.lost("is missing")),
        }
    }

    /// The key for a new prefix, once the store has it: the one in use, or else a first one.
    pub async fn settle(&self) -> Result<StoreKey> {
        let own = self.node.key_in_use.get().copied();
        if let Some(own) = own
            && self.read().await?.is_some_and(|(_, stored)| stored == own)
        {
            return Ok(own);
        }
        loop {
            // In this order, since a key is written before the prefixes that name it.
            let (fingerprints, (version, stored)) =
                (self.fingerprints_in_use().await?, self.read().await?.unzip());
            let key = match own.or(stored) {
                Some(key) => key,
                None if fingerprints.is_empty() => StoreKey(self.node.host.token()?.to_be_bytes()),
                None => return Err(self.lost("is missing")),
            };
            let record = SecretRecord { key: hex::encode(key.0), fingerprint: key.fingerprint() };
            if let Some(other) = fingerprints.iter().flatten().find(|it| **it != record.fingerprint)
            {
                return Err(self.stored(other).await.err().unwrap_or_else(|| self.forked()));
            }
            if stored == Some(key) || self.client.write(SECRET, version, &record).await?.is_some() {
                return Ok(key);
            }
        }
    }

    /// What the first prefixes name. One that cannot be read still shows that a key is in use.
    async fn fingerprints_in_use(&self) -> Result<Vec<Option<String>>> {
        let names = self.client.list(PUBLIC).await?;
        let keys: Vec<_> = names.iter().take(MAX_READ).map(|name| prefix_key(name)).collect();
        let records = self.client.read_text(&keys).await?.into_iter().flatten();
        let parsed = records.map(|record| serde_json::from_str::<PrefixRecord>(&record.body));
        Ok(parsed.map(|record| Some(record.ok()?.fingerprint)).collect())
    }

    /// The record's version and key. A parser's own message could quote the key, and is dropped.
    pub async fn read(&self) -> Result<Option<(i64, StoreKey)>> {
        let Some(record) = self.client.read_text(&[SECRET.to_owned()]).await?.pop().flatten()
        else {
            return Ok(None);
        };
        let parse = || {
            let SecretRecord { key, fingerprint } = serde_json::from_str(&record.body).ok()?;
            Some(StoreKey(parse_key(&key)?)).filter(|key| key.fingerprint() == fingerprint)
        };
        parse().map(|key| Some((record.version, key))).ok_or_else(|| self.lost("cannot be read"))
    }

    fn lost(&self, how: &str) -> Error {
        error!(
            StoreRefused,
            "record `{SECRET}` in the store at {} {how}, and a new key would break every public ID; \
             copy that record from a backup, or delete it if no namespace has a prefix yet",
            self.client.address()
        )
    }

    pub(super) fn forked(&self) -> Error {
        error!(
            StoreRefused,
            "the store at {} lost the key of this node's public IDs, and has since used another; \
             copy records `{SECRET}` and `{PUBLIC}/*` from a later backup and restart the other \
             nodes, or restart this one to give up its public IDs",
            self.client.address()
        )
    }
}

pub(super) fn parse_key(text: &str) -> Option<[u8; 16]> {
    hex::FromHex::from_hex(text).ok()
}

/// For work on public IDs that must not stop the plain ones.
pub(super) fn unless_outage(error: Error) -> Result<()> {
    if error.kind() == ErrorKind::StoreUnavailable { Err(error) } else { Ok(()) }
}
