//! A guest as native code, and how it is loaded from the compiler's output.
//!
//! Wasmtime records in that output whether it is a component or a core module, and refuses to load
//! it as the other.

use std::path::Path;

use wasmtime::component::Component;
use wasmtime::{Engine, Module, Precompiled, Result};

pub(crate) enum Compiled {
    Component(Component),
    /// A command for WASI preview 1.
    Module(Module),
}

impl Compiled {
    /// Copies the code into this process.
    ///
    /// # Safety
    ///
    /// `bytes` must be the compiler's unchanged output. Wasmtime ignores any that follow it.
    pub(super) unsafe fn from_bytes(engine: &Engine, bytes: &[u8]) -> Result<Self> {
        // SAFETY: the caller vouches for the bytes.
        unsafe {
            match Engine::detect_precompiled(bytes) {
                Some(Precompiled::Module) => Module::deserialize(engine, bytes).map(Self::Module),
                _ => Component::deserialize(engine, bytes).map(Self::Component),
            }
        }
    }

    /// Maps the code, so that its pages are shared between processes.
    ///
    /// # Safety
    ///
    /// As for [`Self::from_bytes`], and the file must not be written while it is mapped.
    pub(super) unsafe fn from_file(engine: &Engine, path: &Path) -> Result<Self> {
        // SAFETY: the caller vouches for the file.
        unsafe {
            let component = Component::deserialize_file(engine, path).map(Self::Component);
            component.or_else(|_| Module::deserialize_file(engine, path).map(Self::Module))
        }
    }
}
