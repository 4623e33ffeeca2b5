//! A busy counter's adds, which each SQL store sends in a way of its own.

use snowmint::ErrorKind::StoreRefused;
use snowmint_rig::{Backend, PgBouncer, Server, Suite};

use crate::{
    fences::Place,
    support::{block_on, refused},
};

pub fn add_to(suite: &mut Suite) {
    for backend in [Backend::Sqlite, Backend::Postgres, Backend::Mariadb] {
        suite.on_shared(backend, "busy_counter_is_exact_up_to_the_highest_id", |server| {
            block_on(busy_counter_is_exact_up_to_the_highest_id(server));
        });
    }
    suite.on_shared(Backend::Postgres, "busy_counter_outlasts_its_session", |server| {
        block_on(busy_counter_outlasts_its_session(server));
    });
    suite.last_also_needs(PgBouncer::PACKAGE, PgBouncer::is_installed());
    suite.on_private(Backend::Mariadb, "busy_counter_heeds_a_trigger_and_read_only", |server| {
        block_on(busy_counter_heeds_a_trigger_and_read_only(server));
    });
    suite.on_private(Backend::Mariadb, "busy_counter_does_without_preparing", |server| {
        block_on(busy_counter_does_without_preparing(server));
    });
}

/// A server that took a bound number for a float would round sums and ceilings this large.
async fn busy_counter_is_exact_up_to_the_highest_id(server: &Server) {
    let place = Place::new(server.fresh_url());
    let store = place.first_node().await;
    let (view, ceiling) = (place.view(&store).await, i64::MAX - 1);
    store.raise(&place.counter, ceiling - 20).await.unwrap();
    for sum in ceiling - 19..=ceiling {
        assert_eq!(view.add(&place.counter, 1, ceiling).await.unwrap(), Some(sum));
    }
    assert_eq!(view.add(&place.counter, 1, ceiling).await.unwrap(), None);
    assert_eq!(store.counter(&place.counter).await.unwrap(), Some(ceiling));
}

/// One pooler forgets what a node has prepared, and the other shows it to the next node.
async fn busy_counter_outlasts_its_session(server: &Server) {
    for setting in ["server_reset_query_always = 1", "max_db_connections = 1"] {
        let pooler = PgBouncer::before(server, &[setting]);
        let place = Place::new(pooler.url(&server.fresh_name()));
        let views =
            [place.view(&place.first_node().await).await, place.view(&place.node().await).await];
        for sum in 1..=20 {
            assert_eq!(views[sum % 2].add(&place.counter, 1, 99).await.unwrap(), Some(sum as i64));
        }
    }
}

async fn busy_counter_heeds_a_trigger_and_read_only(server: &Server) {
    let name = server.fresh_name();
    let place = Place::new(server.url(&name));
    let store = place.first_node().await;
    server.sql(
        &name,
        "CREATE TABLE audit (id int AUTO_INCREMENT PRIMARY KEY) AUTO_INCREMENT = 5000; \
         CREATE TRIGGER audited AFTER UPDATE ON snowmint_counters FOR EACH ROW INSERT INTO audit VALUES ()",
    );
    let view = place.view(&store).await;
    for _ in 0..10 {
        assert_eq!(place.add(&view).await, store.counter(&place.counter).await.unwrap());
    }
    server.sql(&name, "DROP TRIGGER audited");
    store.close().await;

    let view = place.view(&store).await;
    let last = [place.add(&view).await, place.add(&view).await][1];
    server.sql(&name, "SET GLOBAL read_only = 1");
    refused(view.add(&place.counter, 1, 99).await, StoreRefused, "read_only");
    assert_eq!(store.counter(&place.counter).await.unwrap(), last);
}

async fn busy_counter_does_without_preparing(server: &Server) {
    let name = server.fresh_name();
    let place = Place::new(server.url(&name));
    server.sql(&name, "SET GLOBAL max_prepared_stmt_count = 0");
    let view = place.view(&place.first_node().await).await;
    for sum in 1..=20 {
        assert_eq!(place.add(&view).await, Some(sum));
    }
}
