//! Public IDs: giving a namespace its prefix, and getting its codec.

use std::collections::HashMap;

use pollster::block_on;
use snowmint_core::{__private::DefinitionExt, Definition, PublicCodec, Result};

use super::{Mint, admin::checked};
use crate::lock::RwLock;

/// By namespace. Neither a prefix nor the key ever changes, so none goes stale.
pub(super) type Codecs = RwLock<HashMap<String, PublicCodec>>;

impl Mint {
    /// What converts a namespace's IDs to their public form and back, even if it is retired. Only the
    /// first call asks the store.
    ///
    /// ```
    /// # use snowmint::{Definition, Mint};
    /// # let mint = Mint::open("memory:")?;
    /// mint.create("orders", Definition::segment().with_public_prefix("ord"))?;
    /// let (id, codec) = (mint.generator("orders")?.next_id()?, mint.public_codec("orders")?);
    /// let text = codec.encode(id); // such as ord_5k3v0c8w1r7m2x9b4n6t0q8hjd
    /// assert_eq!(codec.decode(&text)?, id);
    /// # Ok::<(), snowmint::Error>(())
    /// ```
    pub fn public_codec(&self, name: &str) -> Result<PublicCodec> {
        block_on(self.public_codec_async(name))
    }

    /// [`public_codec`](Self::public_codec), without blocking.
    pub async fn public_codec_async(&self, name: &str) -> Result<PublicCodec> {
        if let Some(codec) = self.known_codec(name)? {
            return Ok(codec);
        }
        let owned = checked(name)?;
        let read = self.run(|keeper| async move {
            let namespaces = &keeper.ledger.namespaces;
            let entry = namespaces.get(&owned).await?;
            keeper.directory.learn(&entry);
            entry.namespace.definition.check_can_be_public()?;
            namespaces.prefixes().codec(&owned).await
        });
        let codec = read.await?;
        self.0.codecs.write().insert(name.to_owned(), codec.clone());
        Ok(codec)
    }

    /// The same if it needs no store.
    pub(crate) fn known_codec(&self, name: &str) -> Result<Option<PublicCodec>> {
        self.keeper()?.directory.check_open()?;
        Ok(self.0.codecs.read().get(name).cloned())
    }

    /// Gives public IDs to a namespace that exists, for its old IDs too. It returns the new definition.
    ///
    /// A namespace that has another prefix is refused, since URLs depend on that one.
    pub fn set_public_prefix(&self, name: &str, prefix: &str) -> Result<Definition> {
        block_on(self.set_public_prefix_async(name, prefix))
    }

    /// [`set_public_prefix`](Self::set_public_prefix), without blocking.
    pub async fn set_public_prefix_async(&self, name: &str, prefix: &str) -> Result<Definition> {
        let (name, prefix) = (checked(name)?, prefix.to_owned());
        self.run(|keeper| async move {
            let ledger = keeper.generations.for_administration().await?;
            let entry = ledger.namespaces.set_prefix(&name, &prefix).await?;
            keeper.directory.learn(&entry);
            ledger.announce_change().await?;
            Ok(entry.namespace.definition)
        })
        .await
    }
}
