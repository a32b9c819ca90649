//! The interpreters that the build put inside this program. Each is stored compressed, and is absent
//! if its cargo feature was off.

use crate::{Language, SandboxError};

/// A component, compressed.
#[derive(Clone, Copy)]
pub(super) struct Embedded {
    /// Of the component itself, so that the cache is searched without unpacking it.
    pub(super) hash: [u8; 32],
    pub(super) zstd: &'static [u8],
}

include!(concat!(env!("OUT_DIR"), "/interpreters.rs"));

pub(super) fn embedded(language: Language) -> Result<Embedded, SandboxError> {
    let (embedded, feature) = match language {
        Language::Python => (PYTHON, "python"),
        Language::JavaScript => (JAVASCRIPT, "javascript"),
        Language::TypeScript => (TYPESCRIPT, "javascript"),
    };
    embedded.ok_or_else(|| {
        SandboxError::Unavailable(format!(
            "this build has no interpreter for {language:?}; build it with the cargo feature `{feature}`"
        ))
    })
}
