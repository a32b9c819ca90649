//! Mounts, memory and providers, against one directory on the disk.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use transom::{
    Answer, Grep, MemoryBudget, MemoryEntry, MemoryStore, Provider, ProviderEntry, ProviderError,
    ProviderStore, Workspace, WorkspaceBuilder,
};

use crate::peers::{output, workspace};
use crate::queries::Query;
use crate::timing::{geometric_mean, header, median_ms, row};

const MOUNTS: usize = 10;
const CALL_TIME: Duration = Duration::from_millis(5);

/// The tree's ten largest top directories: under one root, as ten mounts, and as ten mounts in memory.
pub(crate) fn mounts(tree: &Path) {
    let all = workspace(tree).open().unwrap();
    let mut by_top = BTreeMap::<String, Vec<String>>::new();
    for page in Query::glob("**").pages(&all) {
        let Answer::Glob(page) = page else { unreachable!() };
        for path in page.filenames {
            let (top, rest) = path.split_once('/').unwrap_or((&path, ""));
            by_top.entry(top.into()).or_default().push(rest.into());
        }
    }
    let mut tops = Vec::from_iter(by_top);
    tops.sort_by_key(|(_, files)| Reverse(files.len()));
    let (mounted, others) = tops.split_at(MOUNTS);
    let stores: Vec<_> =
        mounted.iter().map(|(top, files)| (top, in_memory(&tree.join(top), files))).collect();

    let queries = ["zqxjk_absent_name", "spin_lock_irqsave", "(?i)use-after-free"].map(Query::grep);
    let queries: Vec<_> = queries.into_iter().chain(["**/*.rs", "*.h"].map(Query::glob)).collect();
    for (index, title) in [(false, "No index"), (true, "Indexed")] {
        let no_root = || WorkspaceBuilder::default().allow(["*"]);
        let builders = [
            workspace(tree).hide(others.iter().map(|(name, _)| format!("/{name}"))),
            mounted.iter().fold(no_root(), |builder, (top, _)| builder.mount(top, tree.join(top))),
            stores.iter().fold(no_root(), |builder, (top, store)| builder.mount(*top, store)),
        ];
        let workspaces = builders.map(|builder| builder.index(index).open().unwrap());
        workspaces.iter().for_each(Workspace::wait_for_index);
        header(&[title, "one root, ms", "ten mounts, ms", "memory, ms", "mounts / root", "memory / root"]);
        let mut ratios = Vec::new();
        for query in &queries {
            let counts =
                workspaces.each_ref().map(|workspace| query.pages(workspace).iter().map(rows).sum::<usize>());
            assert_eq!(counts, [counts[0]; 3], "{}", query.label());
            let [root, mounts, memory] =
                workspaces.each_ref().map(|workspace| median_ms(|| query.pages(workspace)));
            row(&query.label(), &[root, mounts, memory, mounts / root, memory / root]);
            ratios.push([mounts / root, memory / root]);
        }
        let [mounts, memory] = [0, 1].map(|column| geometric_mean(ratios.iter().map(|ratio| ratio[column])));
        row("Geometric mean", &[f64::NAN, f64::NAN, f64::NAN, mounts, memory]);
    }
}

fn rows(answer: &Answer) -> usize {
    match answer {
        Answer::Glob(page) => page.filenames.len(),
        Answer::Grep(page) => page.matches().len(),
        _ => unreachable!(),
    }
}

fn in_memory(dir: &Path, files: &[String]) -> MemoryStore {
    let entry = |path: &String| match std::fs::read_link(dir.join(path)) {
        Ok(target) => MemoryEntry::symlink(target.to_str().unwrap()),
        Err(_) => MemoryEntry::file(std::fs::read(dir.join(path)).unwrap()),
    };
    // A budget of its own leaves the indexes the same room in each workspace.
    let store = MemoryStore::with_budget(&MemoryBudget::new(usize::MAX / 2));
    store.update(files.iter().map(|path| (path, Some(entry(path))))).unwrap();
    store
}

fn document(path: &str) -> String {
    format!("The needle of {path}.\n") + &"Some words of an ordinary line of text.\n".repeat(50)
}

/// 100 directories of 20 files each.
struct Slow(Arc<AtomicUsize>);

impl Slow {
    fn wait(&self) {
        self.0.fetch_add(1, Relaxed);
        std::thread::sleep(CALL_TIME);
    }
}

impl Provider for Slow {
    fn list(&self, dir: &str) -> Result<Vec<ProviderEntry>, ProviderError> {
        self.wait();
        Ok(match dir {
            "" => (0..100).map(|number| ProviderEntry::dir(format!("d{number}"))).collect(),
            _ => (0..20).map(|number| ProviderEntry::file(format!("{number}.md"))).collect(),
        })
    }

    fn read(&self, path: &str) -> Result<Vec<u8>, ProviderError> {
        self.wait();
        Ok(document(path).into())
    }
}

/// A slow provider and a small workspace in memory, from Rust and from the package that `python3` imports.
pub(crate) fn small(_: &Path) {
    let open = |builder: WorkspaceBuilder| builder.index(true).open().unwrap();
    let grep = |workspace: &Workspace, word| {
        workspace.grep(&Grep { limit: 0, ..Grep::new(word) }).unwrap().matches().len()
    };
    let calls = Arc::new(AtomicUsize::new(0));
    let provided = open(WorkspaceBuilder::default().mount("kb", &ProviderStore::new(Slow(calls.clone()))));
    let mut in_rust = Vec::new();
    for (word, expected) in [("needle", 2000), ("absent", 0)] {
        let started = Instant::now();
        assert_eq!(grep(&provided, word), expected);
        in_rust.extend([started.elapsed().as_secs_f64() * 1e3, calls.swap(0, Relaxed) as f64]);
    }
    drop(provided);

    let paths = (0..1000).map(|number| format!("d{}/{number}.md", number / 20));
    let files: Vec<_> = paths.map(|path| (document(&path), path)).collect();
    in_rust.push(median_ms(|| {
        let store = MemoryStore::new();
        store.update(files.iter().map(|(text, path)| (path, Some(MemoryEntry::file(&**text))))).unwrap();
        let workspace = open(WorkspaceBuilder::default().mount("docs", &store));
        assert_eq!(grep(&workspace, "needle of d7/"), 20);
        workspace
    }));

    let printed =
        String::from_utf8(output(Command::new("python3").args(["-c", include_str!("stores.py")]))).unwrap();
    // Its column stays empty if the package is not installed.
    let in_python = printed.split_whitespace().map(|figure| figure.parse().unwrap()).chain([f64::NAN; 5]);
    header(&["", "Rust", "Python"]);
    let labels = [
        "First grep of a provider's 2,000 files at 5 ms a call, ms",
        "Its calls",
        "The next, for an absent word, ms",
        "Its calls",
        "Fill, open and grep 1,000 files in memory, ms",
    ];
    for ((label, rust), python) in labels.into_iter().zip(in_rust).zip(in_python) {
        row(label, &[rust, python]);
    }
}
