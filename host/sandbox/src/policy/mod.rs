//! A policy written as a WebAssembly component.
//!
//! A view asks its hooks from plain threads, with no async runtime. So each verdict is polled to its
//! end on the thread that asked, under a time limit of its own. Instances are kept between verdicts,
//! and one that traps or overruns is thrown away.

mod instances;

use std::fmt::Display;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::task::{Context, Poll, Wake, Waker};
use std::time::{Duration, Instant};

pub(crate) use instances::Instances;
use transom_fs::{FsAccess, HookError, Kind, Verdict};

use crate::SandboxError;
use crate::compile::Compiled;
use crate::run::State;
use crate::shared::Shared;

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

/// A component of the `transom:fs/policy` world, as an [`FsAccess`] hook. Clones are cheap.
///
/// It runs under the sandbox's memory limit and sees no files. If it traps or overruns, the query
/// fails. An instance may be replaced between any two verdicts, so it should keep no state but caches.
#[derive(Clone)]
pub struct WasmPolicy(Arc<Inner>);

struct Inner {
    sandbox: Arc<Shared>,
    instances: Arc<Instances>,
    policy: bindings::PolicyPre<State>,
    id: u64,
}

impl Drop for Inner {
    fn drop(&mut self) {
        self.instances.forget(self.id);
    }
}

struct Unpark(std::thread::Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

impl WasmPolicy {
    pub(crate) fn new(
        sandbox: &Arc<Shared>,
        instances: &Arc<Instances>,
        compiled: &Compiled,
    ) -> Result<Self, SandboxError> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let refusal = |cause: &dyn Display| {
            SandboxError::invalid(format!("it is not a `transom:fs/policy`: {cause:#}"))
        };
        if let Compiled::Module(_) = compiled {
            return Err(refusal(&"it is a core module, and not a component"));
        }
        let policy =
            bindings::PolicyPre::new(sandbox.loader.link(compiled)?).map_err(|cause| refusal(&cause))?;
        let id = NEXT_ID.fetch_add(1, Relaxed);
        Ok(Self(Arc::new(Inner { sandbox: sandbox.clone(), instances: instances.clone(), policy, id })))
    }
}

impl FsAccess for WasmPolicy {
    fn check(&self, path: &str, kind: Kind) -> Result<Verdict, HookError> {
        let Inner { sandbox, instances, policy, id } = &*self.0;
        let limits = &sandbox.scheduler.limits;
        let mut lease = instances.lease(*id);
        let ask = async {
            let (mut store, instance) = match lease.instance.take() {
                Some(kept) => kept,
                None => {
                    let mut store = State::store(policy.engine(), limits, &[]);
                    store.data_mut().count_as_kept(&sandbox.scheduler.budget);
                    let instance = policy.instantiate_async(&mut store).await?;
                    (store, instance)
                }
            };
            let verdict = instance.call_fs_access(&mut store, path, kind.into()).await?;
            lease.instance = Some((store, instance));
            wasmtime::Result::<_>::Ok(verdict)
        };
        // The call is async only to have a stack of its own and to yield at each tick. A policy
        // that sleeps needs a runtime's timer, and then simply overruns.
        let (_ticking, _runtime) = (sandbox.scheduler.ticking(), sandbox.runtime().enter());
        let (mut ask, started) = (pin!(ask), Instant::now());
        let waker = Waker::from(Arc::new(Unpark(std::thread::current())));
        let verdict = loop {
            match ask.as_mut().poll(&mut Context::from_waker(&waker)) {
                Poll::Ready(verdict) => {
                    break verdict.map_err(|trap| format!("the policy trapped: {}", trap.root_cause()))?;
                }
                Poll::Pending if started.elapsed() < limits.policy_time => {
                    std::thread::park_timeout(Duration::from_millis(1));
                }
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
