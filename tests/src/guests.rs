//! Builds the guests when a test first needs one.

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use crate::{project_dir, target_dir};

static BUILT: LazyLock<PathBuf> = LazyLock::new(|| {
    let dir = target_dir().join("guests");
    let status = Command::new(env!("CARGO"))
        .args(["build", "--quiet", "--release", "--target", "wasm32-wasip2", "--bins", "--examples"])
        .args(["-p", "transom-test-guests", "-p", "transom-guest", "--target-dir"])
        .arg(&dir)
        .current_dir(project_dir())
        .status();
    assert!(status.unwrap().success(), "the guests need `rustup target add wasm32-wasip2`");
    dir.join("wasm32-wasip2/release")
});

/// A program in `tests/guests`.
pub fn guest(name: &str) -> PathBuf {
    BUILT.join(name).with_extension("wasm")
}

/// An example of the Rust SDK.
pub fn example(name: &str) -> PathBuf {
    BUILT.join("examples").join(name).with_extension("wasm")
}
