//! Imports point one way: between the crates, and between the library's folders.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
    process::Command,
};

use serde_json::Value;
use syn::{UseTree, visit::Visit};

/// The published crates. Each may depend on those before it.
const CRATES: [&str; 4] = ["snowmint-core", "snowmint", "snowmint-server", "snowmint-cli"];

/// None of these does I/O for core. Of sqlx, it uses only the traits of a column's type.
const CORE_MAY_DEPEND_ON: &[&str] = &["fastrand", "itoa", "jiff", "serde", "sqlx", "utoipa"];
const NOT_FOR_CORE: &[&str] = &[
    "std::env",
    "std::fs",
    "std::future",
    "std::io",
    "std::net",
    "std::os",
    "std::process",
    "std::task",
    "std::thread",
    "std::time::Instant",
    "std::time::SystemTime",
    "std::time::UNIX_EPOCH",
    "async",
    "dbg",
    "eprintln",
    "println",
];

/// Every part of the library may use these, and they use only each other.
const GROUND: &[&str] =
    &["entry", "finding", "fork", "host", "node", "recalls", "report", "settings"];
/// These may use anything.
const CALLERS: &[&str] = &["lib", "mint", "legacy::findings", "legacy::import", "legacy::monitor"];
/// What each other part may use: caller → generator ← keeper → ledger → store.
const PARTS: &[(&str, &[&str])] = &[
    ("generator", &[]),
    ("keeper", &["generator", "ledger", "legacy", "store"]),
    ("ledger", &["legacy", "store"]),
    ("legacy", &["store"]),
    ("store", &[]),
];
/// Single items that are used against the flow.
const EXCEPTIONS: &[(&str, &str)] = &[
    // A generator keeps its `Mint` alive.
    ("generator", "mint::Mint"),
    // The overlay presents a table's rows in the stored format.
    ("legacy::overlay", "ledger::IDS"),
    ("legacy::overlay", "ledger::NAMESPACES"),
    ("legacy::overlay", "ledger::NamespaceRecord"),
];

#[test]
fn crates_depend_one_way_and_on_no_test_rig() {
    let dependencies = dependencies();
    for (rank, name) in CRATES.into_iter().enumerate() {
        for other in dependencies[name].iter().filter(|other| other.starts_with("snowmint")) {
            assert!(CRATES[..rank].contains(&&**other), "{name} depends on {other}");
        }
    }
}

#[test]
fn core_has_no_io_clock_or_async() {
    for other in &dependencies()["snowmint-core"] {
        assert!(CORE_MAY_DEPEND_ON.contains(&&**other), "core depends on {other}");
    }
    let mut uses = uses_in(Path::new("../snowmint-core/src"), &[]);
    assert!(uses.iter().any(|(_, path)| path == "std::time::Duration"), "no source was read");
    uses.retain(|(_, path)| is_in_any(path, NOT_FOR_CORE) || path.ends_with("::now"));
    assert!(uses.is_empty(), "time and replies must come in as arguments: {uses:#?}");
}

#[test]
fn folders_of_the_library_import_one_way() {
    let uses = uses_in(Path::new("src"), &[]);
    // `crate::Mint` stands for `mint::Mint`.
    let exports = uses.iter().filter(|(module, _)| module == "lib");
    let exports: BTreeMap<_, _> =
        exports.filter_map(|(_, path)| Some((path.rsplit_once("::")?.1, &**path))).collect();
    let mut against_the_flow = BTreeSet::new();
    for (module, path) in uses.iter().filter(|(module, _)| !is_in_any(module, CALLERS)) {
        let Some(path) = path.strip_prefix("crate::") else { continue };
        let first = path.split("::").next().unwrap();
        let is_module = Path::new("src").join(first).is_dir() || GROUND.contains(&first);
        let path = exports.get(first).copied().filter(|_| !is_module).unwrap_or(path);
        let is_allowed = match PARTS.iter().find(|(part, _)| is_in(module, part)) {
            Some((part, below)) => is_in(path, part) || is_in_any(path, below),
            None if is_in_any(module, GROUND) => false,
            None => panic!("`{module}` has no place in this file's lists; give it one"),
        };
        let is_ground = is_in_any(path, GROUND) || is_in(path, "snowmint_core");
        if !is_ground && (!is_allowed || is_in_any(path, CALLERS)) {
            against_the_flow.insert((&**module, path));
        }
    }
    for &(part, item) in EXCEPTIONS {
        let before = against_the_flow.len();
        against_the_flow.retain(|&(module, path)| !(is_in(module, part) && path == item));
        assert!(
            against_the_flow.len() < before,
            "{part} no longer uses {item}; remove the exception"
        );
    }
    assert!(against_the_flow.is_empty(), "these point the wrong way: {against_the_flow:#?}");
}

fn is_in(path: &str, outer: &str) -> bool {
    path.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
}

fn is_in_any(path: &str, outers: &[&str]) -> bool {
    outers.iter().any(|outer| is_in(path, outer))
}

/// What each crate of the workspace depends on, outside its tests.
fn dependencies() -> BTreeMap<String, Vec<String>> {
    let arguments = ["metadata", "--no-deps", "--offline", "--format-version=1"];
    let output = Command::new(env!("CARGO")).args(arguments).output().unwrap();
    let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();
    let name = |of: &Value| of["name"].as_str().unwrap().to_owned();
    let of_package = |package: &Value| {
        let all = package["dependencies"].as_array().unwrap().iter();
        (name(package), all.filter(|other| other["kind"] != "dev").map(name).collect())
    };
    metadata["packages"].as_array().unwrap().iter().map(of_package).collect()
}

/// Each module under `folder`, with each path that it names outside a macro's arguments.
fn uses_in(folder: &Path, above: &[String]) -> BTreeSet<(String, String)> {
    let mut uses = BTreeSet::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let stem = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let module: Vec<_> = above.iter().cloned().chain((stem != "mod").then_some(stem)).collect();
        if path.is_dir() {
            uses.extend(uses_in(&path, &module));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let mut reader = Reader { module, uses: &mut uses };
            reader.visit_file(&syn::parse_file(&fs::read_to_string(path).unwrap()).unwrap());
        }
    }
    uses
}

struct Reader<'a> {
    module: Vec<String>,
    uses: &'a mut BTreeSet<(String, String)>,
}

impl Reader<'_> {
    fn note(&mut self, mut path: Vec<String>) {
        let steps_up = path.iter().take_while(|part| *part == "super").count();
        if steps_up > 0 {
            let above = &self.module[..self.module.len().saturating_sub(steps_up)];
            path.splice(..steps_up, ["crate".to_owned()].into_iter().chain(above.iter().cloned()));
        }
        self.uses.insert((self.module.join("::"), path.join("::")));
    }

    fn note_tree(&mut self, tree: &UseTree, above: &[String]) {
        let with = |name: &syn::Ident| [above, &[name.to_string()]].concat();
        match tree {
            UseTree::Path(it) => self.note_tree(&it.tree, &with(&it.ident)),
            UseTree::Name(it) => self.note(with(&it.ident)),
            UseTree::Rename(it) => self.note(with(&it.ident)),
            UseTree::Glob(_) => self.note(above.to_vec()),
            UseTree::Group(it) => it.items.iter().for_each(|tree| self.note_tree(tree, above)),
        }
    }
}

impl Visit<'_> for Reader<'_> {
    fn visit_item_mod(&mut self, module: &syn::ItemMod) {
        self.module.push(module.ident.to_string());
        syn::visit::visit_item_mod(self, module);
        self.module.pop();
    }

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.note_tree(&item.tree, &[]);
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        self.note(path.segments.iter().map(|part| part.ident.to_string()).collect());
        syn::visit::visit_path(self, path);
    }

    fn visit_signature(&mut self, signature: &syn::Signature) {
        if signature.asyncness.is_some() {
            self.note(vec!["async".to_owned()]);
        }
        syn::visit::visit_signature(self, signature);
    }

    fn visit_expr_async(&mut self, block: &syn::ExprAsync) {
        self.note(vec!["async".to_owned()]);
        syn::visit::visit_expr_async(self, block);
    }
}
