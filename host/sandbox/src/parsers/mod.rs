//! Parsers: the guests that queries run on files, to extract their text or to outline them.
//!
//! `transom-fs` knows them only as traits, which [`Parsers`] implements. `engine` runs them.

#![allow(dead_code, reason = "each kind of parser is a cargo feature")]

mod engine;

use std::path::PathBuf;

use engine::{Engine, Settings};
use transom_fs::{Error, Workspace, WorkspaceBuilder};

use crate::{Compiler, Limits};

/// Starts describing a workspace that has the built-in [`Parsers`], as the `transom` command's has.
/// [`Workspace::builder`] describes one without them.
pub fn workspace(root: impl Into<PathBuf>) -> WorkspaceBuilder {
    Parsers::new().add_to(Workspace::builder(root))
}

/// The sandboxed parsers that give a workspace the text of documents. They cost nothing until a
/// query meets a file that needs one.
#[derive(Clone)]
#[must_use]
pub struct Parsers {
    settings: Settings,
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
        Self { settings: Settings { cache_dir, compiler, limits: Limits::default() } }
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

    /// Takes the limits on compiling and on the cache.
    pub fn limits(mut self, limits: &Limits) -> Self {
        let Limits { guest_size, compile_time, compile_memory, cache_size, .. } = *limits;
        self.settings.limits =
            Limits { guest_size, compile_time, compile_memory, cache_size, ..Limits::default() };
        self
    }

    /// Gives a workspace these parsers.
    pub fn add_to(self, workspace: WorkspaceBuilder) -> WorkspaceBuilder {
        workspace
    }

    /// Starts the engine, unless it is running.
    fn engine(&self) -> Result<&'static Engine, Error> {
        Engine::get(&self.settings)
    }
}
