//! The components that the build put inside this program: the interpreters and the parsers. Each is
//! stored compressed, and is absent if its cargo feature was off.
//!
//! A package holds each as native code too, which spares its first use some seconds of compiling. Wasmtime
//! runs such code unchecked, so it is inside the program and never in a file beside it: whoever can change
//! it can already change the program. The component is kept for a host on which that code cannot run.

use std::path::Path;
use std::sync::Arc;

use wasmtime::component::InstancePre;

use crate::loader::{Loader, Trust};
use crate::run::State;
use crate::{Sandbox, SandboxError, compile};

/// A component, compressed.
#[derive(Clone, Copy)]
pub(crate) struct Embedded {
    /// Of the component itself, so that the cache is searched without unpacking it.
    pub(crate) hash: [u8; 32],
    zstd: &'static [u8],
    /// What [`Sandbox::precompile_built_in`] made of it, if the build was given that.
    native_zstd: Option<&'static [u8]>,
}

include!(concat!(env!("OUT_DIR"), "/components.rs"));

impl Embedded {
    /// Takes it from the cache, unpacks it or compiles it, and links it. The log calls it `name`.
    pub(crate) async fn load(
        self,
        loader: &Arc<Loader>,
        name: String,
    ) -> Result<InstancePre<State>, SandboxError> {
        if let Some(native) = self.native_zstd
            // SAFETY: the bytes are part of this program, whose builder vouches that `precompile_built_in`
            // wrote them.
            && let Some(compiled) = unsafe { loader.cached_or_unpacked(self.hash.into(), native) }.await
        {
            return loader.link(&compiled);
        }
        let unpack = move || {
            tracing::info!("compiling {name}, which happens once and takes some seconds");
            zstd::decode_all(self.zstd).map_err(SandboxError::invalid)
        };
        loader.link(&loader.cached_or_compiled(self.hash.into(), Trust::Ours, unpack).await?)
    }
}

impl Sandbox {
    /// Compiles the built-in interpreters and parsers into `dir`, for any common processor of this program's target.
    ///
    /// A build of the same source with `TRANSOM_PRECOMPILED_DIR` set to that directory embeds the code, and so
    /// has nothing to compile at its first run. It trusts the files as it does its own source.
    pub fn precompile_built_in(dir: &Path) -> Result<(), SandboxError> {
        let failed = |cause: &dyn std::fmt::Display| {
            SandboxError::Unavailable(format!("cannot precompile into {}: {cause:#}", dir.display()))
        };
        std::fs::create_dir_all(dir).map_err(|cause| failed(&cause))?;
        for embedded in ALL.iter().copied().flatten() {
            let wasm = zstd::decode_all(embedded.zstd).map_err(SandboxError::invalid)?;
            let code = compile::for_baseline(&wasm, TARGET).map_err(|cause| failed(&cause))?;
            let file = dir.join(format!("{}.cwasm", blake3::Hash::from(embedded.hash)));
            std::fs::write(file, code).map_err(|cause| failed(&cause))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Limits;

    fn packed(bytes: &[u8]) -> &'static [u8] {
        zstd::bulk::compress(bytes, 1).unwrap().leak()
    }

    #[tokio::test]
    async fn native_code_is_used_and_cached_and_the_component_stands_in_where_it_cannot_run() {
        let wasm = wat::parse_str(
            "(component (core module (func (param i32) (result i32) local.get 0 i32.popcnt)))",
        )
        .unwrap();
        let baseline = packed(&compile::for_baseline(&wasm, TARGET).unwrap());
        let other_settings =
            wasmtime::Engine::new(crate::engine::config().epoch_interruption(false)).unwrap();
        let unfit = packed(&other_settings.precompile_component(&wasm).unwrap());
        let loads = async |cache: Option<&Path>, zstd, native_zstd| {
            let loader = Arc::new(Loader::new(Limits::default(), None, cache.map(Into::into), None).unwrap());
            Embedded { hash: [0; 32], zstd, native_zstd }.load(&loader, String::new()).await.is_ok()
        };
        let (cache, unusable) = (tempfile::tempdir().unwrap(), packed(b"not a component"));
        assert!(loads(None, unusable, Some(baseline)).await);
        assert!(loads(Some(Path::new("/dev/null/cache")), unusable, Some(baseline)).await);
        assert!(loads(None, packed(&wasm), Some(unfit)).await);
        assert!(!loads(Some(cache.path()), unusable, Some(unfit)).await);
        assert!(loads(Some(cache.path()), unusable, Some(baseline)).await);
        assert!(loads(Some(cache.path()), unusable, None).await);
    }
}
