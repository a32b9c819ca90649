//! From a guest's bytes to a component. Compiling has no bound of its own on time or memory, so
//! untrusted bytes go to a child process, which can be limited and killed.

mod cache;
mod checkpoints;
mod child;
mod parent;
mod preview1;
mod sections;

use std::borrow::Cow;

pub(crate) use cache::Cache;
pub use child::{compile_if_asked, serve_as_compiler};
pub use parent::Compiler;
pub(crate) use preview1::add_exit_to_linker;
use transom_fs::Cancel;
use wasmparser::{Validator, WasmFeatures};
use wasmtime::Engine;
use wasmtime::component::Component;

use crate::{Limits, SandboxError};

/// What a guest is cached under. The same bytes as an interpreter are compiled differently.
pub(crate) fn key(bytes: &[u8]) -> blake3::Hash {
    blake3::Hasher::new_derive_key("transom guest with checkpoints").update(bytes).finalize()
}

/// Takes a component, a WASI preview 1 module, or the text of either.
fn precompile(engine: &Engine, bytes: &[u8], origin: Origin) -> Result<Vec<u8>, String> {
    let text;
    let mut binary = Cow::Borrowed(bytes);
    if !bytes.starts_with(b"\0asm") {
        (text, ..) = encoding_rs::UTF_8.decode(bytes);
        binary = wat::parse_str(&text)
            .map_err(|error| format!("it is neither WebAssembly nor its text format: {error}"))?
            .into();
    }
    if origin == Origin::Guest {
        // First, so that an error's offset is in the author's own bytes.
        Validator::new_with_features(WasmFeatures::all())
            .validate_all(&binary)
            .map_err(|why| why.to_string())?;
        if binary.starts_with(sections::MODULE_HEADER) {
            binary = preview1::adapt(&binary)?.into();
        }
        binary = checkpoints::add(&binary).map_err(|why| why.to_string())?.into();
    }
    engine.precompile_component(&binary).map_err(|error| format!("{error:#}"))
}

/// Who wrote the code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    Guest,
    /// It is compiled as it is, since a script cannot choose its instructions.
    Interpreter,
}

/// Where compiling happens.
pub(crate) enum Venue<'a> {
    Child(&'a Compiler, &'a Limits),
    /// Only for bytes that the embedder trusts.
    ThisProcess,
}

/// Compiles `bytes`, and keeps the result under `key` if there is a cache. It blocks.
pub(crate) fn compile(
    engine: &Engine,
    cache: Option<(&Cache, blake3::Hash)>,
    bytes: &[u8],
    origin: Origin,
    venue: Venue<'_>,
    cancel: &Cancel,
) -> Result<Component, SandboxError> {
    let compiled = match venue {
        Venue::Child(compiler, limits) => compiler.compile(bytes, origin, limits, cancel)?,
        Venue::ThisProcess => precompile(engine, bytes, origin).map_err(SandboxError::invalid)?,
    };
    // From the cache it is mapped, and its pages are shared between processes.
    if let Some(component) =
        cache.and_then(|(cache, key)| cache.put(key, &compiled).and_then(|()| cache.get(engine, key)))
    {
        return Ok(component);
    }
    // SAFETY: the bytes are the output of `precompile`, in this process or in the compiler that the
    // embedder named. Wasmtime refuses them if their configuration differs from the engine's.
    unsafe { Component::deserialize(engine, &compiled) }.map_err(|error| {
        crate::engine::memory_refusal(&error)
            .map_or_else(|| SandboxError::invalid(error), SandboxError::Unavailable)
    })
}
