//! An axum and sqlx application whose rows are keyed by Snowmint IDs.
//!
//! ```sh
//! cargo run -p snowmint --example orders --features sqlite,sqlx
//! curl localhost:3000/orders --json '{"item":"tea"}'
//! ```

#[cfg(test)]
mod tests;

use std::error::Error;

use axum::{
    Json, Router,
    extract::{Path, State},
    http::StatusCode,
    routing::{get, post},
};
use serde::{Deserialize, Serialize};
use snowmint::{Definition, Generator, Id, Mint};
use sqlx::SqlitePool;
use tokio::{
    net::TcpListener,
    signal::unix::{SignalKind, signal},
};

#[derive(Clone)]
struct App {
    ids: Generator,
    database: SqlitePool,
}

#[derive(Deserialize)]
struct NewOrder {
    item: String,
}

#[derive(Serialize)]
struct Order {
    /// A string in JSON, and a `BIGINT` in the database.
    id: Id,
    item: String,
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let listener = TcpListener::bind("127.0.0.1:3000").await?;
    // With several machines, give them all one store, such as postgres://ids@db/ids.
    serve(listener, "sqlite://ids.db", "sqlite://orders.db?mode=rwc").await
}

async fn serve(listener: TcpListener, store: &str, database: &str) -> Result<(), Box<dyn Error>> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let stop = async move {
        tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
    };

    let database = SqlitePool::connect(database).await?;
    let schema = "CREATE TABLE IF NOT EXISTS orders (id BIGINT PRIMARY KEY, item TEXT NOT NULL)";
    sqlx::query(schema).execute(&database).await?;

    let mint = Mint::open_async(store).await?;
    mint.create_async("orders", Definition::snowflake()).await?;
    let app = App { ids: mint.generator_async("orders").await?, database };

    let routes = Router::new().route("/orders", post(create)).route("/orders/{id}", get(show));
    axum::serve(listener, routes.with_state(app)).with_graceful_shutdown(stop).await?;

    // Every request has been answered, so the worker can go to the next process at once.
    Ok(mint.close_async().await?)
}

async fn create(
    State(app): State<App>,
    Json(NewOrder { item }): Json<NewOrder>,
) -> Result<Json<Order>, StatusCode> {
    let id = app.ids.next_id_async().await.map_err(unavailable)?;
    let insert = sqlx::query("INSERT INTO orders (id, item) VALUES (?, ?)").bind(id).bind(&item);
    insert.execute(&app.database).await.map_err(unavailable)?;
    Ok(Json(Order { id, item }))
}

async fn show(State(app): State<App>, Path(id): Path<String>) -> Result<Json<Order>, StatusCode> {
    let id: Id = id.parse().map_err(|_| StatusCode::BAD_REQUEST)?;
    let select = sqlx::query_as("SELECT id, item FROM orders WHERE id = ?").bind(id);
    let row = select.fetch_optional(&app.database).await.map_err(unavailable)?;
    row.map(|(id, item)| Json(Order { id, item })).ok_or(StatusCode::NOT_FOUND)
}

fn unavailable(cause: impl Error) -> StatusCode {
    eprintln!("{cause}");
    StatusCode::SERVICE_UNAVAILABLE
}
