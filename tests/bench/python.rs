//! Python scripts: how soon one starts, and how fast rows reach it.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::json;
use transom::{Language, Report, Run, Sandbox, Workspace};
use transom_tests::{sandbox, target_dir, transom};

use crate::routes::{Guests, InGuest};
use crate::timing::{header, median_ms, row};

const MONTY: &str = "pydantic-monty==1.7.0";
/// Between an agent's runs there is at least this long.
const PAUSE: Duration = Duration::from_millis(10);

const RECURSE: &str = "
import os
def walk(directory, rows):
    for entry in os.scandir(directory):
        if entry.is_dir(follow_symlinks=False):
            if entry.name != '.git':
                walk(entry.path, rows)
        else:
            rows.append(ROW)
    return rows
len(walk('.', []))";

const OS_WALK: &str = "
import os
paths = []
for directory, below, files in os.walk('.'):
    below[:] = [name for name in below if name != '.git']
    paths += [os.path.join(directory, name) for name in files]
";

fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().into()
}

fn printed(report: Report) -> String {
    assert!(report.succeeded(), "{}", report.stderr_text());
    report.stdout_text().trim().into()
}

pub(crate) fn script(sandbox: &Sandbox, workspace: &Workspace, source: &str) -> String {
    printed(sandbox.block_on(sandbox.script(workspace, Language::Python, source, Run::new())).unwrap())
}

/// A Python that can import pydantic-monty.
fn with_monty(python: &str) -> Command {
    let tools = target_dir().join("tools").join(MONTY);
    if !tools.exists() {
        output(Command::new(python).args(["-m", "pip", "install", "--quiet", MONTY, "--target"]).arg(&tools));
    }
    let mut monty = Command::new(python);
    let inherited = std::env::var_os("PYTHONPATH");
    let path = [tools.clone()].into_iter().chain(inherited.iter().flat_map(std::env::split_paths));
    monty.env("PYTHONPATH", std::env::join_paths(path).unwrap()).env("MONTY_BIN", tools.join("bin/monty"));
    monty
}

fn monty_ms(python: &str, pause: Duration) -> f64 {
    let pause = pause.as_secs_f64().to_string();
    output(with_monty(python).args(["-c", include_str!("monty.py"), &pause])).parse().unwrap()
}

/// `python3` must be able to import the package.
pub(crate) fn functions(_tree: &Path) {
    let printed = output(with_monty(&native_python()).args(["-c", include_str!("functions.py")]));
    header(&["One call", "transom, µs", "pydantic-monty, µs", "times as long"]);
    for line in printed.lines() {
        let [label, ours, peer] = line.split('\t').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let [ours, peer] = [ours, peer].map(|figure| figure.parse::<f64>().unwrap());
        row(label, &[ours, peer, ours / peer]);
    }
}

/// The program itself, since a version manager's shim takes several times as long.
fn native_python() -> String {
    output(Command::new("python3").args(["-c", "import sys; print(sys.executable)"]))
}

/// `python3` should be CPython 3.14, as the sandbox's is.
pub(crate) fn compute(tree: &Path) {
    let (source, python) = (include_str!("compute.py"), native_python());
    let native = output(Command::new(&python).args(["-c", source]));
    let ours = script(&sandbox().build().unwrap(), &Workspace::open(tree).unwrap(), source);
    header(&[&output(Command::new(&python).arg("-V")), "native, ms", "in the sandbox, ms", "times as long"]);
    for lines in native.lines().zip(ours.lines()) {
        let [(label, native), (_, ours)] = <[_; 2]>::from(lines).map(|line| line.split_once('\t').unwrap());
        let [native, ours] = [native, ours].map(|figure| figure.parse::<f64>().unwrap());
        row(label, &[native, ours, ours / native]);
    }
}

pub(crate) fn start(tree: &Path) {
    let python = native_python();
    let (sandbox, workspace) = (sandbox().build().unwrap(), Workspace::open(tree).unwrap());
    sandbox.block_on(sandbox.prepare(Language::Python)).unwrap();
    let live_ms = |pause| {
        let timed = |_| {
            std::thread::sleep(pause);
            let started = Instant::now();
            assert_eq!(script(&sandbox, &workspace, "print(1)"), "1");
            started.elapsed()
        };
        let mut times: Vec<_> = (0..200).map(timed).collect();
        times.sort();
        times[times.len() / 2].as_secs_f64() * 1e3
    };
    let process_ms = |command: &mut Command| median_ms(|| assert_eq!(output(command.current_dir(tree)), "1"));
    let native = process_ms(Command::new(&python).args(["-c", "print(1)"]));
    let bare_native = process_ms(Command::new(&python).args(["-I", "-S", "-c", "print(1)"]));
    let whole = process_ms(transom().args(["run", "-c", "print(1)"]));
    let (paused, rushed) = (live_ms(PAUSE), live_ms(Duration::ZERO));
    header(&["`print(1)`", "transom, ms", "peer, ms", "times as long"]);
    for (label, ours, peer) in [
        ("A whole process, against `python3 -c`", whole, native),
        ("A whole process, against `python3 -I -S -c`", whole, bare_native),
        ("A live host, against `python3 -c`", paused, native),
        ("A live host with no pause between runs, against `python3 -c`", rushed, native),
        ("A live host, against pydantic-monty", paused, monty_ms(&python, PAUSE)),
        (
            "A live host with no pause between runs, against pydantic-monty",
            rushed,
            monty_ms(&python, Duration::ZERO),
        ),
    ] {
        row(label, &[ours, peer, ours / peer]);
    }
}

fn workspaces(tree: &Path) -> impl Iterator<Item = (&str, Workspace)> {
    [("With no index", false), ("With an index", true)].into_iter().map(move |(title, is_indexed)| {
        let workspace = Workspace::builder(tree).index(is_indexed).open().unwrap();
        workspace.wait_for_index();
        (title, workspace)
    })
}

pub(crate) fn rows(tree: &Path) {
    let guests = Guests::new();
    for (title, workspace) in workspaces(tree) {
        header(&[title, "rows", "Rust guest, ms", "Python, ms", "times as long"]);
        for request in [
            json!({ "op": "glob", "pattern": "*", "limit": 100_000 }),
            json!({ "op": "ls", "paths": ["."], "depth": 99, "limit": 100_000 }),
            json!({ "op": "grep", "pattern": "return", "limit": 100_000 }),
        ] {
            let rows = guests.by_rust(&workspace, &request);
            let [rust, python] = [Guests::by_rust as InGuest, Guests::by_python]
                .map(|ask| median_ms(|| assert_eq!(ask(&guests, &workspace, &request), rows)));
            row(
                &format!("`{}`", request["op"].as_str().unwrap()),
                &[rows as f64, rust, python, python / rust],
            );
        }
    }
}

pub(crate) fn walk(tree: &Path) {
    let (sandbox, python) = (sandbox().build().unwrap(), native_python());
    for (title, workspace) in workspaces(tree) {
        let script_ms = |source: &str| median_ms(|| script(&sandbox, &workspace, source));
        header(&[title, "`os.scandir`, ms", "the query, ms", "times as fast"]);
        for (label, entry, query) in [
            ("Every path, by `glob`", "entry.path", "len(glob('*'))"),
            (
                "Every path and size, by `ls`",
                "(entry.path, entry.stat(follow_symlinks=False).st_size)",
                "len(ls(depth=99))",
            ),
        ] {
            let (recursing, asking) = (script_ms(&RECURSE.replace("ROW", entry)), script_ms(query));
            row(label, &[recursing, asking, recursing / asking]);
        }
        header(&[title, "`python3`, ms", "in the sandbox, ms", "times as long"]);
        for (label, rest) in [
            ("`os.walk`", "print(len(paths))"),
            (
                "And reading each `.py` file",
                "print(sum(len(open(path, 'rb').read()) for path in paths if path.endswith('.py')))",
            ),
            (
                "And reading each `.yaml` file",
                "print(sum(len(open(path, 'rb').read()) for path in paths if path.endswith('.yaml')))",
            ),
        ] {
            let source = format!("{OS_WALK}{rest}");
            let native = median_ms(|| output(Command::new(&python).args(["-c", &source]).current_dir(tree)));
            let ours = script_ms(&source);
            row(label, &[native, ours, ours / native]);
        }
    }
}
