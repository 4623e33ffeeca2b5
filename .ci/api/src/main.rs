//! Prints the documented API of the `snowmint` crate, an item a line, from a folder of rustdoc JSON.
//!
//! rustdoc lists what a crate re-exports from another by name alone. So `snowmint-core` is printed
//! as well, cut down to those items, and under the names that users know them by.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    env,
    error::Error,
    fs,
    path::{Path, PathBuf},
};

use public_api::PublicItem;
use rustdoc_types::{Crate, ItemEnum, Use};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The name in `snowmint` of each re-exported item, by the path of its definition.
type Exports = BTreeMap<Vec<String>, String>;

fn main() -> Result<()> {
    let folder = PathBuf::from(env::args_os().nth(1).ok_or("name the folder of rustdoc's JSON")?);
    let read =
        |name| -> Result<Crate> { Ok(serde_json::from_slice(&fs::read(folder.join(name))?)?) };
    let (library, mut core) = (read("snowmint.json")?, read("snowmint_core.json")?);
    let exports = exports_of(&library)?;
    keep_only(&mut core, &exports)?;

    let scratch = folder.join("renamed.json");
    let mut lines = BTreeSet::new();
    for docs in [library, core] {
        lines.extend(render(docs, &exports, &scratch)?);
    }
    for (_, line) in lines {
        if line.contains("snowmint_core") {
            return Err(format!("`snowmint` does not export a type in `{line}`").into());
        }
        println!("{line}");
    }
    Ok(())
}

fn exports_of(library: &Crate) -> Result<Exports> {
    let mut exports = Exports::new();
    for item in library.index.values() {
        let ItemEnum::Use(Use { id: Some(id), name, .. }) = &item.inner else { continue };
        match library.paths.get(id).map(|summary| &summary.path) {
            Some(path) if path[0] == "snowmint_core" => {
                drop(exports.insert(path.clone(), name.clone()))
            }
            _ if library.index.contains_key(id) => {}
            _ => {
                return Err(
                    format!("`{name}` would be left out; define it in no hidden module").into()
                );
            }
        }
    }
    Ok(exports)
}

/// Makes the exported items the only ones at the crate's root, and names that `snowmint`.
fn keep_only(core: &mut Crate, exports: &Exports) -> Result<()> {
    let mut kept = Vec::new();
    for (path, name) in exports {
        let found = core.paths.iter().find(|(_, summary)| summary.path == *path);
        let item = found.and_then(|(id, _)| core.index.get_mut(id));
        let item = item.ok_or_else(|| format!("`{name}` is exported, but has no documentation"))?;
        item.name = Some(name.clone());
        kept.push(item.id);
    }
    let root = core.index.get_mut(&core.root).ok_or("the crate has no root")?;
    let ItemEnum::Module(module) = &mut root.inner else {
        return Err("the root is no module".into());
    };
    (root.name, module.items) = (Some("snowmint".to_owned()), kept);
    Ok(())
}

/// Each item's line, after the name of the top-level item that it belongs to.
fn render(mut docs: Crate, exports: &Exports, scratch: &Path) -> Result<Vec<(String, String)>> {
    for summary in docs.paths.values_mut() {
        if let Some(name) = exports.get(&summary.path) {
            summary.path = vec!["snowmint".to_owned(), name.clone()];
        }
    }
    fs::write(scratch, serde_json::to_vec(&docs)?)?;
    // Blanket impls come and go with dependencies, and are not Snowmint's to promise.
    let api = public_api::Builder::from_rustdoc_json(scratch).omit_blanket_impls(true).build()?;
    // The server turns on a private feature, which derives utoipa's traits.
    let is_private = |item: &&PublicItem| item.to_string().starts_with("impl utoipa::");
    let private: HashSet<_> = api.items().filter(is_private).map(PublicItem::id).collect();
    let is_promised = |item: &&PublicItem| {
        !is_private(item) && item.parent_id().is_none_or(|parent| !private.contains(&parent))
    };
    let lines = api.items().filter(is_promised).map(ToString::to_string);
    let lines = lines.filter(|line| !line.starts_with("pub use "));
    Ok(lines.map(|line| (subject_of(&line).to_owned(), line)).collect())
}

fn subject_of(line: &str) -> &str {
    let line = line.split_once(" for snowmint::").map_or(line, |(_, subject)| subject);
    let line = line.split_once("snowmint::").map_or(line, |(_, subject)| subject);
    line.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default()
}
