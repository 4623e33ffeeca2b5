//! All that a release's snapshots promised is still in today's.
//!
//! Each folder here holds one release's snapshots, and is never changed. A snapshot is read as a set
//! of promises, without its prose and its order.

use std::{collections::BTreeSet, fs, path::Path};

use serde_json::Value;

type Promises = BTreeSet<String>;
type Reader = fn(&str) -> Promises;

const SNAPSHOTS: [(&str, Reader); 6] = [
    ("snowmint/public-api.txt", of_lines),
    ("snowmint-cli/tests/snapshots/help.txt", of_help),
    ("snowmint-server/tests/snapshots/error-codes.txt", of_lines),
    ("snowmint-server/tests/snapshots/metrics.txt", of_metrics),
    ("snowmint-server/tests/snapshots/openapi.json", of_openapi),
    ("snowmint-server/tests/snapshots/snowmint.proto", of_proto),
];

#[test]
fn snapshots_of_every_release_are_contained_in_todays() {
    let own = Path::new(env!("CARGO_MANIFEST_DIR"));
    let entries = own.join("tests/released").read_dir().unwrap().map(|it| it.unwrap().path());
    let releases: Vec<_> = entries.filter(|path| path.is_dir()).collect();
    assert!(!releases.is_empty());
    for (path, promises) in SNAPSHOTS {
        let (path, read) =
            (own.join("..").join(path), |it| promises(&fs::read_to_string(it).unwrap()));
        let today = read(path.clone());
        for release in &releases {
            let then = read(release.join(path.file_name().unwrap()));
            assert!(then.len() > 10, "{path:?} was misread: {then:?}");
            let broken: Vec<_> = then.difference(&today).collect();
            assert!(broken.is_empty(), "{path:?} has lost, since {release:?}: {broken:#?}");
        }
    }
}

fn of_lines(text: &str) -> Promises {
    text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

/// Each line with the last one before it that `is_heading`.
fn under_headings(text: &str, is_heading: fn(&str) -> bool) -> impl Iterator<Item = (&str, &str)> {
    text.lines().filter(|line| !line.is_empty()).scan("", move |heading, line| {
        *heading = if is_heading(line) { line } else { heading };
        Some((*heading, line))
    })
}

fn is_unindented(line: &str) -> bool {
    !line.starts_with(' ')
}

fn of_proto(text: &str) -> Promises {
    under_headings(text, is_unindented).map(|(item, line)| format!("{item} {line}")).collect()
}

/// Each metric, each of its labels, and each value of a label.
fn of_metrics(text: &str) -> Promises {
    let mut promises = Promises::new();
    for (metric, line) in under_headings(text, is_unindented) {
        let (label, values) = line.split_once(':').unwrap_or((line, ""));
        promises.extend(values.split(' ').map(|value| format!("{metric} {label} {value}")));
    }
    promises
}

/// Each command's arguments, flags and variables.
fn of_help(text: &str) -> Promises {
    let mut promises = Promises::new();
    for (command, line) in under_headings(text, |line| line.starts_with("$ ")) {
        // What explains an argument is indented further.
        let is_argument = !line.starts_with("        ") && line.trim().starts_with(['-', '<', '[']);
        let starts: &[_] = match is_argument {
            true if line.contains("--") => &["-"],
            true => &["<", "["],
            false => &["SNOWMINT_"],
        };
        let words =
            line.split([' ', ',']).filter(|word| starts.iter().any(|it| word.starts_with(it)));
        promises.extend(words.map(|word| format!("{command}: {word}")));
    }
    promises
}

/// The path to each value.
fn of_openapi(text: &str) -> Promises {
    fn walk(path: String, value: &Value, promises: &mut Promises) {
        match value {
            Value::Object(fields) => {
                let is_prose =
                    |key, it: &Value| matches!(key, "description" | "summary") && it.is_string();
                for (key, field) in fields.iter().filter(|(key, it)| !is_prose(key.as_str(), it)) {
                    walk(format!("{path}/{key}"), field, promises);
                }
            }
            Value::Array(items) => {
                for item in items {
                    walk(
                        format!("{path}[{}]", item["name"].as_str().unwrap_or("")),
                        item,
                        promises,
                    );
                }
            }
            _ => _ = promises.insert(format!("{path} = {value}")),
        }
    }
    let mut promises = Promises::new();
    walk(String::new(), &serde_json::from_str(text).unwrap(), &mut promises);
    promises
}
