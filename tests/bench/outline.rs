//! `outline` against `ast-grep outline`, in the Linux tree. ast-grep reads the whole tree for any name, so it
//! is timed once, and that takes most of this part's time.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use transom::{Outline, View, Workspace};
use transom_tests::{Tree, parsers, transom};

use crate::peers::output;
use crate::timing::{geometric_mean, header, median_ms, row};

/// From names that a few files hold to one that thousands do.
const NAMES: [&str; 8] = [
    "tcp_v4_syn_recv_sock",
    "do_sys_openat2",
    "shrink_node",
    "vfs_read",
    "start_kernel",
    "ext4_inode_info",
    "task_struct",
    "kmalloc",
];
const FILES: [&str; 5] = [
    "lib/sort.c",
    "include/linux/sched.h",
    "kernel/sched/core.c",
    "scripts/bpf_doc.py",
    "rust/alloc/vec/mod.rs",
];

pub(crate) fn run(tree: &Path) {
    header(&["One file, a new process", "ast-grep, ms", "transom, ms", "times its time"]);
    for file in FILES {
        let theirs = median_ms(|| output(ast_grep(tree).args(["--view", "expanded", file])));
        let ours = median_ms(|| output(transom().current_dir(tree).args(["outline", "--limit", "0", file])));
        row(file, &[theirs, ours, ours / theirs]);
    }

    let started = Instant::now();
    let found =
        output(ast_grep(tree).args(["--items", "structure", "--match", &format!("^{}$", NAMES[2]), "."]));
    let theirs = started.elapsed().as_secs_f64() * 1e3;
    assert!(String::from_utf8_lossy(&found).contains(NAMES[2]), "ast-grep did not find {}", NAMES[2]);

    // The parser is loaded once for the process, and not for any name.
    let other = Tree::new(serde_json::json!({ "a.c": "int a;" }));
    definitions(&parsers().add_to(Workspace::builder(other.path())).open().unwrap(), "a");
    let indexed = parsers().add_to(Workspace::builder(tree)).index(true).open().unwrap();
    indexed.wait_for_index();
    header(&[
        "A name, with an index",
        "rows",
        "first time, ms",
        "again, ms",
        "× ast-grep, first time",
        "× again",
    ]);
    let ratios = NAMES.map(|name| {
        let started = Instant::now();
        let (rows, first) = (definitions(&indexed, name), started.elapsed().as_secs_f64() * 1e3);
        let again = median_ms(|| definitions(&indexed, name));
        row(name, &[rows as f64, first, again, theirs / first, theirs / again]);
        [theirs / first, theirs / again]
    });
    let mean = |column: usize| geometric_mean(ratios.iter().map(|ratio| ratio[column]));
    row("Geometric mean", &[f64::NAN, f64::NAN, f64::NAN, mean(0), mean(1)]);

    header(&["A name, a new process with no index", "ast-grep, ms", "transom, ms", "times as fast"]);
    let ours =
        median_ms(|| output(transom().current_dir(tree).args(["outline", "--no-index", "--name", NAMES[2]])));
    row(NAMES[2], &[theirs, ours, theirs / ours]);
}

fn ast_grep(tree: &Path) -> Command {
    let mut command = Command::new("ast-grep");
    command.current_dir(tree).arg("outline");
    command
}

fn definitions(view: &View, name: &str) -> usize {
    let rows = view.outline(&Outline::named(name)).unwrap().symbols.len();
    assert!(rows > 0, "{name} has no definition");
    rows
}
