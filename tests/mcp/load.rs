//! The server under more calls, connections or memory than it has room for.

use std::process::Command;

use serde_json::{Value, json};
use transom_tests::Tree;
use transom_tests::mcp::{HttpServer, StdioServer, command, text, tool_call};

use crate::{Log, spin};

const FLAGS: [&str; 3] = ["--no-index", "--tools", "grep,read"];

/// Searching `large` for [`heavy_grep`]'s pattern takes seconds.
fn tree() -> Tree {
    let line = "the quick brown fox jumps over the lazy dog, éé again and again\n";
    Tree::new(json!({ "small": "hello\n", "large": { "join": [[line, 500_000]] } }))
}

fn heavy_grep(id: u64) -> Value {
    tool_call(id, "grep", json!({ "pattern": r"(\w+\b\W*){12}\d", "multiline": true }))
}

#[cfg(target_os = "linux")]
fn threads(server: &transom_tests::mcp::Process) -> usize {
    std::fs::read_dir(format!("/proc/{}/task", server.0.id())).unwrap().count()
}

#[test]
fn a_small_read_passes_600_heavy_greps_that_have_few_threads() {
    let tree = tree();
    let mut server = StdioServer::spawn(&mut command(tree.path(), &FLAGS));
    (1..=600).for_each(|id| server.send(heavy_grep(id)));
    server.send(tool_call(601, "read", json!({ "path": "small" })));
    let responses = std::iter::repeat_with(|| server.receive());
    let (greps_before, read) = responses.enumerate().find(|(_, response)| response["id"] == 601).unwrap();
    assert_eq!(text(&read).unwrap(), "1\thello\n");
    assert!(greps_before < 16, "{greps_before}");
    #[cfg(target_os = "linux")]
    assert!(threads(&server.process) < 32 + 4 * std::thread::available_parallelism().unwrap().get());
}

#[test]
fn over_http_a_small_read_passes_the_greps_that_fill_the_server() {
    let tree = tree();
    let server = HttpServer::start(tree.path(), &FLAGS);
    let flood = (1..=300).map(|id| {
        let mut connection = server.connect();
        connection.send("POST /mcp", heavy_grep(id));
        connection
    });
    let mut flood: Vec<_> = flood.collect();
    assert_eq!(flood.last_mut().unwrap().receive().status, 503);
    assert_eq!(server.connect().call("read", json!({ "path": "small" })).unwrap(), "1\thello\n");
}

#[test]
fn waiting_for_a_thread_counts_toward_the_deadline() {
    let (tree, log) = (tree(), Log::new());
    let flags = [&FLAGS[..], &["--timeout", "300ms", "--audit", &log.path]].concat();
    let mut server = StdioServer::spawn(&mut command(tree.path(), &flags));
    (1..=600).for_each(|id| server.send(heavy_grep(id)));
    let errors: Vec<_> = (0..600).map(|_| text(&server.receive()).unwrap_err()).collect();
    assert!(errors.iter().all(|error| error.starts_with("timed-out")));
    assert!(errors.iter().any(|error| error.contains("it waited all of its 300ms")));
    assert_eq!(log.lines().iter().filter(|line| line["outcome"] == "timed-out").count(), 600);
}

#[test]
fn a_run_that_waits_for_a_thread_keeps_its_own_shorter_deadline() {
    let (tree, log) = (Tree::new(json!({ "limits.toml": "[limits]\nconcurrency = 1\n" })), Log::new());
    let config = tree.join("limits.toml");
    let flags = ["--config", config.to_str().unwrap(), "--timeout", "1h", "--audit", &log.path];
    let mut server = StdioServer::spawn(&mut command(tree.path(), &flags));
    (1..=20).for_each(|id| server.send(tool_call(id, "run", spin())));
    log.await_spinning(1);
    let error = server.call("run", json!({ "code": "1", "timeout_ms": 50 })).unwrap_err();
    assert!(error.contains("it waited all of its 50ms"), "{error}");
}

#[test]
fn idle_connections_take_neither_a_querys_descriptors_nor_a_clients_place() {
    let tree = Tree::new(json!({ "a/b/c/d/found": "needle\n" }));
    let transom = command(tree.path(), &FLAGS);
    let mut limited = Command::new("bash");
    limited
        .args(["-c", "ulimit -n 80; exec \"$@\"", "-"])
        .arg(transom.get_program())
        .args(transom.get_args());
    let server = HttpServer::spawn(&mut limited);
    let (mut client, grep) = (server.connect(), json!({ "pattern": "needle" }));
    assert_eq!(client.call("grep", grep.clone()).unwrap(), "a/b/c/d/found\n");
    let _idle: Vec<_> = (0..100).map(|_| server.connect()).collect();
    assert_eq!(client.call("grep", grep.clone()).unwrap(), "a/b/c/d/found\n");
    assert_eq!(server.connect().call("grep", grep).unwrap(), "a/b/c/d/found\n");
}

#[test]
fn total_memory_is_a_flag_and_a_setting() {
    let tree = Tree::new(json!({ "limits.toml": "[limits]\ntotal_memory = '100MiB'\n" }));
    let config = tree.join("limits.toml");
    for (flags, bytes) in [(vec![], 100 << 20), (vec!["--total-memory", "90MiB"], 90 << 20)] {
        let flags = [&["--config", config.to_str().unwrap()], &flags[..]].concat();
        let mut server = StdioServer::spawn(&mut command(tree.path(), &flags));
        let error = server.call("run", json!({ "code": "bytearray(120 << 20)" })).unwrap_err();
        assert!(error.contains(&format!("{bytes} bytes of total memory")), "{error}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn many_large_repls_stay_within_total_memory() {
    let tree = Tree::new(json!({}));
    let mut server = transom_tests::loads::BoundedServer::start(tree.path(), 320, &[]);
    assert_eq!(server.fill_repls(16, 60), vec![Ok("60\n".into()); 16]);
    assert!(server.peak_mib() < 320.0 * 1.2, "{}", server.peak_mib());
}

#[test]
#[cfg(target_os = "linux")]
fn many_listings_of_a_wide_directory_stay_within_total_memory() {
    use transom_tests::loads::{BoundedServer, wide_directory};
    let tree = wide_directory(40_000, 240);
    let mut server = BoundedServer::start(tree.path(), 64, &["--no-index", "--tools", "ls"]);
    // An unoptimised program's own code is a large part of so small a total.
    let at_rest = server.peak_mib();
    let listings = server.flood("ls", vec![json!({ "limit": 1 }); 32]);
    assert!(listings.iter().all(|listing| listing.is_ok() && *listing == listings[0]), "{listings:?}");
    assert!(server.peak_mib() - at_rest < 64.0 * 1.2, "{at_rest} to {}", server.peak_mib());
}
