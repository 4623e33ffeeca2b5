use serde_json::json;

use crate::support::User;

fn lines(ids: impl IntoIterator<Item = u64>) -> String {
    ids.into_iter().map(|id| format!("{id}\n")).collect()
}

#[test]
fn fresh_ids_pass_with_nothing_on_standard_error() {
    let user = User::new();
    let ran = user.feed("audit --json", user.run("next -n 50000").ok().out).ok();
    let report = ran.json();
    assert_eq!((&report["ids"], ran.err.as_str()), (&json!(50_000), ""));
    for problem in ["duplicates", "steps_backward", "impossible_times", "unreadable"] {
        assert_eq!(report[problem]["count"], 0, "{problem}");
    }
    assert_eq!(report["shards"]["suggested_into"], json!(null));
}

#[test]
fn a_duplicate_across_files_fails_with_its_lines_worker_and_time() {
    let user = User::new();
    user.save("a.txt", "176181250\n176185345\n");
    user.save("empty.txt", "");
    user.save("b.csv", "note,id\n\"two\nlines\",7\n\nagain,176181250\n");
    let ran = user.run("audit a.txt empty.txt b.csv");
    ran.prints("2026-01-01T00:00:00.042Z, worker 5, sequence 2  at a.txt:1, b.csv:5");
    assert_eq!(ran.code, Some(1));
    let duplicate = &user.run("audit a.txt b.csv --json").json()["duplicates"]["examples"][0];
    assert_eq!(
        duplicate["places"],
        json!([{"file": "a.txt", "line": 1}, {"file": "b.csv", "line": 5}])
    );
    assert_eq!(duplicate["decoded"]["fields"]["worker"], 5);
}

#[test]
fn lines_stay_right_across_long_files_and_wide_gaps() {
    let input = lines(1..=1000) + &"\n".repeat(300) + &lines(1001..=1100) + "\n600\n";
    User::new().feed("audit", input).prints("at stdin:600, stdin:1402");
}

#[test]
fn every_problem_is_counted_but_only_some_are_listed() {
    let input = lines((1..=100).chain(1..=100).chain([1; 20]));
    let report = User::new().feed("audit --json --limit 3", input).json();
    let duplicates = &report["duplicates"];
    assert_eq!(duplicates["count"], 100);
    assert_eq!(duplicates["examples"].as_array().unwrap().len(), 3);
    assert_eq!(duplicates["examples"][0]["copies"], 22);
}

#[test]
fn steps_backward_and_impossible_times_are_reported_without_failing() {
    let ran = User::new().feed("audit", "180375552\n176181250\n9000000000000000000\n").ok();
    ran.prints(
        "Steps backward: 1\n  stdin:2  176181250  after 180375552: 1ms apart, within worker 5",
    );
    ran.prints("Impossible times: 1\n  stdin:3  9000000000000000000  2093-");
}

#[test]
fn a_segment_namespaces_ids_are_given_no_time() {
    let user = User::new();
    user.run("create orders --kind segment").ok();
    let report = user.feed("audit --namespace orders --json", "9000000000000000000\n").ok().json();
    assert_eq!(
        (&report["layout"], &report["impossible_times"]["count"]),
        (&json!(null), &json!(0))
    );
}

#[test]
fn uneven_shards_get_a_suggestion_that_names_the_emptier_ones() {
    let ids = (0..8000).filter(|id| !(3..=6).contains(&(id % 8)) || *id < 800);
    User::new().feed("audit --shards 8", lines(ids)).ok().prints("--shards 8 --into 3-6\n");
}

#[test]
fn rounded_values_are_named_and_never_counted_as_duplicates() {
    let user = User::new();
    let ran = user.feed("audit --json", "id,n\n1.2E+18,1\n1.2E+18,2\n5,3\n");
    let report = ran.json();
    assert_eq!(
        (ran.code, &report["ids"], &report["unreadable"]["count"]),
        (Some(2), &json!(1), &json!(2))
    );
    ran.says("stdin:2").says("spreadsheet");

    let zeroed = "116978604279925000\n116978604279926000\n116978604279931000\n";
    let ran = user.feed("audit", zeroed);
    assert_eq!(ran.says("15th digit").code, Some(2));
}

#[test]
fn a_closed_pipe_does_not_hide_a_duplicate() {
    let user = User::new();
    let mut running = user.start("audit");
    running.out = None;
    running.type_in("1\n1\n");
    assert_eq!(running.child.wait().unwrap().code(), Some(1));
}

#[test]
fn bad_arguments_are_misuse() {
    let user = User::new();
    user.run("audit missing.csv").refused(2, "missing.csv cannot be read");
    user.run("audit .").refused(2, "directory");
    user.run("audit --shards 0").refused(2, "1..=65536");
}
