//! Scratch trees, described in JSON.

use std::fs;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

/// A directory that is removed when dropped.
pub struct Tree {
    path: PathBuf,
    _dir: TempDir,
}

impl Tree {
    /// A tree of `files`, as [`Self::write`] takes them.
    pub fn new(files: Value) -> Self {
        let dir = tempfile::Builder::new().prefix("transom-test-").tempdir().unwrap();
        let tree = Self { path: dir.path().canonicalize().unwrap(), _dir: dir };
        tree.write(&files);
        tree
    }

    /// Its canonical path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The host path of an entry.
    pub fn join(&self, path: impl AsRef<Path>) -> PathBuf {
        self.path.join(path)
    }

    /// Each key is a path. Its value is the text, null for a directory, or an object with one of
    /// `link`, `hex`, `gzip`, `fifo` and `join`, a list of `[text, times]`. In a link, `$TOP` is the tree's path.
    pub fn write(&self, files: &Value) {
        for (name, content) in files.as_object().unwrap() {
            let path = self.join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            match content {
                Value::Null => fs::create_dir_all(path),
                Value::String(text) => fs::write(path, text),
                _ if let Some(target) = content["link"].as_str() => {
                    std::os::unix::fs::symlink(target.replace("$TOP", self.path.to_str().unwrap()), path)
                }
                _ if let Some(hex) = content["hex"].as_str() => {
                    let byte = |at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap();
                    fs::write(path, (0..hex.len()).step_by(2).map(byte).collect::<Vec<_>>())
                }
                _ if let Some(text) = content["gzip"].as_str() => fs::write(path, gzip(text)),
                _ if let Some(parts) = content["join"].as_array() => {
                    let part =
                        |part: &Value| part[0].as_str().unwrap().repeat(part[1].as_u64().unwrap() as usize);
                    fs::write(path, parts.iter().map(part).collect::<String>())
                }
                _ => Command::new("mkfifo").arg(path).status().map(|made| assert!(made.success())),
            }
            .unwrap();
        }
    }

    /// Removes an entry of any kind.
    pub fn remove(&self, path: impl AsRef<Path>) {
        let path = self.join(path);
        if path.symlink_metadata().unwrap().is_dir() {
            fs::remove_dir_all(path)
        } else {
            fs::remove_file(path)
        }
        .unwrap();
    }
}

fn gzip(text: &str) -> Vec<u8> {
    let mut input = tempfile::tempfile().unwrap();
    input.write_all(text.as_bytes()).and_then(|()| input.rewind()).unwrap();
    let output = Command::new("gzip").arg("-n").stdin(input).output().expect("this test needs gzip");
    assert!(output.status.success());
    output.stdout
}
