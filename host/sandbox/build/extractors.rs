//! Builds the two built-in extractors, which are features of one crate.

use std::path::PathBuf;

use crate::cache::{BuildCache, Result};
use crate::rust_guest::RustGuest;

pub(crate) fn decompressor_component(cache: &BuildCache) -> Result<PathBuf> {
    component(cache, "decompressor")
}

pub(crate) fn documents_component(cache: &BuildCache) -> Result<PathBuf> {
    component(cache, "documents")
}

fn component(cache: &BuildCache, feature: &'static str) -> Result<PathBuf> {
    let guest = RustGuest {
        name: "extractors",
        artifact: "transom_extractors.wasm",
        target: "wasm32-wasip2",
        feature: Some(feature),
        has_c: false,
        has_simd: true,
        variables: &[],
    };
    guest.build(cache)
}
