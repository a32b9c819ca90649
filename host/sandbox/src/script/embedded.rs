//! Which of the components inside this program interprets each language.

use crate::embedded::{Embedded, JAVASCRIPT, PYTHON, TYPESCRIPT};
use crate::{Language, SandboxError};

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
