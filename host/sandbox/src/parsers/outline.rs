//! The [`Outliner`] that parses in the sandbox. Each source gets a new instance of the built-in component,
//! so that no file can bear on another's outline.

use std::time::Duration;

use transom_fs::{Definition, Definitions, OutlineError, Outliner, Source, WorkspaceBuilder};

use super::Parsers;
use super::engine::Stop;
use crate::embedded;

#[allow(unreachable_pub, reason = "generated")]
mod bindings {
    wasmtime::component::bindgen!({ path: "wit", world: "outliner", exports: { default: async } });
}

/// The processor time for one file. Real code takes under a second for each few megabytes.
const TIME: Duration = Duration::from_secs(10);
/// A syntax tree takes tens of times the room of its source.
const MEMORY_BYTES: usize = 1 << 30;
/// A generated header can have a definition on each of a million lines.
const ANSWER_BYTES: usize = 256 << 20;

/// Each language as the guest calls it, and the extensions of its files.
const LANGUAGES: [(&str, &[&str]); 11] = [
    ("c", &["c"]),
    ("c-or-cpp", &["h"]),
    ("cpp", &["cc", "cpp", "cxx", "c++", "hh", "hpp", "hxx", "h++", "inl", "ipp", "tcc", "cu", "cuh", "ino"]),
    ("go", &["go"]),
    ("java", &["java"]),
    ("javascript", &["js", "jsx", "mjs", "cjs"]),
    ("markdown", &["md", "markdown", "mdx"]),
    ("python", &["py", "pyi", "pyw", "bzl"]),
    ("rust", &["rs"]),
    ("tsx", &["tsx"]),
    ("typescript", &["ts", "mts", "cts"]),
];

/// Gives `workspace` the outliner, if this build has it.
pub(super) fn add_built_in(parsers: &Parsers, workspace: WorkspaceBuilder) -> WorkspaceBuilder {
    if embedded::OUTLINE.is_some() {
        workspace.outliner(SandboxedOutliner(parsers.clone()))
    } else {
        workspace
    }
}

struct SandboxedOutliner(Parsers);

impl Outliner for SandboxedOutliner {
    fn language_of(&self, file_name: &str) -> Option<&'static str> {
        let (_, extension) = file_name.rsplit_once('.')?;
        let has_it = |extensions: &[&str]| extensions.iter().any(|one| one.eq_ignore_ascii_case(extension));
        LANGUAGES.iter().find(|(_, extensions)| has_it(extensions)).map(|(language, _)| *language)
    }

    fn languages(&self) -> &str {
        "C, C++, Go, Java, JavaScript, TypeScript, Python, Rust and Markdown"
    }

    fn outline(&self, source: &Source<'_>) -> Result<Definitions, OutlineError> {
        let engine = self.0.engine()?;
        let component = engine.built_in(embedded::OUTLINE, "outline", source.cancel)?;
        let mut store = engine.store(source.memory, MEMORY_BYTES);
        store.set_hostcall_fuel(ANSWER_BYTES);
        let parsed = engine.finish(source.cancel, TIME, async {
            let instance = bindings::OutlinerPre::new(component)?.instantiate_async(&mut store).await?;
            instance.call_parse(&mut store, source.language, source.text).await
        });
        let found = parsed.map_err(|stop| match stop {
            Stop::Query(error) => error.into(),
            Stop::Slow => OutlineError::TooSlow,
            // It is no fault of the file's, so it must not be remembered as one.
            Stop::Trap(trap) if let Some(refusal) = crate::engine::memory_refusal(&trap) => {
                OutlineError::OutOfMemory(refusal)
            }
            Stop::Trap(trap) => match store.data().memory.describe_shortage() {
                Some(shortage) => OutlineError::OutOfMemory(shortage),
                None => OutlineError::Failed(trap.root_cause().to_string()),
            },
        })?;
        let definitions = found.iter().map(|one| Definition {
            name: &one.name,
            kind: &one.kind,
            parent: one.parent.as_deref(),
            line: one.line,
            end_line: one.end_line,
            signature: &one.signature,
        });
        Ok(definitions.collect())
    }
}
