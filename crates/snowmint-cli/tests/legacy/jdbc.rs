//! The properties of Leaf's JDBC URL, on real servers.

use snowmint_rig::{Backend, PgBouncer, Server, Suite};

use crate::{peers::Database, support::User};

const NEXT: &str = "next pay --leaf leaf.properties";

pub fn add_to(suite: &mut Suite) {
    suite.on_private(Backend::Mariadb, "use_ssl_checks_the_certificate", use_ssl_checks_it);
    suite.on_shared(Backend::Postgres, "variables_that_leaf_ignores_are_refused", variables);
    suite.on_shared(Backend::Postgres, "current_schema_holds_behind_a_pooler", current_schema);
    suite.last_also_needs(PgBouncer::PACKAGE, PgBouncer::is_installed());
}

fn use_ssl_checks_it(server: &Server) {
    let (leaf, user) = (Database::of_leaf(server, "('pay', 1, 10)"), User::without_time_outs());
    let next = |properties: &str| {
        user.save("leaf.properties", leaf.properties().replace("useSSL=false", properties));
        user.run(NEXT)
    };
    server.certify_all();
    server.present("server");
    let trusting = |name| format!("useSSL=true&ssl-ca={}/{name}.pem", server.folder().display());

    next("useSSL=true").refused(1, "no trusted authority");
    next(&trusting("theirs")).refused(1, "no trusted authority");
    assert_eq!(leaf.max_id("pay"), 1);
    assert_eq!(next(&trusting("ours")).ids(), [1]);
    next("useSSL=true&verifyServerCertificate=false").ok();
}

fn variables(server: &Server) {
    let (leaf, user) = (Database::of_leaf(server, "('pay', 1, 10)"), User::without_time_outs());
    user.save("leaf.properties", leaf.properties());
    for variable in ["PGHOSTADDR=127.0.0.1", "PGOPTIONS=-csearch_path=public"] {
        user.run(&format!("{variable} {NEXT}")).refused(2, "which Java ignores");
    }
    assert_eq!(user.run(&format!("PGPORT=1 {NEXT}")).ids(), [1]);
}

fn current_schema(server: &Server) {
    let (leaf, user) = (Database::of_leaf(server, "('pay', 70, 10)"), User::without_time_outs());
    leaf.sql("CREATE SCHEMA ids; ALTER TABLE leaf_alloc SET SCHEMA ids");
    let pooler = PgBouncer::before(server, &["ignore_startup_parameters = options"]);
    let properties = leaf
        .properties()
        .replace(&format!(":{}/", server.port()), &format!(":{}/", pooler.port()))
        .replace("useSSL=false", "currentSchema=absent, ids");
    user.save("leaf.properties", properties);
    assert_eq!(user.run(NEXT).ids(), [70]);
}
