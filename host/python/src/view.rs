//! A workspace, or a narrowing of one, with the limits that it was opened under. It answers one
//! page of a query at a time.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde_json::{Map, Value, json};
use transom::{Limits, Request, Workspace, WorkspaceBuilder};
use transom_tools::{LimitOverrides, Status, open_workspace};

use crate::hook::Hook;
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
    pub(crate) view: transom::View,
    pub(crate) limits: Limits,
}

/// What `transom.Workspace` was given.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Options {
    root: PathBuf,
    hide: Vec<String>,
    deny: Vec<String>,
    allow: Vec<String>,
    hide_from: Vec<PathBuf>,
    config: Option<PathBuf>,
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
        Self { workspace: self.workspace.clone(), view: self.view.narrow(hook), limits: self.limits.clone() }
    }
}

#[pymethods]
impl View {
    #[new]
    fn open(py: Python<'_>, options: Options) -> PyResult<Self> {
        transom_tools::log_to_stderr();
        let builder = Workspace::builder(options.root)
            .hide(options.hide)
            .deny(options.deny)
            .allow(options.allow)
            .index(options.index);
        let builder = options.hide_from.into_iter().fold(builder, WorkspaceBuilder::hide_from);
        let builder = options.config.into_iter().fold(builder, WorkspaceBuilder::config);
        let Options { timeout, memory, total_memory, .. } = options;
        let overrides = LimitOverrides { timeout, memory, total_memory, ..LimitOverrides::default() };
        let (workspace, limits) =
            py.detach(|| open_workspace(builder, &overrides)).map_err(errors::of_opening)?;
        Ok(Self { view: workspace.view(), workspace, limits })
    }

    fn with_rules(&self, hide: Vec<String>, deny: Vec<String>) -> PyResult<Self> {
        Ok(self.narrowed(self.view.rules(&hide, &deny).map_err(errors::of_opening)?))
    }

    fn with_hook(&self, hook: Py<PyAny>) -> Self {
        self.narrowed(Hook(hook))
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
        let (fields, view) =
            (json_object(fields)?, self.view.with_cancel(cancel.within(self.limits.timeout)));
        let answer = py.detach(|| transom_tools::answer(&view, Request::from_json(op, fields)?));
        rows::answer(py, &answer.map_err(|error| errors::of_query(py, &error))?)
    }
}
