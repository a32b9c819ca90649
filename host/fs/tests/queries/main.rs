//! The queries against independent answers: git's, ripgrep's, and a plain scan's.
//!
//! Each random test is seeded. `TRANSOM_TEST_SCALE` multiplies its rounds.
#![allow(clippy::disallowed_methods, reason = "tests build trees")]

mod fresh;
mod git;
mod hooks;
mod index;
mod paging;
mod random;
mod ripgrep;
mod support;
mod unusual;
