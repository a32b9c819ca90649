//! What a warm index costs to keep current and to share. The edits are made in a copy of the tree.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use serde_json::json;
use transom::{Glob, Grep, Kind, Verdict, View, Workspace};
use transom_tests::Tree;

use crate::peers::{memory_mb, output};
use crate::queries::{self, Query};
use crate::timing::{geometric_mean, header, median_ms, row};

fn warm(tree: &Path) -> Workspace {
    let workspace = Workspace::builder(tree).index(true).open().unwrap();
    workspace.wait_for_index();
    workspace
}

fn append(file: &Path, line: &str) {
    writeln!(std::fs::OpenOptions::new().append(true).create(true).open(file).unwrap(), "\n{line}").unwrap();
}

fn hits(view: &View, pattern: &str) -> usize {
    view.grep(&Grep::new(pattern)).unwrap().rows.len()
}

fn processor_ms() -> f64 {
    let time = rustix::time::clock_gettime(rustix::time::ClockId::ProcessCPUTime);
    time.tv_sec as f64 * 1e3 + time.tv_nsec as f64 / 1e6
}

pub(crate) fn edits(tree: &Path) {
    let scratch = Tree::new(json!({}));
    let copy = scratch.join("tree");
    output(std::process::Command::new("cp").arg("-a").arg(tree).arg(&copy));
    let (workspace, cold) = (warm(&copy), Workspace::open(&copy).unwrap());
    let files =
        workspace.grep(&Grep { output_mode: None, exclude: vec![".*".into()], ..Grep::new("^") }).unwrap();
    let transom::GrepRows::FilesWithMatches(mut files) = files.rows else { unreachable!() };
    fastrand::Rng::with_seed(1).shuffle(&mut files);
    header(&["", "ms"]);
    row("A query for an absent name", &[median_ms(|| hits(&workspace, "zqxjk_absent_name"))]);

    let mut serial = 0;
    let mut edit_then_find = |edit: &dyn Fn(&str)| {
        median_ms(|| {
            serial += 1;
            edit(&format!("zqxjk_edit_{serial}_"));
            assert_eq!(hits(&workspace, &format!("zqxjk_edit_{serial}_")), 1);
        })
    };
    let file = copy.join(&files[0]);
    row("Editing a file, then finding the edit", &[edit_then_find(&|name| append(&file, name))]);
    let both = |name: &str| {
        append(&copy.join(".ignore"), &name.replace("edit", "ignored"));
        append(&file, name);
    };
    row("The same, with an edit to the root's ignore file too", &[edit_then_find(&both)]);

    let changed = &files[..files.len().min(10_000)];
    let settle = || std::thread::sleep(Duration::from_secs(8));
    let (mut times, before) = (Vec::new(), memory_mb(std::process::id(), "RssAnon"));
    for round in 0..3 {
        changed.iter().for_each(|file| append(&copy.join(file), &format!("zqxjk_round_{round}")));
        let started = Instant::now();
        assert_eq!(hits(&workspace, &format!("zqxjk_round_{round}")), changed.len());
        times.push(started.elapsed().as_secs_f64() * 1e3);
        settle();
    }
    row(
        &format!("The first query after {} files changed, at worst", changed.len()),
        &[times.into_iter().fold(0.0, f64::max)],
    );
    row("The same query by scanning", &[median_ms(|| hits(&cold, "zqxjk_round_0"))]);
    header(&["", ""]);
    row("Private memory before those changes, MB", &[before]);
    row("And after three rounds of them, MB", &[memory_mb(std::process::id(), "RssAnon")]);
    let before = processor_ms();
    settle();
    row("Processor time when idle, percent", &[(processor_ms() - before) / 80.0]);
}

/// Changes to a large part of the tree. It moves the largest directory at the top.
pub(crate) fn large_changes(tree: &Path) {
    let scratch = Tree::new(json!({}));
    let copy = scratch.join("tree");
    output(std::process::Command::new("cp").arg("-a").arg(tree).arg(&copy));
    let (workspace, cold) = (warm(&copy), Workspace::open(&copy).unwrap());
    let mut files = workspace.glob(&Glob { limit: 0, ..Glob::new("/*/**") }).unwrap().filenames;
    let by_top = files.chunk_by(|a, b| a.split('/').next() == b.split('/').next());
    let largest = by_top.max_by_key(|files| files.len()).unwrap();
    let (top, moved) = (copy.join(largest[0].split('/').next().unwrap()), largest.len());
    header(&["The first query for an absent name after", "ms"]);
    let first_query = |label: &str| {
        let started = Instant::now();
        assert_eq!(hits(&workspace, "zqxjk_absent_name"), 0);
        row(label, &[started.elapsed().as_secs_f64() * 1e3]);
    };
    append(&copy.join(".gitignore"), "*.orig~");
    first_query("A new line in the root's `.gitignore`");
    fastrand::Rng::with_seed(1).shuffle(&mut files);
    files.truncate(20_000.min(files.len() / 2));
    files.iter().for_each(|file| std::fs::remove_file(copy.join(file)).unwrap());
    first_query(&format!("{} deletions", files.len()));
    std::fs::rename(top, copy.join("zqxjk")).unwrap();
    first_query(&format!("Moving a directory that had {moved} files"));
    row("The same query by scanning", &[median_ms(|| hits(&cold, "zqxjk_absent_name"))]);
}

pub(crate) fn views(tree: &Path) {
    let workspace = warm(tree);
    let asked = Arc::new(AtomicUsize::new(0));
    let counter = asked.clone();
    let hooked = workspace.narrow(move |path: &str, _: Kind| {
        counter.fetch_add(1, Relaxed);
        if path.ends_with(".secret") { Verdict::Hide } else { Verdict::Allow }
    });
    header(&["Warm", "no hook, ms", "a closure, ms", "times as long"]);
    let mut ratios = Vec::new();
    for query in queries::fixed() {
        let [plain, with_hook] = [&*workspace, &hooked].map(|view| median_ms(|| query.pages(view)));
        ratios.push(with_hook / plain);
        row(&query.label(), &[plain, with_hook, with_hook / plain]);
    }
    row("Geometric mean", &[f64::NAN, f64::NAN, geometric_mean(ratios.into_iter())]);

    let entries = workspace.glob(&Glob { kind: Some(transom::GlobKind::Any), ..Glob::new("*") }).unwrap();
    let skipped: u64 = entries.page.skipped.iter().map(|skip| skip.count).sum();
    let before = memory_mb(std::process::id(), "RssAnon");
    let tenant = |number: usize| {
        let view = workspace
            .narrow(workspace.rules(&[format!("/tenant-{number}/*"), format!("*.{number}")], &[]).unwrap());
        Query::grep("zqxjk_absent_name").pages(&view);
        view
    };
    let tenants: Vec<View> = (0..1000).map(tenant).collect();
    header(&["", ""]);
    row("Entries that those queries reach", &[entries.filenames.len() as f64 + skipped as f64]);
    row("Times that the closure was asked", &[asked.load(Relaxed) as f64]);
    let each = (memory_mb(std::process::id(), "RssAnon") - before) * 1e3 / tenants.len() as f64;
    row("Memory for each of 1,000 tenants that have searched it all, KB", &[each]);
}
