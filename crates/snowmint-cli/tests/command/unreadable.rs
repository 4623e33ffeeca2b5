//! A namespace whose record cannot be read is shown as such, and does not affect the others.

use serde_json::Value;
use snowmint::__private::store;

use crate::support::{User, worker_of};

/// Changes a record of the user's default store, which is SQLite.
fn rewrite(user: &User, key: &str, change: impl FnOnce(&str) -> String) {
    let url = format!("sqlite://{}", user.path(".local/state/snowmint/snowmint.db").display());
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        let store = store::open(&url).await.unwrap();
        let record = store.read(&[key.to_owned()]).await.unwrap().remove(0).unwrap();
        store.write(key, Some(record.version), &change(&record.body)).await.unwrap().unwrap();
        store.close().await;
    });
}

/// `damaged` is cut short, and `newer` has an unknown field whose name would clear a terminal.
fn user_with_bad_records() -> User {
    let user = User::new();
    for name in ["damaged", "newer", "orders"] {
        user.run(&format!("create {name} --kind segment")).ok();
    }
    rewrite(&user, "namespaces/damaged", |body| body[..body.len() / 2].to_owned());
    rewrite(&user, "namespaces/newer", |body| body.replacen('{', r#"{"\u001b[2Jlater":1,"#, 1));
    user
}

fn texts<'a>(list: &'a Value, pointer: &str) -> Vec<&'a str> {
    let items = list.as_array().unwrap().iter();
    items.map(|item| item.pointer(pointer).unwrap().as_str().unwrap()).collect()
}

#[test]
fn list_names_them_and_goes_on() {
    let user = user_with_bad_records();
    let text = user.run("list").ok();
    text.prints("orders   segment").prints("damaged  unreadable: record `namespaces/damaged`");
    text.prints("newer    unreadable").prints(r"\u{1b}[2Jlater");

    let listing = user.run("list --json").ok().json();
    assert_eq!(texts(&listing["namespaces"], "/name"), ["default", "orders"]);
    assert_eq!(texts(&listing["unreadable"], "/name"), ["damaged", "newer"]);
    assert!(texts(&listing["unreadable"], "/problem")[1].contains("upgrade"));
    assert_eq!(user.run("next orders").ids(), [1]);
}

#[test]
fn status_of_all_names_them_and_goes_on() {
    let user = user_with_bad_records();
    let text = user.run("status").ok();
    text.prints("orders: segment").prints("damaged: unreadable\n  record `namespaces/damaged`");
    text.prints("newer: unreadable").prints(r"\u{1b}[2Jlater");

    let report = user.run("status --json").ok().json();
    assert_eq!(texts(&report["namespaces"], "/namespace/name"), ["default", "orders"]);
    assert_eq!(texts(&report["unreadable"], "/name"), ["damaged", "newer"]);
    user.run("status newer").refused(1, "cannot be read");
}

#[test]
fn a_damaged_slot_is_shown_and_passed_over() {
    let user = User::new();
    user.run("next").ok();
    rewrite(&user, "slots/default/0", |_| "{".to_owned());
    assert_eq!(worker_of(user.run("next").ids()[0]), 1);
    user.run("status").ok().prints("worker 0  damaged").prints("1 of 1024 used");
    user.run("check").ok().prints("record `slots/default/0` cannot be read");
}
