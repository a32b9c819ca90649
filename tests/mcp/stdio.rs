//! The server as a client's child process.

use std::io::Write;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use transom_tests::Tree;
use transom_tests::mcp::{StdioServer, cancellation, command, initialize, request, tool_call};

use crate::{Log, eventually, spin};

fn spinning(runs: u64) -> (StdioServer, Log, Tree) {
    let (tree, log) = (Tree::new(json!({ "a": "" })), Log::new());
    let mut server =
        StdioServer::spawn(&mut command(tree.path(), &["--audit", &log.path, "--timeout", "1h"]));
    (1..=runs).for_each(|id| server.send(tool_call(id, "run", spin())));
    log.await_spinning(runs as usize);
    (server, log, tree)
}

#[test]
fn calls_run_side_by_side_and_a_cancellation_stops_one() {
    let (mut server, log, _tree) = spinning(3);
    assert_eq!(server.call("glob", json!({ "pattern": "*" })).unwrap(), "a\n");
    server.send(cancellation(2));
    assert_eq!(log.await_outcomes(1), ["cancelled"]);
    // A cancelled call gets no response, so the ping's is next.
    assert_eq!(server.ask(&request(9, "ping", json!({})))["result"], json!({}));
}

#[test]
fn it_exits_with_its_client_and_logs_the_run_that_it_stopped() {
    let (mut server, log, _tree) = spinning(1);
    drop(server.process.0.stdin.take());
    assert!(eventually(|| server.process.0.try_wait().unwrap()).success());
    assert_eq!(log.await_outcomes(1), ["cancelled"]);
}

#[test]
fn it_exits_on_sigterm() {
    let (mut server, log, _tree) = spinning(1);
    kill_process(Pid::from_child(&server.process.0), Signal::TERM).unwrap();
    assert!(eventually(|| server.process.0.try_wait().unwrap()).success());
    assert_eq!(log.await_outcomes(1), ["cancelled"]);
}

#[test]
fn piped_requests_are_answered_and_diagnostics_stay_off_stdout() {
    let tree = Tree::new(json!({ "a": "" }));
    let mut command = command(tree.path(), &["--hide", "/absent", "--tools", "glob"]);
    command.env("TRANSOM_LOG", "trace").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut server = command.spawn().unwrap();
    let glob = tool_call(1, "glob", json!({ "pattern": "*" }));
    write!(server.stdin.take().unwrap(), "{}\r\n{glob}\r\n", initialize()).unwrap();
    let output = server.wait_with_output().unwrap();
    let lines = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<serde_json::Value>();
    assert_eq!(lines.map(|line| line.unwrap()["id"].clone()).collect::<Vec<_>>(), [0, 1]);
    assert!(String::from_utf8_lossy(&output.stderr).contains("`/absent` does not exist"));
    assert!(output.status.success());
}

#[test]
fn a_bad_line_does_not_end_the_session() {
    let tree = Tree::new(json!({ "a": "" }));
    let mut server = StdioServer::spawn(&mut command(tree.path(), &["--tools", "glob"]));
    server.send("not json");
    assert_eq!(server.ask(&request(1, "no/such", json!({})))["error"]["code"], -32601);
    let huge = tool_call(2, "glob", json!({ "pattern": "*".repeat(17 << 20) }));
    assert_eq!(server.ask(&huge)["error"]["code"], -32600);
    let wide = tool_call(3, "glob", json!({ "pattern": "*", "exclude": vec![0; 100_001] }));
    assert!(server.ask(&wide)["error"]["message"].as_str().unwrap().contains("100000 values"));
    assert_eq!(server.call("glob", json!({ "pattern": "*" })).unwrap(), "a\n");
}
