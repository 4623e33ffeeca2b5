//! What a choice of primary key does to PostgreSQL's insert rate and index size.

use std::time::Instant;

use snowmint::{Definition, Settings};
use snowmint_rig::{Backend, Server};
use sqlx::{Connection, Encode, PgConnection, Postgres, Type, postgres::PgHasArrayType};
use uuid::Uuid;

use crate::{
    measure::{header, median},
    setup,
};

const ROWS: usize = 5_000_000;
const BATCH: usize = 1000;
const ROUNDS: usize = 3;

pub fn run() {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let postgres = Server::start(Backend::Postgres);
    // PostgreSQL's default, which the rig lowers.
    postgres.restart_with(&["shared_buffers=128MB"]);
    let ids = setup::generator(&postgres, Definition::snowflake(), Settings::new());
    let round = async || {
        [
            load(&postgres, "bigint", || ids.next_id().unwrap()).await,
            load(&postgres, "uuid", Uuid::now_v7).await,
            load(&postgres, "uuid", Uuid::new_v4).await,
        ]
    };
    let rounds = [(); ROUNDS].map(|()| runtime.block_on(round()));
    header("5 million rows | rows a second | index, MB | table, MB");
    for (index, key) in ["Snowmint, `standard`", "UUIDv7", "UUIDv4"].iter().enumerate() {
        let [rate, index, table] =
            [0, 1, 2].map(|figure| median(&mut rounds.map(|round| round[index][figure])));
        println!("| {key} | {rate:.0} | {index:.0} | {table:.0} |");
    }
}

/// Rows a second, the making of keys included, and the megabytes of the index and of the table.
async fn load<Key>(postgres: &Server, key_type: &str, next_key: impl Fn() -> Key) -> [f64; 3]
where
    Key: for<'q> Encode<'q, Postgres> + Type<Postgres> + PgHasArrayType,
{
    let sql = |sql: &str| postgres.sql("postgres", sql);
    sql(&format!("CREATE TABLE orders (id {key_type} PRIMARY KEY, cents bigint DEFAULT 100)"));
    sql("CHECKPOINT");
    let mut connection = PgConnection::connect(&postgres.url("postgres")).await.unwrap();
    let began = Instant::now();
    for _ in 0..ROWS / BATCH {
        let keys: Vec<_> = std::iter::repeat_with(&next_key).take(BATCH).collect();
        let insert = sqlx::query("INSERT INTO orders (id) SELECT unnest($1)").bind(keys);
        insert.execute(&mut connection).await.unwrap();
    }
    let rate = ROWS as f64 / began.elapsed().as_secs_f64();
    let [index, table] = ["orders_pkey", "orders"].map(|name| {
        sql(&format!("SELECT pg_relation_size('{name}') / 1e6")).trim().parse().unwrap()
    });
    sql("DROP TABLE orders");
    [rate, index, table]
}
