//! Reading a git repository. Each input is a set of edits to the files of a real one. It may then hold anything,
//! but must cause no panic and show no hidden entry.
#![no_main]

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use transom_fs::{Glob, Grep, Mount, Workspace};

const REVISIONS: [&str; 6] = ["HEAD", "main~1", "v1", "v1^{tree}", "main@{1}", "HEAD^2"];
/// The files that a revision is read from, by a part of their paths.
const READ: [&str; 6] = ["HEAD", "config", "refs", ".pack", ".idx", "reftable/"];

struct Repository {
    root: PathBuf,
    files: Vec<(PathBuf, Vec<u8>)>,
}

fn git(root: &Path, args: &str) {
    // Objects are stored as they are, so that an edit reaches what parses them.
    let settings = "-c user.name=fuzz -c user.email=fuzz@example.com -c core.compression=0";
    let mut git = Command::new("git");
    assert!(
        git.current_dir(root).args(settings.split(' ')).args(args.split(' ')).status().unwrap().success()
    );
}

fn files_under(path: PathBuf) -> Vec<PathBuf> {
    let Ok(entries) = path.read_dir() else { return vec![path] };
    entries.flat_map(|entry| files_under(entry.unwrap().path())).collect()
}

/// It has a pack with deltas, and a loose commit on top. Reftables need git 2.45.
fn repository(ref_format: &str) -> Repository {
    let root = transom_fuzz::tree(true);
    git(&root, &format!("init -q -b main --ref-format={ref_format}"));
    for (lines, then) in [(40, "tag -a -m tag v1"), (41, "gc -q"), (42, "branch other")] {
        let text: String = (0..lines).map(|number| format!("two {number}\n")).collect();
        std::fs::write(root.join("a/long"), text).unwrap();
        ["add -A", "commit -q -m change", then].iter().for_each(|args| git(&root, args));
    }
    let is_read = |path: &PathBuf| {
        let is_loose = path.file_name().is_some_and(|name| name.len() == 38);
        is_loose || READ.iter().any(|part| path.to_string_lossy().contains(part))
    };
    let mut paths = files_under(root.join(".git"));
    paths.sort();
    let files = paths.into_iter().filter(is_read).map(|path| (path.clone(), std::fs::read(path).unwrap()));
    Repository { files: files.collect(), root }
}

static REPOSITORIES: LazyLock<[Repository; 2]> = LazyLock::new(|| ["files", "reftable"].map(repository));

/// Git makes its objects read-only, so each is written anew.
fn replace(path: &Path, bytes: &[u8]) {
    std::fs::remove_file(path).and_then(|()| std::fs::write(path, bytes)).unwrap();
}

libfuzzer_sys::fuzz_target!(|input: (u8, u8, Vec<(u16, u8)>)| {
    let (choice, file, edits) = (usize::from(input.0), usize::from(input.1), input.2);
    let Repository { root, files } = &REPOSITORIES[choice % 2];
    let (path, original) = &files[file % files.len()];
    let mut bytes = original.clone();
    edits.iter().for_each(|&(at, byte)| bytes[usize::from(at) % original.len()] = byte);
    replace(path, &bytes);
    if let Ok(mount) = Mount::git(root, REVISIONS[choice / 2 % REVISIONS.len()])
        && let Ok(workspace) = Workspace::builder(root.join("[id]")).mount("m", mount).hide(["v"]).open()
    {
        _ = workspace.grep(&Grep::new("two 3"));
        let paths = workspace.glob(&Glob::new("**")).map(|found| found.filenames).unwrap_or_default();
        assert!(!paths.iter().flat_map(|path| path.split('/')).any(|name| matches!(name, "v" | "..")));
    }
    replace(path, original);
});
