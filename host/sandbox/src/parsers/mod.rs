//! Parsers: the guests that queries run on files, to extract their text or to outline them.
//!
//! `transom-fs` knows them only as traits, and [`Parsers`] gives a workspace the sandboxed ones. `engine`
//! runs them, and `extractor` is the host's side of the world of that name.

#![allow(dead_code, reason = "each kind of parser is a cargo feature")]

mod engine;
mod extractor;
mod outline;

use std::path::PathBuf;
use std::time::Duration;

use engine::{Engine, Settings};
pub use extractor::WasmExtractor;
pub(crate) use extractor::{OpenFile, add_to_linker};
use transom_fs::{Error, Workspace, WorkspaceBuilder};

use crate::{Compiler, Limits, SandboxError};

/// Starts describing a workspace that has the built-in [`Parsers`], as the `transom` command's has.
/// [`Workspace::builder`] describes one without them.
///
/// ```
/// let workspace = transom::workspace(".").open()?;
/// # Ok::<(), transom::OpenError>(())
/// ```
pub fn workspace(root: impl Into<PathBuf>) -> WorkspaceBuilder {
    Parsers::new().add_to(Workspace::builder(root))
}

/// The sandboxed parsers that give a workspace the text of documents. They cost nothing until a
/// query meets a file that needs one.
#[derive(Clone)]
#[must_use]
pub struct Parsers {
    settings: Settings,
    extract_time: Duration,
    memory: usize,
}

impl Default for Parsers {
    fn default() -> Self {
        Self::new()
    }
}

impl Parsers {
    /// The built-in parsers, with the cache and the compiler that a [`Sandbox`](crate::Sandbox) has by default.
    pub fn new() -> Self {
        let (cache_dir, compiler) = (transom_fs::default_cache_dir(), Compiler::this_program());
        let limits @ Limits { extract_time, memory, .. } = Limits::default();
        Self { settings: Settings { cache_dir, compiler, limits }, extract_time, memory }
    }

    /// As [`SandboxBuilder::cache_dir`](crate::SandboxBuilder::cache_dir).
    pub fn cache_dir(mut self, cache_dir: Option<PathBuf>) -> Self {
        self.settings.cache_dir = cache_dir;
        self
    }

    /// As [`SandboxBuilder::compiler`](crate::SandboxBuilder::compiler).
    pub fn compiler(mut self, compiler: Compiler) -> Self {
        self.settings.compiler = Some(compiler);
        self
    }

    /// Takes the limits on an extractor's time and memory, on compiling, and on the cache.
    pub fn limits(mut self, limits: &Limits) -> Self {
        (self.extract_time, self.memory) = (limits.extract_time, limits.memory);
        let Limits { guest_size, compile_time, compile_memory, cache_size, .. } = *limits;
        self.settings.limits =
            Limits { guest_size, compile_time, compile_memory, cache_size, ..Limits::default() };
        self
    }

    /// Loads a component of the world `transom:fs/extractor`, for [`WorkspaceBuilder::extractor`]. It blocks.
    /// Unless it is cached, it is compiled in a child process, as by [`Sandbox::load`](crate::Sandbox::load).
    ///
    /// ```no_run
    /// let strings = transom::Parsers::new().load_extractor(std::fs::read("strings.wasm")?)?;
    /// let workspace = transom::workspace(".").extractor(["*.so"], strings).open()?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn load_extractor(&self, wasm: impl Into<Vec<u8>>) -> Result<WasmExtractor, SandboxError> {
        WasmExtractor::load(self, wasm.into())
    }

    /// Gives a workspace the built-in parsers. An extractor that is added afterwards wins over them.
    pub fn add_to(&self, workspace: WorkspaceBuilder) -> WorkspaceBuilder {
        outline::add_built_in(self, extractor::add_built_in(self, workspace))
    }

    /// Starts the engine, unless it is running.
    fn engine(&self) -> Result<&'static Engine, Error> {
        Engine::get(&self.settings)
    }
}
