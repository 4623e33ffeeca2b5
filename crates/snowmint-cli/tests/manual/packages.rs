//! The Debian packages that a section needs, so that it is left out by name where one is missing.

use std::{collections::BTreeSet, process::Command};

use snowmint_rig::Backend;

use crate::{given::Given, steps::Step};

/// A word in the steps, a program that must then be there, and its package.
const PROGRAMS: &[(&str, &str, &str)] = &[
    ("curl ", "curl", "curl"),
    ("java ", "javac", "default-jdk-headless"),
    ("node ", "node", "nodejs"),
    ("openssl ", "openssl", "openssl"),
    ("promtool ", "promtool", "prometheus"),
    ("python3 ", "python3", "python3"),
    ("redis-cli ", "redis-cli", "redis-tools"),
];
const SCHEMES: [(&str, Backend); 2] =
    [("postgres://", Backend::Postgres), ("mysql://", Backend::Mariadb)];

/// The database servers that a section uses.
pub fn backends(steps: &[Step], given: Option<&Given>) -> Vec<Backend> {
    let text: String = steps.iter().map(text_of).collect();
    let mut backends = given.map_or(Vec::new(), |given| given.backends.to_vec());
    backends.extend(SCHEMES.iter().filter(|(scheme, _)| text.contains(scheme)).map(|it| it.1));
    backends
}

pub fn missing(steps: &[Step], given: Option<&Given>) -> BTreeSet<&'static str> {
    let mut text: String = steps.iter().map(text_of).collect();
    let backends = backends(steps, given);
    if given.is_some() || !backends.is_empty() {
        // Starting servers for a section may need certificates and requests.
        text += "openssl curl ";
    }
    let is_absent = |program| Command::new(program).arg("--help").output().is_err();
    let programs = PROGRAMS.iter().filter(|it| text.contains(it.0) && is_absent(it.1));
    let servers = backends.into_iter().filter_map(Backend::missing_package);
    programs.map(|it| it.2).chain(servers).collect()
}

fn text_of(step: &Step) -> String {
    match step {
        Step::Run { command: text, .. } | Step::Save { text, .. } => text.clone(),
        Step::Rust(program) => program.urls.concat(),
        _ => String::new(),
    }
}
