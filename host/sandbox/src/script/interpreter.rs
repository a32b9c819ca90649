//! One language's component, and the spare instances of it that are kept ready.
//!
//! No instance serves two callers. So that a script need not wait for a new one, each that is used
//! is replaced in the background, and the old one is torn down there too.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use transom_fs::View;
use wasmtime::Store;

use super::embedded::embedded;
use crate::run::{GuestCharge, Session, State};
use crate::shared::Shared;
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
    /// It comes after the store, so that the memory is counted until it has been freed.
    pub(super) charge: GuestCharge,
}

pub(super) struct Interpreter {
    pub(super) language: Language,
    sandbox: Arc<Shared>,
    component: bindings::InterpreterPre<State>,
    keeps_spares: bool,
    spares: Mutex<Spares>,
    /// What the last spare took.
    fresh_bytes: AtomicUsize,
}

#[derive(Default)]
struct Spares {
    ready: Vec<Instance>,
    under_way: usize,
}

impl Interpreter {
    pub(super) async fn load(
        sandbox: &Arc<Shared>,
        language: Language,
        keeps_spares: bool,
    ) -> Result<Self, SandboxError> {
        let linked = embedded(language)?.load(&sandbox.loader, format!("the {language:?} interpreter")).await;
        let component =
            linked.and_then(|linked| bindings::InterpreterPre::new(linked).map_err(SandboxError::invalid));
        // It is no fault of the script's.
        let component = component.map_err(|error| match error {
            SandboxError::InvalidGuest(why) => SandboxError::Unavailable(format!(
                "this build's interpreter for {language:?} cannot run: {why}"
            )),
            other => other,
        })?;
        Ok(Self {
            language,
            sandbox: sandbox.clone(),
            component,
            keeps_spares,
            spares: Mutex::default(),
            fresh_bytes: 0.into(),
        })
    }

    fn spares(&self) -> MutexGuard<'_, Spares> {
        self.spares.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn new_instance(&self) -> Instance {
        let scheduler = &self.sandbox.scheduler;
        let mut store = State::store(self.component.engine(), &scheduler.limits, &[]);
        Instance { charge: store.data_mut().count_as_running(&scheduler.budget), store, exports: None }
    }

    /// An instance that has run no script.
    pub(super) fn instance(&self) -> Instance {
        let mut spares = self.spares();
        let Some(mut spare) = spares.ready.pop() else {
            drop(spares);
            return self.new_instance();
        };
        spare.store.data_mut().count_as_running(&self.sandbox.scheduler.budget);
        spare
    }

    /// Drops a spare, to give its memory back. False if none is ready.
    pub(super) fn evict_spare(&self) -> bool {
        self.spares().ready.pop().is_some()
    }

    /// Also says whether the instance can take another script.
    pub(super) async fn evaluate(
        &self,
        session: &mut Session<'_>,
        instance: &mut Instance,
        view: &View,
        script: Script<'_>,
    ) -> (Report, bool) {
        let Instance { store, exports, .. } = instance;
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
    pub(super) fn replace(self: &Arc<Self>, used: Option<Instance>) {
        let Some(slot) = SpareSlot::reserve(self) else { return };
        tokio::spawn(async move {
            drop(used);
            slot.fill().await;
        });
    }
}

/// Room for one spare, which is given back even if the task that holds it is dropped.
struct SpareSlot(Arc<Interpreter>);

impl SpareSlot {
    fn reserve(interpreter: &Arc<Interpreter>) -> Option<Self> {
        let mut spares = interpreter.spares();
        let has_room = interpreter.keeps_spares && spares.ready.len() + spares.under_way < SPARES;
        spares.under_way += usize::from(has_room);
        has_room.then(|| Self(interpreter.clone()))
    }

    /// Most of a short script's time would go on copying pages of the snapshot, so a spare
    /// runs an empty one first, with no view and no streams.
    async fn fill(self) {
        let budget = &self.0.sandbox.scheduler.budget;
        // A spare only saves time, so it is made only where it could not crowd out real work.
        let is_roomy = |bytes: usize| budget.used().saturating_add(bytes) <= budget.limit() / 2;
        if !is_roomy(self.0.fresh_bytes.load(Relaxed)) {
            return;
        }
        let mut spare = self.0.new_instance();
        let Ok(exports) = self.0.component.instantiate_async(&mut spare.store).await else { return };
        self.0.fresh_bytes.store(spare.charge.bytes(), Relaxed);
        if exports.call_evaluate(&mut spare.store, "", &[]).await.is_ok() {
            spare.exports = Some(exports);
            let mut spares = self.0.spares();
            spare.charge.set_kept();
            spares.ready.push(spare);
        }
    }
}

impl Drop for SpareSlot {
    fn drop(&mut self) {
        self.0.spares().under_way -= 1;
    }
}
