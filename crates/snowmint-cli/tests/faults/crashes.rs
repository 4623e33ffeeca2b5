//! Eight `snowmint next` processes on one SQLite file, from its creation on, killed over and over.

use std::{
    io::{BufRead, BufReader},
    process::Stdio,
    thread,
};

use snowmint_rig::Server;

use crate::{ids::Ids, patient};

const PROCESSES: u64 = 8;
const LIVES: u64 = 5;
const IDS_PER_LIFE: u64 = 250_000;

pub fn run(server: &Server) {
    let store = &server.fresh_url();
    let mut all = Ids::default();
    thread::scope(|scope| {
        let lives = move || (0..LIVES).map(|life| live(store, life % 2 == 0)).collect::<Vec<_>>();
        let processes: Vec<_> = (0..PROCESSES).map(|_| scope.spawn(lives)).collect();
        processes.into_iter().flat_map(|p| p.join().unwrap()).for_each(|ids| all.absorb(ids));
    });
    assert!(all.assert_unique("default") >= 10_000_000);
}

/// One process's IDs, with all that it had printed by the time of its death.
fn live(store: &str, is_killed: bool) -> Ids {
    let count = if is_killed { u64::from(u32::MAX) } else { IDS_PER_LIFE };
    let mut command = patient(store);
    command.args(["next", "--log-level", "error", "-n", &count.to_string()]);
    let mut process = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(process.stdout.take().unwrap());
    let (mut ids, mut line, mut seen) = (Ids::default(), String::new(), 0);
    while lines.read_line(&mut line).unwrap() > 0 {
        // `kill -9` can cut the last line short.
        let Some(id) = line.strip_suffix('\n').map(|id| id.parse().unwrap()) else { break };
        assert!(ids.last() < Some(id), "{id} came after {:?}", ids.last());
        ids.add(id);
        line.clear();
        seen += 1;
        if is_killed && seen == IDS_PER_LIFE {
            process.kill().unwrap();
        }
    }
    assert_eq!(process.wait().unwrap().success(), !is_killed);
    ids
}
