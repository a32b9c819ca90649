//! Scratch trees, and answers as JSON.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use transom_fs::{Request, View, Workspace, WorkspaceBuilder};

pub(crate) fn rounds(usual: u64) -> std::ops::Range<u64> {
    0..usual * std::env::var("TRANSOM_TEST_SCALE").map_or(1, |scale| scale.parse().unwrap())
}

/// With a cache directory that lies outside it.
pub(crate) struct Tree(tempfile::TempDir, tempfile::TempDir);

impl Tree {
    pub(crate) fn new(files: &[(&str, &str)]) -> Self {
        let tree = Self(tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        files.iter().for_each(|(path, text)| tree.write(path, text));
        tree
    }

    pub(crate) fn join(&self, path: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(path)
    }

    pub(crate) fn write(&self, path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
        self.try_write(path, bytes).unwrap();
    }

    pub(crate) fn try_write(&self, path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> std::io::Result<()> {
        fs::create_dir_all(self.join(&path).parent().unwrap())?;
        fs::write(self.join(path), bytes)
    }

    pub(crate) fn rename(&self, from: &str, to: &str) {
        fs::rename(self.join(from), self.join(to)).unwrap();
    }

    pub(crate) fn builder(&self, root: &str) -> WorkspaceBuilder {
        Workspace::builder(self.join(root))
    }

    pub(crate) fn cached(&self) -> WorkspaceBuilder {
        self.builder("").index_cache(Some(self.1.path().into()))
    }

    pub(crate) fn scanned(&self) -> Workspace {
        self.builder("").open().unwrap()
    }

    pub(crate) fn indexed(&self) -> Workspace {
        indexed(self.builder(""))
    }

    /// What a program prints when run in a directory of the tree, free of the user's configuration.
    pub(crate) fn run(&self, dir: &str, program: &str, args: &[&str]) -> String {
        let mut command = Command::new(program);
        command
            .args(args)
            .current_dir(self.join(dir))
            .env("HOME", self.join("none"))
            .env_remove("XDG_CONFIG_HOME");
        let output = command
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .output()
            .unwrap_or_else(|_| panic!("this test needs {program}"));
        assert!(
            matches!(output.status.code(), Some(0 | 1)),
            "{args:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8_lossy(&output.stdout).into_owned()
    }
}

pub(crate) fn indexed(builder: WorkspaceBuilder) -> Workspace {
    let workspace = builder.index(true).open().unwrap();
    workspace.wait_for_index();
    workspace
}

/// The result without its durations, or `{"error": KIND, "message": TEXT}`.
pub(crate) fn ask(view: &View, request: &Value) -> Value {
    let mut fields = request.as_object().unwrap().clone();
    let op = fields.remove("op").unwrap();
    match Request::from_json(op.as_str().unwrap(), fields).and_then(|request| view.answer(&request)) {
        Ok(answer) => {
            let mut answer = json!(answer);
            answer.as_object_mut().unwrap().remove("duration_ms");
            let listings = answer.get_mut("listings").and_then(Value::as_array_mut).into_iter().flatten();
            listings.for_each(|listing| _ = listing.as_object_mut().unwrap().remove("duration_ms"));
            answer
        }
        Err(error) => json!({ "error": error.kind(), "message": error.to_string() }),
    }
}

pub(crate) fn files_with(view: &View, pattern: &str) -> Value {
    let answer = ask(view, &json!({ "op": "grep", "pattern": pattern, "limit": 0 }));
    answer.get("filenames").unwrap_or(&answer).clone()
}
