//! Builds the parser behind `outline`: a guest in Rust, and a snapshot of it once it has read its rules.

use std::path::PathBuf;

use crate::cache::{BuildCache, Result};
use crate::javascript::snapshot;
use crate::rust_guest::RustGuest;

const GUEST: RustGuest = RustGuest {
    name: "outline",
    artifact: "transom_outline.wasm",
    target: "wasm32-wasip1",
    feature: None,
    has_c: true,
    has_simd: false,
    variables: &[],
};

pub(crate) fn component(cache: &BuildCache) -> Result<PathBuf> {
    snapshot(cache, "outline", || GUEST.build(cache))
}
