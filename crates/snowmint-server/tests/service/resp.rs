use snowmint::Definition;

use crate::support::{Node, SHOP, SLOW, encode};

/// Sends the commands in one write, and returns all the replies.
fn converse(node: &Node, commands: &[&str]) -> String {
    let pipeline: String =
        commands.iter().chain(&["QUIT"]).map(|command| encode(command)).collect();
    node.resp().send(pipeline).rest().strip_suffix("+OK\r\n").unwrap().replace("\r\n", " ")
}

#[test]
fn incr_gives_the_next_id_of_any_kind() {
    let node = Node::start();
    let replies =
        converse(&node, &["INCR orders", "incrby orders 1", "INCR invoices", "INCR orders"]);
    assert_eq!(replies, ":1 :2 :1 :3 ");
    assert!(node.resp().ask("INCR default")[1..].parse::<i64>().unwrap() > 1 << 40);
    assert_eq!(node.resp().send("\r\nincr  orders\n").line(), ":4");
}

#[test]
fn incrby_gives_a_block_that_nobody_else_gets() {
    let node = Node::start();
    for name in ["default", "orders", "invoices"] {
        let mut client = node.resp();
        let mut take =
            |count| client.ask(&format!("INCRBY {name} {count}"))[1..].parse::<u64>().unwrap();
        let (before, last, after) = (take(1), take(3000), take(1));
        assert!(before < last - 2999 && last < after, "{name}");
    }
}

#[test]
fn incrby_is_refused_where_ids_cannot_be_consecutive() {
    let node = Node::start();
    node.mint
        .create("sony", Definition::snowflake().with_layout("sonyflake".parse().unwrap()))
        .unwrap();
    for arguments in
        ["sony 2", "default 4097", "orders 0", "orders -1", "orders x", "orders 100001"]
    {
        let reply = node.resp().ask(&format!("INCRBY {arguments}"));
        assert!(reply.starts_with("-ERR") && reply.ends_with("[invalid-input]"), "{reply}");
    }
}

#[test]
fn a_deep_pipeline_may_be_written_before_anything_is_read() {
    let node = Node::start();
    let mut client = node.resp();
    client.send((encode("INCR invoices").repeat(999) + &encode("PING")).repeat(150));
    for id in 1..=999 * 150 {
        assert_eq!(client.line(), format!(":{id}"));
        assert!(id % 999 != 0 || client.line() == "+PONG");
    }
}

#[test]
fn a_pipeline_past_the_rate_gets_as_many_ids_as_are_allowed() {
    let mut commands = vec!["INCR orders"; 501];
    let login = format!("AUTH {SLOW}");
    commands[0] = &login;
    let replies = converse(&Node::with_tokens(), &commands);
    assert!(replies.starts_with("+OK :1 :2 :3 :4 :5 :6 :7 :8 :9 :10 "), "{replies}");
    assert!(replies.contains("-TRYAGAIN") && replies.contains("[rate-limited]"));
}

#[test]
fn a_transaction_runs_at_exec_unless_it_is_spoilt_or_discarded() {
    let node = Node::start();
    assert_eq!(converse(&node, &["MULTI", "INCR orders", "DISCARD"]), "+OK +QUEUED +OK ");
    let spoilt = converse(&node, &["MULTI", "INCR orders", "SET a b", "EXEC"]);
    assert!(spoilt.contains("-ERR unknown command 'SET'") && spoilt.contains("-EXECABORT"));
    assert!(converse(&node, &["EXEC"]).starts_with("-ERR EXEC without MULTI"));

    let commands =
        ["MULTI", "INCR orders", "INCR orders", "INCR absent", "INCRBY orders 5", "EXEC"];
    let replies = converse(&node, &commands);
    assert!(replies.starts_with("+OK +QUEUED +QUEUED +QUEUED +QUEUED *4 :1 :2 -ERR "), "{replies}");
    assert!(replies.ends_with("[unknown-namespace] :7 "), "{replies}");
}

#[test]
fn hello_logs_in_and_chooses_the_version() {
    let node = Node::with_tokens();
    assert!(converse(&node, &["HELLO 3"]).starts_with("-NOAUTH"));
    assert!(converse(&node, &["HELLO 3 AUTH default wrong"]).starts_with("-WRONGPASS"));
    assert!(converse(&node, &["HELLO 4"]).starts_with("-NOPROTO"));
    for (version, start) in [(2, "*14 "), (3, "%7 ")] {
        let hello = format!("HELLO {version} SETNAME app AUTH default {SHOP}");
        let replies =
            converse(&node, &[&hello, "CLIENT SETINFO LIB-NAME x", "SELECT 0", "ECHO hi"]);
        assert!(replies.starts_with(start) && replies.ends_with("*0 +OK +OK $2 hi "), "{replies}");
        assert!(replies.contains(&format!("proto :{version}")));
    }
}

#[test]
fn a_clients_words_cannot_pass_for_a_reply() {
    let node = Node::start();
    for command in ["x\r\n:5\r\n", "INCR x\r\n:5\r\n", "INCRBY orders x\r\n:5\r\n"] {
        let replies = node.resp().send(encode(command) + "QUIT\r\n").rest();
        assert!(replies.starts_with("-ERR") && replies.lines().count() == 2, "{replies}");
    }
}

#[test]
fn an_http_request_draws_nothing_from_the_redis_port() {
    let node = Node::start();
    let reply = node.resp().request("POST /", &[], "INCR orders\r\n").rest();
    assert!(reply.contains("not HTTP") && reply.lines().count() == 1, "{reply}");
    assert_eq!(node.resp().ask("INCR orders"), ":1");
}

#[test]
fn shuffled_commands_and_noise_never_repeat_an_id() {
    let node = Node::start();
    let words = [
        "INCR orders",
        "INCR orders",
        "INCRBY orders 3",
        "MULTI",
        "EXEC",
        "DISCARD",
        "PING",
        "AUTH x",
        "SELECT 1",
        "INCR",
        "",
        "CLIENT",
        "INCRBY orders 18446744073709551616",
    ];
    let (mut random, mut highest) = (fastrand::Rng::with_seed(3), 0);
    for _ in 0..60 {
        let mut bytes: Vec<u8> =
            (0..50).flat_map(|_| encode(random.choice(words).unwrap()).into_bytes()).collect();
        let at = random.usize(..bytes.len());
        bytes[at] = random.u8(..128);
        let mut client = node.resp();
        client.send(bytes).0.get_ref().shutdown(std::net::Shutdown::Write).unwrap();
        for id in client.rest().lines().filter_map(|line| line.strip_prefix(':')?.parse().ok()) {
            assert!(std::mem::replace(&mut highest, id) < id);
        }
    }
    assert!(highest > 100);
}
