//! The prefixes of public IDs. Each is written once, so what a node has read of one stays true.

use snowmint_core::{
    __private::{DefinitionExt, PublicCodecExt, check_prefix, check_same_prefix},
    Definition, Error, PublicCodec, Result, error, refuse,
    rules::{EventKind, Notice},
};

use super::{
    StoreClient,
    records::{CODECS, CodecRecord, NamespaceRecord, PrefixRecord, namespace_key, prefix_key},
    secret::{Secret, parse_key, unless_outage},
};
use crate::{entry::Entry, node::Node, store::Record};

pub(crate) struct Prefixes<'a> {
    pub(super) client: &'a StoreClient,
    pub(super) node: &'a Node,
}

impl Prefixes<'_> {
    pub fn secret(&self) -> Secret<'_> {
        Secret { client: self.client, node: self.node }
    }

    fn is_remote(&self) -> bool {
        self.client.store().is_remote()
    }

    /// Servers of 0.1.0 refuse to read a record that they do not know.
    fn are_kept(&self) -> bool {
        !self.is_remote() || self.client.has_generations()
    }

    fn check_kept(&self) -> Result<()> {
        if !self.are_kept() {
            let address = self.client.address();
            refuse!(StoreRefused, "the store at {address} has no public IDs; upgrade its servers");
        }
        Ok(())
    }

    pub async fn get(&self, name: &str) -> Result<Option<PrefixRecord>> {
        let key = prefix_key(name);
        self.parse(&key, self.client.read_text(std::slice::from_ref(&key)).await?.pop().flatten())
    }

    fn parse(&self, key: &str, record: Option<Record>) -> Result<Option<PrefixRecord>> {
        let Some(stored) = self.client.parse::<PrefixRecord>(key, record)? else { return Ok(None) };
        check_prefix(&stored.value.prefix).map_err(|cause| self.client.corrupt(key, cause))?;
        Ok(Some(stored.value))
    }

    /// Puts each prefix into its definition. A damaged one stops only that namespace's public IDs.
    pub(super) async fn add_to(&self, entries: &mut [Result<Option<Entry>>]) -> Result<()> {
        if !self.are_kept() {
            return Ok(());
        }
        let found: Vec<_> = entries.iter_mut().flatten().flatten().collect();
        let keys: Vec<_> = found.iter().map(|entry| prefix_key(&entry.namespace.name)).collect();
        let records = keys.iter().zip(self.client.read_text(&keys).await?);
        let mut in_use = None;
        for (Entry { namespace, .. }, (key, record)) in found.into_iter().zip(records) {
            if let Ok(Some(PrefixRecord { prefix, fingerprint })) = self.parse(key, record) {
                namespace.definition = namespace.definition.clone().with_public_prefix(prefix);
                in_use = Some(fingerprint);
            }
        }
        // A node that knows of a prefix must know the key too, to put both back after a loss.
        match in_use.filter(|_| !self.is_remote() && self.node.key_in_use.get().is_none()) {
            Some(it) => self.secret().in_use(&it).await.map(drop).or_else(unless_outage),
            None => Ok(()),
        }
    }

    /// Before a namespace is created, so that nobody sees it without its prefix.
    pub(super) async fn prepare(&self, name: &str, prefix: &str) -> Result<()> {
        let record = self.client.read_text(&[namespace_key(name)]).await?.pop().flatten();
        if NamespaceRecord::exists(record.as_ref()) {
            self.check_kept()
        } else {
            self.set(name, prefix).await
        }
    }

    /// `given` with the prefix of `stored`, unless it states another.
    pub(super) fn adopt(name: &str, given: Definition, stored: &Definition) -> Result<Definition> {
        match (given.public_prefix(), stored.public_prefix()) {
            (Some(prefix), None) => refuse!(
                Conflict,
                "namespace `{name}` exists without public IDs; add them with `snowmint alter {name} \
                 --public {prefix}`"
            ),
            (Some(_), Some(_)) => Ok(given),
            (None, prefix) => Ok(given.with_stated_prefix(prefix.map(str::to_owned))),
        }
    }

    /// Gives a namespace its prefix, unless it has that one already.
    pub async fn set(&self, name: &str, prefix: &str) -> Result<()> {
        self.check_kept()?;
        check_prefix(prefix)?;
        loop {
            if let Some(old) = self.get(name).await? {
                return check_same_prefix(name, &old.prefix, prefix);
            }
            // A server names its own key.
            let fingerprint = match self.is_remote() {
                true => String::new(),
                false => self.secret().settle().await?.fingerprint(),
            };
            let record = PrefixRecord { prefix: prefix.to_owned(), fingerprint };
            if self.client.write(&prefix_key(name), None, &record).await?.is_some() {
                return Ok(());
            }
        }
    }

    pub async fn codec(&self, name: &str) -> Result<PublicCodec> {
        self.check_kept()?;
        let key = format!("{CODECS}/{name}");
        let unreadable = || self.client.corrupt(&key, "it holds no key");
        let record = if self.is_remote() {
            let sent = self.client.read_text(std::slice::from_ref(&key)).await?.pop().flatten();
            sent.map(|it| serde_json::from_str(&it.body).map_err(|_| unreadable())).transpose()?
        } else {
            self.codec_record(name).await?
        };
        let CodecRecord { prefix, key } = record.ok_or_else(|| {
            error!(
                InvalidInput,
                "namespace `{name}` has no public IDs; add them with `snowmint alter {name} --public \
                 PREFIX`, where the prefix is a short word such as `ord`"
            )
        })?;
        PublicCodec::new(&prefix, parse_key(&key).ok_or_else(unreadable)?)
    }

    pub async fn codec_record(&self, name: &str) -> Result<Option<CodecRecord>> {
        let Some(PrefixRecord { prefix, fingerprint }) = self.get(name).await? else {
            return Ok(None);
        };
        let key = self.secret().in_use(&fingerprint).await?.for_namespace(name);
        Ok(Some(CodecRecord { prefix, key: hex::encode(key) }))
    }

    /// Writes again the key and the prefixes of `known`, where the store has lost them. A remote node
    /// has no key, and leaves this to its server.
    pub(super) async fn put_back(&self, known: &[&Entry]) -> Result<()> {
        if self.node.key_in_use.get().is_none() {
            return Ok(());
        }
        if let Err(refusal) = self.secret().settle().await {
            return self.alarm(None, refusal);
        }
        for Entry { namespace, .. } in known {
            if let Some(prefix) = namespace.definition.public_prefix()
                && let Err(refusal) = self.set(&namespace.name, prefix).await
            {
                self.alarm(Some(&namespace.name), refusal)?;
            }
        }
        Ok(())
    }

    fn alarm(&self, namespace: Option<&str>, refusal: Error) -> Result<()> {
        let message =
            format!("public IDs that this node has made may no longer be read: {refusal}");
        unless_outage(refusal)?;
        self.node.report(namespace, Notice::new(EventKind::StoreWentBack, message));
        Ok(())
    }
}
