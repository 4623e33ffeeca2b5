//! `serve --leaf` and `check --leaf`. The expected replies are those of a running Leaf 1.0.1.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
};

use rustix::process::Signal;
use snowmint_rig::{Proxy, Server, free_port};

use crate::{
    Tests, named,
    peers::{Database, PASSWORD, Tree, eventually},
    support::{Running, User},
    tree::worker_of,
};

pub const OF_SEGMENTS: Tests = named![
    segment_routes_answer_as_leaf_does,
    drawing_is_open_and_administration_is_not,
    check_says_what_each_tag_gets,
    nodes_without_a_store_report_the_same_one,
    start_waits_for_the_table,
    cache_page_needs_no_database,
];
pub const OF_SNOWFLAKES: Tests =
    named![snowflake_routes_answer_as_leaf_does, killed_server_comes_back_on_its_worker];

const TEXT: &str = "text/plain;charset=UTF-8";
const JSON: &str = "application/json;charset=UTF-8";

struct Node {
    process: Running,
    address: String,
}

#[derive(Debug)]
struct Reply {
    status: u16,
    media_type: String,
    body: String,
}

impl Node {
    fn start(user: &User, flags: &str) -> Self {
        Self::start_on(user, 0, flags)
    }

    fn start_on(user: &User, port: u16, flags: &str) -> Self {
        let mut process = user.start(&format!(
            "TZ=CST-8 serve --leaf leaf.properties --listen 127.0.0.1:{port} {flags}"
        ));
        let address =
            process.line().trim().strip_prefix("listening on http://").unwrap().to_owned();
        Self { process, address }
    }

    fn call(&self, line: &str, accept: &str) -> Reply {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        write!(stream, "{line} HTTP/1.0\r\nAccept: {accept}\r\n\r\n").unwrap();
        let mut reply = String::new();
        stream.read_to_string(&mut reply).unwrap();
        let (head, body) = reply.split_once("\r\n\r\n").unwrap();
        let media_type = head.lines().find_map(|line| line.strip_prefix("content-type: "));
        let media_type = media_type.unwrap_or_default().to_owned();
        Reply { status: head[9..12].parse().unwrap(), media_type, body: body.to_owned() }
    }

    fn get(&self, path: &str) -> Reply {
        self.call(&format!("GET {path}"), "*/*")
    }
}

impl Reply {
    #[track_caller]
    fn is(&self, status: u16, media_type: &str, body: &str) {
        let timeless = self.body.strip_prefix(r#"{"timestamp":"#).map(|rest| &rest[13..]);
        let seen = (self.status, &*self.media_type, timeless.unwrap_or(&self.body));
        assert_eq!(seen, (status, media_type, body));
    }

    #[track_caller]
    fn has(&self, status: u16, words: &str) {
        assert!(self.status == status && self.body.contains(words), "{self:?}");
    }
}

fn segment_routes_answer_as_leaf_does(server: &Server) {
    let rows = "('pay', 1, 1000), ('pay.v2', 5000, 1000), ('zero', 1, 0), ('<b>订 单', 70, 1000)";
    let (leaf, user) = (Database::of_leaf(server, rows), User::without_time_outs());
    user.save("leaf.properties", leaf.properties());
    let mut node = Node::start(&user, "");
    let get = |key: &str| node.get(&format!("/api/segment/get/{key}"));
    for (key, id) in [
        ("pay", "1"),
        ("pay/", "2"),
        ("pay.v2", "3"),
        ("pay;x=1?y=2", "4"),
        ("pay.v2/", "5000"),
        ("pay.v2.x", "5001"),
        ("%3Cb%3E%E8%AE%A2%20%E5%8D%95", "70"),
    ] {
        get(key).is(200, TEXT, id);
    }
    get("pay.json").is(200, JSON, "5");
    let call = |line, accept| node.call(&format!("{line} //api/segment/get/pay"), accept);
    call("POST", "application/json, text/plain, */*").is(200, JSON, "6");
    call("PUT", "*/*, text/html;q=.2").is(200, "text/html;charset=UTF-8", "7");
    call("OPTIONS", "*/*").is(200, "", "");
    node.get("/v1/ids/pay").has(200, r#"["8"]"#);

    for (key, code) in [("PAY", -2), ("default", -2), ("zero", -3)] {
        let body = format!(
            ",\"status\":500,\"error\":\"Internal Server Error\",\"exception\":\
             \"com.sankuai.inf.leaf.server.exception.LeafServerException\",\"message\":\
             \"Result{{id={code}, status=EXCEPTION}}\",\"path\":\"/api/segment/get/{key}\"}}"
        );
        get(key).is(500, JSON, &body);
    }
    get(".pay").has(500, "Key is none");
    get("").has(404, r#""error":"Not Found","message":"No message available""#);
    get("a%2Fb").is(400, "", "");
    node.call("GET /api/segment/get/no", "text/html").has(500, "<div>Result{id=-2, status=EXC");
    node.get("/api/snowflake/get/x").has(500, "leaf.snowflake.enable=true");

    node.get("/db").has(200, "<td>&lt;b&gt;订 单</td><td>1070</td><td>1000</td><td>20");
    node.get("/cache")
        .has(200, "<td>pay</td><td>true</td><td>false</td><td>0</td><td>9</td><td>1001<");
    node.get("/metrics").has(200, r#"snowmint_ids_issued_total{name="pay"} 8"#);

    leaf.sql("DELETE FROM leaf_alloc WHERE biz_tag = 'pay.v2'");
    eventually(|| get("pay.v2/").body.contains("id=-2"));
    leaf.insert("('pay.v2', 900000, 10)");
    get("pay.v2/").is(200, TEXT, "900000");

    assert!(node.process.stop(Signal::TERM).success());
    let log = std::io::read_to_string(node.process.child.stderr.take().unwrap()).unwrap();
    assert!(
        log.contains("has step 0") && !log.contains(PASSWORD) && !log.contains("p%40"),
        "{log}"
    );
    assert!(!user.path(".local").exists());
}

fn cache_page_needs_no_database(server: &Server) {
    let leaf = Database::of_leaf(server, "('pay', 1, 1000), ('idle', 1, 10)");
    let (user, proxy) = (User::without_time_outs(), Proxy::to(server.port()));
    user.save("leaf.properties", proxy.reroute(&leaf.properties()));
    let node = Node::start(&user, "");
    // The second range is fetched after a tenth of the first, and is larger.
    eventually(|| node.get("/api/segment/get/pay").body == "200");
    eventually(|| node.get("/cache").body.contains("<td>pay</td><td>true</td><td>true</td>"));
    drop(proxy);
    let page = node.get("/cache");
    page.has(200, "<td>idle</td><td>false</td>");
    page.has(200, "<td>201</td><td>1001</td><td>1000</td><td>1001</td>");
}

fn drawing_is_open_and_administration_is_not(server: &Server) {
    let (leaf, user) = (Database::of_leaf(server, "('pay', 1, 10)"), User::without_time_outs());
    user.save("leaf.properties", leaf.properties());
    let token =
        "name = 'a'\nsecret = 'a-secret-of-enough-length'\nnamespaces = ['*']\nscopes = ['draw']";
    user.save("tokens.toml", format!("[[token]]\n{token}"));
    user.run("create own --kind segment --store sqlite://ids.db").ok();

    let open = Node::start(&user, "--store sqlite://ids.db");
    open.get("/api/segment/get/own").is(200, TEXT, "1");
    open.get("/api/segment/get/default").has(500, "id=-2");
    open.call("POST /v1/namespaces/own/retire", "*/*").has(403, "only for drawing");
    user.run(&format!("next own --store http://{}", open.address)).refused(1, "`reserve` scope");

    let guarded = Node::start(&user, "--store sqlite://ids.db --tokens tokens.toml");
    guarded.get("/api/segment/get/pay").is(200, TEXT, "1");
    guarded.get("/api/segment/get/own").has(500, "id=-2");
    guarded.get("/v1/ids/pay").has(401, "needs a token");
    assert!(!guarded.get("/db").body.contains("own"));
}

fn nodes_without_a_store_report_the_same_one(server: &Server) {
    let (leaf, user) = (Database::of_leaf(server, "('pay', 1, 10)"), User::without_time_outs());
    user.save("leaf.properties", leaf.properties());
    Node::start(&user, "").get("/metrics").has(200, r#"store="none"} 1"#);
    let page = Node::start(&user, "--store sqlite://ids.db").get("/metrics").body;
    assert!(page.contains("snowmint_info{") && !page.contains(r#"store="none""#), "{page}");
}

fn start_waits_for_the_table(server: &Server) {
    let (leaf, user) = (Database::of_leaf(server, "('pay', 1, 10)"), User::without_time_outs());
    let proxy = Proxy::to(server.port());
    user.save("leaf.properties", proxy.reroute(&leaf.properties()));
    // Every connection is closed at once.
    proxy.point_at(free_port());
    let mut process =
        user.start("serve --leaf leaf.properties --listen 127.0.0.1:0 --start-timeout forever");
    let mut log = BufReader::new(process.child.stderr.as_mut().unwrap()).lines();
    assert!(log.any(|line| line.unwrap().contains("trying again until start-timeout")));
    proxy.point_at(server.port());
    assert!(process.line().starts_with("listening on"));
}

fn check_says_what_each_tag_gets(server: &Server) {
    let leaf = Database::of_leaf(server, "('pay', 1, 100), ('pay.v2', 7, 100), ('zero', 1, 0)");
    let user = User::without_time_outs();
    user.save("leaf.properties", leaf.properties());
    user.run("check --leaf leaf.properties")
        .ok()
        .prints("Leaf: 1 to 100 next; Snowmint: the next free range of the same row")
        .prints("/api/segment/get/pay.v2 draws from tag pay")
        .prints("Leaf: an error; Snowmint: an error");
    assert_eq!(leaf.sql("SELECT sum(max_id) FROM leaf_alloc"), "9");
    let missing =
        user.run("serve --leaf leaf.properties --listen 127.0.0.1:0 --segment-table nope");
    missing.refused(1, "/nope ");
}

fn snowflake_routes_answer_as_leaf_does(server: &Server) {
    let (tree, user) = (Tree::new(server), User::without_time_outs());
    user.save("leaf.properties", tree.properties());
    tree.create();
    user.run("check --leaf leaf.properties").ok().prints("this is not its tree");
    tree.leaf_starts("10.0.0.5:8080");
    user.run("check --leaf leaf.properties").ok().prints("gets worker 1 ");
    let node = Node::start(&user, "");
    let id = node.get("/api/snowflake/get/any.thing");
    assert_eq!((&*id.media_type, worker_of(id.body.parse().unwrap())), (TEXT, 1));
    node.get("/api/segment/get/pay").has(500, "leaf.segment.enable=true");
    node.get("/v1/ids/default").has(404, "no namespace");
    for (id, body) in [
        (
            "1169786042799259000",
            r#"{"workerId":"39","sequenceId":"3448","timestamp":"1567733700834(2019-09-06 09:35:00.834)"}"#,
        ),
        (
            "-5",
            r#"{"workerId":"1023","sequenceId":"4091","timestamp":"1288834974656(2010-11-04 09:42:54.656)"}"#,
        ),
        ("x", r#"{"errorMsg":"snowflake Id反解析发生异常!"}"#),
    ] {
        node.get(&format!("/decodeSnowflakeId?snowflakeId={id}")).is(200, JSON, body);
    }
    node.get("/decodeSnowflakeId").has(400, "parameter 'snowflakeId' is not present");
    assert!(!user.path(".local").exists());
}

fn killed_server_comes_back_on_its_worker(server: &Server) {
    let (tree, user) = (Tree::new(server), User::without_time_outs());
    user.save("leaf.properties", tree.properties());
    tree.leaf_starts("10.0.0.5:8080");
    let port = free_port();
    let ids = [Signal::KILL, Signal::TERM, Signal::KILL].map(|signal| {
        let mut node = Node::start_on(&user, port, "");
        let id: u64 = node.get("/api/snowflake/get/x").body.parse().unwrap();
        node.process.stop(signal);
        id
    });
    assert!(ids[0] < ids[1] && ids[1] < ids[2], "{ids:?}");
    assert_eq!((ids.map(worker_of), tree.children().len()), ([1; 3], 2));
}
