//! The components that the build put inside this program: the interpreters and the parsers. Each is
//! stored compressed, and is absent if its cargo feature was off.

use std::sync::Arc;

use wasmtime::component::InstancePre;

use crate::SandboxError;
use crate::loader::{Loader, Trust};
use crate::run::State;

/// A component, compressed.
#[derive(Clone, Copy)]
pub(crate) struct Embedded {
    /// Of the component itself, so that the cache is searched without unpacking it.
    pub(crate) hash: [u8; 32],
    zstd: &'static [u8],
}

include!(concat!(env!("OUT_DIR"), "/components.rs"));

impl Embedded {
    /// Takes it from the cache or compiles it, and links it. The log calls it `name`.
    pub(crate) async fn load(
        self,
        loader: &Arc<Loader>,
        name: String,
    ) -> Result<InstancePre<State>, SandboxError> {
        let unpack = move || {
            tracing::info!("compiling {name}, which happens once and takes some seconds");
            zstd::decode_all(self.zstd).map_err(SandboxError::invalid)
        };
        loader.link(&loader.cached_or_compiled(self.hash.into(), Trust::Ours, unpack).await?)
    }
}
