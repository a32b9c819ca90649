//! The public handle, and its options.
//!
//! A [`Sandbox`] only connects the parts: it sizes the instance pools from the limits, picks the
//! memory budget, and passes each call on to the loader or the interpreters.

use std::path::PathBuf;
use std::sync::Arc;

use transom_fs::{MemoryBudget, View};

use crate::limits::POLICY_INSTANCES;
use crate::loader::{Loader, Pools, Trust};
use crate::policy::Instances;
use crate::script::{Interpreters, SPARE_INSTANCES};
use crate::shared::Shared;
use crate::threads::owning_thread;
use crate::{Compiler, Guest, Language, Limits, Report, Run, SandboxError, WasmPolicy};

/// Loads and runs guests. Make one for the process and share it: clones are cheap.
#[derive(Clone)]
pub struct Sandbox {
    shared: Arc<Shared>,
    interpreters: Arc<Interpreters>,
    policies: Arc<Instances>,
}

/// The options of a [`Sandbox`].
#[must_use]
pub struct SandboxBuilder {
    limits: Limits,
    memory_budget: Option<MemoryBudget>,
    cache_dir: Option<PathBuf>,
    compiler: Option<Compiler>,
    is_long_lived: bool,
}

impl SandboxBuilder {
    /// What guests may take.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Charges guests and their queries to a budget that workspaces or other sandboxes share. Its
    /// limit takes the place of [`Limits::total_memory`].
    pub fn memory_budget(self, budget: MemoryBudget) -> Self {
        Self { memory_budget: Some(budget), ..self }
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
        let Self { mut limits, memory_budget, cache_dir, compiler, is_long_lived } = self;
        let budget = memory_budget.unwrap_or_else(|| match limits.total_memory {
            bytes if bytes == MemoryBudget::default_limit() => MemoryBudget::for_process(),
            bytes => MemoryBudget::new(bytes),
        });
        limits.total_memory = budget.limit();
        let pools = is_long_lived.then(|| Pools {
            guests: limits.concurrency.saturating_add(POLICY_INSTANCES),
            interpreters: limits.concurrency.saturating_add(limits.repls).saturating_add(SPARE_INSTANCES),
        });
        let shared = Loader::new(limits.clone(), pools, cache_dir, compiler)
            .and_then(|loader| Ok(Arc::new(Shared::new(loader, limits, budget)?)))
            .map_err(|cause| SandboxError::Unavailable(format!("the sandbox cannot start: {cause:#}")))?;
        let interpreters = Interpreters::new(shared.clone(), is_long_lived);
        Ok(Sandbox { shared, interpreters, policies: Arc::default() })
    }
}

impl Sandbox {
    /// A sandbox with the default limits and cache.
    pub fn new() -> Result<Self, SandboxError> {
        Self::builder().build()
    }

    /// Starts describing a sandbox.
    pub fn builder() -> SandboxBuilder {
        let (cache_dir, compiler) = (transom_fs::default_cache_dir(), Compiler::this_program());
        SandboxBuilder {
            limits: Limits::default(),
            memory_budget: None,
            cache_dir,
            compiler,
            is_long_lived: true,
        }
    }

    /// What its guests may take.
    pub fn limits(&self) -> &Limits {
        &self.shared.scheduler.limits
    }

    /// What its guests, its repls and their queries are charged to. With the default
    /// [`Limits::total_memory`] that is the process's own budget, which workspaces use too.
    /// Otherwise give it to each [workspace](crate::WorkspaceBuilder::memory_budget), so that the
    /// index and your own queries count as well.
    pub fn memory_budget(&self) -> &MemoryBudget {
        &self.shared.scheduler.budget
    }

    /// Loads a component, a WASI preview 1 module, or the text of either. Unless it is cached, it is
    /// compiled in a child process under limits; dropping the future kills that.
    pub async fn load(&self, wasm: impl Into<Vec<u8>>) -> Result<Guest, SandboxError> {
        Guest::new(&self.shared, &self.shared.loader.load(wasm.into(), Trust::None).await?)
    }

    /// As [`Self::load`], but compiles in this process, where hostile bytes could take all its time and memory.
    pub async fn load_trusted(&self, wasm: impl Into<Vec<u8>>) -> Result<Guest, SandboxError> {
        Guest::new(&self.shared, &self.shared.loader.load(wasm.into(), Trust::Caller).await?)
    }

    /// Loads a component that exports `fs-access`, to narrow a view with. It is compiled as by [`Self::load`].
    pub async fn load_policy(&self, wasm: impl Into<Vec<u8>>) -> Result<WasmPolicy, SandboxError> {
        WasmPolicy::new(
            &self.shared,
            &self.policies,
            &self.shared.loader.load(wasm.into(), Trust::None).await?,
        )
    }

    /// Runs source text in a fresh interpreter, or in the one that the run's `repl` names.
    pub async fn script(
        &self,
        view: &View,
        language: Language,
        source: &str,
        run: Run,
    ) -> Result<Report, SandboxError> {
        self.interpreters.run(view, language, source, run).await
    }

    /// Ends the repls of `view` that are not running. A repl keeps its view's workspace open until it ends.
    pub fn end_repls(&self, view: &View) {
        self.interpreters.end_repls(view);
    }

    /// Ends the repl of `view` that has this name, in every language, and says whether there was one.
    /// Runs that were asked for earlier still finish in it, and later ones start afresh.
    pub fn end_repl(&self, view: &View, name: &str) -> bool {
        self.interpreters.end_repl(view, name)
    }

    /// Gets an interpreter ready. The first time on a machine this compiles it, which takes some
    /// seconds; that never counts against a run's time limit.
    pub async fn prepare(&self, language: Language) -> Result<(), SandboxError> {
        self.interpreters.prepare(language).await
    }

    /// Awaits one of the sandbox's futures, for a caller with no runtime. The guest and its queries
    /// run on this thread. It panics inside an async task, as any blocking call into tokio does.
    pub fn block_on<T>(&self, future: impl Future<Output = T>) -> T {
        owning_thread(|| self.shared.runtime().block_on(future))
    }
}
