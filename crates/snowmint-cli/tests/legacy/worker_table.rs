//! Workers from UidGenerator's table.

use snowmint::{Definition, ErrorKind::*, Layout, Mint};
use snowmint_rig::Server;

use crate::{
    Tests, named,
    peers::{Database, next, patient, refused},
    support::User,
};

pub const TESTS: Tests =
    named![each_start_of_either_system_gets_a_new_row, node_with_the_wrong_source_is_refused];

pub const LAYOUT: &str = "--layout time:31,worker:19,sequence:13 --tick 1s --epoch 2024-01-01";

fn each_start_of_either_system_gets_a_new_row(server: &Server) {
    let (old, store) = (Database::of_uidgenerator(server), server.fresh_url());
    let layout: Layout = "time:41,worker:3,sequence:12".parse().unwrap();
    let start = |cache| {
        let settings = patient().worker_source(&old.table_url()).cache(cache);
        let node = Mint::open_with(&store, settings)?;
        node.create("uid", Definition::snowflake().with_layout(layout.clone()))?;
        next(&node, "default")?;
        next(&node, "uid").map(|id| layout.decode(id).worker())
    };
    let workers = [old.uidgenerator_starts(), start(0).unwrap(), start(4096).unwrap()];
    assert_eq!((workers, old.uidgenerator_starts()), ([1, 2, 3], 4));
    assert_eq!([start(0), start(0), start(0)].map(Result::unwrap), [5, 6, 7]);
    refused(start(0), Exhausted, "handed out all 8 workers");
    assert_eq!(old.sql("SELECT count(*) FROM WORKER_NODE"), "7");
}

fn node_with_the_wrong_source_is_refused(server: &Server) {
    let [old, other] = [(); 2].map(|()| Database::of_uidgenerator(server));
    let (user, source) =
        (User::without_time_outs(), format!("--worker-source {}", old.table_url()));
    user.run(&format!("create uid {LAYOUT} {source}")).ok().says("workers from table");
    user.run(&format!("create plain {LAYOUT}")).ok();
    user.run("next uid").refused(2, "give this node that URL as worker-source");
    user.run(&format!("next uid --worker-source {}", other.table_url())).refused(2, "could repeat");
    user.run(&format!("next plain {source}")).refused(2, "could repeat");
    user.run(&format!("next uid --worker 7 {source}")).refused(2, "cannot choose its own");
    user.run(&format!("create more --once {source}")).refused(2, "neither fallback nor once");
    assert_eq!(old.sql("SELECT count(*) FROM WORKER_NODE"), "0");
    let status = user.run(&format!("status uid --json {source}")).ok();
    assert!(!status.out.contains("p%40"));
}

pub fn decodes_as_parse_uid() {
    let line = "TZ=CST-8 decode 180363646902239241 --layout uidgenerator-29 --parse-uid";
    assert_eq!(
        User::new().run(line).ok().out,
        "{\"UID\":\"180363646902239241\",\"timestamp\":\"2017-01-19 12:15:46\",\"workerId\":\"4\",\
         \"sequence\":\"9\"}\n"
    );
}
