//! A workspace, or a narrowing of one, with the limits that it was opened under. It answers one
//! page of a query at a time.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde_json::{Map, Value, json};
use transom::{Limits, Request, Workspace, WorkspaceBuilder};
use transom_tools::{LimitOverrides, Status, limits_and_budget};

use crate::hook::Hook;
use crate::mounts::{Files, Storage, Stores};
use crate::{errors, rows};

/// Stops the calls that were given it.
#[pyclass(frozen, module = "transom._native")]
pub(crate) struct Cancel {
    pub(crate) switch: transom::Cancel,
    /// When the work was asked for. The first call takes it, since only that one waited for a thread.
    asked_at: Mutex<Option<Instant>>,
}

impl Cancel {
    /// What is left of `limit` after the wait for a thread.
    pub(crate) fn time_left(&self, limit: Duration) -> Duration {
        let asked_at = self.asked_at.lock().unwrap_or_else(PoisonError::into_inner).take();
        limit.saturating_sub(asked_at.map_or(Duration::ZERO, |at| at.elapsed()))
    }

    /// The switch, with a deadline once `limit` is spent.
    pub(crate) fn within(&self, limit: Duration) -> transom::Cancel {
        self.switch.clone().with_timeout(self.time_left(limit))
    }
}

#[pymethods]
impl Cancel {
    #[new]
    fn new() -> Self {
        Self { switch: transom::Cancel::new(), asked_at: Mutex::new(Some(Instant::now())) }
    }

    fn cancel(&self) {
        self.switch.cancel();
    }
}

#[pyclass(frozen, module = "transom._native")]
pub(crate) struct View {
    pub(crate) workspace: Workspace,
    /// Its switch is thrown when it, or a view that it was narrowed from, is closed.
    pub(crate) view: transom::View,
    stores: Arc<Stores>,
    pub(crate) limits: Limits,
}

/// What `transom.Workspace` was given.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Options {
    root: Option<PathBuf>,
    default_root: Option<PathBuf>,
    mounts: Vec<(String, Storage)>,
    hide: Vec<String>,
    deny: Vec<String>,
    allow: Vec<String>,
    hide_from: Vec<PathBuf>,
    config: Option<PathBuf>,
    policy_files: bool,
    index: bool,
    timeout: Option<Duration>,
    memory: Option<usize>,
    total_memory: Option<usize>,
}

pub(crate) fn json_object(json: &str) -> PyResult<Map<String, Value>> {
    serde_json::from_str(json)
        .map_err(|error| PyValueError::new_err(format!("the arguments are not a JSON object: {error}")))
}

impl View {
    pub(crate) fn narrowed(&self, hook: impl transom::FsAccess) -> Self {
        self.child(&self.view.narrow(hook))
    }

    fn child(&self, view: &transom::View) -> Self {
        let view = view.with_cancel(self.view.cancel().child());
        Self {
            workspace: self.workspace.clone(),
            view,
            stores: self.stores.clone(),
            limits: self.limits.clone(),
        }
    }

    /// The view for one query, which stops at the time limit.
    fn for_query(&self, cancel: &Cancel) -> transom::View {
        self.view.with_cancel(cancel.within(self.limits.timeout).and(self.view.cancel()))
    }
}

#[pymethods]
impl View {
    #[new]
    fn open(py: Python<'_>, options: Options) -> PyResult<Self> {
        transom_tools::log_to_stderr();
        let builder = WorkspaceBuilder::default()
            .hide(options.hide)
            .deny(options.deny)
            .allow(options.allow)
            .policy_files(options.policy_files)
            .index(options.index);
        let builder = options.root.into_iter().fold(builder, WorkspaceBuilder::root);
        let builder = options.default_root.into_iter().fold(builder, WorkspaceBuilder::default_root);
        let builder = options.hide_from.into_iter().fold(builder, WorkspaceBuilder::hide_from);
        let mut builder = options.config.into_iter().fold(builder, WorkspaceBuilder::config);
        let Options { timeout, memory, total_memory, .. } = options;
        let overrides = LimitOverrides { timeout, memory, total_memory, ..LimitOverrides::default() };
        let (limits, budget) =
            py.detach(|| limits_and_budget(&builder, &overrides)).map_err(errors::of_opening)?;
        let mut stores = Stores::default();
        for (name, storage) in options.mounts {
            let mount = stores.add(py, &name, storage, &budget)?;
            builder = builder.mount(name, mount);
        }
        let workspace = py.detach(|| builder.memory_budget(budget).open()).map_err(errors::of_opening)?;
        Ok(Self { view: workspace.view(), workspace, stores: stores.into(), limits })
    }

    fn with_root(&self, py: Python<'_>, mut dir: String, cancel: &Cancel) -> PyResult<Self> {
        let view = self.for_query(cancel);
        let rooted = py.detach(|| view.localize_path(&mut dir).and_then(|()| view.with_root(&dir)));
        Ok(self.child(&rooted.map_err(|error| errors::of_query(py, &error))?))
    }

    fn with_rules(&self, hide: Vec<String>, deny: Vec<String>) -> PyResult<Self> {
        Ok(self.narrowed(self.view.rules(&hide, &deny).map_err(errors::of_opening)?))
    }

    fn with_hook(&self, hook: Py<PyAny>) -> Self {
        self.narrowed(Hook(hook))
    }

    fn update(&self, py: Python<'_>, mount: &str, files: Files) -> PyResult<()> {
        self.stores.update(py, mount, files)
    }

    fn changed(&self, py: Python<'_>, mount: &str, paths: Vec<String>) -> PyResult<()> {
        self.stores.changed(py, mount, paths)
    }

    /// Cancels the work of this view and of those narrowed from it, for good.
    fn stop(&self) {
        self.view.cancel().cancel();
    }

    fn refresh(&self, py: Python<'_>) {
        py.detach(|| self.view.refresh());
    }

    /// Equal for views that can share a sandbox.
    fn limits_key(&self) -> String {
        format!("{:?}", self.limits)
    }

    /// As JSON.
    fn status(&self) -> String {
        json!(Status::of(&self.workspace)).to_string()
    }

    /// One page of a query.
    fn ask<'py>(
        &self,
        py: Python<'py>,
        op: &str,
        fields: &str,
        cancel: &Cancel,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (fields, view) = (json_object(fields)?, self.for_query(cancel));
        let answer = py.detach(|| transom_tools::answer(&view, Request::from_json(op, fields)?));
        rows::answer(py, &answer.map_err(|error| errors::of_query(py, &error))?)
    }
}
