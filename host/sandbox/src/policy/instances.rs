//! The instances of all of a sandbox's policy components.
//!
//! There may be a policy for each tenant, so their number is bounded. Only the most recently used
//! policies keep an instance, and none can take a guest's slot in the pool.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use wasmtime::Store;

use super::bindings;
use crate::limits::POLICY_INSTANCES;
use crate::run::State;

pub(super) type Instance = (Store<State>, bindings::Policy);

#[derive(Default)]
pub(crate) struct Instances {
    table: Mutex<Table>,
    freed: Condvar,
}

#[derive(Default)]
struct Table {
    /// Each with its policy's id, oldest first.
    idle: VecDeque<(u64, Instance)>,
    busy: usize,
}

/// The right to one instance, which is kept for the next verdict if it is here at the end.
pub(super) struct Lease<'a> {
    of: &'a Instances,
    policy: u64,
    pub(super) instance: Option<Instance>,
}

impl Instances {
    fn table(&self) -> MutexGuard<'_, Table> {
        self.table.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits if all are busy, which each can be only for the time of one verdict.
    pub(super) fn lease(&self, policy: u64) -> Lease<'_> {
        let table = self.freed.wait_while(self.table(), |table| table.busy == POLICY_INSTANCES);
        let mut table = table.unwrap_or_else(PoisonError::into_inner);
        let own = table.idle.iter().rposition(|(id, _)| *id == policy);
        let instance = own.and_then(|at| table.idle.remove(at)).map(|(_, instance)| instance);
        table.busy += 1;
        if table.busy + table.idle.len() > POLICY_INSTANCES {
            table.idle.pop_front();
        }
        Lease { of: self, policy, instance }
    }

    pub(super) fn forget(&self, policy: u64) {
        self.table().idle.retain(|(id, _)| *id != policy);
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        let mut table = self.of.table();
        table.idle.extend(self.instance.take().map(|instance| (self.policy, instance)));
        table.busy -= 1;
        self.of.freed.notify_one();
    }
}
