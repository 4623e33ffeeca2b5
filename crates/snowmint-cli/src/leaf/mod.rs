//! What a `leaf.properties` means for Snowmint.

mod properties;
pub mod tags;

use std::{collections::HashMap, fs::File, io::Read};

use snowmint::__private::interop::jdbc::{self, Hosts, encoded};
use snowmint::{
    __private::interop::{LeafModes, table_url},
    Definition, Mint, Settings,
};

const MAX_BYTES: u64 = 1 << 20;
const DEFAULT_PORT: u16 = 8080;
/// Each setting's key in Leaf's server, and in its Spring starter.
const URL: &[&str] = &["leaf.jdbc.url", "leaf.segment.url"];
const USER: &[&str] = &["leaf.jdbc.username", "leaf.segment.username"];
const PASSWORD: &[&str] = &["leaf.jdbc.password", "leaf.segment.password"];
const ZOOKEEPER: &[&str] = &["leaf.snowflake.zk.address", "leaf.snowflake.address"];
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// It has no `Debug`, since it holds a password.
#[cfg_attr(not(feature = "full"), expect(dead_code))]
pub struct Leaf {
    pub modes: LeafModes,
    /// Where Leaf would listen.
    pub port: u16,
    /// The URL of the database with Leaf's table.
    database: Option<String>,
    /// ZooKeeper's hosts, with any root path.
    zookeeper: Option<String>,
    name: String,
}

struct Properties(HashMap<String, String>);

impl Leaf {
    pub fn read(path: &str) -> Result<Self, String> {
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
            .map_err(|cause| format!("{path} cannot be read: {cause}"))?;
        if bytes.len() as u64 > MAX_BYTES {
            return Err(format!(
                "{path} is over the limit of 1 MiB; see that it is the right file"
            ));
        }
        Self::parse(&bytes).map_err(|reason| format!("{path}: {reason}"))
    }

    fn parse(bytes: &[u8]) -> Result<Self, String> {
        let meant = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes);
        let leaf = Self::of(&Properties(properties::parse(meant)?))?;
        // Java takes the mark for part of the first key, and so Leaf goes on without that line.
        let is_hidden =
            meant.len() < bytes.len() && meant.trim_ascii_start().starts_with(b"leaf.name");
        if is_hidden
            && leaf.zookeeper.is_some()
            && !properties::parse(bytes)?.contains_key("leaf.name")
        {
            return Err("a byte order mark hides leaf.name from Leaf, which then uses the tree \
                        /snowflake/null; save the file without the mark, and with the name of the \
                        tree that Leaf is in"
                .to_owned());
        }
        Ok(leaf)
    }

    fn of(properties: &Properties) -> Result<Self, String> {
        if !properties.0.keys().any(|key| key.starts_with("leaf.")) {
            return Err("it has no `leaf.` key, as Leaf would read it; see that it is the right \
                        file, and not saved as UTF-16"
                .to_owned());
        }
        let (url, zookeeper) = (properties.get(URL)?, properties.get(ZOOKEEPER)?);
        let modes = LeafModes {
            segment: properties.switch("leaf.segment.enable")?.unwrap_or(url.is_some()),
            snowflake: properties.switch("leaf.snowflake.enable")?.unwrap_or(zookeeper.is_some()),
        };
        if !modes.segment && !modes.snowflake {
            return Err("both modes are off; set leaf.segment.enable or leaf.snowflake.enable to \
                        true, with its address"
                .to_owned());
        }
        let (user, password) = (properties.get(USER)?.map(str::trim), properties.get(PASSWORD)?);
        let database = url
            .filter(|_| modes.segment)
            .map(|url| jdbc::to_url(url, user, password, Hosts::First));
        let port = properties.get(&["server.port"])?.map(|port| port.trim().parse()).transpose();
        let zookeeper = zookeeper.filter(|_| modes.snowflake);
        Ok(Self {
            modes,
            port: port.map_err(|_| "server.port is not 0 to 65535")?.unwrap_or(DEFAULT_PORT),
            database: database
                .transpose()
                .map_err(|reason| format!("the database URL {reason}"))?,
            zookeeper: zookeeper.map(|hosts| hosts.replace(' ', "").trim_end_matches('/').into()),
            // Java writes a missing name as `null`, and keeps any space after one.
            name: properties.get(&["leaf.name"])?.unwrap_or("null").to_owned(),
        })
    }

    pub fn has_tree(&self) -> bool {
        self.zookeeper.is_some()
    }

    /// Where grants are kept if no store is given: beside Leaf's tree. Segments need none.
    pub fn own_store(&self) -> Result<String, String> {
        let missing = [
            (self.modes.segment && self.database.is_none(), URL[0]),
            (self.modes.snowflake && self.zookeeper.is_none(), ZOOKEEPER[0]),
        ];
        if let Some((_, key)) = missing.iter().find(|(is_missing, _)| *is_missing) {
            return Err(format!("{key} is not set; set it, or after an import give --store"));
        }
        // A store's root allows fewer characters than `leaf.name`.
        let name = encoded(&self.name).replace('%', "_");
        Ok(match &self.zookeeper {
            Some(zookeeper) => format!("zk://{zookeeper}/snowflake/{name}/snowmint"),
            None => "memory:".to_owned(),
        })
    }

    /// Points `settings` at Leaf's table, or at `table` in its database, and at its tree.
    /// A node that listens on a port gives it, and is known by it in the tree.
    pub fn adapt(&self, mut settings: Settings, table: Option<&str>, port: u16) -> Settings {
        let is_named = |table: &&str| !table.contains("://") && *table != "none";
        let table = Some(table.map_or("leaf_alloc", str::trim)).filter(is_named);
        if let Some((database, table)) = self.database.as_ref().zip(table) {
            settings = settings.segment_table(&table_url(database, table));
        }
        if let Some(zookeeper) = &self.zookeeper {
            let name = self.name.split('/').map(encoded).collect::<Vec<_>>().join("/");
            let tree = format!("zk://{zookeeper}/snowflake/{name}/forever?port={port}");
            settings =
                settings.for_namespace(LeafModes::SNOWFLAKE, Settings::new().worker_source(&tree));
        }
        settings
    }

    /// Creates the namespace for the tree's workers, unless the store has it.
    #[cfg_attr(not(feature = "full"), expect(dead_code))]
    pub async fn create_snowflake(&self, mint: &Mint) -> snowmint::Result<()> {
        if self.zookeeper.is_some() {
            let definition = Definition::snowflake().with_layout("leaf".parse()?);
            mint.create_async(LeafModes::SNOWFLAKE, definition).await?;
        }
        Ok(())
    }
}

impl Properties {
    /// The value under the first of `keys` that has one.
    fn get(&self, keys: &[&str]) -> Result<Option<&str>, String> {
        let mut given = keys.iter().filter_map(|&key| Some((key, self.0.get(key)?.as_str())));
        match given.find(|(_, value)| !value.is_empty()) {
            Some((key, value)) if value.contains("${") && value.contains('}') => Err(format!(
                "{key} holds a ${{…}} placeholder, which only Spring fills in; write its value"
            )),
            found => Ok(found.map(|(_, value)| value)),
        }
    }

    fn switch(&self, key: &str) -> Result<Option<bool>, String> {
        let parsed = self.get(&[key])?.map(|text| text.trim().to_ascii_lowercase().parse());
        parsed.transpose().map_err(|_| format!("{key} is neither true nor false"))
    }
}

/// Text as one part of a URL.
#[cfg(test)]
mod tests {
    use super::*;

    fn leaf(text: &str) -> Result<Leaf, String> {
        Leaf::parse(text.as_bytes())
    }

    #[test]
    fn both_spellings_mean_the_same() {
        for text in [
            "leaf.name=a b\nleaf.jdbc.url=jdbc:mysql://db/ids\nleaf.jdbc.username=u\n\
             leaf.jdbc.password=p\nleaf.snowflake.zk.address=z1:2181, z2:2181/root",
            "leaf.name=a b\nleaf.segment.enable=TRUE \nleaf.segment.url=jdbc:mysql://db/ids\n\
             leaf.segment.username=u\nleaf.segment.password=p\nleaf.snowflake.enable=true\n\
             leaf.snowflake.address=z1:2181,z2:2181/root/",
        ] {
            let leaf = leaf(text).unwrap();
            assert_eq!(leaf.database.as_deref(), Some("mysql://u:p@db/ids?ssl-mode=preferred"));
            assert_eq!(
                leaf.own_store().unwrap(),
                "zk://z1:2181,z2:2181/root/snowflake/a_20b/snowmint"
            );
            assert_eq!(leaf.port, 8080);
        }
    }

    #[test]
    fn file_that_leaf_would_read_otherwise_is_refused_with_the_cause() {
        for (text, cause) in [
            ("\u{feff}leaf.name=ids\nleaf.snowflake.zk.address=z", "byte order mark"),
            ("l\0e\0a\0f\0.\0", "UTF-16"),
            ("leaf.name=ids\nleaf.segment.enable=false", "both modes are off"),
            ("leaf.segment.enable=yes", "neither true nor false"),
            ("leaf.segment.url=${DB_URL}", "placeholder"),
        ] {
            assert!(leaf(text).err().unwrap().contains(cause), "{cause}");
        }
        assert!(leaf("\u{feff}# 配置\nleaf.name=ids\nleaf.snowflake.zk.address=z").is_ok());
    }
}
