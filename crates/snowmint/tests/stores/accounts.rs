//! Passwords, rights and databases that are not there.

use snowmint::{__private::store, ErrorKind::StoreRefused};
use snowmint_rig::{Backend, Server, Suite};

use crate::support::{block_on, logs_of, named, prepared, refused, try_prepare, with_login};

const PASSWORD: &str = "marlin@/?#%:é";
const PASSWORD_IN_URL: &str = "marlin%40%2F%3F%23%25:%C3%A9";

pub fn add_to(suite: &mut Suite) {
    for backend in Backend::SERVERS {
        suite.on_shared(backend, "wrong_password_is_named_and_never_shown", |server| {
            block_on(wrong_password_is_named_and_never_shown(server));
        });
    }
    let tests = named![&Server:
        missing_database_is_named,
        account_that_may_not_create_works_once_the_schema_is_run,
        dropped_tables_are_not_made_again_under_a_node,
    ];
    for backend in [Backend::Postgres, Backend::Mariadb] {
        for (name, test) in tests {
            suite.on_shared(backend, name, test);
        }
    }
    suite.on_private(
        Backend::Postgres,
        "schema_that_the_account_may_not_use_hides_no_store",
        |server| {
            server.sql(
                "postgres",
                "CREATE USER app PASSWORD 'app'; CREATE SCHEMA ids; GRANT ALL ON SCHEMA public TO app",
            );
            let url = format!(
                "postgres://app:app@127.0.0.1:{}/postgres?options=-csearch_path%3Dids,public",
                server.port()
            );
            refused(block_on(try_prepare(&url)), StoreRefused, "GRANT USAGE ON SCHEMA");
        },
    );
    suite.on_shared(Backend::Mariadb, "audit_trigger_never_falsifies_a_sum", |server| {
        block_on(audit_trigger_never_falsifies_a_sum(server));
    });
    for backend in [Backend::Postgres, Backend::Mariadb] {
        suite.on_private(backend, "login_that_the_driver_lacks_is_named", |server| {
            block_on(login_that_the_driver_lacks_is_named(server));
        });
        suite.on_private(backend, "login_needs_no_host_beside_a_socket", |server| {
            block_on(login_needs_no_host_beside_a_socket(server));
        });
    }
}

/// Makes an account, named as its new store, that may use Snowmint's tables there but create none.
/// Returns that name and the account's URL.
pub fn limited_account(server: &Server) -> (String, String) {
    let name = server.fresh_name();
    let rights = "SELECT, INSERT, UPDATE, DELETE";
    let sql = match server.backend() {
        Backend::Postgres => Some(format!(
            "CREATE USER {name} PASSWORD '{PASSWORD}'; REVOKE CREATE ON SCHEMA public FROM public; \
             ALTER DEFAULT PRIVILEGES GRANT {rights} ON TABLES TO {name}"
        )),
        Backend::Mariadb => Some(format!(
            "SET NAMES utf8mb4; CREATE USER {name} IDENTIFIED BY '{PASSWORD}'; \
             GRANT {rights} ON {name}.* TO {name}"
        )),
        Backend::Sqlite | Backend::Zookeeper => None,
    };
    if let Some(sql) = sql {
        server.sql(&name, &sql);
    }
    let url = with_login(&server.url(&name), &format!("{name}:{PASSWORD_IN_URL}"));
    (name, url)
}

async fn wrong_password_is_named_and_never_shown(server: &Server) {
    let (name, url) = limited_account(server);
    if server.backend() != Backend::Zookeeper {
        prepared(&server.url(&name)).await;
    }
    let mut shown = String::new();
    let logs = logs_of(async {
        let store = prepared(&url).await;
        store.raise("orders", 1).await.unwrap();
        shown += &format!("{} {:?}", store.address(), store.inspect().await.unwrap());
        for login in [format!("{name}:marlin2"), "nobody:marlin".to_owned()] {
            let outcome = try_prepare(&with_login(&server.url(&name), &login)).await;
            shown += &refused(outcome, StoreRefused, "check the URL's user name and password");
        }
    })
    .await;
    assert!(!shown.contains("marlin") && !logs.contains("marlin"), "{shown}\n{logs}");

    if server.backend() == Backend::Zookeeper {
        let stranger = store::open(&server.url(&name)).await.unwrap();
        refused(stranger.raise("orders", 2).await, StoreRefused, "password");
    }
}

async fn missing_database_is_named(server: &Server) {
    let (_, limited_url) = limited_account(server);
    for url in [server.url("absent"), format!("{limited_url}_absent")] {
        let message = refused(try_prepare(&url).await, StoreRefused, "no such database");
        assert!(message.contains("absent"), "{message}");
    }
}

async fn account_that_may_not_create_works_once_the_schema_is_run(server: &Server) {
    let (name, url) = limited_account(server);
    refused(try_prepare(&url).await, StoreRefused, "`snowmint schema`");

    server.sql(&name, &store::schema(&url).unwrap());

    let store = prepared(&url).await;
    store.raise("orders", 1).await.unwrap();
    assert_eq!(store.add("orders", 1, 9).await.unwrap(), Some(2));
    assert!(store.write("slot", None, "").await.unwrap().is_some());
    store.delete("slot").await.unwrap();
}

async fn dropped_tables_are_not_made_again_under_a_node(server: &Server) {
    let name = server.fresh_name();
    let store = prepared(&server.url(&name)).await;
    server.sql(&name, "DROP TABLE snowmint_records, snowmint_counters");
    refused(store.raise("orders", 1).await, StoreRefused, "does not hold Snowmint's data");
    refused(store.write("slot", None, "").await, StoreRefused, "does not hold Snowmint's data");
}

async fn audit_trigger_never_falsifies_a_sum(server: &Server) {
    let name = server.fresh_name();
    let store = prepared(&server.url(&name)).await;
    store.raise("orders", 100).await.unwrap();
    server.sql(
        &name,
        "CREATE TABLE audit (id INT AUTO_INCREMENT PRIMARY KEY); \
         CREATE TRIGGER audited AFTER UPDATE ON snowmint_counters \
         FOR EACH ROW INSERT INTO audit VALUES ()",
    );
    assert_eq!(store.add("orders", 1, 999).await.unwrap(), Some(101));
    assert_eq!(store.add("orders", 1, 101).await.unwrap(), None);
}

async fn login_that_the_driver_lacks_is_named(server: &Server) {
    let (name, url) = limited_account(server);
    if server.backend() == Backend::Postgres {
        let access = "host all root 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 gss";
        server.add_file("data/pg_hba.conf", access.as_bytes());
        server.restart();
    } else {
        let via = "IDENTIFIED VIA ed25519 USING PASSWORD('marlin')";
        server.sql(&name, &format!("INSTALL SONAME 'auth_ed25519'; ALTER USER {name} {via}"));
    }
    refused(try_prepare(&url).await, StoreRefused, "Snowmint cannot log in");
}

async fn login_needs_no_host_beside_a_socket(server: &Server) {
    let (name, url) = limited_account(server);
    prepared(&server.url(&name)).await.raise("orders", 7).await.unwrap();
    let folder = server.folder().display();
    let url = if server.backend() == Backend::Postgres {
        server.restart_with(&[&format!("unix_socket_directories={folder}")]);
        format!("{}?host={folder}&sslmode=require", url.replace("127.0.0.1", ""))
    } else {
        let host = format!("127.0.0.1:{}", server.port());
        format!("{}?socket={folder}/data/socket", url.replace(&host, ""))
    };
    assert_eq!(prepared(&url).await.counter("orders").await.unwrap(), Some(7));
}
