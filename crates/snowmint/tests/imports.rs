//! Imports point one way: between the crates, and between the top-level modules of each.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::Value;
use syn::{UseTree, visit::Visit};

/// The published crates. Each may depend on those before it.
const CRATES: [&str; 4] = ["snowmint-core", "snowmint", "snowmint-server", "snowmint-cli"];

/// None of these does I/O for core. Of sqlx, it uses only the traits of a column's type.
const CORE_MAY_DEPEND_ON: &[&str] =
    &["aes", "fastrand", "hkdf", "itoa", "jiff", "serde", "sha2", "sqlx", "utoipa"];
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

/// The library's modules. Each may use those of later rows, and none of its own row.
const LAYERS: &[&[&str]] = &[
    &["__private"],
    &["mint"],
    &["generator", "authorize", "interop", "keeper"],
    &["issuer"],
    &["ledger"],
    &["store"],
];
/// The modules below every layer. They may use each other, and nothing else of the library.
const GROUND: &[&str] = &[
    "backoff", "boundary", "entry", "finding", "fleet", "fork", "host", "lock", "node", "page",
    "recalls", "report", "settings",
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
    let mut uses = Source::of("snowmint-core").uses;
    assert!(uses.iter().any(|(_, path)| path == "std::time::Duration"), "no source was read");
    uses.retain(|(_, path)| is_in_any(path, NOT_FOR_CORE) || path.ends_with("::now"));
    assert!(uses.is_empty(), "time and replies must come in as arguments: {uses:#?}");
}

#[test]
fn modules_of_core_form_no_cycle() {
    assert_no_cycle("snowmint-core");
}

#[test]
fn modules_of_the_library_form_no_cycle() {
    assert_no_cycle("snowmint");
}

#[test]
fn modules_of_the_server_form_no_cycle() {
    assert_no_cycle("snowmint-server");
}

#[test]
fn modules_of_the_command_form_no_cycle() {
    assert_no_cycle("snowmint-cli");
}

#[test]
fn each_layer_of_the_library_uses_only_those_below_it() {
    let depth = |module: &str| {
        let ground = GROUND.contains(&module).then_some(LAYERS.len());
        let depth = LAYERS.iter().position(|layer| layer.contains(&module)).or(ground);
        depth.unwrap_or_else(|| panic!("`{module}` is in no layer; add it to LAYERS or GROUND"))
    };
    let source = Source::of("snowmint");
    source.modules().into_iter().for_each(|module| _ = depth(module));
    let mut imports = source.imports();
    imports.retain(|it| !GROUND.contains(&it.to) && depth(it.to) <= depth(it.from));
    assert!(imports.is_empty(), "these do not point to a lower layer:\n{}", list(&imports));
}

#[test]
fn only_the_private_module_is_hidden_from_the_documentation() {
    for name in CRATES {
        for (module, text) in files_in(&source_folder(name), &[]) {
            let allowed = if module == ["lib"] { "#[doc(hidden)]\npub mod __private;" } else { "" };
            let rest = text.replacen(allowed, "", 1);
            let mut code = rest.lines().filter(|line| !line.trim_start().starts_with("//"));
            assert!(
                !code.any(|line| line.contains("doc(hidden)")),
                "`{}` of {name} hides an item; make it private, or reach it through `__private`",
                module.join("::")
            );
        }
    }
}

#[test]
fn a_cycle_is_found_however_its_imports_are_written() {
    let root = "mod a; mod b; mod c; pub use a::{A, A as Renamed}; pub use std::fmt::Error;";
    for (text_of_c, is_cycle) in [
        ("use crate::a::A;", true),
        ("use crate::A;", true),
        ("use crate::Renamed;", true),
        ("mod inner { use super::super::a::*; }", true),
        ("fn f() { dbg!(crate::a::A); }", true),
        ("fn f() { crate::macro_of_a!(); }", true),
        ("use crate::Error;", false),
        ("mod tests { use super::*; }", false),
    ] {
        let a = "use crate::b; macro_rules! macro_of_a { () => {} }";
        let files = [("lib", root), ("a", a), ("b", "use crate::c;"), ("c", text_of_c)];
        let source = Source::parse(files.map(|(name, text)| (vec![name.into()], text.into())));
        assert_eq!(!in_cycles(&source.imports()).is_empty(), is_cycle, "{text_of_c}");
    }
}

fn assert_no_cycle(name: &str) {
    let source = Source::of(name);
    let imports = source.imports();
    assert!(!imports.is_empty(), "no source of {name} was read");
    let cycles = in_cycles(&imports);
    assert!(cycles.is_empty(), "in {name}, each of these is part of a cycle:\n{}", list(&cycles));
}

/// The imports from whose target a chain of imports leads back to the importing module.
fn in_cycles<'a>(imports: &[Import<'a>]) -> Vec<Import<'a>> {
    let leads_back = |import: &Import| {
        let (mut reached, mut pending) = (BTreeSet::new(), vec![import.to]);
        while let Some(module) = pending.pop() {
            if reached.insert(module) {
                pending.extend(imports.iter().filter(|it| it.from == module).map(|it| it.to));
            }
        }
        reached.contains(import.from)
    };
    imports.iter().copied().filter(leads_back).collect()
}

fn list(imports: &[Import]) -> String {
    let line = |it: &Import| format!("  {} → {}: {} uses {}\n", it.from, it.to, it.user, it.path);
    imports.iter().map(line).collect()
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

fn source_folder(name: &str) -> PathBuf {
    Path::new("..").join(name).join("src")
}

/// Each Rust file under `folder`: the path of its module, and its text.
fn files_in(folder: &Path, above: &[String]) -> Vec<(Vec<String>, String)> {
    let mut files = Vec::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let stem = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let module: Vec<_> = above.iter().cloned().chain((stem != "mod").then_some(stem)).collect();
        if path.is_dir() {
            files.extend(files_in(&path, &module));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            files.push((module, fs::read_to_string(path).unwrap()));
        }
    }
    files
}

/// What the files of one crate name.
#[derive(Default)]
struct Source {
    /// Each module, with each path that it names.
    uses: BTreeSet<(String, String)>,
    /// Each name that may follow `crate::`, with the module or other crate that it comes from.
    homes: BTreeMap<String, String>,
    /// The first part of each file's module path.
    top_level: BTreeSet<String>,
}

/// One top-level module's use of another.
#[derive(Clone, Copy)]
struct Import<'a> {
    from: &'a str,
    to: &'a str,
    /// The module within `from` that names `path`.
    user: &'a str,
    path: &'a str,
}

impl Source {
    fn of(name: &str) -> Self {
        Self::parse(files_in(&source_folder(name), &[]))
    }

    fn parse(files: impl IntoIterator<Item = (Vec<String>, String)>) -> Self {
        let mut source = Self::default();
        for (module, text) in files {
            source.top_level.insert(module[0].clone());
            Reader { module, source: &mut source }.visit_file(&syn::parse_file(&text).unwrap());
        }
        source
    }

    fn modules(&self) -> BTreeSet<&str> {
        self.top_level.iter().map(String::as_str).filter(|name| !is_root(name)).collect()
    }

    fn imports(&self) -> Vec<Import<'_>> {
        let modules = self.modules();
        let mut imports = Vec::new();
        for (user, path) in &self.uses {
            let from = first_part(user);
            let Some(name) = path.strip_prefix("crate::").map(first_part) else { continue };
            if is_root(from) {
                continue;
            }
            let home = modules.get(name).copied().or(self.homes.get(name).map(String::as_str));
            // The root holds every module, so using an item that it defines is always a cycle.
            let to = home.unwrap_or_else(|| {
                panic!("`{user}` uses `{path}` of the crate's root; move that into a module")
            });
            if to != from && modules.contains(to) {
                imports.push(Import { from, to, user, path });
            }
        }
        imports
    }
}

fn is_root(module: &str) -> bool {
    matches!(module, "lib" | "main")
}

fn first_part(path: &str) -> &str {
    path.split_once("::").map_or(path, |(first, _)| first)
}

struct Reader<'a> {
    module: Vec<String>,
    source: &'a mut Source,
}

impl Reader<'_> {
    fn note(&mut self, mut path: Vec<String>) {
        let steps_up = path.iter().take_while(|part| *part == "super").count();
        if steps_up > 0 {
            let above = &self.module[..self.module.len().saturating_sub(steps_up)];
            path.splice(..steps_up, ["crate".to_owned()].into_iter().chain(above.iter().cloned()));
        }
        self.source.uses.insert((self.module.join("::"), path.join("::")));
    }

    /// Notes `use path as name`. In the root, that makes `crate::name` stand for `path`.
    fn note_import(&mut self, path: Vec<String>, name: &syn::Ident) {
        let home = path.iter().find(|part| !matches!(part.as_str(), "crate" | "self"));
        if let Some(home) = home.filter(|_| is_root(&self.module.join("::"))) {
            self.source.homes.insert(name.to_string(), home.clone());
        }
        self.note(path);
    }

    fn note_tree(&mut self, tree: &UseTree, above: &[String]) {
        let with = |name: &syn::Ident| [above, &[name.to_string()]].concat();
        match tree {
            UseTree::Path(it) => self.note_tree(&it.tree, &with(&it.ident)),
            UseTree::Name(it) => self.note_import(with(&it.ident), &it.ident),
            UseTree::Rename(it) => self.note_import(with(&it.ident), &it.rename),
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

    /// An exported macro is named from the root, wherever it is defined.
    fn visit_item_macro(&mut self, item: &syn::ItemMacro) {
        if let Some(name) = &item.ident {
            self.source.homes.entry(name.to_string()).or_insert(self.module[0].clone());
        }
        syn::visit::visit_item_macro(self, item);
    }

    /// A macro's arguments are not parsed, so they are searched as text for `crate::name`.
    fn visit_macro(&mut self, call: &syn::Macro) {
        for rest in call.tokens.to_string().split("crate :: ").skip(1) {
            let name = rest.split(|c: char| !c.is_alphanumeric() && c != '_').next();
            let name = name.filter(|name| !name.is_empty());
            name.into_iter().for_each(|name| self.note(vec!["crate".into(), name.into()]));
        }
        syn::visit::visit_macro(self, call);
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
