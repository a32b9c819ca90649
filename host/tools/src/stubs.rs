//! The declarations of what a script can call, for a model's prompt.

use crate::Lang;

/// The declarations for scripts in `lang`: a Python stub, or TypeScript's. WebAssembly text has none.
pub fn stubs(lang: Lang) -> Option<&'static str> {
    match lang {
        Lang::Python => Some(include_str!("../stubs/transom.pyi")),
        Lang::JavaScript | Lang::TypeScript => Some(include_str!("../stubs/transom.d.ts")),
        Lang::Wat => None,
    }
}
