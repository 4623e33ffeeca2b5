//! Snowmint beside Leaf and UidGenerator, on real servers. `peers` plays the old systems' part.

mod boundary;
mod import;
mod jdbc;
mod peers;
mod routes;
mod settings;
#[allow(dead_code, reason = "shared with the command's other tests")]
#[path = "../command/support.rs"]
mod support;
mod table;
mod tree;
mod worker_range;
mod worker_table;
mod wrong_source;

use std::process::ExitCode;

use snowmint_rig::{Backend, Server, Suite};

/// Pairs each test with its name.
macro_rules! named {
    ($($test:ident),+ $(,)?) => {
        &[$((stringify!($test), $test as fn(&snowmint_rig::Server))),+]
    };
}
use named;

type Tests = &'static [(&'static str, fn(&Server))];

fn main() -> ExitCode {
    let mut suite = Suite::default();
    let mut add = |backend, groups: &[Tests]| {
        for &(name, test) in groups.iter().copied().flatten() {
            suite.on_shared(backend, name, test);
        }
    };
    for backend in [Backend::Mariadb, Backend::Postgres] {
        add(backend, &[table::TESTS, worker_table::TESTS, import::OF_TABLES, routes::OF_SEGMENTS]);
        add(backend, &[boundary::TESTS, wrong_source::OF_TABLES, settings::OF_TABLES]);
    }
    add(
        Backend::Zookeeper,
        &[tree::TESTS, import::OF_TREE, routes::OF_SNOWFLAKES, wrong_source::OF_TREES],
    );
    for backend in [Backend::Mariadb, Backend::Postgres, Backend::Zookeeper] {
        add(backend, &[worker_range::TESTS, settings::TESTS]);
    }
    let name = "cluster_is_imported_into_one_store_only";
    suite.on_shared(
        Backend::Zookeeper,
        name,
        wrong_source::cluster_is_imported_into_one_store_only,
    );
    if let Some(package) = Backend::Mariadb.missing_package() {
        suite.last_also_needs(package, false);
    }
    suite.test("decode_prints_parse_uid_in_the_hosts_zone", worker_table::decodes_as_parse_uid);
    jdbc::add_to(&mut suite);
    suite.run()
}
