//! Generators in the caller's process. Each runs in a process of its own, so that its memory and its
//! background threads count against it alone.

use std::{
    env,
    process::{Command, Stdio},
    time::Duration,
};

use snowmint::{Definition, Generator, OnExhaustion, Settings};
use snowmint_rig::{Backend, Server};

use super::{measure, others, print, print_medians, read};
use crate::{
    hot_path::{local, shared},
    measure::{Contender, proc_number},
    setup::{self, leak},
};

const SPAN: Duration = Duration::from_millis(100);

pub(super) const UNCAPPED: &str = "No cap within reach";
const STANDARD: &str = "4,096 IDs a millisecond";
const SONYFLAKE: &str = "256 IDs in 10 ms";

/// A group, and how to make a contender, given the URL of an empty store.
type Entry = (&'static str, fn(&str) -> Contender<'static>);

const ENTRIES: &[Entry] = &[
    (STANDARD, |url| shared("Snowmint, `standard`", open(url, Definition::snowflake()))),
    (STANDARD, |url| {
        let settings = Settings::new().on_exhaustion(OnExhaustion::Spin);
        let generator = setup::generator_at(url, Definition::snowflake(), settings);
        shared("Snowmint, `standard`, `spin`", leak(generator))
    }),
    (STANDARD, |_| others::ferroid_standard(&others::ferroid_clock())),
    (STANDARD, |_| others::snowflaked()),
    (SONYFLAKE, |url| {
        let definition = Definition::snowflake().with_layout("sonyflake".parse().unwrap());
        shared("Snowmint, `sonyflake`", open(url, definition))
    }),
    (SONYFLAKE, |_| others::sonyflake()),
    (UNCAPPED, |url| local("Snowmint Snowflake, `local()`", open(url, setup::wide()))),
    (UNCAPPED, |url| local("Snowmint segment, `local()`", open(url, Definition::segment()))),
    (UNCAPPED, |_| others::ferroid_unshared(leak(others::ferroid_clock()))),
    (UNCAPPED, |_| others::uuid_unshared()),
    (UNCAPPED, |_| others::fetch_add()),
    (UNCAPPED, |url| shared("Snowmint Snowflake, shared", open(url, setup::wide()))),
    (UNCAPPED, |url| shared("Snowmint segment, shared", open(url, Definition::segment()))),
    (UNCAPPED, |_| others::ferroid_wide(&others::ferroid_clock())),
    (UNCAPPED, |_| others::uuid_shared()),
];

fn open(url: &str, definition: Definition) -> &'static Generator {
    leak(setup::generator_at(url, definition, Settings::new()))
}

pub fn run() {
    let sqlite = Server::start(Backend::Sqlite);
    let in_child = |index: usize| {
        let mut child = Command::new(env::current_exe().unwrap());
        child.args(["generator", &index.to_string(), &sqlite.fresh_url()]);
        let output = child.stderr(Stdio::inherit()).output().unwrap();
        assert!(output.status.success());
        read(&*output.stdout)
    };
    print_medians(|| (0..ENTRIES.len()).flat_map(in_child).collect());
}

pub fn run_child(index: usize, url: &str) {
    let (group, contender) = ENTRIES[index];
    print(measure(group, &contender(url), SPAN, || proc_number("self/status", "VmHWM:")));
}
