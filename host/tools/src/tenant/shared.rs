//! What all the tenants of one workspace share.
//!
//! A sandbox is costly, so it is made when first needed, and workspaces with the same limits use the
//! same one. A forked child has none of its parent's threads, so it makes its own.

use std::sync::{Arc, Mutex, Weak};

use transom::{Compiler, Limits, Sandbox, Workspace};

use super::mounts::Stores;
use super::{OpenOptions, lock};
use crate::host::with_parsers;
use crate::{Failure, limits_and_budget};

pub(super) struct Shared {
    pub(super) workspace: Workspace,
    pub(super) stores: Stores,
    pub(super) limits: Limits,
    compiler: Option<Compiler>,
    /// By process.
    sandboxes: Mutex<Vec<(u32, Arc<Sandbox>)>>,
}

impl Shared {
    pub(super) fn open(options: OpenOptions) -> Result<Self, Failure> {
        let (mut builder, mut stores) = (options.builder(), Stores::default());
        let (limits, budget) = limits_and_budget(&builder, &options.limits)?;
        for (name, storage) in options.mounts {
            let mount = stores.add(&name, storage, &budget)?;
            builder = builder.mount(name, mount);
        }
        let builder = with_parsers(builder, options.extractors, &limits, &options.compiler)?;
        let workspace = builder.index_cache_size(limits.cache_size).memory_budget(budget).open()?;
        Ok(Self { workspace, stores, limits, compiler: options.compiler, sandboxes: Mutex::default() })
    }

    /// The sandbox, if this process has needed it.
    pub(super) fn sandbox_in_use(&self) -> Option<Arc<Sandbox>> {
        let process = std::process::id();
        lock(&self.sandboxes).iter().find(|(owner, _)| *owner == process).map(|(_, sandbox)| sandbox.clone())
    }

    pub(super) fn sandbox(&self) -> Result<Arc<Sandbox>, Failure> {
        static IN_USE: Mutex<Vec<(u32, Weak<Sandbox>)>> = Mutex::new(Vec::new());
        if let Some(sandbox) = self.sandbox_in_use() {
            return Ok(sandbox);
        }
        let (process, mut in_use) = (std::process::id(), lock(&IN_USE));
        in_use.retain(|(owner, sandbox)| *owner == process && sandbox.strong_count() > 0);
        let mut others = in_use.iter().filter_map(|(_, sandbox)| sandbox.upgrade());
        let sandbox = match others.find(|sandbox| *sandbox.limits() == self.limits) {
            Some(sandbox) => sandbox,
            None => {
                let sandbox =
                    Arc::new(crate::host::sandbox(&self.workspace, &self.limits, &self.compiler, true)?);
                in_use.push((process, Arc::downgrade(&sandbox)));
                sandbox
            }
        };
        lock(&self.sandboxes).push((process, sandbox.clone()));
        Ok(sandbox)
    }
}
