//! The engine, its limits and its cache, shared by all guests.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use tokio::runtime::Runtime;
use tokio::sync::Semaphore;
use transom_fs::{Cancel, View};
use wasmtime::Engine;
use wasmtime::component::{Component, InstancePre, Linker};

use crate::access::{StopOnDrop, owning_thread};
use crate::compile::{self, Cache, Origin, Venue};
use crate::engine::{GUEST_RESIDENT, INTERPRETER_RESIDENT};
use crate::limits::POLICY_INSTANCES;
use crate::policy;
use crate::run::{Scheduler, State};
use crate::script::{self, Interpreters};
use crate::{Compiler, Guest, Language, Limits, Report, Run, SandboxError, WasmPolicy, embed, engine};

/// Each compiler uses every core, and may take its whole memory limit.
const COMPILERS: usize = 2;

/// Loads and runs guests. Make one for the process and share it: clones are cheap.
#[derive(Clone)]
pub struct Sandbox(Arc<Shared>);

pub(crate) struct Shared {
    pub(crate) scheduler: Scheduler,
    pub(crate) interpreters: Interpreters,
    pub(crate) policies: policy::Instances,
    /// Each has its own engine and pool, unless there are no pools.
    for_guests: Arc<Linker<State>>,
    for_interpreters: Arc<Linker<State>>,
    cache: Option<Cache>,
    compiler: Option<Compiler>,
    compilers: Semaphore,
    /// For untrusted bytes that are being compiled or wait to be.
    compile_queue: Semaphore,
    runtime: OnceLock<Runtime>,
}

/// The options of a [`Sandbox`].
#[must_use]
pub struct SandboxBuilder {
    limits: Limits,
    cache_dir: Option<PathBuf>,
    compiler: Option<Compiler>,
    is_long_lived: bool,
}

impl SandboxBuilder {
    /// What guests may take.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Where compiled guests are kept, or None to keep none. The default is
    /// [`default_cache_dir`](crate::default_cache_dir); hide any other that lies in a workspace.
    pub fn cache_dir(self, cache_dir: Option<PathBuf>) -> Self {
        Self { cache_dir, ..self }
    }

    /// The program that compiles untrusted bytes. The default is this one, if its `main` has called
    /// [`compile_if_asked`](crate::compile_if_asked).
    pub fn compiler(self, compiler: Compiler) -> Self {
        Self { compiler: Some(compiler), ..self }
    }

    /// Whether to pool instances and keep interpreters ready, as by default. A process that runs
    /// one guest and exits starts sooner without.
    pub fn long_lived(self, is_long_lived: bool) -> Self {
        Self { is_long_lived, ..self }
    }

    /// Makes the sandbox.
    pub fn build(self) -> Result<Sandbox, SandboxError> {
        let Self { limits, cache_dir, compiler, is_long_lived } = self;
        let build = || -> wasmtime::Result<Shared> {
            let pooled = |others: usize| is_long_lived.then_some(limits.concurrency.saturating_add(others));
            let for_guests = linker(&engine::engine(pooled(POLICY_INSTANCES), GUEST_RESIDENT)?)?;
            let for_interpreters = match pooled(limits.repls.saturating_add(script::SPARE_INSTANCES)) {
                None => for_guests.clone(),
                instances => linker(&engine::engine(instances, INTERPRETER_RESIDENT)?)?,
            };
            let engines = [&for_guests, &for_interpreters].map(|linker| linker.engine().clone());
            Ok(Shared {
                cache: cache_dir.map(|dir| Cache::new(dir, limits.cache_size, &engines[0])),
                compile_queue: Semaphore::new(
                    limits.queue.saturating_add(COMPILERS).min(Semaphore::MAX_PERMITS),
                ),
                scheduler: Scheduler::new(engines, limits)?,
                interpreters: Interpreters::new(is_long_lived),
                policies: Default::default(),
                compilers: Semaphore::new(COMPILERS),
                runtime: OnceLock::new(),
                for_guests,
                for_interpreters,
                compiler,
            })
        };
        let shared = build()
            .map_err(|cause| SandboxError::Unavailable(format!("the sandbox cannot start: {cause:#}")))?;
        Ok(Sandbox(Arc::new(shared)))
    }
}

fn linker(engine: &Engine) -> wasmtime::Result<Arc<Linker<State>>> {
    let mut linker = Linker::new(engine);
    embed::add_wasi_to_linker(&mut linker)?;
    embed::add_to_linker(&mut linker)?;
    compile::add_exit_to_linker(&mut linker)?;
    Ok(Arc::new(linker))
}

impl Sandbox {
    /// A sandbox with the default limits and cache.
    pub fn new() -> Result<Self, SandboxError> {
        Self::builder().build()
    }

    /// Starts describing a sandbox.
    pub fn builder() -> SandboxBuilder {
        let (cache_dir, compiler) = (transom_fs::default_cache_dir(), Compiler::this_program());
        SandboxBuilder { limits: Limits::default(), cache_dir, compiler, is_long_lived: true }
    }

    /// What its guests may take.
    pub fn limits(&self) -> &Limits {
        &self.0.scheduler.limits
    }

    /// Loads a component, a WASI preview 1 module, or the text of either. Unless it is cached, it is
    /// compiled in a child process under limits; dropping the future kills that.
    pub async fn load(&self, wasm: impl Into<Vec<u8>>) -> Result<Guest, SandboxError> {
        Guest::new(&self.0, &self.0.component(wasm.into(), Trust::None).await?)
    }

    /// As [`Self::load`], but compiles in this process, where hostile bytes could take all its time and memory.
    pub async fn load_trusted(&self, wasm: impl Into<Vec<u8>>) -> Result<Guest, SandboxError> {
        Guest::new(&self.0, &self.0.component(wasm.into(), Trust::Caller).await?)
    }

    /// Loads a component that exports `fs-access`, to narrow a view with. It is compiled as by [`Self::load`].
    pub async fn load_policy(&self, wasm: impl Into<Vec<u8>>) -> Result<WasmPolicy, SandboxError> {
        WasmPolicy::new(&self.0, &self.0.component(wasm.into(), Trust::None).await?)
    }

    /// Runs source text in a fresh interpreter, or in the one that the run's `repl` names.
    pub async fn script(
        &self,
        view: &View,
        language: Language,
        source: &str,
        run: Run,
    ) -> Result<Report, SandboxError> {
        script::run(&self.0, view, language, source, run).await
    }

    /// Gets an interpreter ready. The first time on a machine this compiles it, which takes some
    /// seconds; that never counts against a run's time limit.
    pub async fn prepare(&self, language: Language) -> Result<(), SandboxError> {
        script::prepare(&self.0, language).await
    }

    /// Awaits one of the sandbox's futures, for a caller with no runtime. The guest and its queries
    /// run on this thread. It panics inside an async task, as any blocking call into tokio does.
    pub fn block_on<T>(&self, future: impl Future<Output = T>) -> T {
        owning_thread(|| self.0.runtime().block_on(future))
    }
}

/// Who vouches for bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Trust {
    None,
    Caller,
    /// One of our own interpreters.
    Ours,
}

impl Shared {
    pub(crate) fn runtime(&self) -> &Runtime {
        self.runtime.get_or_init(|| {
            let runtime = tokio::runtime::Builder::new_multi_thread()
                .worker_threads(1)
                .thread_name("transom-runtime")
                .enable_time()
                .build();
            runtime.expect("a runtime with no I/O driver needs only a thread")
        })
    }

    fn engine(&self, trust: Trust) -> &Engine {
        if trust == Trust::Ours { &self.for_interpreters } else { &self.for_guests }.engine()
    }

    pub(crate) fn link(&self, component: &Component) -> Result<InstancePre<State>, SandboxError> {
        let is_guest = Engine::same(component.engine(), self.for_guests.engine());
        if is_guest { &self.for_guests } else { &self.for_interpreters }.instantiate_pre(component).map_err(
            |cause| {
                SandboxError::invalid(format!("{cause:#}; a guest may import only WASI 0.2 and `transom:fs`"))
            },
        )
    }

    async fn component(self: &Arc<Self>, wasm: Vec<u8>, trust: Trust) -> Result<Component, SandboxError> {
        SandboxError::check(wasm.len(), self.scheduler.limits.guest_size, "bytes in a guest")?;
        let (key, wasm) = off_runtime(move || Ok((compile::key(&wasm), wasm))).await?;
        self.cached_or_compiled(key, trust, move || Ok(wasm)).await
    }

    /// `key` is the hash of what `wasm` gives, which is called only if that is not in the cache.
    pub(crate) async fn cached_or_compiled(
        self: &Arc<Self>,
        key: blake3::Hash,
        trust: Trust,
        wasm: impl FnOnce() -> Result<Vec<u8>, SandboxError> + Send + 'static,
    ) -> Result<Component, SandboxError> {
        let cached = || {
            let this = self.clone();
            off_runtime(move || Ok(this.cache.as_ref().and_then(|cache| cache.get(this.engine(trust), key))))
        };
        if let Some(component) = cached().await? {
            return Ok(component);
        }
        let place = (trust == Trust::None).then(|| self.compile_queue.try_acquire()).transpose();
        let _place = place.map_err(|_| SandboxError::Busy(self.scheduler.limits.queue))?;
        let _turn = self.compilers.acquire().await;
        // Another load of the same bytes may have had the turn before.
        if let Some(component) = cached().await? {
            return Ok(component);
        }
        let (this, stop) = (self.clone(), StopOnDrop(Cancel::new()));
        let cancel = stop.0.clone();
        let compile = move || this.compile(key, &wasm()?, trust, &cancel);
        tokio::task::spawn_blocking(compile).await.unwrap_or_else(failed)
    }

    fn compile(
        &self,
        key: blake3::Hash,
        wasm: &[u8],
        trust: Trust,
        cancel: &Cancel,
    ) -> Result<Component, SandboxError> {
        let generous = Limits {
            compile_time: std::time::Duration::from_secs(3600),
            compile_memory: 1 << 36,
            ..Limits::default()
        };
        let venue = match (trust, &self.compiler) {
            (Trust::None, Some(compiler)) => Venue::Child(compiler, &self.scheduler.limits),
            (Trust::None, None) => {
                let advice = "call `transom::compile_if_asked()` first in `main`, or name the `transom` command as the sandbox's compiler";
                return Err(SandboxError::Unavailable(format!(
                    "untrusted bytes are compiled in a child process; {advice}"
                )));
            }
            // A child gives the compiler's memory back when it is done.
            (Trust::Ours, Some(compiler)) => Venue::Child(compiler, &generous),
            (Trust::Ours | Trust::Caller, _) => Venue::ThisProcess,
        };
        let origin = if trust == Trust::Ours { Origin::Interpreter } else { Origin::Guest };
        compile::compile(
            self.engine(trust),
            self.cache.as_ref().map(|cache| (cache, key)),
            wasm,
            origin,
            venue,
            cancel,
        )
    }
}

impl Drop for Shared {
    /// The last handle may be dropped in an async task, where a runtime must not wait.
    fn drop(&mut self) {
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

async fn off_runtime<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, SandboxError> + Send + 'static,
) -> Result<T, SandboxError> {
    if crate::access::owns_thread() {
        work()
    } else {
        tokio::task::spawn_blocking(work).await.unwrap_or_else(failed)
    }
}

fn failed<T>(_: tokio::task::JoinError) -> Result<T, SandboxError> {
    Err(SandboxError::Unavailable("loading the guest failed; the operator's log has the details".into()))
}
