//! The MCP server: against the same queries in this process, against the reference filesystem
//! server, and under load.

use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use transom::{Request, Workspace};
use transom_tests::mcp::{HttpServer, StdioServer, command};
use transom_tests::{project_dir, target_dir};

use crate::peers::wait_until_idle;
use crate::timing::{header, median_ms, row};

const GLOB: &str = "**/*.rs";
const CLIENTS: usize = 32;
const SAMPLES: u64 = 10;
const SAMPLE_TIME: Duration = Duration::from_secs(30);

fn small_queries() -> [(&'static str, Value); 4] {
    [
        ("read", json!({ "path": "Makefile", "limit": 20 })),
        ("ls", json!({ "path": "init" })),
        ("glob", json!({ "pattern": "init/*.c" })),
        ("grep", json!({ "pattern": "start_kernel", "path": "init", "output_mode": "content" })),
    ]
}

pub(crate) fn run(tree: &Path) {
    header(&["", "ms"]);
    row(
        "From starting the server to the end of its handshake",
        &[median_ms(|| StdioServer::spawn(&mut command(tree, &[])))],
    );

    let mut server = StdioServer::spawn(&mut command(tree, &[]));
    let workspace = Workspace::builder(tree).index(true).open().unwrap();
    workspace.wait_for_index();
    wait_until_idle(server.process.0.id());
    header(&["Small query", "in process, ms", "over stdio, ms", "ms more"]);
    for (tool, arguments) in small_queries() {
        let request = Request::from_json(tool, arguments.as_object().unwrap().clone()).unwrap();
        let near = median_ms(|| workspace.answer(&request).unwrap());
        let far = median_ms(|| server.call(tool, arguments.clone()).unwrap());
        row(tool, &[near, far, far - near]);
    }

    let mut glob = || server.call("glob", json!({ "pattern": GLOB, "limit": 0 })).unwrap();
    let (found, ours) = (glob(), median_ms(glob));
    let mut reference = reference_server(tree);
    let started = Instant::now();
    let expected = reference.call("search_files", json!({ "path": tree, "pattern": GLOB })).unwrap();
    let theirs = started.elapsed().as_secs_f64() * 1e3;
    assert_eq!(found.lines().filter(|line| !line.starts_with('[')).count(), expected.lines().count());
    header(&["", "reference server, ms", "transom, ms", "times as fast"]);
    row(&format!("Glob `{GLOB}`"), &[theirs, ours, theirs / ours]);
}

fn reference_server(tree: &Path) -> StdioServer {
    assert!(
        Command::new(project_dir().join(".ci/parts/mcp.sh"))
            .arg("install")
            .stdout(Stdio::null())
            .status()
            .unwrap()
            .success()
    );
    let program = target_dir().join("tools/mcp/node_modules/.bin/mcp-server-filesystem");
    StdioServer::spawn(Command::new(program).arg(tree).stderr(Stdio::null()))
}

pub(crate) fn load(tree: &Path) {
    let server = HttpServer::start(tree, &[]);
    let mut first = server.connect();
    while {
        first.send("GET /health", "");
        first.receive().json()["index"] == "building"
    } {
        std::thread::sleep(Duration::from_millis(50));
    }
    let larger = [
        ("glob", json!({ "pattern": GLOB })),
        ("grep", json!({ "pattern": "spin_lock_irqsave", "output_mode": "content" })),
        ("run", json!({ "code": "print(len(grep('PM_RESUME')))" })),
    ];
    let calls = small_queries().into_iter().chain(larger);
    let calls: Vec<_> =
        calls.map(|(tool, fields)| (tool, first.call(tool, fields.clone()).unwrap(), fields)).collect();
    let (answered, wrong) = (AtomicU64::new(0), AtomicU64::new(0));
    let end = Instant::now() + SAMPLE_TIME * SAMPLES as u32;
    header(&[&format!("{CLIENTS} clients"), "calls a second", "anonymous memory, MB"]);
    row("before", &[f64::NAN, own_mb(&server)]);
    std::thread::scope(|scope| {
        for client in 0..CLIENTS {
            let (mut connection, calls, answered, wrong) = (server.connect(), &calls, &answered, &wrong);
            scope.spawn(move || {
                for (tool, want, fields) in
                    calls.iter().cycle().skip(client).take_while(|_| Instant::now() < end)
                {
                    let got = connection.call(tool, fields.clone());
                    let is_right = got.as_ref() == Ok(want);
                    if !is_right {
                        eprintln!("{tool}: {:.300}", format!("{got:?}"));
                    }
                    if is_right { answered } else { wrong }.fetch_add(1, Relaxed);
                }
            });
        }
        for sample in 1..=SAMPLES {
            std::thread::sleep(SAMPLE_TIME);
            let rate = answered.swap(0, Relaxed) as f64 / SAMPLE_TIME.as_secs_f64();
            row(&format!("at {} s", sample * SAMPLE_TIME.as_secs()), &[rate, own_mb(&server)]);
        }
    });
    println!("\nErrors and wrong answers: {}", wrong.into_inner());
}

/// Without mapped files, since an interpreter's one snapshot counts once for each run under way.
fn own_mb(server: &HttpServer) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", server.process.0.id())).unwrap();
    let kib = status.lines().find_map(|line| line.strip_prefix("RssAnon:")?.strip_suffix("kB"));
    kib.unwrap().trim().parse::<f64>().unwrap() * 1024.0 / 1e6
}
