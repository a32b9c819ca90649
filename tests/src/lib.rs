//! What the end-to-end tests and the benchmarks share. They use only what users can.

mod cases;
pub mod git;
mod guests;
mod host;
pub mod loads;
pub mod manual;
pub mod mcp;
mod stores;
mod tree;

use std::path::{Path, PathBuf};
use std::process::Command;

pub use cases::{Case, Subject, fits};
pub use guests::{example, guest};
pub use host::{Host, ask_directly, comparable, typed};
pub use stores::{StoreKind, Stored};
use transom::{Compiler, Parsers, Sandbox, SandboxBuilder};
pub use tree::Tree;

/// The top of the checkout.
pub fn project_dir() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Cargo's directory for the profile that this program was built in.
fn profile_dir() -> PathBuf {
    let program = std::env::current_exe().unwrap();
    program.ancestors().skip(1).find(|dir| !dir.ends_with("deps")).unwrap().into()
}

/// Cargo's target directory, where tests keep what is slow to make.
pub fn target_dir() -> PathBuf {
    profile_dir().parent().unwrap().into()
}

/// The `transom` command.
pub fn binary() -> PathBuf {
    profile_dir().join("transom-under-test")
}

/// The compile cache that tests share, so that none touches the user's own.
pub fn cache_dir() -> PathBuf {
    target_dir().join("transom-cache")
}

/// The `transom` command, ready for its arguments.
pub fn transom() -> Command {
    let mut command = Command::new(binary());
    command.env("TRANSOM_CACHE_DIR", cache_dir());
    command
}

/// Node.js, ready for its arguments.
pub fn node() -> Command {
    let mut command = Command::new("node");
    command.env("TRANSOM_CACHE_DIR", cache_dir());
    command
}

/// A sandbox for a test program, which cannot be its own compiler.
pub fn sandbox() -> SandboxBuilder {
    Sandbox::builder().cache_dir(Some(cache_dir())).compiler(Compiler::new(binary(), []))
}

/// The built-in parsers, set up as [`sandbox`] is.
pub fn parsers() -> Parsers {
    Parsers::new().cache_dir(Some(cache_dir())).compiler(Compiler::new(binary(), []))
}

/// How many rounds a seeded test runs: `usual`, times `TRANSOM_TEST_SCALE` if that is set.
pub fn rounds(usual: u64) -> u64 {
    usual * std::env::var("TRANSOM_TEST_SCALE").map_or(1, |scale| scale.parse().unwrap())
}
