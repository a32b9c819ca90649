//! The tools that a user would otherwise pick.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

use transom::{Workspace, WorkspaceBuilder};
use transom_tests::{project_dir, target_dir};

use crate::timing::median_ms;

/// A workspace that searches the same files as [`rg`] does, so that their answers can be compared.
pub(crate) fn workspace(tree: &Path) -> WorkspaceBuilder {
    Workspace::builder(tree).allow(["*"])
}

/// A tool's standard output, which must be read: some do less when it is discarded.
pub(crate) fn output(command: &mut Command) -> Vec<u8> {
    let output = command.stdin(Stdio::null()).stderr(Stdio::inherit()).output().unwrap();
    assert!(matches!(output.status.code(), Some(0 | 1)), "{command:?} failed");
    output.stdout
}

pub(crate) fn rg(tree: &Path) -> Command {
    let mut rg = Command::new("rg");
    rg.current_dir(tree).args([
        "--no-config",
        "--hidden",
        "--no-require-git",
        "--no-ignore-global",
        "--glob=!.git",
    ]);
    rg
}

pub(crate) fn rg_ms(tree: &Path, args: &[&str]) -> f64 {
    median_ms(|| output(rg(tree).args(args)))
}

pub(crate) fn fd_ms(tree: &Path, glob: &str) -> f64 {
    let name = glob.trim_start_matches("**/");
    let full_path = if name.contains('/') {
        vec!["--full-path".into(), format!("{}/{glob}", tree.display())]
    } else {
        vec![name.to_string()]
    };
    median_ms(|| {
        output(
            Command::new("fd")
                .current_dir(tree)
                .args(["--hidden", "--exclude=.git", "--glob"])
                .args(&full_path),
        )
    })
}

/// A figure in kB from a process's status, in MB.
pub(crate) fn memory_mb(process: u32, field: &str) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).unwrap_or_default();
    let kb = status
        .lines()
        .find_map(|line| line.strip_prefix(field)?.trim_matches([':', ' ', '\t', 'k', 'B']).parse().ok());
    kb.unwrap_or(f64::NAN) * 1024.0 / 1e6
}

/// Waits until a process has built what it builds in the background, as MCP has no way to ask.
pub(crate) fn wait_until_idle(process: u32) {
    // Its own processor time, and that of its compilers.
    let ticks = || -> u64 {
        let stat = std::fs::read_to_string(format!("/proc/{process}/stat")).unwrap();
        stat.rsplit(") ").next().unwrap().split(' ').skip(11).take(4).map(|n| n.parse::<u64>().unwrap()).sum()
    };
    let has_children = || {
        let threads = std::fs::read_dir(format!("/proc/{process}/task")).unwrap().flatten();
        threads
            .filter_map(|thread| std::fs::read(thread.path().join("children")).ok())
            .any(|ids| !ids.is_empty())
    };
    while {
        let before = ticks();
        std::thread::sleep(Duration::from_secs(1));
        ticks() > before + 2 || has_children()
    } {}
}

/// fff, in a process of its own that times each query from inside.
pub(crate) struct Fff {
    child: Child,
    answers: BufReader<ChildStdout>,
    pub(crate) build_ms: f64,
}

impl Fff {
    pub(crate) fn start(tree: &Path) -> Self {
        let dir = target_dir().join("fff");
        let mut build = Command::new(env!("CARGO"));
        build
            .args(["build", "--quiet", "--release", "--target-dir"])
            .arg(&dir)
            .current_dir(project_dir().join("tests/bench/fff"));
        assert!(build.status().unwrap().success());
        let child = Command::new(dir.join("release/fff-peer"))
            .arg(tree)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn();
        let mut child = child.unwrap();
        let mut fff = Self { answers: BufReader::new(child.stdout.take().unwrap()), child, build_ms: 0.0 };
        fff.build_ms = fff.answer().0;
        fff
    }

    fn answer(&mut self) -> (f64, f64) {
        let mut line = String::new();
        self.answers.read_line(&mut line).unwrap();
        let (ms, rows) = line.trim().split_once(' ').expect("fff failed");
        (ms.parse().unwrap(), rows.parse().unwrap())
    }

    /// The time and the number of rows. `kind` is `glob`, `text` or `regex`.
    pub(crate) fn time(&mut self, kind: &str, limit: u64, pattern: &str) -> (f64, f64) {
        writeln!(self.child.stdin.as_mut().unwrap(), "{kind} {limit} {pattern}").unwrap();
        self.answer()
    }

    pub(crate) fn private_mb(&self) -> f64 {
        memory_mb(self.child.id(), "RssAnon")
    }
}

impl Drop for Fff {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
