use std::fs;

use expect_test::expect_file;

use crate::support::User;

fn commands(help: &str) -> impl Iterator<Item = &str> {
    let list = help.split_once("Commands:\n").unwrap().1.split_once("\n  help ").unwrap().0;
    list.lines().filter_map(|line| line.split_whitespace().next())
}

/// Commands and flags are promised for good. After a compatible change, update the snapshot with
/// `UPDATE_EXPECT=1 cargo test --workspace snapshot`, and read the difference.
#[test]
fn the_help_of_every_command_matches_its_snapshot() {
    let help = |command: &str| User::new().run(&format!("{command} --help")).ok().out;
    let top = help("");
    let settings = top[top.find("Settings:").unwrap()..top.rfind("\n\n").unwrap()].to_owned();
    let mut text = format!("$ snowmint --help\n{top}");
    for command in commands(&top) {
        let own = help(command).replace(&settings, "Settings: as above");
        text += &format!("\n$ snowmint {command} --help\n{own}");
    }
    let trimmed: String = text.lines().map(|line| format!("{}\n", line.trim_end())).collect();
    expect_file!["../snapshots/help.txt"].assert_eq(&trimmed);
}

#[test]
fn every_command_has_a_manual_page_and_the_tool_that_writes_them_stays_unseen() {
    let user = User::new();
    user.run("write-man-pages .").ok();
    let help = user.run("--help").ok().out;
    for command in commands(&help) {
        let page = fs::read_to_string(user.path(&format!("snowmint-{command}.1"))).unwrap();
        assert!(page.contains(&format!(".TH snowmint-{command} 1")), "{page}");
        assert!(page.contains("SNOWMINT_MAX_LEAD"), "{page}");
    }
    assert!(!(help + &user.run("completions bash").ok().out).contains("man-pages"));
    user.run("write-man-pages absent").refused(1, "absent");
}
