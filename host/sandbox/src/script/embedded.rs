//! The interpreters that the build put inside this program.

use crate::{Language, SandboxError};

/// A component, compressed.
pub(super) struct Embedded {
    /// Of the component itself, so that the cache is searched without unpacking it.
    pub(super) hash: [u8; 32],
    pub(super) zstd: &'static [u8],
}

pub(super) fn embedded(language: Language) -> Result<Embedded, SandboxError> {
    Err(SandboxError::Unavailable(format!("this build has no interpreter for {language:?}")))
}
