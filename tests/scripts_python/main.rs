//! Python scripts, through the Rust API and the command.

mod cancelling;
mod guides;
mod habits;
mod host_paths;
mod language;
mod library;
mod packages;
mod queries;
mod repls;
mod sqlite;
mod threads;
mod total_memory;
mod values;

use std::sync::LazyLock;

use serde_json::json;
use transom::{Language, Outcome, Report, Run, Sandbox, View, Workspace};
use transom_tests::{Tree, sandbox};

static SANDBOX: LazyLock<Sandbox> = LazyLock::new(|| sandbox().build().unwrap());

/// A small workspace, and a sandbox to run scripts on it.
struct Project {
    tree: Tree,
    view: View,
    sandbox: Sandbox,
}

impl Project {
    fn new() -> Self {
        let tree = Tree::new(json!({
            ".env": "KEY=1\n",
            "README.md": "# Demo\r\nTODO: write\r\n",
            "logo.png": { "hex": "89504e4700" },
            "latest": { "link": "src/app.py" },
            "src/app.py": "def main():\n    pass  # TODO\n",
            "src/lib/util.py": "def one():\n    return 1  # TODO\n\n\ndef two():\n    return 2  # TODO\n",
            "vault/secret.py": "# TODO\n",
        }));
        let view = Workspace::builder(tree.path()).hide(["vault/"]).open().unwrap().view();
        Self { tree, view, sandbox: SANDBOX.clone() }
    }

    fn run_with(&self, run: Run, source: &str) -> Report {
        self.sandbox.block_on(self.sandbox.script(&self.view, Language::Python, source, run)).unwrap()
    }

    fn run(&self, source: &str) -> Report {
        self.run_with(Run::new(), source)
    }

    #[track_caller]
    fn prints(&self, source: &str, expected: &str) {
        assert_eq!(printed(self.run(source)), expected, "{source}");
    }

    /// The last line of the traceback starts with `exception` and holds `reason`.
    #[track_caller]
    fn raises(&self, source: &str, exception: &str, reason: &str) {
        let report = self.run(source);
        let stderr = report.stderr_text();
        assert_eq!((report.outcome, report.exit_code), (Outcome::Exited, 1), "{source}\n{stderr}");
        let last = stderr.lines().last().unwrap();
        assert!(last.starts_with(&format!("{exception}:")) && last.contains(reason), "{source}\n{stderr}");
    }
}

/// What a script that succeeded in silence printed, without the last line end.
#[track_caller]
fn printed(report: Report) -> String {
    assert_eq!((report.exit_code, &*report.stderr_text()), (0, ""));
    report.stdout_text().trim_end_matches('\n').into()
}
