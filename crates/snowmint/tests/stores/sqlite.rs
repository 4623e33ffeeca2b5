//! What is particular to a store in a file.

use std::{
    env, fs,
    io::Write,
    io::{self, Read},
    net::Shutdown,
    os::unix::net::UnixStream,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    thread,
    time::Duration,
};

use snowmint::{Definition, ErrorKind::StoreRefused, Mint};
use snowmint_rig::Suite;

use crate::support::{block_on, named, patient, persist, prepared, refused, try_prepare};

/// Makes this program play a part in one of the tests below, instead of running tests.
const PART: &str = "SNOWMINT_TEST_PART";
const ADDS: usize = 25;

pub fn add_to(suite: &mut Suite) {
    suite.test("sqlite::file_that_is_mounted_alone_is_refused", mounted_alone);
    suite.last_also_needs("util-linux", can_mount());
    let tests = named![&Path:
        missing_folders_are_created,
        processes_share_a_file_from_its_creation,
        path_that_cannot_be_a_file_is_named,
        foreign_file_is_named_and_left_alone,
        damaged_file_is_named,
        read_only_file_is_named,
        deleted_file_takes_no_more_writes,
        node_stops_when_any_of_its_files_is_deleted_and_the_next_repeats_nothing,
        file_that_was_deleted_after_a_clean_stop_is_made_anew,
        file_with_a_hard_link_is_refused_under_both_names,
        symbolic_link_leads_to_the_same_log,
        mark_and_its_row_keep_their_meaning,
        forked_child_has_locks_of_its_own,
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
        "draw" => print_first_id(&url),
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

fn print_first_id(url: &str) {
    let id = Mint::open_with(url, patient()).and_then(|mint| {
        mint.create("orders", Definition::segment())?;
        mint.generator("orders")?.next_id()
    });
    println!("{}", id.map_or_else(|refusal| refusal.to_string(), |id| id.to_string()));
}

async fn node_stops_when_any_of_its_files_is_deleted_and_the_next_repeats_nothing(folder: &Path) {
    let nodes = [&["-wal", "-shm"][..], &["-shm"], &[""]].map(|suffixes| {
        let file = folder.join(format!("without{}/ids.db", suffixes.concat()));
        let mint = Mint::open_with(&url(&file), patient()).unwrap();
        mint.create("orders", Definition::segment()).unwrap();
        let orders = mint.generator("orders").unwrap();
        orders.next_id().unwrap();
        for suffix in suffixes {
            fs::remove_file(format!("{}{suffix}", file.display())).unwrap();
        }
        (file, orders)
    });
    for (file, orders) in nodes {
        let mut last = 1;
        while let Ok(id) = orders.try_next_id() {
            last = id.as_u64();
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        refused(orders.next_id(), StoreRefused, "was deleted or replaced");
        drop(orders);
        let printed = output_of(start_child("draw", &file));
        if file.exists() {
            assert!(printed.trim().parse::<u64>().unwrap() > last, "{printed}");
            refused(try_prepare(&url(&file)).await, StoreRefused, "restart it");
        } else {
            assert!(printed.contains("was deleted while in use"), "{printed}");
        }
    }
}

async fn file_that_was_deleted_after_a_clean_stop_is_made_anew(file: &Path) {
    for _ in 0..2 {
        assert_eq!(output_of(start_child("draw", file)), "1\n");
        fs::remove_file(file).unwrap();
    }
}

async fn file_with_a_hard_link_is_refused_under_both_names(file: &Path) {
    prepared(&url(file)).await.close().await;
    let link = file.with_file_name("link.db");
    fs::hard_link(file, &link).unwrap();
    for name in [file, &link] {
        refused(try_prepare(&url(name)).await, StoreRefused, "it has a hard link");
    }
}

async fn symbolic_link_leads_to_the_same_log(file: &Path) {
    let link = file.with_file_name("link.db");
    std::os::unix::fs::symlink(file, &link).unwrap();
    let stores = [prepared(&url(&link)).await, prepared(&url(file)).await];
    stores[0].raise("orders", 0).await.unwrap();
    for (sum, store) in (1..5).zip(stores.iter().cycle()) {
        assert_eq!(store.add("orders", 1, 9).await.unwrap(), Some(sum));
    }
}

/// These texts are the stored format, and are never to be updated.
async fn mark_and_its_row_keep_their_meaning(file: &Path) {
    use std::os::unix::fs::MetadataExt;

    prepared(&url(file)).await.close().await;
    let mut connection =
        <sqlx::SqliteConnection as sqlx::Connection>::connect(&url(file)).await.unwrap();
    let row = "INSERT INTO snowmint_counters VALUES ('#lineage/00000000000000aa', 17)";
    sqlx::raw_sql(row).execute(&mut connection).await.unwrap();
    let inode = fs::metadata(file).unwrap().ino();
    for (changes, is_same) in [("11", true), ("12", false)] {
        let mark =
            format!("00000000000000aa {inode:016x} 0000000000000000 00000000000000{changes}\n");
        fs::write(file.with_file_name("ids.db-mark"), mark).unwrap();
        let lineage = prepared(&url(file)).await.lineage().await.unwrap().unwrap();
        assert_eq!(lineage.text == "00000000000000aa", is_same);
    }
}

/// A command in a mount namespace of its own, as a container has.
fn contained() -> Command {
    let mut command = Command::new("unshare");
    command.args(["--mount", "--map-root-user"]);
    command
}

fn can_mount() -> bool {
    contained().arg("true").output().is_ok_and(|output| output.status.success())
}

fn mounted_alone() {
    let folder = tempfile::tempdir().unwrap();
    let [host, container] = ["host", "my container"].map(|name| folder.path().join(name));
    assert_eq!(output_of(start_child("draw", &host.join("ids.db"))), "1\n");
    fs::create_dir(&container).unwrap();
    fs::write(container.join("ids.db"), "").unwrap();
    let draw_with_mounted = |name: &str| {
        let mut command = contained();
        command.args(["sh", "-c", r#"mount --bind "$0" "$1" && "$2" "$3""#]).env(PART, "draw");
        command.args([&host, &container].map(|it| it.join(name).components().collect::<PathBuf>()));
        command.arg(env::current_exe().unwrap()).arg(url(&container.join("ids.db")));
        output_of(command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn().unwrap())
    };
    assert!(draw_with_mounted("ids.db").contains("it is mounted without its folder"));
    assert_eq!(draw_with_mounted("."), "10001\n");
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

/// The parent closes first. Were the child without locks, that would delete the log under it.
fn fork_around(url: &str) {
    let store = block_on(prepared(url));
    block_on(store.raise("orders", 0)).unwrap();
    let (parent, child) = UnixStream::pair().unwrap();
    let meet = |mut end: &UnixStream| {
        end.write_all(&[0]).unwrap();
        end.read_exact(&mut [0]).unwrap();
    };
    thread::scope(|scope| {
        scope.spawn(|| {
            meet(&parent);
            assert_eq!(block_on(store.add("orders", 1, 9)).unwrap(), Some(2));
            block_on(store.close());
            meet(&parent);
        });
        assert!(succeeds_after_fork(|| {
            let own = block_on(prepared(&url.replace("/ids.db", "/./ids.db")));
            assert_eq!(block_on(own.add("orders", 1, 9)).unwrap(), Some(1));
            meet(&child);
            meet(&child);
            assert_eq!(block_on(own.add("orders", 1, 9)).unwrap(), Some(3));
        }));
        child.shutdown(Shutdown::Both).unwrap();
    });
    println!("{:?}", block_on(async { prepared(url).await.counter("orders").await }).unwrap());
}

async fn forked_child_has_locks_of_its_own(file: &Path) {
    assert_eq!(output_of(start_child("fork", file)), "Some(3)\n");
}
