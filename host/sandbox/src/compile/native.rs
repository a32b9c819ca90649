//! Native code that is compiled on one machine, and shipped to run on others.
//!
//! The code records the processor's features and the engine's settings that it was compiled for, and
//! wasmtime refuses to load it where they do not hold.

use wasmtime::Engine;

use super::sections::Result;
use super::{Cache, Compiled, Origin, prepare};
use crate::linkers::Linkers;

/// Compiles one of our own components for the processors of `target` in general, and not for this one.
pub(crate) fn for_baseline(wasm: &[u8], target: &str) -> Result<Vec<u8>> {
    let mut config = crate::engine::config();
    config.target(target).map_err(|error| format!("{error:#}"))?;
    if cfg!(target_arch = "x86_64") {
        // This is SSE 4.2 and POPCNT. With less, SIMD and rounding take several instructions or a call.
        // SAFETY: this engine runs nothing, and one that loads the code checks its own processor.
        unsafe { config.cranelift_flag_enable("x86-64-v2") };
    }
    let linkers = Engine::new(&config).and_then(|engine| Linkers::new(&engine));
    prepare::precompile(&linkers.map_err(|error| format!("{error:#}"))?, wasm, Origin::Interpreter)
}

/// Loads compressed code, unless it cannot run here. It is also put in the cache, from which later processes
/// map it with nothing to unpack, and share its pages.
///
/// # Safety
///
/// `zstd` must hold the compiler's unchanged output for the component that has this key in the cache.
pub(crate) unsafe fn unpack(
    engine: &Engine,
    cache: Option<(&Cache, blake3::Hash)>,
    zstd: &[u8],
) -> Option<Compiled> {
    let size = zstd::zstd_safe::get_frame_content_size(zstd).ok()??;
    let code = zstd::bulk::decompress(zstd, size.try_into().ok()?).ok()?;
    // SAFETY: the caller vouches for the bytes.
    let loaded = unsafe { Compiled::from_bytes(engine, &code) };
    let compiled =
        loaded.inspect_err(|why| tracing::debug!("the package's code cannot run here: {why:#}")).ok()?;
    cache.and_then(|(cache, key)| cache.put(key, &code));
    Some(compiled)
}
