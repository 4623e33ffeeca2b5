//! What a section takes for granted, such as a running server or Leaf's table.

use std::{fs, os::unix::fs::symlink};

use snowmint_manual::checkout;
use snowmint_rig::Backend::{self, Mariadb, Postgres, Zookeeper};

use crate::{
    peers::{Database, Tree},
    reader::Reader,
    servers::certify,
};

const SECRET: &str = "a-secret-of-the-manual";

pub struct Given {
    pub backends: &'static [Backend],
    pub prepare: fn(&mut Reader),
}

pub fn of(section: &str) -> Option<Given> {
    let (backends, prepare): (&[_], fn(&mut Reader)) = match section.trim_start_matches("docs/") {
        "deployment.md: systemd" => (&[], tokens),
        "from-leaf.md: Steps" => (&[Mariadb, Zookeeper], |it| drop(leaf(it))),
        "from-leaf.md: The way back" => (&[Mariadb, Zookeeper], imported_leaf),
        "from-leaf.md: An exhausted tree" => (&[Mariadb, Zookeeper], exhausted_tree),
        "from-leaf.md: A table without the server" | "from-leaf.md: Rust" => (&[Mariadb], table),
        "from-others.md: From a database sequence" => (&[Postgres, Mariadb], numbered_table),
        "from-uidgenerator.md: Steps" => (&[Mariadb], |it| drop(uidgenerator(it))),
        "from-uidgenerator.md: A table that has run out"
        | "from-uidgenerator.md: A layout that has run out" => (&[Mariadb], spent_table),
        "library.md: Adding it" | "README.md: Snowmint" => (&[], application),
        "monitoring.md: Metrics" => (&[], prometheus),
        "monitoring.md: Logs" => (&[], retirement),
        "protocols.md: HTTP" => (&[], |it| it.run("snowmint serve")),
        "remote.md: Rust" => (&[], server_with_tls),
        "server.md: The server" => (&[], tokens_and_certificate),
        "stores.md: Tables and rights" => (&[Postgres, Mariadb], tables_and_account),
        "stores.md: TLS" => (&[Postgres, Mariadb], authorities),
        _ => return None,
    };
    Some(Given { backends, prepare })
}

/// An application beside a checkout. The lock file lets Cargo work offline.
fn application(reader: &mut Reader) {
    symlink(checkout(), reader.path("snowmint")).unwrap();
    reader.save("app/src/main.rs", "");
    reader.save("app/Cargo.lock", fs::read(checkout().join("Cargo.lock")).unwrap());
}

fn tokens(reader: &mut Reader) {
    let token = format!(
        "[[token]]\nname = 'platform'\nsecret = '{SECRET}'\nnamespaces = ['*']\n\
         scopes = ['draw', 'reserve', 'admin']"
    );
    reader.save("tokens.toml", &token);
    reader.save("etc/snowmint/tokens.toml", &token);
}

fn tokens_and_certificate(reader: &mut Reader) {
    tokens(reader);
    certify(&reader.path(""));
}

fn server_with_tls(reader: &mut Reader) {
    tokens_and_certificate(reader);
    reader.save("run/secrets/ids", SECRET);
    reader.run(
        "export SSL_CERT_FILE=ca.pem
         snowmint create orders
         snowmint serve --tokens tokens.toml --tls-cert cert.pem --tls-key key.pem",
    );
}

fn prometheus(reader: &mut Reader) {
    reader.save("etc/prometheus/snowmint-token", SECRET);
    symlink(checkout().join("deploy/alerts.yml"), reader.path("alerts.yml")).unwrap();
    reader.run("snowmint serve");
}

fn retirement(reader: &mut Reader) {
    tokens(reader);
    reader.run(&format!(
        "snowmint create carts
         snowmint serve --tokens tokens.toml --log-format json --log-level info
         curl -X POST --oauth2-bearer {SECRET} localhost:7669/v1/namespaces/carts/retire"
    ));
}

fn tables_and_account(reader: &mut Reader) {
    for (backend, dialect) in [(Postgres, "postgres"), (Mariadb, "mysql")] {
        let schema = reader.type_in(&format!("snowmint schema {dialect}"), None);
        reader.administer(backend, &schema);
        reader.administer(backend, "CREATE USER app");
    }
}

fn numbered_table(reader: &mut Reader) {
    for backend in [Postgres, Mariadb] {
        reader.administer(backend, "CREATE TABLE orders (id SERIAL)");
    }
}

fn authorities(reader: &mut Reader) {
    let folders = [Postgres, Mariadb].map(|it| reader.addresses.servers.get(it).folder());
    let authorities = folders.map(|folder| fs::read(folder.join("ca.pem")).unwrap());
    reader.save("etc/snowmint/ca.pem", authorities.concat());
}

fn leaf<'a>(reader: &mut Reader<'a>) -> Tree<'a> {
    let servers = reader.addresses.servers;
    let database = Database::of_leaf(servers.get(Mariadb), "('orders', 1, 1000)");
    let tree = Tree::new(servers.get(Zookeeper));
    tree.leaf_starts("10.0.0.5:8080");
    let both = "leaf.segment.enable=true\nleaf.snowflake.enable=true\n";
    reader.save("leaf.properties", database.properties() + &tree.properties() + both);
    tree
}

fn imported_leaf(reader: &mut Reader) {
    leaf(reader);
    reader.run(
        "export SNOWMINT_STORE=mysql://ids@db/ids
         snowmint import --leaf leaf.properties --yes",
    );
}

fn exhausted_tree(reader: &mut Reader) {
    let tree = leaf(reader);
    // Rather than wait until their heartbeats are old, remove the nodes that are gone.
    tree.register("10.0.0.6:8080", 16);
    (1..=16).for_each(|worker| tree.remove(worker));
    tree.register("10.0.0.7:8080", 1024 - 17);
    reader.run("export SNOWMINT_STORE=mysql://ids@db/ids");
}

fn table(reader: &mut Reader) {
    let columns = "biz_tag varchar(128) PRIMARY KEY, max_id bigint, step int";
    let server = reader.addresses.servers.get(Mariadb);
    let database = Database::new(server, "id_segment", columns, "SELECT, UPDATE");
    database.insert("('orders', 1, 1000)");
    reader.addresses.databases.insert((Mariadb, "leaf".to_owned()), database.url());
}

fn uidgenerator<'a>(reader: &mut Reader<'a>) -> Database<'a> {
    let database = Database::of_uidgenerator(reader.addresses.servers.get(Mariadb));
    database.uidgenerator_starts();
    reader.addresses.databases.insert((Mariadb, "uid".to_owned()), database.url());
    database
}

fn spent_table(reader: &mut Reader) {
    let database = uidgenerator(reader);
    database.sql(&format!("ALTER TABLE WORKER_NODE AUTO_INCREMENT = {}", 1 << 19));
    database.uidgenerator_starts();
    reader.run(
        "export SNOWMINT_STORE=mysql://ids@db/ids
         export SNOWMINT_WORKER_SOURCE=mysql://uid@db/uid/WORKER_NODE",
    );
}
