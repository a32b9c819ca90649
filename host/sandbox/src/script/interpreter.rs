//! One language's component, and the fresh instances of it that are kept ready.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use transom_fs::View;
use wasmtime::Store;

use super::embedded::embedded;
use crate::run::{Session, State};
use crate::sandbox::{Shared, Trust};
use crate::{Language, Report, SandboxError};

#[allow(unreachable_pub, reason = "generated")]
mod bindings {
    wasmtime::component::bindgen!({
        path: "wit",
        world: "interpreter",
        imports: { default: async },
        exports: { default: async },
        with: { "transom:fs/types": crate::imports::bindings::transom::fs::types },
    });
}

/// Instances of one language that are ready or being replaced.
pub(super) const SPARES: usize = 2;

/// A script's source and its arguments.
pub(super) type Script<'a> = (&'a str, &'a [String]);

pub(super) struct Instance {
    store: Store<State>,
    /// None until the first script.
    exports: Option<bindings::Interpreter>,
}

pub(super) struct Interpreter {
    pub(super) language: Language,
    component: bindings::InterpreterPre<State>,
    spares: Mutex<Spares>,
}

#[derive(Default)]
struct Spares {
    ready: Vec<Instance>,
    under_way: usize,
}

impl Interpreter {
    pub(super) async fn load(sandbox: &Arc<Shared>, language: Language) -> Result<Self, SandboxError> {
        let embedded = embedded(language)?;
        let unpack = move || {
            tracing::info!(
                "compiling the {language:?} interpreter, which happens once and takes some seconds"
            );
            zstd::decode_all(embedded.zstd).map_err(SandboxError::invalid)
        };
        let component = sandbox.cached_or_compiled(embedded.hash.into(), Trust::Ours, unpack).await?;
        let component =
            bindings::InterpreterPre::new(sandbox.link(&component)?).map_err(SandboxError::invalid)?;
        Ok(Self { language, component, spares: Mutex::default() })
    }

    fn spares(&self) -> MutexGuard<'_, Spares> {
        self.spares.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn new_instance(sandbox: &Shared) -> Instance {
        Instance { store: State::store(&sandbox.engine, &sandbox.scheduler.limits, &[]), exports: None }
    }

    /// An instance that has run no script.
    pub(super) fn instance(&self, sandbox: &Shared) -> Instance {
        self.spares().ready.pop().unwrap_or_else(|| Self::new_instance(sandbox))
    }

    /// Also says whether the instance can take another script.
    pub(super) async fn evaluate(
        &self,
        session: &mut Session<'_>,
        instance: &mut Instance,
        view: &View,
        script: Script<'_>,
    ) -> (Report, bool) {
        let Instance { store, exports } = instance;
        let call = async |store: &mut Store<State>| {
            let exports = match exports {
                Some(exports) => exports,
                None => exports.insert(self.component.instantiate_async(&mut *store).await?),
            };
            Ok(exports.call_evaluate(store, script.0, script.1).await?.into())
        };
        session.run(store, view, call).await
    }

    /// Tears `used` down and gets another instance ready, off the caller's path if there is room.
    pub(super) fn replace(self: &Arc<Self>, sandbox: &Arc<Shared>, used: Option<Instance>) {
        let mut spares = self.spares();
        if !sandbox.interpreters.keeps_spares || spares.ready.len() + spares.under_way >= SPARES {
            drop(spares);
            return drop(used);
        }
        spares.under_way += 1;
        let (this, sandbox) = (self.clone(), sandbox.clone());
        tokio::spawn(async move {
            drop(used);
            let mut fresh = Self::new_instance(&sandbox);
            fresh.exports = this.component.instantiate_async(&mut fresh.store).await.ok();
            let mut spares = this.spares();
            spares.under_way -= 1;
            spares.ready.extend(fresh.exports.is_some().then_some(fresh));
        });
    }
}
