//! Turns a guest's bytes into native code.
//!
//! Compiling has no bound of its own on time or memory, so untrusted bytes go to a child process,
//! which can be limited and killed. `parent` and `child` are the two ends of that. `prepare` has the
//! steps that the child takes: it refuses what `checks` finds cannot run, and rewrites the rest with
//! `atomics`, `adapter` and `checkpoints`. An interpreter's shared libraries are joined by
//! `static_link`. The result is kept in the `cache`. `native` makes and loads
//! the code that a package holds for its own components.

mod adapter;
mod atomics;
mod cache;
mod checkpoints;
mod checks;
mod child;
mod compiled;
mod native;
mod parent;
mod prepare;
mod sections;
mod static_link;

pub(crate) use adapter::{EXIT_IMPORT, SPAWN_IMPORT};
pub(crate) use atomics::SLEEP_EXPORT;
pub(crate) use cache::Cache;
pub use child::{compile_if_asked, serve_as_compiler};
pub(crate) use compiled::Compiled;
pub(crate) use native::{for_baseline, unpack};
pub use parent::Compiler;
use transom_fs::Cancel;

use crate::engine::memory_refusal;
use crate::linkers::Linkers;
use crate::{Limits, SandboxError};

/// What a guest is cached under. The same bytes as an interpreter are compiled differently.
pub(crate) fn key(bytes: &[u8]) -> blake3::Hash {
    blake3::Hasher::new_derive_key("transom guest with checkpoints").update(bytes).finalize()
}

/// Who wrote the code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    Guest,
    /// It needs no checks or checkpoints, since a script cannot choose its instructions.
    Interpreter,
}

/// The process that compiles.
pub(crate) enum Process<'a> {
    Child(&'a Compiler, &'a Limits),
    /// Only for bytes that the embedder trusts.
    Current,
}

/// Compiles `bytes`, and keeps the result under `key` if there is a cache. It blocks.
pub(crate) fn compile(
    linkers: &Linkers,
    cache: Option<(&Cache, blake3::Hash)>,
    bytes: &[u8],
    origin: Origin,
    process: Process<'_>,
    cancel: &Cancel,
) -> Result<Compiled, SandboxError> {
    let engine = linkers.engine();
    let code = match process {
        Process::Child(compiler, limits) => compiler.compile(bytes, origin, limits, cancel)?,
        Process::Current => prepare::precompile(linkers, bytes, origin).map_err(SandboxError::invalid)?,
    };
    // From the cache it is mapped, and its pages are shared between processes.
    if let Some(compiled) =
        cache.and_then(|(cache, key)| cache.put(key, &code).and_then(|()| cache.get(engine, key)))
    {
        return Ok(compiled);
    }
    // SAFETY: the bytes are the output of `precompile`, in this process or in the compiler that the
    // embedder named. Wasmtime refuses them if their configuration differs from the engine's.
    unsafe { Compiled::from_bytes(engine, &code) }.map_err(|error| {
        memory_refusal(&error).map_or_else(|| SandboxError::invalid(error), SandboxError::Unavailable)
    })
}
