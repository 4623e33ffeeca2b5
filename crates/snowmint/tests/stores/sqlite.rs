//! What is particular to a store in a file.

use std::{
    env, fs,
    io::{self, Read},
    path::Path,
    process::{Child, Command, Stdio},
};

use snowmint::ErrorKind::{Forked, StoreRefused};
use snowmint_rig::Suite;

use crate::support::{block_on, named, persist, prepared, refused, try_prepare};

/// Makes this program play a part in one of the tests below, instead of running tests.
const PART: &str = "SNOWMINT_TEST_PART";
const ADDS: usize = 25;

pub fn add_to(suite: &mut Suite) {
    let tests = named![&Path:
        missing_folders_are_created,
        processes_share_a_file_from_its_creation,
        path_that_cannot_be_a_file_is_named,
        foreign_file_is_named_and_left_alone,
        damaged_file_is_named,
        read_only_file_is_named,
        deleted_file_takes_no_more_writes,
        forked_child_cannot_open_what_its_parent_has_open,
    ];
    for (name, test) in tests {
        suite.test(&format!("sqlite::{name}"), move || {
            test(&tempfile::tempdir().unwrap().path().join("ids.db"));
        });
    }
}

/// Plays the part that a test asked of this process, if one did.
pub fn act_as_child() -> bool {
    let (Ok(part), Some(url)) = (env::var(PART), env::args().nth(1)) else { return false };
    io::stdin().read_to_end(&mut Vec::new()).unwrap();
    match &*part {
        "add" => block_on(print_sums(&url)),
        _ => fork_around(&url),
    }
    true
}

/// The child waits until its input is closed, so that many can be let go at once.
fn start_child(part: &str, file: &Path) -> Child {
    let mut command = Command::new(env::current_exe().unwrap());
    command.env(PART, part).arg(url(file)).stdin(Stdio::piped()).stdout(Stdio::piped());
    command.spawn().unwrap()
}

fn output_of(child: Child) -> String {
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap()
}

fn url(file: &Path) -> String {
    format!("sqlite://{}", file.display())
}

/// Makes a store, closes it, and changes its bytes.
async fn tamper_with(file: &Path, change: impl FnOnce(&mut [u8])) {
    let store = prepared(&url(file)).await;
    store.raise("orders", 1).await.unwrap();
    store.close().await;
    let mut bytes = fs::read(file).unwrap();
    change(&mut bytes);
    fs::write(file, bytes).unwrap();
}

async fn missing_folders_are_created(file: &Path) {
    let deep = file.join("a b/100%/ids#1.db");
    prepared(&url(&deep)).await.close().await;
    assert!(deep.is_file());
}

async fn print_sums(url: &str) {
    let store = prepared(url).await;
    persist(|| store.raise("orders", 0)).await;
    for _ in 0..ADDS {
        println!("{}", persist(|| store.add("orders", 1, i64::MAX)).await.unwrap());
    }
    store.close().await;
}

async fn processes_share_a_file_from_its_creation(file: &Path) {
    let mut children: Vec<_> =
        (0..12).map(|_| start_child("add", &file.join("new/ids.db"))).collect();
    children.iter_mut().for_each(|child| drop(child.stdin.take()));
    let printed: String = children.into_iter().map(output_of).collect();

    let sums: std::collections::BTreeSet<_> = printed.lines().collect();
    assert_eq!(sums.len(), 12 * ADDS);
}

async fn path_that_cannot_be_a_file_is_named(file: &Path) {
    refused(try_prepare(&url(file.parent().unwrap())).await, StoreRefused, "cannot be read");
    fs::write(file, "").unwrap();
    refused(try_prepare(&url(&file.join("ids.db"))).await, StoreRefused, "cannot be read");
}

async fn foreign_file_is_named_and_left_alone(file: &Path) {
    let text = "id,name\n1,Ada\n".repeat(100);
    fs::write(file, &text).unwrap();
    let message = refused(try_prepare(&url(file)).await, StoreRefused, "not a Snowmint store");
    assert!(message.contains("ids.db"), "{message}");
    assert_eq!(fs::read_to_string(file).unwrap(), text);
}

async fn damaged_file_is_named(file: &Path) {
    tamper_with(file, |bytes| bytes[4096..].fill(0xaa)).await;
    let store = prepared(&url(file)).await;
    refused(store.add("orders", 1, i64::MAX).await, StoreRefused, "is corrupt");
}

async fn read_only_file_is_named(file: &Path) {
    // Permissions do not bind root, but this byte of the header binds everyone.
    tamper_with(file, |bytes| bytes[18] = 3).await;
    let outcome = async {
        let store = snowmint::__private::store::open(&url(file)).await?;
        store.add("orders", 1, i64::MAX).await
    };
    refused(outcome.await, StoreRefused, "is read-only");
}

async fn deleted_file_takes_no_more_writes(file: &Path) {
    let store = prepared(&url(&file.join("ids.db"))).await;
    store.raise("orders", 0).await.unwrap();
    fs::remove_dir_all(file).unwrap();
    for _ in 0..2 {
        refused(store.add("orders", 1, i64::MAX).await, StoreRefused, "deleted or replaced");
    }
    assert!(!file.exists());
}

/// Whether `work` succeeds in a forked copy of this process.
#[allow(unsafe_code)]
fn succeeds_after_fork(work: impl FnOnce()) -> bool {
    // SAFETY: forking is what is under test, and this process's only other threads are idle.
    match unsafe { libc::fork() } {
        0 => {
            work();
            std::process::exit(0)
        }
        child => {
            let child = rustix::process::Pid::from_raw(child);
            let ended = rustix::process::waitpid(child, rustix::process::WaitOptions::empty());
            ended.unwrap().unwrap().1.exit_status() == Some(0)
        }
    }
}

fn fork_around(url: &str) {
    let store = block_on(prepared(url));
    assert!(succeeds_after_fork(|| {
        let same_file = url.replace("/ids.db", "/./ids.db");
        refused(block_on(try_prepare(&same_file)), Forked, "open it only after forking");
        block_on(try_prepare(&url.replace("ids.db", "other.db"))).unwrap();
    }));
    block_on(store.close());
    assert!(succeeds_after_fork(|| block_on(try_prepare(url)).unwrap()));
    println!("both children did as expected");
}

async fn forked_child_cannot_open_what_its_parent_has_open(file: &Path) {
    assert_eq!(output_of(start_child("fork", file)), "both children did as expected\n");
}
