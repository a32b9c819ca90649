//! A policy written as a WebAssembly component.

use std::pin::pin;
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll, Waker};
use std::time::Instant;

use transom_fs::{FsAccess, HookError, Kind, Verdict};
use wasmtime::component::Component;
use wasmtime::{Engine, Store};

use crate::SandboxError;
use crate::run::State;
use crate::sandbox::Shared;

#[allow(unreachable_pub, reason = "generated")]
mod bindings {
    wasmtime::component::bindgen!({
        path: "wit",
        world: "policy",
        exports: { default: async },
        with: { "transom:fs/types": crate::imports::bindings::transom::fs::types },
    });
}

/// A reason is shown with every entry that it denies.
const REASON_CHARACTERS: usize = 500;

/// A component of the `transom:fs/policy` world, as an [`FsAccess`] hook. Clones share one instance.
///
/// It runs under the sandbox's memory limit and sees no files. If it traps or overruns, the query
/// fails, and the next one gets a fresh instance.
#[derive(Clone)]
pub struct WasmPolicy(Arc<Inner>);

struct Inner {
    sandbox: Arc<Shared>,
    policy: bindings::PolicyPre<State>,
    instance: Mutex<Option<(Store<State>, bindings::Policy)>>,
}

impl WasmPolicy {
    pub(crate) fn new(sandbox: &Arc<Shared>, component: &Component) -> Result<Self, SandboxError> {
        let policy = bindings::PolicyPre::new(sandbox.link(component)?);
        let policy = policy
            .map_err(|cause| SandboxError::invalid(format!("it is not a `transom:fs/policy`: {cause:#}")))?;
        Ok(Self(Arc::new(Inner { sandbox: sandbox.clone(), policy, instance: Mutex::default() })))
    }

    fn engine(&self) -> &Engine {
        self.0.policy.engine()
    }
}

impl FsAccess for WasmPolicy {
    fn check(&self, path: &str, kind: Kind) -> Result<Verdict, HookError> {
        let Inner { sandbox, policy, instance } = &*self.0;
        let limits = &sandbox.scheduler.limits;
        let mut kept = instance.lock().unwrap_or_else(PoisonError::into_inner);
        let ask = async {
            let (mut store, instance) = match kept.take() {
                Some(kept) => kept,
                None => {
                    let mut store = State::store(self.engine(), limits, &[]);
                    let instance = policy.instantiate_async(&mut store).await?;
                    (store, instance)
                }
            };
            let verdict = instance.call_fs_access(&mut store, path, kind.into()).await?;
            *kept = Some((store, instance));
            wasmtime::Result::<_>::Ok(verdict)
        };
        // The call is async only to have a stack of its own and to yield at each tick. A policy
        // that sleeps needs a runtime's timer, and then simply overruns.
        let (_ticking, _runtime) = (sandbox.scheduler.ticking(), sandbox.runtime().enter());
        let (mut ask, started) = (pin!(ask), Instant::now());
        let verdict = loop {
            match ask.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
                Poll::Ready(verdict) => {
                    break verdict.map_err(|trap| format!("the policy trapped: {}", trap.root_cause()))?;
                }
                Poll::Pending if started.elapsed() < limits.policy_time => std::thread::yield_now(),
                Poll::Pending => {
                    return Err(format!("the policy overran its limit of {:?}", limits.policy_time).into());
                }
            }
        };
        Ok(match verdict {
            bindings::Verdict::Allow => Verdict::Allow,
            bindings::Verdict::Deny(reason) => Verdict::deny(format!("{reason:.REASON_CHARACTERS$}")),
            bindings::Verdict::Hide => Verdict::Hide,
        })
    }

    fn explain(&self, _path: &str, _kind: Kind) -> String {
        "the policy component".into()
    }
}
