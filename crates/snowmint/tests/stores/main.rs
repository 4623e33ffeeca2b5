//! Tests of every store, on real servers.
//!
//! Set `SNOWMINT_TEST_STORE` to a URL to run the conformance suite on that store too, as `given::`.

mod accounts;
mod batches;
mod busy;
mod columns;
mod conformance;
mod connections;
mod durability;
mod failover;
mod fences;
mod fixtures;
mod hosts;
mod libpq;
mod library;
mod lineage;
mod network;
mod pooler;
mod replicas;
mod reports;
mod sqlite;
mod support;
mod tls;
mod urls;

use std::process::ExitCode;

use snowmint_rig::Suite;

fn main() -> ExitCode {
    if sqlite::act_as_child() || libpq::act_as_child() || fixtures::write_if_asked() {
        return ExitCode::SUCCESS;
    }
    let mut suite = Suite::default();
    conformance::add_to(&mut suite);
    batches::add_to(&mut suite);
    busy::add_to(&mut suite);
    fences::add_to(&mut suite);
    lineage::add_to(&mut suite);
    urls::add_to(&mut suite);
    sqlite::add_to(&mut suite);
    network::add_to(&mut suite);
    accounts::add_to(&mut suite);
    durability::add_to(&mut suite);
    replicas::add_to(&mut suite);
    hosts::add_to(&mut suite);
    tls::add_to(&mut suite);
    libpq::add_to(&mut suite);
    pooler::add_to(&mut suite);
    connections::add_to(&mut suite);
    library::add_to(&mut suite);
    reports::add_to(&mut suite);
    failover::add_to(&mut suite);
    fixtures::add_to(&mut suite);
    columns::add_to(&mut suite);
    suite.run()
}
