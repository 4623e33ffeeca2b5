//! `Id` as a column of an application's own table.

use snowmint::Id;
use snowmint_rig::{Backend, Server, Suite};
use sqlx::{Connection, PgConnection};

use crate::support::block_on;

pub fn add_to(suite: &mut Suite) {
    suite.on_shared(Backend::Postgres, "ids_bind_and_decode_as_an_array", |server| {
        block_on(ids_bind_and_decode_as_an_array(server));
    });
}

async fn ids_bind_and_decode_as_an_array(server: &Server) {
    let name = server.fresh_name();
    let rows = format!("(1), (2), ({})", Id::MAX);
    server
        .sql(&name, &format!("CREATE TABLE orders (id bigint); INSERT INTO orders VALUES {rows}"));
    let mut connection = PgConnection::connect(&server.url(&name)).await.unwrap();
    let wanted = vec![Id::new(2).unwrap(), Id::MAX];

    let query =
        sqlx::query_scalar("SELECT array_agg(id ORDER BY id) FROM orders WHERE id = ANY($1)");
    let found: Vec<Id> = query.bind(&wanted).fetch_one(&mut connection).await.unwrap();

    assert_eq!(found, wanted);
}
