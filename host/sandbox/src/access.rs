//! A guest's way to its view.
//!
//! Both the `transom:fs` imports and `wasi:filesystem` reach the workspace through an [`Access`]. It
//! holds the view of the present run, and decides for each operation whether to do it in place or on
//! a worker thread, so that blocking work never holds up an async runtime.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, PoisonError};

use transom_fs::{Cancel, Error, MemoryBudget, View};
use wasmtime::component::ResourceTable;

use crate::Limits;
use crate::allowance::Allowance;
use crate::run::GuestCharge;
use crate::stop::StopOnDrop;
use crate::threads::{on_worker_thread, owns_thread, panic_error};
use crate::wasi::Freshness;

/// How long an operation can take.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effort {
    /// A few system calls: less than a hop to another thread.
    Slight,
    Unbounded,
}

/// A store's data that holds an [`Access`].
pub trait HasAccess: Send + 'static {
    /// The access, and the same table that the rest of WASI uses.
    fn access(&mut self) -> (&mut Access, &mut ResourceTable);
}

/// What one guest may see. A store's data holds one.
#[derive(Clone)]
pub struct Access {
    /// What its answers are charged to, unless the store is an embedder's own.
    pub(crate) charge: Option<GuestCharge>,
    /// Open streams share it, so that they follow when an interpreter is given its next run.
    grant: Arc<Mutex<Option<(View, Cancel)>>>,
    pub(crate) allowance: Arc<Allowance>,
    pub(crate) freshness: Arc<Freshness>,
}

impl Access {
    /// Grants `view`. Its queries stop when `cancel` or the view's own says, or when the call into
    /// the guest is dropped.
    pub fn new(view: &View, cancel: Cancel) -> Self {
        let access = Self::none(Limits::default().open_files);
        access.grant(Some((view.clone(), cancel.and(view.cancel()))));
        access
    }

    pub(crate) fn none(open_files: usize) -> Self {
        let allowance = Allowance::new(open_files);
        Self { charge: None, grant: Arc::default(), allowance, freshness: Arc::default() }
    }

    pub(crate) fn grant(&self, grant: Option<(View, Cancel)>) {
        self.freshness.forget();
        *self.grant.lock().unwrap_or_else(PoisonError::into_inner) =
            grant.map(|(view, cancel)| (view.sharing_near_miss_budget(), cancel));
    }

    fn of_view<T>(&self, get: impl FnOnce(&View) -> T) -> Option<T> {
        self.grant.lock().unwrap_or_else(PoisonError::into_inner).as_ref().map(|(view, _)| get(view))
    }

    /// False in an embedder's own store, whose imports and calls of exports are not counted as events.
    pub(crate) fn sees_every_event(&self) -> bool {
        self.charge.is_some()
    }

    pub(crate) fn has_view(&self) -> bool {
        self.of_view(|_| ()).is_some()
    }

    /// How often the view's hooks have been refreshed.
    pub(crate) fn refreshes(&self) -> u64 {
        self.of_view(View::refreshes).unwrap_or(0)
    }

    pub(crate) fn memory_budget(&self) -> Option<MemoryBudget> {
        self.of_view(|view| view.memory_budget().clone())
    }

    fn granted(&self) -> Result<(View, Cancel), Error> {
        let grant = self.grant.lock().unwrap_or_else(PoisonError::into_inner).clone();
        grant.ok_or_else(|| Error::Other("this guest was given no workspace".into()))
    }

    /// Runs `operate` here, unless it could block the runtime. An embedder's hook never runs here:
    /// it may block, and a guest's stack is no place for it.
    pub(crate) fn inline<T, F>(&self, effort: Effort, operate: F) -> Result<Result<T, Error>, F>
    where
        F: FnOnce(&View) -> Result<T, Error>,
    {
        self.freshness.note_event();
        match self.granted() {
            Ok((view, _)) if view.has_hooks() || (effort == Effort::Unbounded && !owns_thread()) => {
                Err(operate)
            }
            Ok((view, cancel)) => Ok(catch_unwind(AssertUnwindSafe(|| operate(&view.with_cancel(cancel))))
                .unwrap_or_else(|_| Err(panic_error()))),
            Err(error) => Ok(Err(error)),
        }
    }

    pub(crate) async fn ask<T, F>(&self, effort: Effort, operate: F) -> Result<T, Error>
    where
        T: Send + 'static,
        F: FnOnce(&View) -> Result<T, Error> + Send + 'static,
    {
        let operate = match self.inline(effort, operate) {
            Ok(answer) => return answer,
            Err(operate) => operate,
        };
        let (view, cancel) = self.granted()?;
        let stop = StopOnDrop(cancel.child());
        let view = view.with_cancel(stop.0.clone());
        on_worker_thread(move || operate(&view)).await?
    }
}
