//! What a reader does with each kind of block.

use std::path::PathBuf;

use snowmint_manual::{Block, Page, Program};
use snowmint_rig::Backend;

/// What a command may begin with. Anything else could change the machine that runs the test.
const PROGRAMS: &[&str] = &[
    "cargo tree",
    "curl",
    "echo",
    "export",
    "for",
    "openssl",
    "printf",
    "promtool",
    "redis-cli",
    "snowmint",
    "snowmint-sim",
    "source",
    "unset",
];

#[derive(Debug)]
pub enum Step {
    /// The command may fail only if the page shows its `error:`. In `shown`, `…` is any text.
    Run {
        command: String,
        shown: Option<String>,
    },
    Save {
        file: &'static str,
        text: String,
    },
    /// Statements for the administrator of the database `ids`.
    Sql(Backend, String),
    /// Text that the section's commands or its server must have printed.
    Printed(String),
    Rust(&'static Program),
    /// What the test does not understand, and so fails on.
    Unknown(String),
}

pub fn of(block: &Block) -> Vec<Step> {
    let text = &*block.text;
    let fed_to =
        |command, file| vec![Step::Save { file, text: text.to_owned() }, run(command, None)];
    match &*block.kind {
        "sh" => text.replace("\\\n", "").lines().filter_map(line_of_script).collect(),
        "console" if text.starts_with("$ ") => {
            text.replace("\\\n", "")[2..].split("\n$ ").map(prompt_and_output).collect()
        }
        // A page's Rust blocks run together, as a test of their own.
        "rust" => Vec::new(),
        "toml" if text.contains("[dependencies]") => vec![
            Step::Save { file: "app/Cargo.toml", text: format!("[package]\nname = 'app'\n{text}") },
            run("cargo tree --offline --manifest-path app/Cargo.toml", None),
        ],
        "toml" if text.contains("[[token]]") => {
            fed_to("snowmint serve --tokens tokens.toml", "tokens.toml")
        }
        "toml" if text.starts_with("[namespace.") && text.contains("kind = ") => {
            vec![Step::Save { file: "ids.toml", text: text.to_owned() }]
        }
        "toml" => fed_to("snowmint serve --config snowmint.toml", "snowmint.toml"),
        "properties" => fed_to("snowmint serve --leaf leaf.properties", "leaf.properties"),
        "yaml" => fed_to("promtool check config prometheus.yml", "prometheus.yml"),
        "sql" if text.starts_with("-- ") => text[3..].split("\n-- ").map(statements).collect(),
        "text" if text.lines().all(|line| line.contains("://")) => {
            text.lines().map(|url| run(&format!("snowmint check --store '{url}'"), None)).collect()
        }
        "text" | "json" | "java" => vec![Step::Printed(text.trim_end().to_owned())],
        kind => vec![Step::Unknown(format!("the {kind:?} block at line {}", block.line))],
    }
}

pub fn run(command: &str, shown: Option<&str>) -> Step {
    // The same binary is built already, and the reader puts any server in the background.
    let command = command.replace(" --no-default-features", "").replace("cargo run --", "snowmint");
    let command = command.trim().trim_end_matches(" &").to_owned();
    Step::Run { command, shown: shown.map(str::to_owned) }
}

fn line_of_script(line: &str) -> Option<Step> {
    let (command, comment) = line.split_once(" # ").unwrap_or((line, ""));
    let is_command = !command.trim().is_empty() && !command.starts_with('#');
    is_command.then(|| run(command, comment.starts_with('{').then_some(comment)))
}

fn prompt_and_output(text: &str) -> Step {
    let (command, shown) = text.split_once('\n').unwrap_or((text, ""));
    run(command, Some(shown.trim()))
}

/// A comment that names the server, and the SQL for it.
fn statements(text: &str) -> Step {
    match text.split_once('\n') {
        Some(("PostgreSQL", sql)) => Step::Sql(Backend::Postgres, sql.to_owned()),
        Some(("MySQL and MariaDB", sql)) => Step::Sql(Backend::Mariadb, sql.to_owned()),
        _ => Step::Unknown(format!("the server of this SQL: {text}")),
    }
}

/// The command after any leading `NAME=value` words.
pub fn without_variables(command: &str) -> &str {
    match command.trim_start().split_once(' ') {
        Some((first, rest)) if first.contains('=') => without_variables(rest),
        _ => command.trim_start(),
    }
}

pub fn is_known(command: &str) -> bool {
    PROGRAMS.iter().any(|program| without_variables(command).starts_with(&format!("{program} ")))
}

/// The folder of the binaries that Cargo has built.
pub fn binaries() -> PathBuf {
    PathBuf::from(env!("CARGO_BIN_EXE_snowmint")).with_file_name("")
}

pub fn unknown_ones_are_refused() {
    let page = Page::parse("", "```python\n1\n```\n```\n2\n```\n\n    3\n\n```sql\nSELECT 4\n```");
    let steps: Vec<_> = page.sections[0].blocks.iter().flat_map(of).collect();
    assert!(steps.len() == 4 && steps.iter().all(|it| matches!(it, Step::Unknown(_))), "{steps:?}");
    assert!(is_known("A=1 snowmint next") && !is_known("A=1 useradd snowmint"));
}
