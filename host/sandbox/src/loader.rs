//! Turns bytes into a linked guest.
//!
//! A load looks in the cache, and otherwise waits in a bounded queue for one of a few compilers. Who
//! vouches for the bytes decides where they are compiled, under which limits, and for which engine.

use std::path::PathBuf;
use std::sync::Arc;

use tokio::sync::Semaphore;
use transom_fs::Cancel;
use wasmtime::component::InstancePre;
use wasmtime::{Engine, Module};

use crate::compile::{self, Cache, Compiled, Origin, Process};
use crate::engine::{GUEST_RESIDENT, INTERPRETER_RESIDENT};
use crate::linkers::Linkers;
use crate::run::State;
use crate::stop::StopOnDrop;
use crate::threads::off_runtime;
use crate::{Compiler, Limits, SandboxError, engine, on_worker_thread};

/// Each compiler uses every core, and may take its whole memory limit.
const COMPILERS: usize = 2;

/// Who vouches for bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Trust {
    None,
    Caller,
    /// One of our own interpreters.
    Ours,
}

/// How many instances each engine's pool holds.
#[derive(Clone, Copy)]
pub(crate) struct Pools {
    pub(crate) guests: usize,
    pub(crate) interpreters: usize,
}

pub(crate) struct Loader {
    limits: Limits,
    /// Each has its own engine and pool, unless there are no pools.
    for_guests: Arc<Linkers>,
    for_interpreters: Arc<Linkers>,
    cache: Option<Cache>,
    compiler: Option<Compiler>,
    compilers: Semaphore,
    /// For untrusted bytes that are being compiled or wait to be.
    compile_queue: Semaphore,
}

impl Loader {
    pub(crate) fn new(
        limits: Limits,
        pools: Option<Pools>,
        cache_dir: Option<PathBuf>,
        compiler: Option<Compiler>,
    ) -> wasmtime::Result<Self> {
        let linker = |engine: &Engine| Linkers::new(engine).map(Arc::new);
        let for_guests = linker(&engine::engine(pools.map(|pools| pools.guests), GUEST_RESIDENT)?)?;
        let for_interpreters = match pools {
            None => for_guests.clone(),
            Some(pools) => linker(&engine::engine(Some(pools.interpreters), INTERPRETER_RESIDENT)?)?,
        };
        Ok(Self {
            cache: cache_dir.map(|dir| Cache::new(dir, limits.cache_size, for_guests.engine())),
            compile_queue: Semaphore::new(limits.queue.saturating_add(COMPILERS).min(Semaphore::MAX_PERMITS)),
            compilers: Semaphore::new(COMPILERS),
            for_guests,
            for_interpreters,
            compiler,
            limits,
        })
    }

    pub(crate) fn engines(&self) -> [Engine; 2] {
        [&self.for_guests, &self.for_interpreters].map(|linker| linker.engine().clone())
    }

    fn linkers(&self, trust: Trust) -> &Linkers {
        if trust == Trust::Ours { &self.for_interpreters } else { &self.for_guests }
    }

    /// Links what must be a component.
    pub(crate) fn link(&self, compiled: &Compiled) -> Result<InstancePre<State>, SandboxError> {
        let Compiled::Component(component) = compiled else {
            return Err(SandboxError::invalid("it is a core module, and a component is needed"));
        };
        let is_guest = Engine::same(component.engine(), self.for_guests.engine());
        Ok(if is_guest { &self.for_guests } else { &self.for_interpreters }.link_component(component)?)
    }

    pub(crate) fn link_module(&self, module: &Module) -> Result<wasmtime::InstancePre<State>, SandboxError> {
        Ok(self.for_guests.link_module(module)?)
    }

    pub(crate) async fn load(
        self: &Arc<Self>,
        wasm: Vec<u8>,
        trust: Trust,
    ) -> Result<Compiled, SandboxError> {
        SandboxError::check(wasm.len(), self.limits.guest_size, "bytes in a guest")?;
        let (key, wasm) = off_runtime(move || (compile::key(&wasm), wasm)).await.ok_or_else(failed)?;
        self.cached_or_compiled(key, trust, move || Ok(wasm)).await
    }

    /// One of our own components from the cache, or else from its compressed native code. None if that cannot
    /// run here: the processor may be too old, or the address space limited.
    ///
    /// # Safety
    ///
    /// `native_zstd` must hold the compiler's unchanged output for the component whose hash is `key`.
    pub(crate) async unsafe fn cached_or_unpacked(
        self: &Arc<Self>,
        key: blake3::Hash,
        native_zstd: &'static [u8],
    ) -> Option<Compiled> {
        let this = self.clone();
        let load = move || {
            let (engine, cache) = (this.for_interpreters.engine(), this.cache.as_ref());
            // SAFETY: the caller vouches for the bytes.
            cache
                .and_then(|cache| cache.get(engine, key))
                .or_else(|| unsafe { compile::unpack(engine, cache.map(|cache| (cache, key)), native_zstd) })
        };
        off_runtime(load).await?
    }

    /// `key` is the hash of what `wasm` gives, which is called only if that is not in the cache.
    pub(crate) async fn cached_or_compiled(
        self: &Arc<Self>,
        key: blake3::Hash,
        trust: Trust,
        wasm: impl FnOnce() -> Result<Vec<u8>, SandboxError> + Send + 'static,
    ) -> Result<Compiled, SandboxError> {
        let cached = || {
            let this = self.clone();
            off_runtime(move || {
                this.cache.as_ref().and_then(|cache| cache.get(this.linkers(trust).engine(), key))
            })
        };
        if let Some(compiled) = cached().await.ok_or_else(failed)? {
            return Ok(compiled);
        }
        let queued = (trust == Trust::None).then(|| self.compile_queue.try_acquire()).transpose();
        let _queued = queued.map_err(|_| SandboxError::Busy(self.limits.queue))?;
        let _turn = self.compilers.acquire().await;
        // Another load of the same bytes may have had the turn before.
        if let Some(compiled) = cached().await.ok_or_else(failed)? {
            return Ok(compiled);
        }
        let (this, stop) = (self.clone(), StopOnDrop(Cancel::new()));
        let cancel = stop.0.clone();
        let compile = move || this.compile(key, &wasm()?, trust, &cancel);
        on_worker_thread(compile).await.map_err(|error| SandboxError::Unavailable(error.to_string()))?
    }

    fn compile(
        &self,
        key: blake3::Hash,
        wasm: &[u8],
        trust: Trust,
        cancel: &Cancel,
    ) -> Result<Compiled, SandboxError> {
        let generous = Limits {
            compile_time: std::time::Duration::from_secs(3600),
            compile_memory: 1 << 36,
            ..Limits::default()
        };
        let process = match (trust, &self.compiler) {
            (Trust::None, Some(compiler)) => Process::Child(compiler, &self.limits),
            (Trust::None, None) => {
                let advice = "call `transom::compile_if_asked()` first in `main`, or name the `transom` command as the sandbox's compiler";
                return Err(SandboxError::Unavailable(format!(
                    "untrusted bytes are compiled in a child process; {advice}"
                )));
            }
            // A child gives the compiler's memory back when it is done.
            (Trust::Ours, Some(compiler)) => Process::Child(compiler, &generous),
            (Trust::Ours | Trust::Caller, _) => Process::Current,
        };
        let origin = if trust == Trust::Ours { Origin::Interpreter } else { Origin::Guest };
        compile::compile(
            self.linkers(trust),
            self.cache.as_ref().map(|cache| (cache, key)),
            wasm,
            origin,
            process,
            cancel,
        )
    }
}

fn failed() -> SandboxError {
    SandboxError::Unavailable("loading the guest failed; the operator's log has the details".into())
}
