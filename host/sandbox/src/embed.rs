//! A host that runs wasmtime itself can add the `transom:fs` imports to its own linker, and the
//! filtered `wasi:filesystem` too if it likes.
//!
//! The functions are async, and need a tokio runtime. Limits on time and memory are then the
//! host's own to set. `examples/custom_world.rs` shows a world that mixes these imports with others.
//!
//! On macOS all engines in a process must catch traps in the same way. A [`Sandbox`](crate::Sandbox)
//! uses signals, so give an engine that runs beside one `Config::macos_use_mach_ports(false)`.

use wasmtime::component::Linker;
use wasmtime_wasi::WasiView;
pub use {wasmtime, wasmtime_wasi};

pub use crate::access::{Access, HasAccess};

/// Adds the `transom:fs` imports.
pub fn add_to_linker<T: HasAccess>(linker: &mut Linker<T>) -> wasmtime::Result<()> {
    crate::imports::add_to_linker(linker)
}

/// Adds all of WASI 0.2, with a read-only `wasi:filesystem` of the view at `/`.
///
/// Use it in place of `wasmtime_wasi::p2::add_to_linker_async`, never beside it: the stock file
/// system knows no policy.
pub fn add_wasi_to_linker<T: HasAccess + WasiView>(linker: &mut Linker<T>) -> wasmtime::Result<()> {
    crate::wasi::add_to_linker(linker)
}
