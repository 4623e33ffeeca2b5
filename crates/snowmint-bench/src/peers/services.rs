//! Servers that hand out numbers, one a round trip, to clients that share their cores.

use std::{
    env, fs,
    net::TcpStream,
    process::{Child, Command, Stdio},
    thread,
    time::Duration,
};

use snowmint::{Definition, Mint};
use snowmint_rig::{Backend, Server, free_port};

use super::{measure, print_medians, wire};
use crate::measure::proc_number;

const SPAN: Duration = Duration::from_millis(400);

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn start(command: &mut Command, port: u16) -> Running {
    let spawned = command.stdout(Stdio::null()).spawn();
    let mut server = Running(spawned.unwrap_or_else(|cause| panic!("{command:?}: {cause}")));
    while TcpStream::connect(("127.0.0.1", port)).is_err() {
        assert!(server.0.try_wait().unwrap().is_none(), "{command:?} ended");
        thread::sleep(Duration::from_millis(20));
    }
    server
}

/// With `LEAF=PORT,PID`, a Leaf on this machine with the tag `bench` takes part. Its Tomcat must
/// not limit the requests on a connection.
pub fn run() {
    let (sqlite, postgres) = (Server::start(Backend::Sqlite), Server::start(Backend::Postgres));
    postgres.sql("postgres", "CREATE SEQUENCE bench CACHE 1000000");
    let pid_file = fs::read_to_string(postgres.folder().join("data/postmaster.pid")).unwrap();
    let postgres_pid = pid_file.lines().next().unwrap().parse().unwrap();

    let [http, resp, redis_port] = [(); 3].map(|()| free_port());
    let url = sqlite.fresh_url();
    Mint::open(&url).unwrap().create("bench", Definition::segment()).unwrap();
    let mut serve = Command::new(env::current_exe().unwrap().with_file_name("snowmint"));
    serve.args(["serve", "--store", &url, "--log-level", "error"]);
    serve.args([format!("--listen=127.0.0.1:{http}"), format!("--resp-listen=127.0.0.1:{resp}")]);
    let snowmint = start(&mut serve, resp);
    let mut serve = Command::new("redis-server");
    serve.args(["--bind", "127.0.0.1", "--port", &redis_port.to_string(), "--save", ""]);
    let redis = start(&mut serve, redis_port);

    let mut services = vec![
        (wire::incr("Snowmint, `INCR`", resp), snowmint.0.id()),
        (wire::incr("Redis, `INCR`", redis_port), redis.0.id()),
        (wire::nextval("PostgreSQL, `nextval`", postgres.port()), postgres_pid),
        (wire::http("Snowmint, HTTP", http, "/v1/ids/bench"), snowmint.0.id()),
    ];
    if let Ok(leaf) = env::var("LEAF") {
        let (port, pid) = leaf.split_once(',').expect("LEAF is PORT,PID");
        let leaf = wire::http("Leaf, HTTP", port.parse().unwrap(), "/api/segment/get/bench");
        services.push((leaf, pid.parse().unwrap()));
    }
    print_medians(|| {
        let rows =
            |(service, pid): &(_, u32)| measure("Services", service, SPAN, || kilobytes(*pid));
        services.iter().flat_map(rows).collect()
    });
}

/// Of a process and its children, with shared pages shared out.
fn kilobytes(pid: u32) -> u64 {
    // Lets PostgreSQL's processes for closed connections end.
    thread::sleep(Duration::from_millis(50));
    let children = fs::read_to_string(format!("/proc/{pid}/task/{pid}/children")).unwrap();
    let own = pid.to_string();
    let family = children.split_whitespace().chain([&*own]);
    family.map(|pid| proc_number(&format!("{pid}/smaps_rollup"), "Pss:")).sum()
}
