//! The recipe for invoice numbers, among transactions that race and roll back.

use std::{sync::Arc, thread};

use snowmint_manual::Page;
use snowmint_rig::{Backend, Server, Suite};

use crate::{
    servers::Servers,
    steps::{self, Step},
};

pub fn add_to(suite: &mut Suite, servers: &Arc<Servers>) {
    let sections = Page::all().into_iter().flat_map(|page| page.sections);
    let blocks =
        sections.filter(|it| it.title == "Gapless invoice numbers").flat_map(|it| it.blocks);
    let steps: Vec<_> = blocks.flat_map(|block| steps::of(&block)).collect();
    for backend in [Backend::Postgres, Backend::Mariadb] {
        let recipe = steps.iter().find_map(|step| match step {
            Step::Sql(server, sql) if *server == backend => Some(sql.clone()),
            _ => None,
        });
        let servers = Arc::clone(servers);
        suite.test(&format!("invoice_numbers_have_no_gaps_on_{backend}"), move || {
            race(servers.get(backend), recipe.as_ref().unwrap());
        });
        backend.missing_package().into_iter().for_each(|it| suite.last_also_needs(it, false));
    }
}

fn race(server: &Server, recipe: &str) {
    let (database, transaction) = (server.fresh_name(), &recipe[recipe.find("BEGIN;").unwrap()..]);
    server.sql(&database, recipe);
    let both = format!("{}\n{transaction}\n", transaction.replace("COMMIT", "ROLLBACK")).repeat(10);
    thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(|| server.sql(&database, &both))));
    let figures = "SELECT concat(count(*), ' up to ', max(number)) FROM invoices";
    assert_eq!(server.sql(&database, figures).trim(), "41 up to 41");
}
