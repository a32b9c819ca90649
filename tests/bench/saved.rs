//! The ways in that have no change events or no warm process: one command, `--portable`, a run and a restart.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::json;
use transom_tests::{Host, Tree, transom};

use crate::peers::{memory_mb, output, rg, rg_ms, workspace};
use crate::queries::Query;
use crate::timing::{geometric_mean, header, median_ms, row};

const GREPS: [&str; 5] = [
    "tcp_v4_syn_recv_sock",
    "zqxjk_absent_name",
    "(?i)use-after-free",
    r"struct\s+\w+_ops\s+\w+_fops",
    "spin_lock_irqsave",
];
const SCRIPT_GREPS: usize = 60;

fn command(name: &str, tree: &Path, cache: &Path) -> Command {
    let mut command = transom();
    command.env("TRANSOM_CACHE_DIR", cache).args([name, "--allow", "*", "--root"]).arg(tree);
    command
}

fn once_ms(work: impl FnOnce()) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64() * 1e3
}

fn ready_server(tree: &Path, cache: &Path) -> Host {
    let mut host = Host::spawn(&mut command("call", tree, cache));
    while host.ask(&json!({ "op": "status" }))[1]["index"] == "building" {
        std::thread::sleep(Duration::from_millis(2));
    }
    host
}

/// One command from a saved index, and an index in memory that goes by `stat`.
pub(crate) fn by_stat(tree: &Path) {
    let cache = Tree::new(json!({}));
    output(&mut command("index", tree, cache.path()));
    let portable = workspace(tree).portable(true).index(true).open().unwrap();
    portable.wait_for_index();
    header(&[
        "",
        "ripgrep, ms",
        "one command, ms",
        "`--portable`, ms",
        "command, × ripgrep",
        "`--portable`, × ripgrep",
    ]);
    let ratios = GREPS.map(|pattern| {
        let query = Query::grep(pattern);
        let rows = query.checked_rows(&portable, tree);
        let one_command = |flags: &[&str]| {
            let mut grep = command("grep", tree, cache.path());
            output(grep.args(["--output-mode", "content", "--limit", "0", pattern]).args(flags))
        };
        let answer: serde_json::Value = serde_json::from_slice(&one_command(&["--json"])).unwrap();
        assert_eq!(answer["matches"].as_array().map_or(0, Vec::len), rows);
        let theirs = rg_ms(tree, &query.rg_args());
        let ours = [median_ms(|| one_command(&[])), median_ms(|| query.pages(&portable))];
        row(&query.label(), &[theirs, ours[0], ours[1], theirs / ours[0], theirs / ours[1]]);
        ours.map(|ours| theirs / ours)
    });
    let [command, portable] = [0, 1].map(|at| geometric_mean(ratios.iter().map(|pair| pair[at])));
    row("Geometric mean", &[f64::NAN, f64::NAN, f64::NAN, command, portable]);
}

/// A server's first start and its next.
pub(crate) fn restart(tree: &Path) {
    let (cache, scan) = (Tree::new(json!({})), rg_ms(tree, &[GREPS[1]]));
    header(&["Until `ready`", "ms", "ripgrep scans", "private memory, MB"]);
    let report = |label, ms: f64, mut server: Host| {
        GREPS.iter().for_each(|pattern| {
            assert_eq!(server.ask(&json!({ "op": "grep", "pattern": pattern }))[0], true)
        });
        row(label, &[ms, ms / scan, memory_mb(server.child.id(), "RssAnon")]);
    };
    let started = Instant::now();
    let first = ready_server(tree, cache.path());
    report("A server's first start", started.elapsed().as_secs_f64() * 1e3, first);
    report("A restart", median_ms(|| ready_server(tree, cache.path())), ready_server(tree, cache.path()));
}

/// A script that greps for many of the tree's own names, with no flag.
pub(crate) fn script(tree: &Path) {
    let names = output(rg(tree).args([
        "--no-filename",
        "--only-matching",
        "--max-count=1",
        r"\b[a-z]+_[a-z_]{12,}\b",
    ]));
    let mut names: Vec<_> = str::from_utf8(&names).unwrap().lines().collect();
    names.sort_unstable();
    names.dedup();
    let names = fastrand::Rng::with_seed(1).choose_multiple(names, SCRIPT_GREPS);
    let mut expected = String::new();
    let theirs = once_ms(|| {
        let count = |name| {
            output(rg(tree).args(["--files-with-matches", name])).split(|&byte| byte == b'\n').count() - 1
        };
        expected = names.iter().map(|&name| format!("{}\n", count(name))).collect();
    });
    let cache = Tree::new(json!({}));
    let run = |code: &str| output(command("run", tree, cache.path()).args(["--timeout", "10m", "-c", code]));
    // The interpreter is compiled off the clock.
    run("pass");
    let code =
        format!("for name in {names:?}: print(len(grep(name, output_mode='files_with_matches', limit=0)))");
    header(&[&format!("{} greps in a script", names.len()), "ripgrep, ms", "transom, ms", "× ripgrep"]);
    for label in ["With no saved index", "With the one that the first run saved"] {
        let ours = once_ms(|| assert_eq!(String::from_utf8(run(&code)).unwrap(), expected));
        row(label, &[theirs, ours, theirs / ours]);
    }
}
