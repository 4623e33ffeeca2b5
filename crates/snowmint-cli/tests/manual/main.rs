//! Follows the manual as a new user would, and checks its links.
//!
//! Each section of each Markdown page is a test, in an empty home. A page's Rust blocks are one more.
//! `steps` says what each kind of block means, `given` what a section takes for granted, and `unrun`
//! which examples cannot run in a test.

mod addresses;
mod gapless;
mod given;
mod links;
mod packages;
#[allow(dead_code, reason = "shared with the tests of Leaf and UidGenerator")]
#[path = "../legacy/peers.rs"]
mod peers;
mod reader;
mod servers;
mod steps;
mod unrun;

use std::{collections::BTreeSet, env, process::ExitCode, sync::Arc};

use reader::Reader;
use servers::Servers;
use snowmint_manual::{PROGRAMS, Page, Program};
use snowmint_rig::Suite;
use steps::Step;

/// Names a page, and makes this binary that page's Rust program.
const AS_PROGRAM: &str = "MANUAL_PROGRAM";

/// Each language's `check.sh` runs the first example of its pages. Only their links are checked here.
const OF_OTHER_LANGUAGES: &[&str] =
    &["docs/go.md", "docs/java.md", "docs/node.md", "docs/python.md", "docs/spring.md"];

fn main() -> ExitCode {
    if let Ok(page) = env::var(AS_PROGRAM) {
        (program_of(&page).run)().unwrap();
        return ExitCode::SUCCESS;
    }

    let (mut suite, servers) = (Suite::default(), Arc::new(Servers::new()));
    let mut not_run = BTreeSet::new();
    for page in Page::all().into_iter().filter(|page| !OF_OTHER_LANGUAGES.contains(&&*page.path)) {
        for section in &page.sections {
            let mut steps: Vec<_> = section.blocks.iter().flat_map(steps::of).collect();
            steps.retain(|step| unrun::find(step).map(|it| not_run.insert(it)).is_none());
            add(&mut suite, &servers, format!("{}: {}", page.path, section.title), steps);
        }
        let mut blocks = page.sections.iter().flat_map(|section| &section.blocks);
        if blocks.any(|block| block.kind == "rust") {
            let steps = vec![Step::Rust(program_of(&page.path))];
            add(&mut suite, &servers, format!("{}: Rust", page.path), steps);
        }
    }
    gapless::add_to(&mut suite, &servers);
    // From here on only the tests hold the servers, so they end with the last of them.
    drop(servers);

    let listed = not_run.clone();
    suite.test("every_excuse_is_still_needed", move || unrun::assert_all_are_in(&listed));
    suite.test("commands_that_are_not_run_name_what_exists", unrun::targets_exist);
    suite.test("links_and_anchors_resolve", links::all_resolve);
    suite.test("broken_links_and_anchors_are_found", links::broken_ones_are_found);
    suite.test("unknown_blocks_and_programs_are_refused", steps::unknown_ones_are_refused);
    suite.test("addresses_never_stay_as_written", addresses::none_stays_as_written);
    let exit_code = suite.run();
    not_run.iter().for_each(|excuse| eprintln!("{excuse}"));
    exit_code
}

fn program_of(page: &str) -> &'static Program {
    let program = PROGRAMS.iter().find(|program| program.page == page);
    program.expect("touch snowmint-manual's build.rs, so that it finds a new page outside docs/")
}

fn add(suite: &mut Suite, servers: &Arc<Servers>, name: String, steps: Vec<Step>) {
    if steps.is_empty() {
        return;
    }
    let (given, servers) = (given::of(&name), Arc::clone(servers));
    let missing = packages::missing(&steps, given.as_ref());
    suite.test(&name, move || {
        let mut reader = Reader::new(&servers);
        if !packages::backends(&steps, given.as_ref()).is_empty() {
            // A page shows exact numbers, of which a call that timed out would skip some.
            reader.type_in("export SNOWMINT_STORE_TIMEOUT=30s", None);
        }
        if let Some(given) = given {
            (given.prepare)(&mut reader);
        }
        steps.iter().for_each(|step| reader.follow(step));
        reader.stop_server();
    });
    for package in missing {
        suite.last_also_needs(package, false);
    }
}
