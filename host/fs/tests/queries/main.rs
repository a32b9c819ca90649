//! The queries against independent answers: git's, ripgrep's, and a plain scan's.
//!
//! Each random test is seeded. `TRANSOM_TEST_SCALE` multiplies its rounds.
#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "tests build trees")]

mod binary;
mod documents;
mod fresh;
mod git;
mod hooks;
mod index;
#[cfg(target_os = "linux")]
mod kernel;
mod known_dirs;
mod libraries;
mod log;
mod memory;
mod mounts;
mod near_misses;
mod paging;
mod providers;
mod random;
#[cfg(feature = "git")]
mod revisions;
mod ripgrep;
mod saved;
mod several_paths;
mod support;
mod tails;
mod unusual;
