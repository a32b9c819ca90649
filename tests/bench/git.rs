//! A packed revision, against `git grep`. The tree is a repository, and its `HEAD` is searched.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use transom::{Answer, Mount, View, Workspace, WorkspaceBuilder};

use crate::peers::{memory_mb, output};
use crate::queries::{self, Query};
use crate::timing::{geometric_mean, header, median_ms, row};

/// A name is rare if no more lines than this have it.
const RARE_ROWS: usize = 20;
const RARE_NAMES: usize = 30;

pub(crate) fn run(tree: &Path) {
    let scanned = open(tree, false);
    header(&["No index", "rows", "git grep, ms", "transom, ms", "times as fast"]);
    let mut git_ms = f64::INFINITY;
    for query in ["zqxjk_absent_name", "tcp_v4_syn_recv_sock", "spin_lock_irqsave"].map(Query::grep) {
        let (mut their_rows, mut our_rows) = (0, 0);
        let theirs = median_ms(|| their_rows = git_grep(tree, &query.pattern));
        let ours = median_ms(|| our_rows = rows(&scanned, &query));
        assert_eq!(our_rows, their_rows, "{} differs from git grep", query.pattern);
        row(&query.label(), &[our_rows as f64, theirs, ours, theirs / ours]);
        git_ms = git_ms.min(theirs);
    }
    let scan_mb = memory_mb(std::process::id(), "VmHWM");

    let started = Instant::now();
    let indexed = open(tree, true);
    indexed.wait_for_index();
    let build_ms = started.elapsed().as_secs_f64() * 1e3;
    // Each name is timed the first time that it is asked for, since a second time may find its files cached.
    header(&["With an index", "rows", "first time, ms", "again, ms", "× the fastest git grep, first time"]);
    let fixed = ["zqxjk_absent_name", "tcp_v4_syn_recv_sock"].map(String::from);
    let mut ratios = Vec::new();
    for query in fixed.into_iter().chain(queries::names(&scanned)).map(|name| Query::grep(&name)) {
        let started = Instant::now();
        let (count, first) = (rows(&indexed, &query), started.elapsed().as_secs_f64() * 1e3);
        if count <= RARE_ROWS {
            row(&query.label(), &[count as f64, first, median_ms(|| query.pages(&indexed)), git_ms / first]);
            ratios.push(git_ms / first);
        }
        if ratios.len() == RARE_NAMES {
            break;
        }
    }
    row("Geometric mean", &[f64::NAN, f64::NAN, f64::NAN, geometric_mean(ratios.into_iter())]);

    header(&["A revision", ""]);
    row("Opening, ms", &[median_ms(|| open(tree, false))]);
    row("Peak memory with no index, MB", &[scan_mb]);
    row("Index build, ms", &[build_ms]);
}

fn open(tree: &Path, index: bool) -> Workspace {
    let builder = WorkspaceBuilder::default().mount("v", Mount::git(tree, "HEAD").unwrap());
    builder.allow(["*"]).index(index).open().unwrap()
}

fn rows(view: &View, query: &Query) -> usize {
    let count = |page: &Answer| if let Answer::Grep(page) = page { page.matches().len() } else { 0 };
    query.pages(view).iter().map(count).sum()
}

fn git_grep(tree: &Path, name: &str) -> usize {
    let args = ["grep", "-I", "--line-number", "--fixed-strings", name, "HEAD"];
    output(Command::new("git").current_dir(tree).args(args)).iter().filter(|&&byte| byte == b'\n').count()
}
