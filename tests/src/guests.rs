//! Builds the guests when a test first needs one.

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use crate::{project_dir, target_dir};

fn build(target: &str, selection: &[&str]) -> PathBuf {
    let dir = target_dir().join("guests");
    let status = Command::new(env!("CARGO"))
        .args(["build", "--quiet", "--release", "--target", target, "-p", "transom-test-guests"])
        .args(selection)
        .arg("--target-dir")
        .arg(&dir)
        .current_dir(project_dir())
        .status();
    assert!(status.unwrap().success(), "the guests need `rustup target add {target}`");
    dir.join(target).join("release")
}

static BUILT: LazyLock<PathBuf> =
    LazyLock::new(|| build("wasm32-wasip2", &["-p", "transom-guest", "--bins", "--examples"]));
static BUILT_FOR_PREVIEW1: LazyLock<PathBuf> =
    LazyLock::new(|| build("wasm32-wasip1", &["--bin", "files", "--bin", "sdk"]));

/// A program in `tests/guests`. With `preview1/` before its name, it is a module for WASI preview 1.
pub fn guest(name: &str) -> PathBuf {
    let built =
        name.strip_prefix("preview1/").map_or_else(|| BUILT.join(name), |name| BUILT_FOR_PREVIEW1.join(name));
    built.with_extension("wasm")
}

/// An example of the Rust SDK.
pub fn example(name: &str) -> PathBuf {
    BUILT.join("examples").join(name).with_extension("wasm")
}
