//! Runs the `console` blocks of the manual, each section as a new user.
//!
//! What a page shows under a command must be what it prints, with `…` standing for any text.
//! A command may fail only if the page shows its `error:`.

use std::{
    env, fs,
    path::Path,
    process::{Command, ExitCode},
};

use libtest_mimic::{Arguments, Failed, Trial};

const PAGES: [&str; 5] = ["command.md", "from-others.md", "kinds.md", "layouts.md", "recipes.md"];

struct Step {
    command: String,
    shown: String,
}

fn main() -> ExitCode {
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs");
    let is_ci = env::var("CI").is_ok_and(|value| !matches!(&*value, "" | "0" | "false"));
    let can_skip_node = !is_ci && Command::new("node").arg("--version").output().is_err();
    let mut trials = Vec::new();
    for page in PAGES {
        for section in fs::read_to_string(docs.join(page)).unwrap().split("\n## ") {
            let name = format!("{page}: {}", section.lines().next().unwrap());
            let steps = steps_in(section);
            let is_left_out = can_skip_node && steps.iter().any(|it| it.command.contains("node "));
            if is_left_out {
                eprintln!("left out `{name}`, which needs Node.js");
            }
            if !steps.is_empty() {
                trials
                    .push(Trial::test(name, move || follow(&steps)).with_ignored_flag(is_left_out));
            }
        }
    }
    assert!(!trials.is_empty());
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn steps_in(section: &str) -> Vec<Step> {
    let blocks = section.split("```console").skip(1).filter_map(|rest| rest.split("```").next());
    let steps = blocks.flat_map(|block| block.split("\n$ ").skip(1)).map(|step| {
        let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
        Step { command: command.to_owned(), shown: shown.trim().to_owned() }
    });
    steps.collect()
}

fn follow(steps: &[Step]) -> Result<(), Failed> {
    let home = tempfile::tempdir()?;
    let folder = Path::new(env!("CARGO_BIN_EXE_snowmint")).parent().ok_or("no folder")?;
    for Step { command, shown } in steps {
        let output = Command::new("bash")
            .args(["-o", "pipefail", "-c", &format!("exec 2>&1; {command}")])
            .env_clear()
            .env("PATH", format!("{}:{}", folder.display(), env::var("PATH")?))
            .env("HOME", home.path())
            // The manual does not repeat the announcement of each new store.
            .env("SNOWMINT_LOG_LEVEL", "error")
            .current_dir(home.path())
            .output()?;
        let printed = String::from_utf8(output.stdout)?;
        if output.status.success() == shown.contains("error:") || !matches(shown, printed.trim()) {
            return Err(
                format!("$ {command}\n{printed}{}; expected\n{shown}", output.status).into()
            );
        }
    }
    Ok(())
}

fn matches(shown: &str, printed: &str) -> bool {
    let Some((start, rest)) = shown.split_once('…') else { return shown == printed };
    let (middle, end) = rest.rsplit_once('…').unwrap_or(("", rest));
    let between = printed.strip_prefix(start).and_then(|printed| printed.strip_suffix(end));
    let find_all = |between| {
        middle.split('…').try_fold(between, |left: &str, part| Some(left.split_once(part)?.1))
    };
    between.and_then(find_all).is_some()
}
