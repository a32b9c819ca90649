//! Scripts. An interpreter is an ordinary guest of the `transom:fs/interpreter` world.

mod embedded;
mod interpreter;
mod repl;

use std::sync::Arc;

use interpreter::Interpreter;
use repl::Repls;
use serde::{Deserialize, Serialize};
use tokio::sync::OnceCell;
use transom_fs::View;

use crate::sandbox::Shared;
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
    loaded: [OnceCell<Arc<Interpreter>>; Language::ALL.len()],
    repls: Arc<Repls>,
    keeps_spares: bool,
}

impl Interpreters {
    pub(crate) fn new(keeps_spares: bool) -> Self {
        Self { loaded: Default::default(), repls: Arc::default(), keeps_spares }
    }
}

async fn interpreter(sandbox: &Arc<Shared>, language: Language) -> Result<&Arc<Interpreter>, SandboxError> {
    let load = || async { Interpreter::load(sandbox, language).await.map(Arc::new) };
    sandbox.interpreters.loaded[language as usize].get_or_try_init(load).await
}

pub(crate) async fn prepare(sandbox: &Arc<Shared>, language: Language) -> Result<(), SandboxError> {
    interpreter(sandbox, language).await.map(|interpreter| interpreter.replace(sandbox, None))
}

pub(crate) async fn run(
    sandbox: &Arc<Shared>,
    view: &View,
    language: Language,
    source: &str,
    mut run: Run,
) -> Result<Report, SandboxError> {
    SandboxError::check(source.len(), sandbox.scheduler.limits.guest_size, "bytes in a script")?;
    let interpreter = interpreter(sandbox, language).await?;
    let (arguments, repl) = (run.arguments("<script>"), run.repl.take());
    let mut session = sandbox.scheduler.admit(run).await?;
    if let Some(name) = repl {
        return sandbox
            .interpreters
            .repls
            .run(sandbox, interpreter, &mut session, view, name, (source, &arguments))
            .await;
    }
    let mut instance = interpreter.instance(sandbox);
    let (report, _) = interpreter.evaluate(&mut session, &mut instance, view, (source, &arguments)).await;
    interpreter.replace(sandbox, Some(instance));
    Ok(report)
}
