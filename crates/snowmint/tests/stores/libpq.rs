//! libpq's variables and files, which only a process of its own can be given.

use std::{env, fs, path::Path, process::Command};

use snowmint::__private::store;
use snowmint_rig::{Backend, Server, Suite};

use crate::support::block_on;

/// Makes this program open that store and say how it went, instead of running tests.
const URL: &str = "SNOWMINT_TEST_OPEN";
const OPENED: &str = "opened";

pub fn add_to(suite: &mut Suite) {
    let name = "variable_takes_effect_or_is_refused";
    suite.on_shared(Backend::Postgres, name, variable_takes_effect_or_is_refused);
    let name = "authority_is_found_where_libpq_finds_it";
    suite.on_private(Backend::Postgres, name, authority_is_found_where_libpq_finds_it);
}

pub fn act_as_child() -> bool {
    let Ok(url) = env::var(URL) else { return false };
    let outcome = block_on(async {
        let store = store::open(&url).await?;
        store.prepare().await.map(|()| store.address())
    });
    match outcome {
        Ok(address) => println!("{OPENED} {address}"),
        Err(error) => println!("{error}"),
    }
    true
}

/// Asserts that a process with `variables`, each `NAME=VALUE`, says `words` when it opens `url`.
#[track_caller]
fn says(home: &Path, variables: &str, url: &str, words: &str) {
    let mut command = Command::new(env::current_exe().unwrap());
    command.env_clear().env("HOME", home).env(URL, url).current_dir(home);
    let output = command.envs(variables.split(' ').filter_map(|it| it.split_once('='))).output();
    let said = String::from_utf8(output.unwrap().stdout).unwrap();
    assert!(said.contains(words), "{variables} {url}: no {words:?} in {said:?}");
}

fn variable_takes_effect_or_is_refused(server: &Server) {
    let (home, name, port) = (tempfile::tempdir().unwrap(), server.fresh_name(), server.port());
    let (home, url) = (home.path(), server.url(&name));
    for (variables, words) in [
        ("PGSSLMODE=verify_full", "PGSSLMODE is no TLS mode"),
        ("PGSSLMODE=require", "does not support TLS"),
        ("PGREQUIRESSL=1", "does not support TLS"),
        ("PGSSLROOTCERT=system", "does not support TLS"),
        ("PGSSLROOTCERT=system PGSSLMODE=prefer", "PGSSLROOTCERT is `system`"),
        ("PGSSLMODE=verify-ca", "names no authority"),
        ("PGSERVICE=ids", "PGSERVICE is set"),
        ("PGCHANNELBINDING=require", "PGCHANNELBINDING is set"),
        ("PGGSSENCMODE=require", "PGGSSENCMODE is set"),
        ("PGREQUIREAUTH=scram-sha-256", "PGREQUIREAUTH is set"),
        ("PGREQUIREPEER=postgres", "PGREQUIREPEER is set"),
        ("PGSSLCRL=root.crl", "PGSSLCRL is set"),
        ("PGSSLCRLDIR=lists", "PGSSLCRLDIR is set"),
        ("PGSSLCERTMODE=require", "PGSSLCERTMODE is set"),
        ("PGSSLSNI=0", "PGSSLSNI is set"),
        ("PGSSLNEGOTIATION=direct", "PGSSLNEGOTIATION is set"),
        ("PGSSLMINPROTOCOLVERSION=TLSv1.3", "PGSSLMINPROTOCOLVERSION is set"),
        ("PGHOSTADDR=localhost", "PGHOSTADDR is not one IP address"),
        ("PGTARGETSESSIONATTRS=standby", "must take writes"),
        (
            "PGTARGETSESSIONATTRS=read-write PGOPTIONS=-cdefault_transaction_read_only=on",
            "no host that takes writes",
        ),
    ] {
        says(home, variables, &url, words);
    }
    let portless = format!("postgres://root@127.0.0.1/{name}");
    says(home, "PGPORT=1x", &format!("{portless}?sslcrl=unreached"), "PGPORT is not one port");
    says(home, "PGHOST=a,b", "postgres:///ids?sslcrl=unreached", "PGHOST lists several hosts");
    let with_options = format!("{url}?options=-cwork_mem%3D1MB");
    says(home, "PGOPTIONS=-csearch_path=public", &with_options, "PGOPTIONS sets `search_path`");
    assert_eq!(server.sql(&name, "SELECT to_regclass('snowmint_records')"), "");

    let opened = format!("{OPENED} postgres://127.0.0.1:{port}/{name}");
    says(home, &format!("PGPORT={port}"), &portless, &opened);
    server.sql(&name, "CREATE SCHEMA other");
    says(home, "PGOPTIONS=-csearch_path=other", &url, "would create a second beside it");
    says(home, "PGHOSTADDR=127.0.0.1", &url.replace("127.0.0.1", "localhost"), &opened);
    says(home, "PGSERVICE=ids PGSSLMODE=x", &format!("{url}?service=&sslmode=prefer"), &opened);
    says(home, "PGREQUIRESSL=0 PGCHANNELBINDING=prefer PGGSSENCMODE=disable", &url, &opened);
}

fn authority_is_found_where_libpq_finds_it(server: &Server) {
    let (home, url) = (server.folder(), server.fresh_url());
    server.certify_all();
    says(home, "PGSSLROOTCERT=ours.pem", &url, OPENED);
    says(home, "PGSSLROOTCERT=ours.pem PGSSLMODE=require", &url, "does not support TLS");

    server.present("server");
    says(home, "PGSSLROOTCERT=theirs.pem PGREQUIRESSL=1", &url, "no trusted authority");
    says(home, "PGSSLROOTCERT=system", &url, "no trusted authority");
    says(home, "PGSSLROOTCERT=system SSL_CERT_FILE=ours.pem", &url, OPENED);

    let folder = home.join(".postgresql");
    fs::create_dir(&folder).unwrap();
    for (authority, words) in [("theirs.pem", "no trusted authority"), ("ours.pem", OPENED)] {
        fs::copy(home.join(authority), folder.join("root.crt")).unwrap();
        says(home, "PGSSLMODE=require", &url, words);
        says(home, "PGSSLMODE=verify-full", &url, words);
    }
    fs::write(folder.join("root.crl"), "").unwrap();
    says(home, "PGSSLMODE=require", &url, "no revocation lists");
    says(home, "PGSSLMODE=require", &format!("{url}?sslcrl="), OPENED);
}
