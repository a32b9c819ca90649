//! The server for platforms.

use std::net::TcpStream;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use transom_tests::Tree;
use transom_tests::mcp::{
    Connection, HttpServer, TOKEN, cancellation, command, initialize, request, text, tool_call,
};

use crate::{Log, cursor, eventually, spin};

fn serve(flags: &[&str]) -> (HttpServer, Log, Tree) {
    let (tree, log) = (Tree::new(json!({ "a": "" })), Log::new());
    (HttpServer::start(tree.path(), &[flags, &["--audit", &log.path, "--timeout", "1h"]].concat()), log, tree)
}

fn glob() -> Value {
    tool_call(1, "glob", json!({ "pattern": "*" }))
}

/// Two connections of one client.
fn client(server: &HttpServer) -> [Connection; 2] {
    let handshake = server.connect().post(initialize());
    [(); 2].map(|()| server.connect().with("mcp-session-id", handshake.header("mcp-session-id").unwrap()))
}

#[test]
fn it_does_not_start_without_a_usable_token() {
    let tree = Tree::new(json!({ "empty": "\n" }));
    let empty = tree.join("empty").display().to_string();
    for (flags, token, says) in [
        (&[][..], None, "needs a bearer token"),
        (&[], Some("short"), "16 to 4096 ASCII characters"),
        (&["--token-file", &empty], Some(TOKEN), "16 to 4096 ASCII characters"),
        (&["--token-file", &format!("{empty}-not")], Some(TOKEN), "cannot be read"),
        (&["--token", TOKEN], None, "unexpected argument"),
    ] {
        let mut command = command(tree.path(), flags);
        let output =
            command.args(["--http", "0"]).envs(token.map(|token| ("TRANSOM_TOKEN", token))).output().unwrap();
        assert!(
            !output.status.success() && String::from_utf8_lossy(&output.stderr).contains(says),
            "{output:?}"
        );
    }
}

#[test]
fn a_token_file_wins_and_is_hidden() {
    let tree = Tree::new(json!({ "a": "", "token": "\u{feff}the-token-in-the-file\r\n" }));
    let server = HttpServer::start(tree.path(), &["--token-file", tree.join("token").to_str().unwrap()]);
    assert_eq!(server.connect().post(glob()).status, 401);
    let mut connection = server.connect().with("authorization", "bearer the-token-in-the-file");
    assert_eq!(connection.call("glob", json!({ "pattern": "*" })).unwrap(), "a\n");
}

#[test]
fn token_host_and_origin_are_checked_before_any_work() {
    let (server, log, _tree) = serve(&["--allow-host", "search.test", "--allow-origin", "https://app.test"]);
    assert!(server.address.ip().is_loopback());
    let refusals = [
        ("authorization", "", 401, "token"),
        ("authorization", &format!("Bearer {}", &TOKEN[1..]), 401, "token"),
        ("authorization", &format!("Basic {TOKEN}"), 401, "token"),
        ("host", "other.test", 403, "Host"),
        ("origin", "https://other.test", 403, "Origin"),
        ("origin", "https://app.test:8443", 403, "Origin"),
        ("origin", "null", 403, "Origin"),
    ];
    for (header, value, status, says) in refusals {
        let response = server.connect().with(header, value).post(glob());
        assert!(response.status == status && response.body.contains(says), "{value}: {response:?}");
        assert_eq!(response.header("www-authenticate").is_some(), status == 401);
    }
    assert!(log.lines().is_empty());
    for (header, value) in
        [("host", "search.test:443"), ("host", "localhost"), ("origin", "https://app.test")]
    {
        assert_eq!(text(&server.connect().with(header, value).post(glob()).json()).unwrap(), "a\n");
    }
}

#[test]
fn only_health_needs_no_token() {
    let (server, _log, _tree) = serve(&["--no-index"]);
    let mut connection = server.connect().with("authorization", "");
    connection.send("GET /health", "");
    assert_eq!(connection.receive().json(), json!({ "status": "ok", "index": "off" }));
    for target in ["GET /mcp", "DELETE /mcp", "POST /health", "GET /"] {
        connection.send(target, "");
        assert_eq!(connection.receive().status, 401);
    }
}

#[test]
fn a_large_body_is_refused_however_it_is_framed() {
    let (server, _log, _tree) = serve(&["--max-body", "300KB"]);
    let chunked = format!("{:x}\r\n{}\r\n0\r\n\r\n", 300_001, " ".repeat(300_001));
    for (response, says) in [
        (server.connect().with("content-length", "300001").post(""), "300000 bytes"),
        (server.connect().with("transfer-encoding", "chunked").post(chunked), "300000 bytes"),
        (server.connect().post(json!(vec![0; 110_000])), "100000 values"),
    ] {
        assert!(response.status == 413 && response.body.contains(says), "{response:?}");
    }
    assert_eq!(server.connect().post(glob().to_string() + &" ".repeat(299_000)).status, 200);
    assert_eq!(server.connect().post("{").status / 100, 4);
}

#[test]
fn a_full_server_says_to_retry_and_still_takes_a_cancellation() {
    let (server, log, _tree) = serve(&["--max-requests", "2"]);
    let ([mut first, mut first_again], [mut second, _]) = (client(&server), client(&server));
    first.send("POST /mcp", tool_call(7, "run", spin()));
    second.send("POST /mcp", tool_call(7, "run", spin()));
    log.await_spinning(2);
    let refused = server.connect().post(glob());
    assert_eq!((refused.status, refused.header("retry-after")), (503, Some("1")));

    assert_eq!(first_again.post(cancellation(7)).status, 202);
    assert_eq!(first.receive().status, 202);
    assert_eq!(text(&server.connect().post(glob()).json()).unwrap(), "a\n");
    // The other client's call has the same number, and goes on until that client hangs up.
    assert_eq!(log.await_outcomes(1), ["cancelled"]);
    drop(second);
    assert_eq!(log.await_outcomes(2), ["cancelled", "cancelled"]);
}

#[test]
fn repl_is_neither_offered_nor_taken() {
    let (server, _log, _tree) = serve(&[]);
    let tools = server.connect().post(request(1, "tools/list", json!({}))).body;
    assert!(tools.contains("timeout_ms") && !tools.contains("\"repl\""));
    let why = server.connect().call("run", json!({ "code": "1", "repl": "r" })).unwrap_err();
    assert!(why.contains("invalid \"repl\": this server keeps no variables"), "{why}");
}

#[test]
fn sigterm_finishes_the_requests_under_way_and_takes_no_more() {
    let (mut server, log, tree) = serve(&[]);
    let (mut busy, mut idle) = (server.connect(), server.connect());
    assert_eq!(idle.post(glob()).status, 200);
    let code = "import time\nglob('begun')\nwhile not glob('go'): time.sleep(0.01)\nprint('done')";
    busy.send("POST /mcp", tool_call(1, "run", json!({ "code": code })));
    log.await_spinning(1);
    kill_process(Pid::from_child(&server.process.0), Signal::TERM).unwrap();
    eventually(|| TcpStream::connect(server.address).err());
    tree.write(&json!({ "go": "" }));
    assert_eq!(text(&busy.receive().json()).unwrap(), "done\n");
    assert!(eventually(|| server.process.0.try_wait().unwrap()).success());
}

#[test]
fn a_client_can_alternate_between_replicas() {
    let files = (0..25).map(|n| (format!("d{}/f{n}", n % 4), "x\nx\n")).collect::<Value>();
    let trees = [Tree::new(files.clone()), Tree::new(files)];
    let replicas =
        [HttpServer::start(trees[0].path(), &[]), HttpServer::start(trees[1].path(), &["--no-index"])];
    let handshake = replicas[0].connect().post(initialize());
    let label = handshake.header("mcp-session-id").unwrap();
    let mut connections = replicas.each_ref().map(|replica| replica.connect().with("mcp-session-id", label));
    for (tool, mut query, pages) in [
        ("glob", json!({ "pattern": "*", "limit": 7 }), 4),
        ("grep", json!({ "pattern": "x", "output_mode": "content", "limit": 7 }), 8),
        ("ls", json!({ "depth": 2, "limit": 7 }), 5),
    ] {
        for turn in 1..=pages {
            let answers = connections.each_mut().map(|replica| replica.call(tool, query.clone()).unwrap());
            // A busy replica may leave the total out.
            let rows = |answer: &str| answer.split("[Showing").next().map(str::to_owned);
            assert_eq!((rows(&answers[0]), cursor(&answers[0])), (rows(&answers[1]), cursor(&answers[1])));
            query["cursor"] = json!(cursor(&answers[turn % 2]));
            assert_eq!(query["cursor"].is_null(), turn == pages);
        }
    }
}

#[test]
fn health_gives_the_indexs_coverage_only_with_the_token() {
    let tree = Tree::new(json!({ "a": "x", "d/b": "y" }));
    let server = HttpServer::start(tree.path(), &["--tools", "glob"]);
    let health = |mut connection: Connection| {
        connection.send("GET /health", "");
        connection.receive().json()
    };
    let ready = crate::eventually(|| Some(health(server.connect())).filter(|now| now["index"] == "ready"));
    assert_eq!((&ready["coverage"]["directories"], &ready["coverage"]["indexed"]), (&json!(2), &json!(2)));
    assert_eq!(
        health(server.connect().with("authorization", "")),
        json!({ "status": "ok", "index": "ready" })
    );
}
