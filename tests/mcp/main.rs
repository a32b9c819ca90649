//! The MCP server, on the wire. The official clients and the conformance suite are in `clients`.

mod answers;
mod http;
mod load;
mod manual;
mod stdio;
mod tools;

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use transom_tests::Tree;
use transom_tests::mcp::{StdioServer, command};

const PATIENCE: Duration = Duration::from_secs(120);

/// A script that the audit log shows to have begun, and that never ends.
fn spin() -> Value {
    json!({ "code": "glob('begun')\nwhile True: pass" })
}

fn serve(files: Value, flags: &[&str]) -> (StdioServer, Tree) {
    let tree = Tree::new(files);
    (StdioServer::spawn(&mut command(tree.path(), flags)), tree)
}

fn eventually<T>(mut look: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(started.elapsed() < PATIENCE, "it never happened");
        std::thread::sleep(Duration::from_millis(5));
    }
}

fn cursor(text: &str) -> Option<&str> {
    text.lines().find_map(|line| {
        line.strip_prefix("[Showing results with pagination = ")?.split_once("cursor: ")?.1.strip_suffix(']')
    })
}

/// An audit log, by which a test sees what the server's runs are doing.
struct Log {
    path: String,
    _dir: Tree,
}

impl Log {
    fn new() -> Self {
        let dir = Tree::new(json!({}));
        Self { path: dir.join("audit.jsonl").display().to_string(), _dir: dir }
    }

    fn lines(&self) -> Vec<Value> {
        let text = std::fs::read_to_string(&self.path).unwrap();
        text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    fn await_spinning(&self, runs: usize) {
        let begun = || self.lines().iter().filter(|line| line["request"]["pattern"] == "begun").count();
        eventually(|| (begun() >= runs).then_some(()));
    }

    fn await_outcomes(&self, runs: usize) -> Vec<Value> {
        let ended = || self.lines().into_iter().filter(|line| line["request"]["op"] == "run");
        eventually(|| {
            (ended().count() >= runs).then(|| ended().map(|line| line["outcome"].clone()).collect())
        })
    }
}
