//! PostgreSQL behind a PgBouncer that refuses or drops the start-up `options`.

use snowmint::{
    __private::MintExt,
    Definition,
    ErrorKind::{Conflict, StoreRefused, StoreUnavailable},
    Mint, Result,
};
use snowmint_rig::{Backend, PgBouncer, Server, Suite};

use crate::support::{named, prepared, refused, try_prepare, without_time_outs};

const IGNORING: &[&str] = &["ignore_startup_parameters = options"];
const IN_IDS: &str = "?options=-csearch_path%3Dids";
const LEAF_COLUMNS: &str = "(biz_tag text PRIMARY KEY, max_id bigint, step int)";

pub fn add_to(suite: &mut Suite) {
    let tests = named![&Server:
        refusal_of_options_is_named,
        schema_holds_however_it_is_spelt,
        nodes_with_and_without_the_pooler_share_a_store,
        store_that_the_first_release_would_open_is_not_left,
        table_of_leaf_is_found_in_its_schema,
        schema_that_is_left_off_or_mistyped_makes_no_second_store,
        account_with_its_own_path_and_no_other_store_gets_one,
        move_tells_two_schemas_apart,
        move_is_not_made_again_by_an_account_with_another_path,
    ];
    for (name, test) in tests {
        suite.on_shared(Backend::Postgres, &format!("pooler::{name}"), test);
        suite.last_also_needs(PgBouncer::PACKAGE, PgBouncer::is_installed());
    }
}

fn with_schema(server: &Server) -> String {
    let name = server.fresh_name();
    server.sql(&name, "CREATE SCHEMA ids");
    name
}

fn schemas_with_a_store(server: &Server, name: &str) -> String {
    server.sql(name, "SELECT DISTINCT schemaname FROM pg_tables WHERE tablename LIKE 'snowmint%'")
}

async fn refusal_of_options_is_named(server: &Server) {
    let pooler = PgBouncer::before(server, &[]);
    let url = pooler.url(&with_schema(server)) + IN_IDS;
    refused(try_prepare(&url).await, StoreRefused, "`ignore_startup_parameters`");
}

async fn schema_holds_however_it_is_spelt(server: &Server) {
    let (pooler, name) = (PgBouncer::before(server, IGNORING), server.fresh_name());
    server.sql(&name, &format!("CREATE ROLE {name}; CREATE SCHEMA AUTHORIZATION {name}"));
    server.sql(&name, r#"CREATE SCHEMA ids; CREATE SCHEMA "My, ""'\IDs""#);
    for (sum, (options, schema)) in (1..).zip([
        ("-csearch_path%3Dids", "ids"),
        ("-c+work_mem=1MB+-c+SEARCH_PATH=absent,IDS,public", "ids"),
        ("-csearch_path=public%20--search-path=ids", "ids"),
        ("-c%20search_path=%22My,%5C%20%22%22'%5C%5CIDs%22,%5C%20absent", r#""My, ""'\IDs""#),
        (&format!("-crole={name}"), &name),
    ]) {
        for url in [pooler.url(&name), server.url(&name)] {
            let store = prepared(&format!("{url}?options={options}")).await;
            store.raise("orders", sum).await.unwrap();
            let stored =
                server.sql(&name, &format!("SELECT value FROM {schema}.snowmint_counters"));
            assert_eq!(stored, sum.to_string(), "{options}");
        }
    }
    assert!(!schemas_with_a_store(server, &name).contains("public"));
}

async fn nodes_with_and_without_the_pooler_share_a_store(server: &Server) {
    let (pooler, name) = (PgBouncer::before(server, IGNORING), with_schema(server));
    let nodes = [pooler.url(&name), server.url(&name)]
        .map(|url| Mint::open_with(&(url + IN_IDS), without_time_outs()).unwrap());
    nodes[0].create("orders", Definition::counter()).unwrap();
    let next = |node: usize| nodes[node].generator("orders").unwrap().next_id().unwrap().as_u64();
    assert_eq!([0, 1, 0, 1].map(next), [1, 2, 3, 4]);
    assert_eq!(schemas_with_a_store(server, &name), "ids");
}

async fn store_that_the_first_release_would_open_is_not_left(server: &Server) {
    let (pooler, name) = (PgBouncer::before(server, IGNORING), with_schema(server));
    let url = pooler.url(&name) + IN_IDS;
    prepared(&server.url(&name)).await.raise("orders", 7).await.unwrap();
    refused(try_prepare(&url).await, StoreRefused, "would use public.snowmint_records");
    assert_eq!(schemas_with_a_store(server, &name), "public");

    // Without the pooler, that release too kept the two apart.
    prepared(&(server.url(&name) + IN_IDS)).await;
    refused(try_prepare(&url).await, StoreRefused, "finds ids.snowmint_records");

    server.sql(
        &name,
        "DROP TABLE ids.snowmint_records, ids.snowmint_counters; \
         ALTER TABLE snowmint_records SET SCHEMA ids; ALTER TABLE snowmint_counters SET SCHEMA ids",
    );
    assert_eq!(prepared(&url).await.counter("orders").await.unwrap(), Some(7));
}

async fn schema_that_is_left_off_or_mistyped_makes_no_second_store(server: &Server) {
    let (pooler, name) = (PgBouncer::before(server, IGNORING), with_schema(server));
    prepared(&(server.url(&name) + IN_IDS)).await;
    for url in [
        server.url(&name),
        pooler.url(&name) + "?options=-cserach_path%3Dids",
        server.url(&name) + "?options=-csearch_path%3Did,public",
    ] {
        refused(try_prepare(&url).await, StoreRefused, "schema `ids` holds a store");
    }
    let account = "ROLE root IN DATABASE";
    for (whose, path) in
        [("DATABASE", "public"), (account, "\"$user\", public"), (account, "public")]
    {
        server.sql(&name, &format!("ALTER {whose} {name} SET search_path = {path}"));
        refused(try_prepare(&server.url(&name)).await, StoreRefused, "schema `ids` holds a store");
    }
    assert_eq!(schemas_with_a_store(server, &name), "ids");
    let findings_on = async |path| {
        let store = prepared(&format!("{}?options=-csearch_path={path}", server.url(&name))).await;
        format!("{:?}", store.inspect().await.unwrap())
    };
    assert!(!findings_on("public").await.contains("behind this one"));
    assert!(findings_on("public,ids").await.contains("behind this one"));
}

/// The URL of a new account that has the schema `ids` as its path, and no other rights.
fn account_in_ids(server: &Server, name: &str) -> String {
    server.sql(
        name,
        &format!(
            "CREATE ROLE {name} LOGIN PASSWORD 'secret'; ALTER SCHEMA ids OWNER TO {name}; \
             ALTER ROLE {name} SET search_path = ids"
        ),
    );
    format!("postgres://{name}:secret@127.0.0.1:{}/{name}", server.port())
}

async fn account_with_its_own_path_and_no_other_store_gets_one(server: &Server) {
    let name = with_schema(server);
    prepared(&server.url(&name)).await;
    prepared(&account_in_ids(server, &name)).await;
    assert!(schemas_with_a_store(server, &name).contains("ids"));
}

async fn move_tells_two_schemas_apart(server: &Server) {
    let (old, new) = (server.fresh_url(), server.url(&with_schema(server)));
    let mint = Mint::open(&old).unwrap();
    while let Err(failure) = mint.move_to(&(new.clone() + IN_IDS), true) {
        assert_eq!(failure.kind(), StoreUnavailable, "{failure}");
    }
    let beside = new + "?options=-csearch_path=public";
    refused(mint.move_to(&beside, true), Conflict, "?options=-csearch_path=ids; use that one");
}

async fn move_is_not_made_again_by_an_account_with_another_path(server: &Server) {
    let (old, name) = (server.fresh_url(), with_schema(server));
    let mint = Mint::open(&old).unwrap();
    while let Err(failure) = mint.move_to(&server.url(&name), true) {
        assert_eq!(failure.kind(), StoreUnavailable, "{failure}");
    }
    assert_eq!(
        open_patiently(&server.url(&name)).store_status().unwrap().generation.unwrap().started_ms,
        None
    );
    server.sql(&name, &format!("ALTER DATABASE {name} SET search_path = ids"));
    let move_to = |url: String| open_patiently(&old).move_to(&url, true);
    refused(move_to(server.url(&name)), StoreRefused, "schema `public`");
    refused(move_to(account_in_ids(server, &name)), Conflict, "schema `public`");
}

fn open_patiently(url: &str) -> Mint {
    Mint::open_with(url, without_time_outs()).unwrap()
}

async fn table_of_leaf_is_found_in_its_schema(server: &Server) {
    let (pooler, name) = (PgBouncer::before(server, IGNORING), with_schema(server));
    let create = |table: &str, first: u64| {
        let row = format!("INSERT INTO {table} VALUES ('pay', {first}, 10)");
        server.sql(&name, &format!("CREATE TABLE {table} {LEAF_COLUMNS}; {row}"));
    };
    let next = || -> Result<u64> {
        let table = format!("{}/leaf_alloc{IN_IDS}", pooler.url(&name));
        let node = Mint::open_with("memory:", without_time_outs().segment_table(&table))?;
        Ok(node.generator("pay")?.next_id()?.as_u64())
    };
    create("ids.leaf_alloc", 500);
    assert_eq!(next().unwrap(), 500);
    create("public.leaf_alloc", 9000);
    refused(next(), StoreRefused, "would use public.leaf_alloc");
}
