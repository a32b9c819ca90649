//! The server's peak memory under loads that `total_memory` must bound, and how soon a small read
//! is answered behind a flood of heavy searches.

use std::path::Path;
use std::time::Instant;

use serde_json::json;
use transom_tests::loads::{BoundedServer, wide_directory};
use transom_tests::mcp::{HttpServer, StdioServer, command, text, tool_call};

use crate::timing::{header, row};

pub(crate) fn run(tree: &Path) {
    header(&["Load", "total_memory, MiB", "Peak resident, MiB", "Calls answered", "Seconds"]);
    let measure = |label, root: &Path, total, flags: &[&str], load: &dyn Fn(&mut BoundedServer) -> Vec<_>| {
        let (mut server, started) = (BoundedServer::start(root, total, flags), Instant::now());
        let answered = load(&mut server).into_iter().filter(Result::is_ok).count();
        row(label, &[total as f64, server.peak_mib(), answered as f64, started.elapsed().as_secs_f64()]);
    };
    for total in [512, 1024] {
        measure("16 repls of 200 MiB", tree, total, &["--no-index"], &|server| server.fill_repls(16, 200));
    }
    let wide = wide_directory(300_000, 24);
    let list = |server: &mut BoundedServer| server.flood("ls", vec![json!({}); 128]);
    for total in [128, 256] {
        measure("128 `ls` of 300,000 entries", wide.path(), total, &["--no-index"], &list);
    }
    measure("The same with an index", wide.path(), 256, &[], &list);
}

pub(crate) fn small_read(tree: &Path) {
    let grep = |id| tool_call(id, "grep", json!({ "pattern": r"\w+\s+\w+\d{9}" }));
    let (read, flags) = (json!({ "path": "Makefile", "limit": 20 }), ["--no-index", "--tools", "grep,read"]);
    header(&["A small read behind 600 heavy greps", "ms"]);

    let mut server = StdioServer::spawn(&mut command(tree, &flags));
    (1..=600).for_each(|id| server.send(grep(id)));
    let started = Instant::now();
    server.send(tool_call(601, "read", read.clone()));
    text(&std::iter::repeat_with(|| server.receive()).find(|response| response["id"] == 601).unwrap())
        .unwrap();
    row("stdio", &[started.elapsed().as_secs_f64() * 1e3]);
    drop(server);

    let server = HttpServer::start(tree, &flags);
    let mut connections: Vec<_> = (0..600).map(|_| server.connect()).collect();
    connections.iter_mut().for_each(|connection| connection.send("POST /mcp", grep(1)));
    let started = Instant::now();
    server.connect().call("read", read).unwrap();
    row("HTTP", &[started.elapsed().as_secs_f64() * 1e3]);
}
