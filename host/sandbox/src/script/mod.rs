//! Scripts. An interpreter is an ordinary guest of the `transom:fs/interpreter` world.
//!
//! Each language's component is unpacked from this program (`embedded`) and compiled when first
//! needed. A script gets a fresh instance of it (`interpreter`), or the one that is kept under its
//! repl's name (`repl`). Instances that are not running give way when the host is short of memory.

mod embedded;
mod interpreter;
mod repl;

use std::sync::Arc;

use interpreter::Interpreter;
use repl::Repls;
use serde::{Deserialize, Serialize};
use tokio::sync::OnceCell;
use transom_fs::{Evict, View};

use crate::run::on_own_thread;
use crate::shared::Shared;
use crate::{Report, Run, SandboxError};

/// Places in the pool for interpreters that are kept ready, or are being torn down.
pub(crate) const SPARE_INSTANCES: usize = Language::ALL.len() * interpreter::SPARES;

/// What a script is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Language {
    /// CPython 3.14.
    Python,
    /// QuickJS.
    JavaScript,
    /// QuickJS, once the types are stripped.
    TypeScript,
}

impl Language {
    const ALL: [Self; 3] = [Self::Python, Self::JavaScript, Self::TypeScript];
}

pub(crate) struct Interpreters {
    sandbox: Arc<Shared>,
    loaded: [OnceCell<Arc<Interpreter>>; Language::ALL.len()],
    repls: Arc<Repls>,
    keeps_spares: bool,
}

impl Evict for Interpreters {
    /// Spares go before repls, since they hold nobody's variables.
    fn evict_one(&self) -> bool {
        self.loaded.iter().filter_map(OnceCell::get).any(|interpreter| interpreter.evict_spare())
            || self.repls.evict(self.sandbox.scheduler.budget.limit())
    }
}

impl Interpreters {
    pub(crate) fn new(sandbox: Arc<Shared>, keeps_spares: bool) -> Arc<Self> {
        let this =
            Arc::new(Self { sandbox, loaded: Default::default(), repls: Arc::default(), keeps_spares });
        this.sandbox.scheduler.budget.add_evictor(Arc::<Self>::downgrade(&this));
        this
    }

    async fn get(&self, language: Language) -> Result<&Arc<Interpreter>, SandboxError> {
        let load =
            || async { Interpreter::load(&self.sandbox, language, self.keeps_spares).await.map(Arc::new) };
        self.loaded[language as usize].get_or_try_init(load).await
    }

    pub(crate) fn end_repls(&self, view: &View) {
        self.repls.end_all(view);
    }

    pub(crate) fn end_repl(&self, view: &View, name: &str) -> bool {
        self.repls.end_named(view, name)
    }

    pub(crate) async fn prepare(&self, language: Language) -> Result<(), SandboxError> {
        self.get(language).await.map(|interpreter| interpreter.replace(None))
    }

    pub(crate) async fn run(
        self: &Arc<Self>,
        view: &View,
        language: Language,
        source: &str,
        run: Run,
    ) -> Result<Report, SandboxError> {
        let limits = &self.sandbox.scheduler.limits;
        SandboxError::check(source.len(), limits.guest_size, "bytes in a script")?;
        run.offer.check_names(language)?;
        if !run.has_callbacks() {
            return self.run_here(view, language, source, run).await;
        }
        // Compiling must be over before the run's clock starts.
        self.get(language).await?;
        let (this, own_view, source) = (self.clone(), view.clone(), source.to_owned());
        let start = |run| async move { this.run_here(&own_view, language, &source, run).await };
        on_own_thread(run, view, &self.sandbox.scheduler, start).await
    }

    async fn run_here(
        &self,
        view: &View,
        language: Language,
        source: &str,
        mut run: Run,
    ) -> Result<Report, SandboxError> {
        let scheduler = &self.sandbox.scheduler;
        let interpreter = self.get(language).await?;
        let (arguments, repl) = (run.arguments("<script>"), run.repl.take());
        let (mut session, script) = (scheduler.admit(run, view).await?, (source, &arguments[..]));
        if let Some(name) = repl {
            return self.repls.run(&scheduler.limits, interpreter, &mut session, view, name, script).await;
        }
        let mut instance = interpreter.instance();
        let (report, _) = interpreter.evaluate(&mut session, &mut instance, view, script).await;
        interpreter.replace(Some(instance));
        Ok(report)
    }
}
