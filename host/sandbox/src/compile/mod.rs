//! From a guest's bytes to a component. Compiling has no bound of its own on time or memory, so
//! untrusted bytes go to a child process, which can be limited and killed.

mod cache;
mod child;
mod parent;

use std::borrow::Cow;

pub(crate) use cache::Cache;
pub use child::{compile_if_asked, serve_as_compiler};
pub use parent::Compiler;
use transom_fs::Cancel;
use wasi_preview1_component_adapter_provider::{
    WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME, WASI_SNAPSHOT_PREVIEW1_COMMAND_ADAPTER,
};
use wasmtime::Engine;
use wasmtime::component::Component;

use crate::{Limits, SandboxError};

/// How a core module starts, as against a component.
const MODULE_HEADER: &[u8] = b"\0asm\x01\0\0\0";

/// Takes a component, a WASI preview 1 module, or the text of either.
fn precompile(engine: &Engine, bytes: &[u8]) -> Result<Vec<u8>, String> {
    let text;
    let mut binary = Cow::Borrowed(bytes);
    if !bytes.starts_with(b"\0asm") {
        (text, ..) = encoding_rs::UTF_8.decode(bytes);
        binary = wat::parse_str(&text)
            .map_err(|error| format!("it is neither WebAssembly nor its text format: {error}"))?
            .into();
    }
    if binary.starts_with(MODULE_HEADER) {
        let adapted = wit_component::ComponentEncoder::default()
            .module(&binary)
            .and_then(|encoder| {
                encoder.adapter(WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME, WASI_SNAPSHOT_PREVIEW1_COMMAND_ADAPTER)
            })
            .and_then(|mut encoder| encoder.encode());
        let advice = "a module must export `_start` and `memory`, and import only WASI preview 1";
        binary = adapted.map_err(|error| format!("{error:#}; {advice}"))?.into();
    }
    engine.precompile_component(&binary).map_err(|error| format!("{error:#}"))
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
    venue: Venue<'_>,
    cancel: &Cancel,
) -> Result<Component, SandboxError> {
    let compiled = match venue {
        Venue::Child(compiler, limits) => compiler.compile(bytes, limits, cancel)?,
        Venue::ThisProcess => precompile(engine, bytes).map_err(SandboxError::invalid)?,
    };
    // From the cache it is mapped, and its pages are shared between processes.
    if let Some(component) =
        cache.and_then(|(cache, key)| cache.put(key, &compiled).and_then(|()| cache.get(engine, key)))
    {
        return Ok(component);
    }
    // SAFETY: the bytes are the output of `precompile`, in this process or in the compiler that the
    // embedder named. Wasmtime refuses them if their configuration differs from the engine's.
    unsafe { Component::deserialize(engine, &compiled) }.map_err(SandboxError::invalid)
}
