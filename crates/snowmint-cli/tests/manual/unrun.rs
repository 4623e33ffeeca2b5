//! The examples that cannot run in a test. Each run ends by listing them.

use std::{collections::BTreeSet, fmt};

use regex_lite::Regex;
use snowmint_manual::{Page, checkout};

use crate::steps::{self, Step};

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Excuse {
    /// How the command or the text begins.
    starts: &'static [&'static str],
    reason: &'static str,
    instead: &'static str,
}

const EXCUSES: &[Excuse] = &[
    Excuse {
        starts: &[".ci/run", "cargo test", "SOAK=", "crates/snowmint-server/e2e/run.sh"],
        reason: "they are test runs themselves",
        instead: ".ci/run runs them, but for `more` and the longer or other-server forms",
    },
    Excuse {
        starts: &[
            "cargo build",
            "cargo install",
            "maturin ",
            "pip install",
            "packaging/",
            "sha256sum --check",
            "sudo tar",
        ],
        reason: "a release build takes minutes",
        instead: "packaging/try-install.sh installs a debug build in each way",
    },
    Excuse {
        starts: &["target/release/snowmint-bench", "bench/", "mvn ", "java -cp"],
        reason: "benchmarks are long, and need an idle machine",
        instead: "only clippy and shellcheck",
    },
    Excuse {
        starts: &[
            "snowmint-sim seeds",
            "snowmint-sim serials",
            "snowmint-sim scale",
            "snowmint-sim shards",
        ],
        reason: "they are long without a release build",
        instead: "the test `scenarios` runs each at a smaller size",
    },
    Excuse {
        starts: &["docker ", "kubectl ", "sudo "],
        reason: "they need Docker, a cluster or a host to change",
        instead: "deploy/lint.sh lints the files that they use",
    },
    Excuse {
        starts: &["grpcurl "],
        reason: "Debian has no package of it",
        instead: "crates/snowmint-server/e2e/run.sh fetches it, and makes the same call",
    },
    Excuse {
        starts: &["Mint mint = ", "mint.create("],
        reason: "they are parts of a Java program",
        instead: "sdk/java/check.sh compiles them",
    },
    Excuse {
        starts: &["pool pool.ntp.org"],
        reason: "chrony would set the host's clock",
        instead: "nothing",
    },
];

const UNBUILT_SIMULATOR: Excuse = Excuse {
    starts: &["snowmint-sim "],
    reason: "this run did not build the simulator",
    instead: "`cargo test --workspace` builds it, and runs them",
};

impl fmt::Display for Excuse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { starts, reason, instead } = self;
        write!(f, "not run: {starts:?}, since {reason}. Checked instead: {instead}.")
    }
}

pub fn find(step: &Step) -> Option<&'static Excuse> {
    let text = match step {
        Step::Run { command, .. } => steps::without_variables(command),
        Step::Printed(text) => text,
        _ => return None,
    };
    let is_unbuilt = !steps::binaries().join("snowmint-sim").exists();
    let mut excuses = EXCUSES.iter().chain(is_unbuilt.then_some(&UNBUILT_SIMULATOR));
    excuses.find(|excuse| excuse.starts.iter().any(|start| text.starts_with(start)))
}

pub fn assert_all_are_in(used: &BTreeSet<&Excuse>) {
    let unused: Vec<_> = EXCUSES.iter().filter(|excuse| !used.contains(excuse)).collect();
    assert!(unused.is_empty(), "no page needs these, so remove them: {unused:#?}");
}

/// The tests, packages and files of the checkout that such commands name.
pub fn targets_exist() {
    let named = r"--test (\w+)|-p (snowmint[\w-]*)|(?:^| )((?:bench|crates|deploy|packaging)/\S+)";
    let named = Regex::new(named).unwrap();
    let crates = checkout().join("crates");
    let has_test = |name: &str| {
        let tests =
            crates.read_dir().unwrap().map(|it| it.unwrap().path().join("tests").join(name));
        tests.into_iter().any(|test| test.exists() || test.with_extension("rs").exists())
    };
    let sections = Page::all().into_iter().flat_map(|page| page.sections);
    for step in sections.flat_map(|it| it.blocks).flat_map(|block| steps::of(&block)) {
        let (Step::Run { command, .. }, Some(_)) = (&step, find(&step)) else { continue };
        for found in named.captures_iter(command) {
            let exists = found.get(1).is_some_and(|test| has_test(test.as_str()))
                || found.get(2).is_some_and(|package| crates.join(package.as_str()).exists())
                || found.get(3).is_some_and(|path| checkout().join(path.as_str()).exists());
            assert!(exists, "`{command}` names `{}`, which does not exist", &found[0]);
        }
    }
}
