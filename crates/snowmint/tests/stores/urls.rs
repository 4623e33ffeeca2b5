//! URLs as people type them. None of these tests contacts anything.

use snowmint::{__private::store, ErrorKind::InvalidInput};
use snowmint_rig::Suite;

use crate::support::{logs_of, named, refused};

pub fn add_to(suite: &mut Suite) {
    let tests = named![():
        usual_spellings_are_understood,
        mistakes_are_named,
        password_stays_hidden_in_a_mistyped_url,
        password_stays_hidden_whatever_it_holds,
        schema_is_found_by_dialect_or_url,
    ];
    for (name, test) in tests {
        suite.test(&format!("urls::{name}"), move || test(()));
    }
}

async fn usual_spellings_are_understood((): ()) {
    for (url, address) in [
        ("memory:", "memory:"),
        (" MEMORY://\n", "memory:"),
        ("sqlite:///srv/my ids.db", "sqlite:///srv/my ids.db"),
        ("SQLite:/srv/ids.db", "sqlite:///srv/ids.db"),
        ("postgresql://me:p%40ss@localhost:6432/ids/", "postgres://localhost:6432/ids"),
        ("postgres://me:p@ss@[::1]:5432/ids?sslmode=require", "postgres://[::1]:5432/ids"),
        ("postgres:///ids?host=/run/db&port=5432&password=a=b", "postgres:///run/db:5432/ids"),
        ("postgres://me:a&b@:5433/ids?host=/run/db", "postgres:///run/db:5433/ids"),
        ("MariaDB://me:pass@localhost/ids?ssl-mode=REQUIRED", "mysql://localhost/ids"),
        ("zookeeper://me:a:b@localhost,[::1]:2182/apps/ids/", "zk://localhost,[::1]:2182/apps/ids"),
    ] {
        assert_eq!(store::open(url).await.unwrap().address(), address);
    }
    let here = std::env::current_dir().unwrap();
    let relative = store::open("sqlite://ids.db").await.unwrap();
    assert_eq!(relative.address(), format!("sqlite://{}/ids.db", here.display()));
}

async fn mistakes_are_named((): ()) {
    for (url, words) in [
        ("", "no scheme"),
        ("ids.db", "sqlite://PATH"),
        ("redis://localhost", "`redis`"),
        ("jdbc:mysql://localhost/ids", "no known scheme"),
        ("memory:ids", "nothing may follow"),
        ("sqlite://", "takes a file's path"),
        ("sqlite://ids.db?mode=rwc", "no login or parameters"),
        ("sqlite::memory:", "use `memory:`"),
        ("sqlite://localhost/srv/ids.db", "write sqlite:///srv/ids.db"),
        ("sqlite://file:ids.db", "write sqlite://ids.db"),
        ("sqlite://~/ids.db", "not expanded"),
        ("sqlite://$HOME/ids.db", "not expanded"),
        ("postgres:localhost/ids", "must start with postgres://"),
        ("postgres://localhost:99999/ids", "1 to 65535"),
        ("postgres://localhost,/ids", "no empty host"),
        ("postgres://localhost/ids?sslmod=require", "`sslmod`"),
        ("postgres://localhost/ids?sslmode=yes", "verify-full"),
        ("postgres://%2Frun%2Fdb/ids?host=localhost", "both a socket and a host"),
        ("postgres://localhost/ids?service=ids", "no service file"),
        ("postgres://localhost/ids?channel_binding=require", "`channel_binding=prefer`"),
        ("postgres://localhost/ids?sslrootcert=system&sslmode=require", "verify-full"),
        ("mysql://localhost/ids?ssl-mode=verify-full", "verify_identity"),
        ("postgres://me:a/b@localhost/ids", "/ as %2F"),
        ("mysql://localhost", "names no database"),
        ("mysql://localhost/ids?useSSL=true", "ssl-mode"),
        ("zk://localhost", "root path"),
        ("zk://localhost,/ids", "needs hosts"),
        ("zk://localhost/a/../b", "root path"),
        ("zk://me@localhost/ids", "no password"),
    ] {
        refused(store::open(url).await, InvalidInput, words);
    }
}

/// Neither the address, nor an error, nor the log of opening `url` holds any of `secrets`.
async fn assert_hidden(url: &str, secrets: &[&str]) {
    let mut shown = String::new();
    let logs = logs_of(async {
        shown = match store::open(url).await {
            Ok(store) => store.address(),
            Err(error) => format!("{error} {error:?}"),
        };
    })
    .await;
    let all = format!("{shown} {logs} {:?}", store::schema(url).err());
    assert!(!secrets.iter().any(|secret| all.contains(secret)), "{url} gave {all}");
}

async fn password_stays_hidden_in_a_mistyped_url((): ()) {
    let tails = [
        "://me:swordfish@localhost/ids",
        ":/me:swordfish@localhost/ids",
        ":///me:swordfish@localhost/ids",
        ":me:swordfish@localhost/ids",
        "//me:swordfish@localhost/ids",
        "://me:swordfish/ids",
        "://me:swordfish.localhost:1/ids",
        "://me:swordfish@tcp(localhost:1)/ids",
        "://me:swordfish@[::1/ids",
        "://localhost@me:swordfish/ids",
        "://localhost/ids?password=swordfish",
        "://localhost/ids?pwd=swordfish",
        "://localhost/ids?swordfish",
        "://localhost/ids?password=a&swordfish=b",
        "://localhost/ids?sslmode=require;password=swordfish",
        "://localhost/ids?dbname=ids?password=swordfish",
        "://localhost/ids&password=swordfish",
        "://localhost;password=swordfish/ids",
        " host=localhost password=swordfish://",
    ];
    for scheme in ["postgres", "mysql", "zk", "oracle", "jdbc:mysql"] {
        for tail in tails {
            assert_hidden(&format!("{scheme}{tail}"), &["swordfish"]).await;
        }
    }
    assert_hidden("sqlite://me:swordfish@localhost/ids", &["swordfish"]).await;
}

async fn password_stays_hidden_whatever_it_holds((): ()) {
    let marks = || "@/?#:&=%,[] \\é".chars();
    for scheme in ["postgres", "mysql", "zk"] {
        for (first, second) in marks().flat_map(|first| marks().map(move |second| (first, second)))
        {
            let url = format!("{scheme}://me:4711{first}marlin{second}fish@localhost/ids");
            assert_hidden(&url, &["4711", "marlin", "fish"]).await;
        }
    }
}

async fn schema_is_found_by_dialect_or_url((): ()) {
    assert!(store::schema("MariaDB").unwrap().contains("ENGINE = InnoDB"));
    assert!(store::schema("sqlite").unwrap().contains("WITHOUT ROWID"));
    assert!(store::schema("postgresql://localhost/ids").unwrap().contains("COLLATE \"C\""));
    for other in ["zk://localhost/ids", "memory:", "oracle", ""] {
        refused(store::schema(other), InvalidInput, "only SQL stores");
    }
}
