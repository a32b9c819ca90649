//! Loads that would take an unbounded server's memory, for the tests and, larger, for the benchmark.

use std::path::Path;

use serde_json::{Value, json};

use crate::Tree;
use crate::mcp::{StdioServer, command, text, tool_call};

/// An MCP server that runs two guests at once, under a `total_memory`.
pub struct BoundedServer {
    server: StdioServer,
    _config: Tree,
}

impl BoundedServer {
    /// Starts one. Its time limit is long, so that waiting never fails a call.
    pub fn start(root: &Path, total_mib: usize, flags: &[&str]) -> Self {
        let limits = format!("[limits]\nconcurrency = 2\ntimeout = '10m'\ntotal_memory = '{total_mib}MiB'\n");
        let config = Tree::new(json!({ "limits.toml": limits }));
        let server = StdioServer::spawn(command(root, flags).arg("--config").arg(config.join("limits.toml")));
        Self { server, _config: config }
    }

    /// Sends all the calls at once, and gives their texts as they come.
    pub fn flood(
        &mut self,
        tool: &str,
        calls: impl IntoIterator<Item = Value>,
    ) -> Vec<Result<String, String>> {
        let sent =
            (1..).zip(calls).map(|(id, arguments)| self.server.send(tool_call(id, tool, arguments))).count();
        (0..sent).map(|_| text(&self.server.receive())).collect()
    }

    /// Starts `count` repls at once, each of which fills `mib` and prints that number.
    pub fn fill_repls(&mut self, count: usize, mib: usize) -> Vec<Result<String, String>> {
        let code = format!("x = b'x' * ({mib} << 20); len(x) >> 20");
        self.flood("run", (0..count).map(|name| json!({ "code": code, "repl": name.to_string() })))
    }

    /// The most that it has had resident, in MiB. Only Linux says.
    pub fn peak_mib(&self) -> f64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.server.process.0.id())).unwrap();
        let kib = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
        kib.unwrap().trim().parse::<f64>().unwrap() / 1024.0
    }
}

/// A directory of `entries` empty files, whose names have `name_bytes` each.
pub fn wide_directory(entries: usize, name_bytes: usize) -> Tree {
    let tree = Tree::new(json!({}));
    (0..entries).for_each(|number| std::fs::write(tree.join(format!("{number:0name_bytes$}")), "").unwrap());
    tree
}
